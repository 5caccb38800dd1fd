/* A container's quota of processor time, in control groups that the tests lay out. */
#include "testing.h"

#include "support/base/cores.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static int enter_empty_folder(void **state)
{
    char folder[] = "/tmp/profconv-cores-XXXXXX";
    *state = mkdtemp(folder) ? strdup(folder) : NULL;
    return *state ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static int remove_folder(void **state)
{
    PC_FREED char *folder = *state;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread
    return chdir("/") || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *path, const char *text)
{
    char parent[PATH_MAX];
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        (void)snprintf(parent, sizeof parent, "%.*s", (int)(slash - path), path);
        mkdir(parent, 0700);
    }
    PC_OWNED(sink) struct profconv_sink *sink = NULL;
    assert_ok(profconv_sink_open_file(path, &sink));
    pc_put_string(sink, text);
    assert_ok(profconv_sink_commit(sink));
}

static uint32_t quota(void)
{
    return pc_quota_of_cores("membership", "groups");
}

TEST(the_tightest_quota_up_to_the_root_holds_and_is_rounded_up)
{
    assert_int_equal(quota(), UINT32_MAX);
    put("membership", "0::/pods/pod:1/app\n");
    put("groups/pods/pod:1/app/cpu.max", "max 100000\n");
    put("groups/other/cpu.max", "100000 100000\n");
    assert_int_equal(quota(), UINT32_MAX);
    put("groups/pods/cpu.max", "800000 100000\n");
    assert_int_equal(quota(), 8);
    put("groups/pods/pod:1/app/cpu.max", "250000 100000\n");
    assert_int_equal(quota(), 3);
    put("groups/cpu.max", "5000 100000\n");
    assert_int_equal(quota(), 1);
}

TEST(version_1_is_read_from_the_hierarchy_that_has_the_cpu_controller)
{
    put("membership", "5:cpuset:/a\n4:cpu,cpuacct:/docker/id\n1:name=systemd:/a\n0::/a\n");
    put("groups/cpuset/cpu.cfs_quota_us", "100000\n");
    put("groups/cpuset/cpu.cfs_period_us", "100000\n");
    put("groups/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    put("groups/cpu,cpuacct/cpu.cfs_period_us", "50000\n");
    assert_int_equal(quota(), UINT32_MAX);
    put("groups/cpu,cpuacct/cpu.cfs_quota_us", "200000\n");
    assert_int_equal(quota(), 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_tightest_quota_up_to_the_root_holds_and_is_rounded_up,
                                        enter_empty_folder, remove_folder),
        cmocka_unit_test_setup_teardown(
            version_1_is_read_from_the_hierarchy_that_has_the_cpu_controller, enter_empty_folder,
            remove_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
