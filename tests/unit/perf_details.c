/* The details of samples, branches and files: from text, from perf.data and from a feed. */
#include "perf_data_builder.h"
#include "support/base/session.h"
#include "support/io/source.h"
#include "trace_listing.h"

#define EVERYTHING (PROFCONV_WANT_BRANCH_FLAGS | PROFCONV_WANT_PROCESSES)

static void put_details(struct profconv_sink *sink, const struct profconv_sample *sample,
                        const struct profconv_sample_details *details)
{
    const struct profconv_mapping *mapping =
        profconv_address_space_find(sample->space, sample->ip).mapping;
    pc_printf(sink, "%s|%" PRId64 "|%" PRIu64 "|%" PRIu64 "|%s|",
              details->command ? details->command : "", details->tid, details->time,
              details->period, details->event ? details->event : "");
    for (const struct profconv_process *process = details->process; process;
         process = process->parent)
        pc_printf(sink, " %" PRId32 ":%s", process->pid, process->command ? process->command : "");
    if (mapping) {
        const struct profconv_file_details *file = profconv_mapped_file_details(mapping->file);
        pc_printf(sink, " file %" PRIu32 " %" PRIx64 " %" PRIu64, mapping->file->index,
                  file->device, file->inode);
    }
    for (uint32_t i = 0; details->branch_flags && i < sample->branch_count; i++)
        pc_printf(sink, " %" PRIx64 "=%" PRIx64, sample->branches[i].from,
                  details->branch_flags[i]);
    pc_put_char(sink, '\n');
}

static struct profconv_error *list_details(void *sink, unsigned worker,
                                           const struct profconv_batch *batch)
{
    (void)worker;
    const struct profconv_sample_details *first = profconv_batch_details(batch);
    for (size_t i = 0; i < batch->sample_count; i++)
        put_details(sink, &batch->samples[i], profconv_sample_details_at(first, i));
    /* A consumer that passes on only some samples must not pass on the details of others. */
    if (batch->sample_count > 1)
        assert_null(profconv_batch_details(
            &(struct profconv_batch){.samples = batch->samples + 1, .sample_count = 1}));
    return NULL;
}

static struct profconv_trace_consumer consumer_of(struct profconv_sink *listing, uint64_t wants)
{
    return (struct profconv_trace_consumer){.size = sizeof(struct profconv_trace_consumer),
                                            .data = listing,
                                            .consume_in_order = list_details,
                                            .wants = wants};
}

static void read_into(struct pc_text trace, bool match_llvm,
                      const struct profconv_trace_consumer *consumer)
{
    PC_OWNED(session) struct profconv_session *session =
        test_session(&(struct profconv_session_options){.match_llvm = match_llvm}, NULL);
    PC_OWNED(source) struct profconv_source *source = NULL;
    assert_ok(profconv_source_open_memory(session, "in", trace.bytes, trace.length, &source));
    assert_ok(profconv_trace_read(session, source, NULL, consumer));
}

static void assert_details(struct pc_text trace, uint64_t wants, bool match_llvm,
                           const char *expected)
{
    PC_BUFFER(listing);
    struct profconv_trace_consumer consumer = consumer_of(&listing, wants);
    read_into(trace, match_llvm, &consumer);
    assert_string_equal(as_string(&listing), expected);
}

TEST(columns_become_details)
{
    static const char *const cases[][2] = {
        {"     Worker 12 a     7/8     [003] U     69.460237:       1000  cycles:u:            "
         "401024",
         "Worker 12 a|8|69460237000|1000|cycles:u|\n"},
        {"      sshd: root     7    69.460237123: cycles:            401024",
         "sshd: root|7|69460237123|0|cycles|\n"},
        {"app 7 1.5: 1000 cycles: 401024", "app|7|1500000000|1000|cycles|\n"},
        {"28109          5            401024", "|28109|0|5||\n"},
        {"           12345            401024", "12345|0|0|0||\n"},
        {"              sh          5            401024", "sh|0|0|5||\n"},
        {"seq     250000 \n\t          401024\n", "seq|0|0|250000||\n"},
        {"seq \n\t          401024\n", "seq|0|0|0||\n"},
        {"           401024", "|0|0|0||\n"},
    };
    for (size_t i = 0; i < PC_COUNT_OF(cases); i++) {
        PC_BUFFER(text);
        pc_printf(&text, "%s 0x1/0x2/P/-/-/0 \n", cases[i][0]);
        assert_details(pc_buffer_text(&text), PROFCONV_WANT_PROCESSES, false, cases[i][1]);
    }
}

TEST(text_tells_ancestors_and_inodes)
{
    assert_details(
        pc_text_of("PERF_RECORD_COMM exec: sh:1/1\n"
                   "PERF_RECORD_MMAP2 1/1: [0x1000(0x100) @ 0 fe:01 12 0]: r-xp /app\n"
                   "PERF_RECORD_FORK(2:2):(1:1)\n"
                   "PERF_RECORD_COMM exec: app:2/2\n"
                   "PERF_RECORD_MMAP2 2/2: [0x1000(0x100) @ 0 fe:01 13 0]: r-xp /app\n"
                   "PERF_RECORD_FORK(2:3):(2:2)\n"
                   "PERF_RECORD_COMM: io:2/3\n"
                   "    1              1001\n    3              1001\n"),
        EVERYTHING, false,
        "sh|1|0|0|| 1:sh file 0 fe00000001 12\nio|3|0|0|| 2:app 1:sh file 1 fe00000001 13\n");
}

static const char flagged[] =
    " 0x1/0x2/M/X/A/7/CALL/NON_SPEC_CORRECT_PATH \n"
    " 0x3/0x4/P/-/-/0  0x5/0x6/P/-/-/0//SPEC_WRONG_PATH  0x7/0x8/M/-/-/0 \n"
    " 0x9/0xd/PN/-/-/0//- \n";

TEST(wrong_paths_are_left_out_and_other_flags_kept)
{
    assert_details(pc_text_of(flagged), EVERYTHING, false,
                   "|0|0|0|| 1=240007d\n|0|0|0|| 3=2 7=1\n|0|0|0|| 9=200000002\n");
    assert_details(pc_text_of(flagged), 0, true,
                   "|0|0|0||\n|0|0|0|| 3=2 5=1000002 7=1\n|0|0|0|| 9=200000002\n");
}

static void assert_written_details(const char *text, const char *format_name, const char *expected)
{
    PC_BUFFER(written);
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    const struct profconv_format *format = profconv_format_find(session, format_name);
    struct profconv_trace_consumer writer;
    assert_ok(format->open_trace_writer(session, &written, &writer));
    read_into(pc_text_of(text), true, &writer);
    assert_ok(format->close_trace_writer(&writer, true));
    assert_details(pc_buffer_text(&written), 0, true, expected);
}

TEST(written_text_keeps_what_changes_the_counts)
{
    assert_written_details(flagged, "perfscript",
                           "|0|0|0||\n|0|0|0|| 3=0 5=1000000 7=0\n|0|0|0|| 9=200000000\n");
    static const char periods[] = "        10            401024 0x1/0x2/P/-/-/0 \n"
                                  "        30            401024 0x1/0x2/P/-/-/0 \n"
                                  "12345678901            401024\n"
                                  "         4 \n\t          401024\n\n"
                                  "         5            401028 0x1/0x2/P/-/-/0 \n";
    assert_written_details(periods, "perfscript",
                           "|0|0|10||\n|0|0|30||\n|0|0|12345678901||\n|0|0|4||\n|0|0|5||\n");
    assert_written_details(periods, "aggperfscript",
                           "|0|0|20||\n|0|0|12345678901||\n|0|0|4||\n|0|0|5||\n");
    assert_written_details("PERF_RECORD_MMAP2 1/1: [0x1000(0x100) @ 0 fe:01 12 0 <0a>]: r-xp /app\n"
                           "PERF_RECORD_MMAP2 2/2: [0x1000(0x100) @ 0 fe:01 13 0 <0a>]: r-xp /app\n"
                           "    1              1001\n    2              1001\n",
                           "perfscript",
                           "|0|0|0|| file 0 fe00000001 12\n|0|0|0|| file 1 fe00000001 13\n");
}

static void add_name(struct recording *self, uint64_t time, uint32_t pid, uint32_t tid,
                     const char *name)
{
    put(self, 4, pid);
    put(self, 4, tid);
    put_padded(self, name, 8);
    end_timed_record(self, PERF_RECORD_COMM, 0, time);
}

TEST(perf_data_tells_details_in_either_byte_order)
{
    for (int big = 0; big < 2; big++) {
        RECORDING self = {
            .big_endian = big,
            .events = {{.name = "cycles", .type = WITH_BRANCHES | PERF_SAMPLE_PERIOD}},
            .event_count = 1};
        /* Mispredicted after 3 cycles, and then on the wrong path. */
        self.newest_flags = big ? UINT64_C(1) << 63 | UINT64_C(3) << 44 : 0x31;
        add_sample(&self, 0, 25, 2, 0x10);
        self.newest_flags = UINT64_C(1) << (big ? 38 : 24);
        add_sample(&self, 0, 35, 2, 0x20);
        add_name(&self, 10, 1, 1, "sh");
        const uint32_t fork[] = {2, 1, 2, 1, 0, 0};
        for (size_t i = 0; i < PC_COUNT_OF(fork); i++)
            put(&self, 4, fork[i]);
        end_timed_record(&self, PERF_RECORD_FORK, 0, 20);
        add_name(&self, 30, 2, 1002, "io");
        assert_details(
            finish(&self), EVERYTHING, false,
            "sh|1002|25|77|cycles| 2:sh 1:sh 12=31 14=0\nio|1002|35|77|cycles| 2:sh 1:sh 24=0\n");
        assert_trace(finish(&self), "pid 2 10 12>13 14>15\npid 2 20 24>25\n", "");
    }
}

TEST(a_feed_takes_details)
{
    PC_BUFFER(listing);
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    struct profconv_trace_consumer consumer = consumer_of(&listing, 0);
    struct profconv_feed *feed = NULL;
    struct profconv_mapped_file file = {.path = "/app"};
    struct profconv_mapping mapping = {&file, 0x1000, 0x100, 0, 1, 1, true};
    const struct profconv_branch branches[] = {{1, 2}, {3, 4}};
    const uint64_t flags[] = {1 << 24, PROFCONV_BRANCH_MISPREDICTED};
    char event[] = "cycles";
    struct profconv_sample sample = {NULL, NULL, branches, 1, 0x1001, 0, 2, 2};
    struct profconv_sample_details details = {
        .size = sizeof details, .branch_flags = flags, .period = 9, .event = event, .tid = 2};
    assert_int_equal(profconv_mapped_file_details(&file)->inode, 0);
    assert_ok(profconv_feed_create(session, &consumer, &feed));
    assert_ok(profconv_feed_command(feed, 1, 1, "app"));
    assert_ok(profconv_feed_detailed_mapping(
        feed, &mapping,
        &(struct profconv_file_details){sizeof(struct profconv_file_details), 5, 6}));
    assert_ok(profconv_feed_fork(feed, 2, 1));
    assert_ok(profconv_feed_detailed_sample(feed, &sample, &details));
    event[0] = '?';
    assert_ok(profconv_feed_sample(feed, &sample));
    assert_ok(profconv_feed_finish(feed));
    profconv_feed_destroy(feed);
    assert_string_equal(
        as_string(&listing),
        "app|2|0|9|cycles| 2:app 1:app file 0 5 6 3=1\napp|0|0|0|| 2:app 1:app file 0 5 6\n");
}

/* One sample of each event, at the address of its index. */
static void assert_chosen(const char *names, const char *wanted, bool match_llvm,
                          const char *expected)
{
    PC_BUFFER(text);
    PC_BUFFER(listing);
    PC_BUFFER(chosen);
    struct pc_text rest = pc_text_of(names);
    struct pc_text name;
    for (int i = 0; pc_take_word(&rest, &name); i++)
        pc_printf(&text, "a 1 1.0: %.*s: %d 0x1/0x2/P\n", (int)name.length, name.bytes, i);
    PC_OWNED(session) struct profconv_session *session =
        test_session(&(struct profconv_session_options){.match_llvm = match_llvm}, NULL);
    struct profconv_read_options options = {.size = sizeof options, .event = wanted};
    assert_ok(list_trace(session, pc_buffer_text(&text), &options, &listing));
    for (rest = pc_buffer_text(&listing); pc_take_line(&rest, &name);)
        pc_put_char(&chosen, name.bytes[0]);
    assert_string_equal(as_string(&chosen), expected);
}

TEST(the_first_event_counts_on_every_kind_of_core)
{
    assert_chosen("taken:u missed:u", NULL, false, "0");
    assert_chosen("taken:u missed:u", NULL, true, "01");
    assert_chosen("cycles/period=9/u faults/period=9/u", NULL, false, "0");
    assert_chosen("cpu_core/event=1/u cpu_atom/event=2/u cpu_atom/event=3/u", NULL, false, "01");
    assert_chosen("cpu_core/a/ cpu_core/b/ cpu_atom/b/ cpu_atom/a/", NULL, false, "03");
    assert_chosen("armv8_cortex_a55/a/ armv9_cortex_x2/a/ cpu/a/", NULL, false, "01");
    assert_chosen("cpu/event=1/upp cpu/event=12/upp", "cpu/event=1/", false, "0");
    assert_chosen("cpu_core/cycles/k cpu_core/cycles/u cpu_atom/cycles:u/", "cycles:u", false,
                  "12");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_become_details),
        cmocka_unit_test(text_tells_ancestors_and_inodes),
        cmocka_unit_test(wrong_paths_are_left_out_and_other_flags_kept),
        cmocka_unit_test(written_text_keeps_what_changes_the_counts),
        cmocka_unit_test(perf_data_tells_details_in_either_byte_order),
        cmocka_unit_test(a_feed_takes_details),
        cmocka_unit_test(the_first_event_counts_on_every_kind_of_core),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
