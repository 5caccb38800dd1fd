/* Writing traces as perf script text. */
#include "support/base/session.h"
#include "trace_listing.h"

typedef void push_fn(struct profconv_feed *feed);

static void feed_into(const struct profconv_trace_consumer *consumer, push_fn *push)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    struct profconv_feed *feed = NULL;
    assert_ok(profconv_feed_create(session, consumer, &feed));
    push(feed);
    assert_ok(profconv_feed_finish(feed));
    profconv_feed_destroy(feed);
}

static struct profconv_error *write_traces(const char *name, push_fn *push, int traces,
                                           struct profconv_sink *text)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    const struct profconv_format *format = profconv_format_find(session, name);
    struct profconv_trace_consumer writer;
    assert_ok(format->open_trace_writer(session, text, &writer));
    for (int i = 0; i < traces; i++)
        feed_into(&writer, push);
    return format->close_trace_writer(&writer, true);
}

static void push_two_runs(struct profconv_feed *feed)
{
    struct profconv_mapped_file file = {"/app", (const uint8_t *)"\x0a\x1b", 2, 0};
    struct profconv_mapping first = {&file, 0x5000, 0x1000, 0, 1, 1, true};
    struct profconv_mapping second = {&file, 0x7000, 0x1000, 0, 2, 2, true};
    struct profconv_mapping data = {&file, 0x9000, 0x1000, 0x1000, 2, 2, false};
    uint64_t stack[] = {0x7020, 0x7100};
    struct profconv_branch in_first = {0x5010, 0x5020};
    struct profconv_branch in_second = {0x7010, 0x7020};
    struct profconv_sample flat = {NULL, NULL, &in_first, 1, 0x5024, 0, 1, 1};
    struct profconv_sample deep = {NULL, stack, &in_second, 5, 0x7020, 2, 1, 2};
    assert_ok(profconv_feed_mapping(feed, &first));
    assert_ok(profconv_feed_mapping(feed, &second));
    assert_ok(profconv_feed_mapping(feed, &data));
    assert_ok(profconv_feed_sample(feed, &deep));
    assert_ok(profconv_feed_sample(feed, &flat));
    assert_ok(profconv_feed_sample(feed, &flat));
}

#define FIRST "PERF_RECORD_MMAP2 1/1: [0x5000(0x1000) @ 0 <0a1b>]: r-xp /app\n"
#define SECOND "PERF_RECORD_MMAP2 2/2: [0x7000(0x1000) @ 0 <0a1b>]: r-xp /app\n"
#define DEEP "5\n\t            7020\n\t            7100\n 0x7010/0x7020/-/-/-/0 \n"
#define FLAT "             5024 0x5010/0x5020/-/-/-/0 \n"

TEST(a_file_is_mapped_again_for_the_samples_of_another_process)
{
    PC_BUFFER(plain);
    PC_BUFFER(aggregated);
    assert_ok(write_traces("perfscript", push_two_runs, 1, &plain));
    assert_string_equal(as_string(&plain), FIRST SECOND DEEP FIRST FLAT FLAT);
    assert_ok(write_traces("aggperfscript", push_two_runs, 1, &aggregated));
    assert_string_equal(as_string(&aggregated), FIRST SECOND DEEP FIRST "2\n" FLAT);
}

/* Processes that map a few files over each other's addresses, and samples that are all distinct. */
static void push_at_random(struct profconv_feed *feed)
{
    static const char *const paths[] = {"/a", "/b", "/c"};
    uint64_t seed = 11;
    for (uint64_t i = 0; i < 3000; i++) {
        int32_t pid = 1 + (int32_t)random_below(&seed, 4);
        uint64_t pages[4];
        for (size_t j = 0; j < PC_COUNT_OF(pages); j++)
            pages[j] = 0x7f0000000000 + UINT64_C(0x1000) * random_below(&seed, 8);
        if (i % 10 == 0) {
            struct profconv_mapped_file file = {.path = paths[random_below(&seed, 3)]};
            struct profconv_mapping mapping = {&file, pages[0], 0x3000, 0x1000, pid, pid, true};
            assert_ok(profconv_feed_mapping(feed, &mapping));
        } else if (i % 97 == 0) {
            assert_ok(profconv_feed_exec(feed, pid));
        }
        uint64_t stack[] = {pages[0] + i, pages[1]};
        struct profconv_branch branch = {pages[2], pages[3]};
        struct profconv_sample sample = {NULL,     stack,         &branch,    1 + i % 2,
                                         stack[0], i % 3 ? 2 : 0, i % 5 != 0, pid};
        assert_ok(profconv_feed_sample(feed, &sample));
    }
}

/* The text names no process, and covers what is not mapped with anonymous pages. */
static void put_resolved(struct profconv_sink *sink, struct pc_text listing)
{
    struct pc_text word;
    for (struct pc_text line; pc_take_line(&listing, &line); pc_put_char(sink, '\n')) {
        if (pc_take_prefix(&line, "pid "))
            (void)pc_take_word(&line, &word);
        for (const char *file; (file = pc_text_find(line, "+"));) {
            bool is_file = file[-2] == '/';
            line = pc_text_from(line, (size_t)(file + 1 - line.bytes));
            uint64_t offset = 0;
            if (pc_take_hex(&line, &offset) && is_file)
                pc_printf(sink, "%c+%" PRIx64 " ", file[-1], offset);
        }
    }
}

TEST(addresses_read_back_into_the_same_files)
{
    PC_BUFFER(listing);
    PC_BUFFER(expected);
    struct profconv_trace_consumer lister = listing_consumer(&listing);
    feed_into(&lister, push_at_random);
    feed_into(&lister, push_at_random);
    put_resolved(&expected, pc_buffer_text(&listing));

    static const char *const formats[] = {"perfscript", "aggperfscript"};
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    for (size_t i = 0; i < PC_COUNT_OF(formats); i++) {
        PC_BUFFER(text);
        PC_BUFFER(resolved);
        assert_ok(write_traces(formats[i], push_at_random, 2, &text));
        assert_ok(list_trace(session, pc_buffer_text(&text), NULL, &listing));
        put_resolved(&resolved, pc_buffer_text(&listing));
        assert_true(pc_text_equal(pc_buffer_text(&resolved), pc_buffer_text(&expected)));
    }
}

static void push_nothing(struct profconv_feed *feed)
{
    (void)feed;
}

TEST(a_trace_without_samples_is_refused)
{
    PC_BUFFER(text);
    assert_fails(EMPTY, "no samples", write_traces("perfscript", push_nothing, 1, &text));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_is_mapped_again_for_the_samples_of_another_process),
        cmocka_unit_test(addresses_read_back_into_the_same_files),
        cmocka_unit_test(a_trace_without_samples_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
