#include "support/base/cores.h"

#include "support/base/limits.h"
#include "support/base/numbers.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Leaves `text` empty where the file cannot be read. */
static void read_small_file(int folder, const char *path, char *text, size_t capacity)
{
    int file = openat(folder, path, O_RDONLY | O_CLOEXEC);
    ssize_t size = file < 0 ? 0 : read(file, text, capacity - 1);
    text[size > 0 ? size : 0] = '\0';
    if (file >= 0)
        close(file);
}

static uint32_t quota_of_group(const char *path, bool is_version_2)
{
    int group = open(path, O_PATH | O_CLOEXEC);
    if (group < 0)
        return UINT32_MAX;
    char text[64];
    char *rest = NULL;
    read_small_file(group, is_version_2 ? "cpu.max" : "cpu.cfs_quota_us", text, sizeof text);
    long long quota = strtoll(text, &rest, 10); /* "max" or -1 for none */
    if (!is_version_2 && quota > 0)
        read_small_file(group, "cpu.cfs_period_us", rest = text, sizeof text);
    close(group);
    long long period = strtoll(rest, NULL, 10);
    if (quota <= 0 || period <= 0)
        return UINT32_MAX;
    return (uint32_t)pc_min((uint64_t)((quota - 1) / period) + 1, UINT32_MAX);
}

/* A container without a cgroup namespace sees the host's name of its group, but has the group
 * itself mounted as the root. Walking up finds that too. */
static uint32_t quota_up_from(const char *root, const char *controllers, const char *group)
{
    char path[PATH_MAX];
    if ((size_t)snprintf(path, sizeof path, "%s/%s%s", root, controllers, group) >= sizeof path)
        return UINT32_MAX;
    const char *top = path + strlen(path) - strlen(group);
    uint32_t cores = quota_of_group(path, !*controllers);
    for (char *slash = NULL; group[1] && (slash = strrchr(path, '/')) && slash >= top;) {
        *slash = '\0';
        cores = (uint32_t)pc_min(cores, quota_of_group(path, !*controllers));
    }
    return cores;
}

static bool controls_processors(const char *controllers)
{
    for (const char *name = controllers; *name; name += strspn(name, ",")) {
        size_t length = strcspn(name, ",");
        if (length == strlen("cpu") && strncmp(name, "cpu", length) == 0)
            return true;
        name += length;
    }
    return !*controllers; /* version 2 has one hierarchy for all */
}

uint32_t pc_quota_of_cores(const char *membership, const char *root)
{
    char text[2 * PATH_MAX];
    read_small_file(AT_FDCWD, membership, text, sizeof text);
    uint32_t cores = UINT32_MAX;
    /* Each line is "NUMBER:CONTROLLERS:/GROUP". */
    for (char *rest = text, *group = NULL; (group = strsep(&rest, "\n"));) {
        strsep(&group, ":");
        const char *controllers = strsep(&group, ":");
        if (group && *group == '/' && controls_processors(controllers))
            cores = (uint32_t)pc_min(cores, quota_up_from(root, controllers, group));
    }
    return cores;
}

uint32_t pc_usable_cores(void)
{
    cpu_set_t set;
    /* The call fails where there are more cores than a cpu_set_t holds. */
    int cores = sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : PC_MAX_THREADS;
    return (uint32_t)pc_min((uint32_t)cores,
                            pc_quota_of_cores("/proc/self/cgroup", "/sys/fs/cgroup"));
}
