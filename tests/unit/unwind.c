/* The unwinder as a library: fed directly, and its two pure algorithms. */
#include "model/address_counts/address_counts.h"
#include "testing.h"
#include "unwind/counting/flow.h"
#include "unwind/counting/recursion.h"

#include <profconv/unwind.h>

enum { LONGEST_LIST = 40 };

static size_t compress_plainly(char *frames, size_t count, size_t max_repeat)
{
    for (size_t length = 1; length <= count / 2 && length <= max_repeat; length++) {
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            frames[kept++] = frames[i];
            if (kept >= 2 * length &&
                memcmp(&frames[kept - length], &frames[kept - 2 * length], length) == 0)
                kept -= length;
        }
        count = kept;
    }
    return count;
}

TEST(shorter_repeats_go_first)
{
    char frames[] = "ababcabc";
    assert_int_equal(pc_shorten_callers(frames, 8, 1, UINT64_MAX, UINT64_MAX), 3);
    assert_memory_equal(frames, "abc", 3);
    assert_int_equal(pc_shorten_callers(frames, 3, 1, UINT64_MAX, 2), 2);
    assert_memory_equal(frames, "bc", 2);
}

TEST(compression_follows_its_definition)
{
    uint64_t seed = 1;
    for (int round = 0; round < 50000; round++) {
        char frames[LONGEST_LIST];
        char expected[LONGEST_LIST];
        size_t count = random_below(&seed, LONGEST_LIST);
        size_t max_repeat = random_below(&seed, LONGEST_LIST / 2);
        for (size_t i = 0; i < count; i++)
            frames[i] = expected[i] = (char)random_below(&seed, 3);
        size_t kept = compress_plainly(expected, count, max_repeat);
        assert_int_equal(pc_shorten_callers(frames, count, 1, max_repeat, UINT64_MAX), kept);
        assert_memory_equal(frames, expected, kept);
    }
}

static bool is_near(double value, double expected)
{
    return value > 0.95 * expected && value < 1.05 * expected;
}

/* An if-else of four equally long blocks. */
static void smooth_diamond(struct pc_block *blocks)
{
    struct pc_edge edges[] = {{PC_NO_BLOCK, 0, 0}, {0, 1, 0}, {0, 2, 0},
                              {1, 3, 0},           {2, 3, 0}, {3, PC_NO_BLOCK, 0}};
    for (size_t i = 0; i < 4; i++)
        blocks[i].instructions = 2;
    struct pc_flow_graph graph = {{blocks, 4, 4}, {edges, PC_COUNT_OF(edges), PC_COUNT_OF(edges)}};
    pc_smooth_counts(&graph);
}

TEST(consistent_samples_stay_as_they_are)
{
    struct pc_block blocks[] = {
        {.samples = 200}, {.samples = 180}, {.samples = 20}, {.samples = 200}};
    smooth_diamond(blocks);
    for (size_t i = 0; i < 4; i++)
        assert_true(is_near(blocks[i].count, blocks[i].samples / 2));
}

TEST(a_slow_block_is_evened_out)
{
    struct pc_block blocks[] = {{.samples = 0}, {.samples = 60}, {.samples = 0}, {.samples = 540}};
    smooth_diamond(blocks);
    assert_true(blocks[0].count > 30 && blocks[3].count < 135);
    assert_true(is_near(blocks[1].count, blocks[0].count));
    assert_true(blocks[2].count < 1);
    assert_true(blocks[3].count < 1.2 * blocks[0].count);
}

struct setup {
    struct profconv_session *session;
    struct profconv_binary *binary;
    struct profconv_unwinder *unwinder;
    struct profconv_feed *feed;
};

static void set_up(struct setup *self, const struct profconv_recording_options *options)
{
    self->session = test_session(NULL, NULL);
    assert_ok(
        profconv_binary_open(self->session, FIXTURES "/unwind/libmaze.so", NULL, &self->binary));
    const struct profconv_binary *binary = self->binary;
    assert_ok(profconv_unwinder_create(self->session, &binary, 1, options, &self->unwinder));
    assert_ok(profconv_feed_create(self->session, profconv_unwinder_consumer(self->unwinder),
                                   &self->feed));
}

static void tear_down(struct setup *self)
{
    profconv_feed_destroy(self->feed);
    profconv_unwinder_destroy(self->unwinder);
    profconv_binary_close(self->binary);
    profconv_session_destroy(self->session);
}

static void map(const struct setup *self, int32_t pid, uint64_t start,
                struct profconv_mapped_file file)
{
    struct profconv_mapping mapping = {&file, start, 0x1000, 0x1000, pid, pid, true};
    assert_ok(profconv_feed_mapping(self->feed, &mapping));
}

/* main goes round its loop and calls work. */
static void sample(const struct setup *self, int32_t pid, uint64_t start, uint64_t weight)
{
    struct profconv_branch branches[] = {{start + 0x103, start + 0x200},
                                         {start + 0x10c, start + 0x102}};
    struct profconv_sample taken = {
        .branches = branches, .branch_count = 2, .weight = weight, .pid = pid};
    assert_ok(profconv_feed_sample(self->feed, &taken));
}

static void assert_counts(const struct setup *self, const char *expected)
{
    assert_ok(profconv_feed_finish(self->feed));
    assert_ok(profconv_unwinder_finish(self->unwinder));
    assert_int_equal(profconv_unwinder_result_count(self->unwinder), 1);
    assert_ptr_equal(profconv_unwinder_binary(self->unwinder, 0), self->binary);
    PC_OWNED(profile) struct profconv_profile *counts =
        profconv_unwinder_take_counts(self->unwinder, 0);
    PC_BUFFER(text);
    assert_string_equal(write_as(self->session, counts, "unsymbolized", &text), expected);
}

static const struct profconv_mapped_file library = {.path = "/lib/libmaze.so"};

TEST(a_forked_process_can_be_chosen)
{
    struct profconv_recording_options options;
    PROFCONV_INIT(options);
    options.pid = (struct profconv_number){8, true};
    PC_CLEANUP(tear_down) struct setup self = {0};
    set_up(&self, &options);
    map(&self, 7, 0x50000, library);
    assert_ok(profconv_feed_fork(self.feed, 8, 7));
    sample(&self, 7, 0x50000, 1);
    sample(&self, 8, 0x50000, 20);
    assert_ok(profconv_feed_exec(self.feed, 8));
    sample(&self, 8, 0x50000, 300);
    profconv_feed_lost(self.feed, 4000);
    assert_counts(&self, "1\n102-103:20\n2\n103->200:20\n10c->102:20\n");

    const struct profconv_account *account = profconv_unwinder_account(self.unwinder);
    assert_int_equal(account->read, 321);
    assert_int_equal(account->used, 20);
    assert_int_equal(account->dropped, 301);
    assert_int_equal(account->lost, 4000);
    assert_int_equal(account->cause_count, 2);
    assert_string_equal(account->causes[0].name, "in no mapped file");
}

TEST(the_build_id_decides_between_namesakes)
{
    PC_CLEANUP(tear_down) struct setup self = {0};
    set_up(&self, NULL);
    size_t size = 0;
    const uint8_t *id = profconv_binary_build_id(self.binary, &size);
    static const uint8_t other_id[20] = {1};
    map(&self, 7, 0x50000, (struct profconv_mapped_file){"/new/name", id, (uint32_t)size, 0});
    map(&self, 8, 0x50000, (struct profconv_mapped_file){library.path, other_id, 20, 0});
    sample(&self, 7, 0x50000, 1);
    sample(&self, 8, 0x50000, 20);
    assert_counts(&self, "1\n102-103:1\n2\n103->200:1\n10c->102:1\n");
    assert_int_equal(profconv_unwinder_account(self.unwinder)->in_other_files, 20);
}

TEST(counts_saturate)
{
    PC_CLEANUP(tear_down) struct setup self = {0};
    set_up(&self, NULL);
    map(&self, 7, 0x50000, library);
    sample(&self, 7, 0x50000, UINT64_MAX - 1);
    sample(&self, 7, 0x50000, 5);
    assert_counts(&self, "1\n102-103:18446744073709551615\n2\n103->200:18446744073709551615\n"
                         "10c->102:18446744073709551615\n");
}

/* One worker of very many soon has more contexts than its allowance. */
TEST(counts_survive_being_collected_early)
{
    enum { DEPTH = 15, WORKERS = 4096, START = 0x11000 };
    struct profconv_recording_options options;
    PROFCONV_INIT(options);
    options.max_recursion_length = (struct profconv_number){0, true};
    PC_CLEANUP(tear_down) struct setup self = {0};
    set_up(&self, &options);
    const struct profconv_trace_consumer *consumer = profconv_unwinder_consumer(self.unwinder);
    assert_ok(consumer->begin(consumer->data, WORKERS));
    struct profconv_branch branches[] = {{START + 0x211, START + 0x108},
                                         {START + 0x203, START + 0x20a}};
    uint64_t stack[2 + DEPTH] = {START + 0x108, START + 0x10b};
    struct profconv_sample taken = {.stack = stack,
                                    .stack_depth = 2 + DEPTH,
                                    .branches = branches,
                                    .branch_count = 2,
                                    .weight = 1};
    struct profconv_batch batch = {.samples = &taken, .sample_count = 1};
    for (unsigned i = 0; i < 2 << DEPTH; i++) {
        for (unsigned frame = 0; frame < DEPTH; frame++)
            stack[2 + frame] = START + (i >> frame & 1 ? 0x108 : 0x10b);
        assert_ok(consumer->consume(consumer->data, 0, &batch));
    }
    assert_ok(consumer->end(consumer->data));
    assert_ok(profconv_unwinder_finish(self.unwinder));
    PC_OWNED(profile) struct profconv_profile *counts =
        profconv_unwinder_take_counts(self.unwinder, 0);
    const struct pc_pair_counts *ranges = &counts->address_counts->ranges;
    assert_int_equal(ranges->count, 1 << DEPTH);
    for (size_t i = 0; i < ranges->count; i++)
        assert_int_equal(ranges->items[i].count, 2);
}

TEST(misuse_is_an_error)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    struct profconv_unwinder *unwinder = NULL;
    assert_ok(profconv_unwinder_create(session, NULL, 0, NULL, &unwinder));
    const struct profconv_trace_consumer *consumer = profconv_unwinder_consumer(unwinder);
    assert_fails(USAGE, "no worker 0",
                 consumer->consume(consumer->data, 0, &(struct profconv_batch){0}));
    assert_fails(USAGE, "must start with", consumer->end(consumer->data));
    assert_fails(USAGE, "needs a binary", consumer->begin(consumer->data, 1));
    assert_fails(EMPTY, "no samples", profconv_unwinder_finish(unwinder));
    assert_fails(USAGE, "has been finished", profconv_unwinder_finish(unwinder));
    assert_null(profconv_unwinder_take_counts(unwinder, 0));
    profconv_unwinder_destroy(unwinder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shorter_repeats_go_first),
        cmocka_unit_test(compression_follows_its_definition),
        cmocka_unit_test(consistent_samples_stay_as_they_are),
        cmocka_unit_test(a_slow_block_is_evened_out),
        cmocka_unit_test(a_forked_process_can_be_chosen),
        cmocka_unit_test(the_build_id_decides_between_namesakes),
        cmocka_unit_test(counts_saturate),
        cmocka_unit_test(counts_survive_being_collected_early),
        cmocka_unit_test(misuse_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
