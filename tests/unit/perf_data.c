/* Reading perf.data, from recordings that the tests put together. The numbers come from the
 * kernel's own header, and not from the reader's. */
#include "perf_data_builder.h"
#include "support/base/session.h"
#include "support/io/source.h"
#include "trace_listing.h"

TEST(every_sample_field_is_stepped_over)
{
    uint64_t seed = 3;
    for (int round = 0; round < 400; round++) {
        RECORDING self = {.big_endian = round & 1, .is_pipe = round & 2, .event_count = 1};
        uint64_t type = random_u64(&seed) | PERF_SAMPLE_IP;
        self.events[0] = (struct event){"cycles", type, random_below(&seed, 32),
                                        PERF_SAMPLE_BRANCH_ANY | (round & 4 ? HW_INDEX : 0)};
        add_mapping(&self, 1, 7, 0x1000, "/a", "");
        add_sample(&self, 0, 2, 7, 0x1010);
        PC_BUFFER(expected);
        pc_printf(&expected, "%s/a+10%s%s\n", type & PERF_SAMPLE_TID ? "pid 7 " : "",
                  type & PERF_SAMPLE_CALLCHAIN ? " [/a+10 /a+11]" : "",
                  type & PERF_SAMPLE_BRANCH_STACK ? " /a+12>/a+13 /a+14>/a+15" : "");
        assert_trace(finish(&self), as_string(&expected), "");
    }
}

static void add_fork(struct recording *self, uint64_t time, uint32_t pid, uint32_t parent)
{
    put(self, 4, pid);
    put(self, 4, parent);
    put_padded(self, "", 16);
    end_timed_record(self, PERF_RECORD_FORK, 0, time);
}

static void add_exec(struct recording *self, uint64_t time, uint32_t pid)
{
    put_task(self, pid);
    put_padded(self, "ls", 8);
    end_timed_record(self, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, time);
}

TEST(changes_take_effect_in_time_order)
{
    RECORDING self = {.events = {{.name = "cycles", .type = USUAL | PERF_SAMPLE_CPU}},
                      .event_count = 1};
    /* The buffer of one CPU. */
    add_sample(&self, 0, 25, 2, 0x1001);
    add_sample(&self, 0, 35, 2, 0x1002);
    add_mapping(&self, 40, 2, 0x2000, "/ls", "");
    add_sample(&self, 0, 55, 1, 0x1003);
    add_sample(&self, 0, 56, 9, 0x1004);
    add_sample(&self, 0, 57, 9, 0xf005);
    /* And of another. */
    add_mapping(&self, 10, 1, 0x1000, "/sh", "");
    add_mapping(&self, 11, 1, 0x1000, "/data", "");
    add_fork(&self, 20, 2, 1);
    add_fork(&self, 21, 2, 2);
    add_exec(&self, 30, 2);
    add_sample(&self, 0, 45, 2, 0x2006);
    add_mapping(&self, 50, 1, 0x1000, "/new", "");
    add_sample(&self, 0, 49, 1, 0x1007);
    add_fork(&self, 60, 2, 1);
    add_sample(&self, 0, 61, 2, 0x1008);
    add_mapping(&self, 70, UINT32_MAX, 0xf000, "kernel", "");
    assert_trace(finish(&self),
                 "pid 2 /sh+1\npid 2 1002\npid 1 /new+3\npid 9 1004\npid 9 kernel+5\npid 2 /ls+6\n"
                 "pid 1 /sh+7\npid 2 /new+8\n",
                 "");
}

TEST(without_times_the_file_gives_the_order)
{
    RECORDING self = {.events = {{.name = "cycles", .type = PERF_SAMPLE_IP | PERF_SAMPLE_TID}},
                      .event_count = 1};
    add_mapping(&self, 0, 1, 0x1000, "/old", "");
    add_sample(&self, 0, 0, 1, 0x1001);
    add_mapping(&self, 0, 1, 0x1000, "/new", "");
    add_sample(&self, 0, 0, 1, 0x1002);
    assert_trace(finish(&self), "pid 1 /old+1\npid 1 /new+2\n", "");
}

TEST(build_ids_come_from_the_header_and_from_mappings)
{
    for (int is_pipe = 0; is_pipe < 2; is_pipe++) {
        RECORDING self = {
            .is_pipe = is_pipe, .events = {{.name = "cycles", .type = USUAL}}, .event_count = 1};
        static const char *const paths[] = {"/listed", "/own", "/twice", "[kernel.kallsyms]_text"};
        for (uint64_t i = 0; i < PC_COUNT_OF(paths); i++) {
            add_mapping(&self, 1, 1, 0x1000 * i, paths[i], i == 1 ? "B" : "");
            add_sample(&self, 0, 2, 1, 0x1000 * i);
        }
        add_build_id(&self, "/listed", "AA");
        add_build_id(&self, "/own", "C");
        add_build_id(&self, "/twice", "D");
        add_build_id(&self, "/twice", "E");
        add_build_id(&self, "[kernel.kallsyms]", "K");
        assert_trace(finish(&self),
                     "pid 1 /listed#4141+0\npid 1 /own#42+0\npid 1 /twice+0\n"
                     "pid 1 [kernel.kallsyms]_text#4b+0\n",
                     "");
    }
}

TEST(the_event_with_branches_is_the_default)
{
    RECORDING self = {
        .events = {{.name = "faults", .type = USUAL | PERF_SAMPLE_IDENTIFIER},
                   {.name = "cycles:u", .type = WITH_BRANCHES | PERF_SAMPLE_IDENTIFIER},
                   {.name = "dummy", .type = USUAL | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_CPU}},
        .event_count = 3,
    };
    add_sample(&self, 0, 5, 1, 0x10);
    add_sample(&self, 1, 5, 1, 0x20);
    add_mapping(&self, 9, 1, 0, "/new", "");
    add_mapping(&self, 2, 1, 0, "/a", "");
    assert_trace(finish(&self), "pid 1 /a+20 /a+22>/a+23 /a+24>/a+25\n", "of faults are left out");

    PC_BUFFER(listing);
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    struct profconv_read_options options = {.size = sizeof options, .event = "faults"};
    assert_ok(list_trace(session, finish(&self), &options, &listing));
    assert_string_equal(as_string(&listing), "pid 1 /a+10\n");
    options.event = "dummy";
    assert_fails(EMPTY, "choose from faults, cycles:u",
                 list_trace(session, finish(&self), &options, &listing));
}

TEST(filtered_branches_are_not_used)
{
    RECORDING self = {.events = {{"cycles", WITH_BRANCHES, 0, PERF_SAMPLE_BRANCH_CALL_STACK}},
                      .event_count = 1};
    add_sample(&self, 0, 5, 1, 0x10);
    assert_trace(finish(&self), "pid 1 10\n", "only some kinds of branch");
    self.events[0].branch_type = PERF_SAMPLE_BRANCH_ANY_CALL;
    assert_trace(finish(&self), "pid 1 10\n", "only some kinds of branch");
}

TEST(other_records_are_skipped_and_losses_counted)
{
    RECORDING self = {.events = {{.name = "cycles", .type = USUAL}}, .event_count = 1};
    put_padded(&self, "from the future", 4000);
    end_record(&self, 200, 0);
    put(&self, 8, 300000);
    put_padded(&self, "", 32);
    end_record(&self, 71, 0);
    pc_put_repeated(&self.data, '\t', 300000);
    put(&self, 8, FIRST_ID);
    put(&self, 8, 5);
    end_timed_record(&self, PERF_RECORD_LOST, 0, 1);
    put(&self, 8, 7);
    end_timed_record(&self, PERF_RECORD_LOST_SAMPLES, 0, 1);
    add_sample(&self, 0, 5, 1, 0x10);
    assert_trace(finish(&self), "lost 12\npid 1 10\n", "perf inject --itrace");
    self.events[0].read_format = READ_LOST;
    assert_trace(finish(&self), "lost 7\npid 1 10\n", "perf inject --itrace");
}

static void add_many_samples(struct recording *self, uint64_t count, struct profconv_sink *listing)
{
    self->events[self->event_count++] = (struct event){"cycles", USUAL | PERF_SAMPLE_RAW, 0, 0};
    for (uint64_t i = 0; i < count; i++) {
        add_sample(self, 0, i, 1, 0x1000 + i % 0x1000);
        pc_printf(listing, "pid 1 /a+%" PRIx64 "\n", i % 0x1000);
    }
    add_mapping(self, 0, 1, 0x1000, "/a", "");
}

TEST(records_span_blocks_and_compressed_records)
{
    static const struct {
        uint32_t type;
        size_t piece_size;
    } forms[] = {{0, 0}, {81, 65000}, {81, 37}, {83, 1001}};
    for (size_t i = 0; i < PC_COUNT_OF(forms); i++) {
        RECORDING self = {.is_pipe = i & 1};
        PC_BUFFER(expected);
        add_many_samples(&self, 30000, &expected);
        if (forms[i].type)
            compress_data(&self, forms[i].type, forms[i].piece_size);
        assert_trace(finish(&self), as_string(&expected), "");
    }
}

TEST(an_exec_ends_mappings_that_were_not_recorded)
{
    RECORDING self = {.events = {{.name = "cycles", .type = USUAL}}, .event_count = 1};
    add_sample(&self, 0, 1, 1, 0x1001);
    add_exec(&self, 2, 1);
    add_mapping(&self, 3, 1, 0x1000, "/new", "");
    add_sample(&self, 0, 4, 1, 0x1002);
    assert_trace(finish(&self), "pid 1 1001\npid 1 /new+2\n", "");
}

struct pipe {
    struct pc_text rest;
    const struct profconv_sink *listing;
    size_t listed_before_end;
};

static struct profconv_error *read_pipe(void *data, void *buffer, size_t capacity, size_t *ret_size)
{
    struct pipe *pipe = data;
    *ret_size = pc_min(capacity, pc_min(pipe->rest.length, 50000));
    memcpy(buffer, pipe->rest.bytes, *ret_size);
    pipe->rest = pc_text_from(pipe->rest, *ret_size);
    if (*ret_size)
        pipe->listed_before_end = pipe->listing->used;
    return NULL;
}

/* Like list_trace, and tells how much was listed before the pipe ended. */
static struct profconv_error *list_piped(const struct profconv_session *session,
                                         struct pc_text bytes, struct profconv_sink *listing,
                                         size_t *ret_early)
{
    PC_OWNED(source) struct profconv_source *source = NULL;
    struct pipe pipe = {bytes, listing, 0};
    struct profconv_trace_consumer consumer = listing_consumer(listing);
    listing->used = 0;
    PC_TRY(profconv_source_open_callback(session, "pipe", read_pipe, &pipe, &source));
    PC_TRY(profconv_trace_read(session, source, NULL, &consumer));
    *ret_early = pipe.listed_before_end;
    return NULL;
}

/* In each round a child is sampled, and its fork and its mapping come in the next, in the wrong
 * order. One pid serves all children. */
static void add_rounds(struct recording *self, uint64_t rounds, struct profconv_sink *listing)
{
    self->events[self->event_count++] = (struct event){"cycles", USUAL, 0, 0};
    add_mapping(self, 1, 1, 0x1000, "/sh", "");
    for (uint64_t round = 0; round <= rounds; round++) {
        uint64_t time = 100 * round;
        if (round < rounds) {
            add_sample(self, 0, time + 150, 2, 0x1000);
            add_sample(self, 0, time + 170, 2, 0x1000);
            pc_printf(listing, "pid 2 /sh+0\npid 2 %s+0\n", round % 2 ? "/b" : "/a");
        }
        for (uint64_t i = 0; i < 1 + round % 7; i++) {
            put_padded(self, "", 60000);
            end_record(self, 200, 0);
        }
        if (round) {
            add_mapping(self, time + 60, 2, 0x1000, round % 2 ? "/a" : "/b", "");
            add_fork(self, time + 40, 2, 1);
        }
        end_record(self, 68, 0);
    }
}

TEST(a_pipe_is_read_as_it_comes)
{
    RECORDING self = {.is_pipe = true};
    PC_BUFFER(expected);
    PC_BUFFER(listing);
    PC_BUFFER(messages);
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, &messages);
    size_t early = 0;
    add_rounds(&self, 120, &expected);
    assert_trace(finish(&self), as_string(&expected), "");
    assert_ok(list_piped(session, finish(&self), &listing, &early));
    assert_string_equal(as_string(&listing), as_string(&expected));
    assert_true(early > listing.used / 2);
    assert_string_equal(as_string(&messages), "");

    add_mapping(&self, 2, 1, 0x5000, "/late", "");
    assert_ok(list_piped(session, finish(&self), &listing, &early));
    assert_non_null(strstr(as_string(&messages), "too late"));
    self.data.used--;
    assert_fails(MALFORMED, "truncated", list_piped(session, finish(&self), &listing, &early));
}

TEST(a_truncated_file_is_refused_unless_forced)
{
    RECORDING self = {0};
    PC_BUFFER(listing);
    PC_BUFFER(messages);
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(session) struct profconv_session *forced =
        test_session(&(struct profconv_session_options){.force = true}, &messages);
    add_many_samples(&self, 3, &listing);
    struct pc_text whole = finish(&self);
    for (size_t size = 8; size < whole.length; size++)
        assert_fails(MALFORMED, "truncated",
                     list_trace(session, (struct pc_text){whole.bytes, size}, NULL, &listing));

    size_t data = 104 + 8 + ATTR_SIZE + 16;
    assert_ok(list_trace(forced, (struct pc_text){whole.bytes, data + 100}, NULL, &listing));
    assert_string_equal(as_string(&listing), "pid 1 1000\npid 1 1001\n");
    assert_non_null(strstr(as_string(&messages), "truncated"));

    /* What perf leaves when it is killed. */
    pc_buffer_patch_u64(&self.file, 48, 0);
    whole.length = data + self.data.used;
    assert_fails(MALFORMED, "truncated", list_trace(session, whole, NULL, &listing));
    assert_ok(list_trace(forced, whole, NULL, &listing));
    assert_string_equal(as_string(&listing), "pid 1 /a+0\npid 1 /a+1\npid 1 /a+2\n");

    self.is_pipe = true;
    self.data.used--;
    assert_fails(MALFORMED, "truncated", list_trace(session, finish(&self), NULL, &listing));
    compress_data(&self, 81, 1000);
    assert_fails(MALFORMED, "truncated", list_trace(session, finish(&self), NULL, &listing));
}

TEST(a_damaged_sample_is_refused_unless_forced)
{
    RECORDING self = {.events = {{.name = "cycles", .type = USUAL}}, .event_count = 1};
    PC_BUFFER(listing);
    add_sample(&self, 0, 1, 1, 0x10);
    self.events[0].type = WITH_BRANCHES;
    add_sample(&self, 0, 2, 1, 0x20);
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    assert_fails(MALFORMED, "offset", list_trace(session, finish(&self), NULL, &listing));
    session->options.force = true;
    assert_ok(list_trace(session, finish(&self), NULL, &listing));
    assert_string_equal(as_string(&listing), "pid 1 20 22>23 24>25\nunreadable 1\n");
}

TEST(overwritten_bytes_give_a_trace_or_an_error_about_the_input)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    session->options.threads = 1;
    uint64_t seed = 9;
    for (int round = 0; round < 4000; round++) {
        RECORDING self = {.is_pipe = round & 1, .event_count = 2};
        PC_BUFFER(listing);
        self.events[0] = self.events[1] = (struct event){"cycles", 0x1ffff, 0x1f, 0};
        add_mapping(&self, 1, 1, 0x1000, "/a", "A");
        add_fork(&self, 2, 2, 1);
        add_sample(&self, 1, 3, 2, 0x1000);
        add_build_id(&self, "/a", "A");
        if (round % 8 < 2)
            compress_data(&self, 83, 50);
        struct pc_text bytes = finish(&self);
        for (int i = 0; i < 4; i++)
            self.file.bytes[random_below(&seed, (uint32_t)bytes.length)] = (char)random_u64(&seed);
        session->options.force = round & 2;
        PC_OWNED(error) struct profconv_error *error = list_trace(session, bytes, NULL, &listing);
        assert_true(!error || profconv_error_code(error) == PROFCONV_ERROR_MALFORMED ||
                    profconv_error_code(error) == PROFCONV_ERROR_UNSUPPORTED);
        if (!self.is_pipe || memcmp(bytes.bytes, "PERFILE2\x10\0\0\0\0\0\0", 16) != 0)
            continue;
        PC_BUFFER(piped);
        size_t early = 0;
        PC_OWNED(error) struct profconv_error *of_pipe = list_piped(session, bytes, &piped, &early);
        assert_int_equal(of_pipe != NULL, error != NULL);
        if (!error)
            assert_string_equal(as_string(&piped), as_string(&listing));
    }
}

TEST(a_file_describes_itself)
{
    RECORDING self = {0};
    PC_BUFFER(text);
    add_many_samples(&self, 3, &text);
    add_build_id(&self, "/a", "A");
    struct pc_text bytes = finish(&self);
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(source) struct profconv_source *source = NULL;
    assert_ok(profconv_source_open_memory(session, "in", bytes.bytes, bytes.length, &source));
    text.used = 0;
    assert_ok(profconv_format_find(session, "perfdata")->describe(session, source, &text));
    static const char *const parts[] = {"file form", "7  feature 201\n", "3  cycles\n",
                                        "1  MMAP2\n", "41  /a\n"};
    for (size_t i = 0; i < PC_COUNT_OF(parts); i++)
        assert_non_null(strstr(as_string(&text), parts[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_sample_field_is_stepped_over),
        cmocka_unit_test(changes_take_effect_in_time_order),
        cmocka_unit_test(without_times_the_file_gives_the_order),
        cmocka_unit_test(build_ids_come_from_the_header_and_from_mappings),
        cmocka_unit_test(the_event_with_branches_is_the_default),
        cmocka_unit_test(filtered_branches_are_not_used),
        cmocka_unit_test(other_records_are_skipped_and_losses_counted),
        cmocka_unit_test(records_span_blocks_and_compressed_records),
        cmocka_unit_test(an_exec_ends_mappings_that_were_not_recorded),
        cmocka_unit_test(a_pipe_is_read_as_it_comes),
        cmocka_unit_test(a_truncated_file_is_refused_unless_forced),
        cmocka_unit_test(a_damaged_sample_is_refused_unless_forced),
        cmocka_unit_test(overwritten_bytes_give_a_trace_or_an_error_about_the_input),
        cmocka_unit_test(a_file_describes_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
