/* Address spaces, and the processes of a feed. */
#include "model/trace/tasks.h"
#include "support/base/session.h"
#include "trace_listing.h"

enum { ADDRESSES = 96, VERSIONS = 400 };

struct version {
    const struct profconv_address_space *space;
    const struct profconv_mapping *expected[ADDRESSES];
};

static void assert_resolves(const struct version *version, uint64_t base)
{
    for (uint64_t i = 0; i < ADDRESSES; i++) {
        struct profconv_region region = profconv_address_space_find(version->space, base + i);
        assert_ptr_equal(region.mapping, version->expected[i]);
        assert_true(region.first <= base + i && base + i <= region.last);
        for (uint64_t j = 0; j < ADDRESSES; j++) {
            if (base + j >= region.first && base + j <= region.last)
                assert_ptr_equal(version->expected[j], region.mapping);
        }
    }
}

/* Two builders that now and then fork from each other, above a kernel that changes too. */
static void check_random_mappings(uint64_t base, uint64_t seed)
{
    static struct profconv_mapping mappings[VERSIONS * 4];
    static struct version versions[VERSIONS];
    struct pc_space_store store = {0};
    struct pc_space_builder builders[3] = {0};
    struct version models[3] = {0};
    size_t made = 0;
    for (size_t i = 0; i < VERSIONS; i++) {
        for (uint32_t changes = random_below(&seed, 4); changes; changes--) {
            uint32_t which = random_below(&seed, 9) / 4;
            uint32_t first = random_below(&seed, ADDRESSES);
            uint32_t length = 1 + random_below(&seed, (uint32_t)pc_min(ADDRESSES - first, 12));
            mappings[made] = (struct profconv_mapping){.start = base + first, .length = length};
            assert_ok(pc_space_map(&store, &builders[which], &mappings[made]));
            for (uint32_t j = first; j < first + length; j++)
                models[which].expected[j] = &mappings[made];
            made++;
        }
        uint32_t which = random_below(&seed, 2);
        if (i % 40 == 0) {
            builders[which] =
                i % 80 ? pc_space_fork(&builders[!which]) : (struct pc_space_builder){0};
            models[which] = i % 80 ? models[!which] : (struct version){0};
        }
        versions[i] = models[which];
        for (size_t j = 0; j < ADDRESSES; j++) {
            if (!versions[i].expected[j])
                versions[i].expected[j] = models[2].expected[j];
        }
        assert_ok(pc_space_snapshot(&store, &builders[which], &builders[2], &versions[i].space));
    }
    for (size_t i = 0; i < VERSIONS; i++)
        assert_resolves(&versions[i], base);
    pc_arena_deinit(&store.arena);
}

TEST(every_snapshot_keeps_its_mappings)
{
    check_random_mappings(0, 1);
    check_random_mappings(0x400000, 2);
    check_random_mappings(-(uint64_t)ADDRESSES, 3);
}

static const struct profconv_address_space *map_and_look(struct pc_tasks *tasks,
                                                         struct pc_change change)
{
    const struct profconv_mapping *mapping = NULL;
    const struct profconv_address_space *space = NULL;
    assert_ok(pc_tasks_apply(tasks, &change, &mapping));
    assert_ok(pc_tasks_space(tasks, 1, &space));
    return space;
}

TEST(a_space_is_the_same_until_it_changes)
{
    PC_CLEANUP(pc_tasks_deinit) struct pc_tasks tasks = {0};
    struct pc_change code = {.pid = 1, .length = 9, .path = pc_text_of("/a"), .executable = true};
    struct pc_change data = {.pid = 1, .length = 9, .path = pc_text_of("/b")};
    const struct profconv_address_space *first = map_and_look(&tasks, code);
    assert_ptr_equal(map_and_look(&tasks, data), first);
    size_t room = tasks.store.arena.room;
    assert_ptr_equal(map_and_look(&tasks, code), first);
    assert_int_equal(tasks.store.arena.room, room);
    code.pid = 2;
    assert_ptr_equal(map_and_look(&tasks, code), first);
    code.pid = PROFCONV_KERNEL;
    assert_ptr_not_equal(map_and_look(&tasks, code), first);
}

TEST(mappings_between_samples_cost_no_copies)
{
    enum { COUNT = 50000 };
    struct pc_space_store store = {0};
    struct pc_space_builder builder = {0};
    PC_FREED struct profconv_mapping *mappings = NULL;
    assert_ok(pc_new(&mappings, COUNT));
    for (size_t i = 0; i < COUNT; i++) {
        mappings[i] = (struct profconv_mapping){.start = i * 4096, .length = 4096};
        assert_ok(pc_space_map(&store, &builder, &mappings[i]));
    }
    assert_in_range(store.arena.reserved, COUNT, COUNT * 128);
    pc_arena_deinit(&store.arena);
}

struct fed {
    struct profconv_session *session;
    struct profconv_feed *feed;
    struct profconv_sink listing;
};

static void start(struct fed *fed)
{
    *fed = (struct fed){.session = test_session(NULL, NULL)};
    struct profconv_trace_consumer consumer = listing_consumer(&fed->listing);
    assert_ok(profconv_feed_create(fed->session, &consumer, &fed->feed));
}

static void map(struct fed *fed, int32_t pid, uint64_t first, uint64_t length, const char *path)
{
    struct profconv_mapped_file file = {.path = path};
    struct profconv_mapping mapping = {&file, first, length, 0, pid, pid, true};
    assert_ok(profconv_feed_mapping(fed->feed, &mapping));
}

static void sample(struct fed *fed, int32_t pid, uint64_t ip)
{
    struct profconv_sample pushed = {.weight = 1, .ip = ip, .pid = pid};
    assert_ok(profconv_feed_sample(fed->feed, &pushed));
}

static void finish(struct fed *fed, const char *expected)
{
    assert_ok(profconv_feed_finish(fed->feed));
    assert_string_equal(as_string(&fed->listing), expected);
    assert_fails(USAGE, "finished", profconv_feed_exec(fed->feed, 1));
    profconv_feed_destroy(fed->feed);
    profconv_session_destroy(fed->session);
    pc_buffer_deinit(&fed->listing);
}

TEST(processes_fork_and_exec)
{
    struct fed fed;
    start(&fed);
    map(&fed, PROFCONV_KERNEL, 0xf000, 0x100, "kernel");
    map(&fed, 1, 0x1000, 0x100, "/sh");
    assert_ok(profconv_feed_fork(fed.feed, 2, 1));
    map(&fed, 1, 0x2000, 0x100, "/late");
    sample(&fed, 2, 0x1001);
    sample(&fed, 2, 0x2002);
    assert_ok(profconv_feed_exec(fed.feed, 2));
    sample(&fed, 2, 0x1003);
    sample(&fed, 2, 0xf004);
    map(&fed, 2, 0x1000, 0x100, "/ls (deleted)");
    sample(&fed, 2, 0x1005);
    sample(&fed, 1, 0x1006);
    sample(&fed, PROFCONV_ANY_PROCESS, 0x1007);
    sample(&fed, PROFCONV_ANY_PROCESS, 0x2008);
    profconv_feed_lost(fed.feed, 5);
    finish(&fed, "pid 2 /sh+1\npid 2 2002\npid 2 1003\npid 2 kernel+4\npid 2 /ls+5\npid 1 /sh+6\n"
                 "/ls+7\n/late+8\nlost 5\n");
}

TEST(a_process_of_unknown_origin_inherits_from_all)
{
    struct fed fed;
    start(&fed);
    map(&fed, 1, 0x1000, 0x100, "/server");
    map(&fed, 2, 0x2000, 0x100, "/plugin");
    sample(&fed, 2, 0x1001);
    sample(&fed, 3, 0x2002);
    sample(&fed, 1, 0x2003);
    finish(&fed, "pid 2 /server+1\npid 3 /plugin+2\npid 1 2003\n");
}

TEST(code_on_huge_pages_stays_with_its_file)
{
    struct fed fed;
    start(&fed);
    map(&fed, 1, 0x401000, 0x800000, "/server");
    map(&fed, 1, 0x600000, 0x400000, "/anon_hugepage (deleted)");
    map(&fed, 1, 0x402000, 0x1000, "//anon");
    sample(&fed, 1, 0x601000);
    sample(&fed, 1, 0x402001);
    finish(&fed, "pid 1 /server+200000\npid 1 //anon+1\n");
}

TEST(a_copy_of_code_may_have_any_name_or_alignment)
{
    struct fed fed;
    start(&fed);
    map(&fed, 1, 0x401000, 0x800000, "/server");
    map(&fed, 1, 0x600000, 0x200000, "/memfd:text (deleted)");
    map(&fed, 1, 0x800000, 0x200000, "/dev/hugepages/libhugetlbfs.tmp.x (deleted)");
    map(&fed, 1, 0x2001000, 0x5000, "/small");
    map(&fed, 1, 0x2001000, 0x5000, "//anon");
    /* A compiler's memory, where a library has been closed. */
    map(&fed, 1, 0x4001000, 0x300000, "/closed");
    map(&fed, 1, 0x4000000, 0x1000000, "//anon");
    static const uint64_t addresses[] = {0x601000, 0x801000, 0x2001001, 0x4001000};
    for (size_t i = 0; i < PC_COUNT_OF(addresses); i++)
        sample(&fed, 1, addresses[i]);
    finish(&fed, "pid 1 /server+200000\npid 1 /server+400000\npid 1 /small+1\npid 1 //anon+1000\n");
}

TEST(a_copy_fills_the_hole_in_its_file)
{
    struct fed fed;
    start(&fed);
    map(&fed, 1, 0x5ff000, 0x1000, "/before");
    map(&fed, 1, 0x600000, 0x200000, "//anon");
    map(&fed, 1, 0x1000000, 0x200000, "//anon");
    map(&fed, 1, 0x1200000, 0x200000, "//anon");
    struct profconv_mapped_file file = {.path = "/after"};
    struct profconv_mapping rest = {&file, 0x1400000, 0x1000, 0x405000, 1, 1, true};
    assert_ok(profconv_feed_mapping(fed.feed, &rest));
    map(&fed, 1, 0x2000000, 0x200000, "//anon");
    map(&fed, 1, 0x2200000, 0x1000, "/neighbour");
    static const uint64_t addresses[] = {0x600001, 0x1000002, 0x2000003};
    for (size_t i = 0; i < PC_COUNT_OF(addresses); i++)
        sample(&fed, 1, addresses[i]);
    finish(&fed, "pid 1 /before+1001\npid 1 /after+5002\npid 1 //anon+3\n");
}

TEST(a_feed_copies_samples_across_batches)
{
    PC_BUFFER(expected);
    struct fed fed;
    start(&fed);
    for (uint64_t i = 0; i < 5000; i++) {
        uint64_t stack[] = {i, 7};
        struct profconv_branch branch = {i, 9};
        struct profconv_sample pushed = {NULL, stack, &branch, 2, i, 2, 1, PROFCONV_ANY_PROCESS};
        assert_ok(profconv_feed_sample(fed.feed, &pushed));
        pc_printf(&expected, "x2 %" PRIx64 " [%" PRIx64 " 7] %" PRIx64 ">9\n", i, i, i);
    }
    assert_int_not_equal(fed.listing.used, 0);
    assert_fails(USAGE, "path", profconv_feed_mapping(fed.feed, &(struct profconv_mapping){0}));
    finish(&fed, as_string(&expected));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_snapshot_keeps_its_mappings),
        cmocka_unit_test(a_space_is_the_same_until_it_changes),
        cmocka_unit_test(mappings_between_samples_cost_no_copies),
        cmocka_unit_test(processes_fork_and_exec),
        cmocka_unit_test(a_process_of_unknown_origin_inherits_from_all),
        cmocka_unit_test(code_on_huge_pages_stays_with_its_file),
        cmocka_unit_test(a_copy_of_code_may_have_any_name_or_alignment),
        cmocka_unit_test(a_copy_fills_the_hole_in_its_file),
        cmocka_unit_test(a_feed_copies_samples_across_batches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
