/* The calls with which a program puts a job together from its parts. */
#include "testing.h"

#include "binary/binary.h"
#include "job/inputs.h"
#include "support/io/source.h"

#include <profconv/profconv.h>
#include <stdio.h>
#include <unistd.h>

struct temporary_file {
    char path[32];
};

static void remove_file(const struct temporary_file *file)
{
    unlink(file->path);
}

static struct temporary_file file_with(const char *text)
{
    struct temporary_file file = {"/tmp/profconv-test-XXXXXX"};
    int descriptor = mkstemp(file.path);
    assert_int_equal(write(descriptor, text, strlen(text)), strlen(text));
    close(descriptor);
    return file;
}

TEST(inputs_keep_their_order_names_and_weights)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_CLEANUP(remove_file) struct temporary_file list =
        file_with("# comment\r\n\r\n7," FIXTURES "/recordings/fs.txt\r\n");
    PC_OWNED(inputs) struct profconv_inputs *inputs = NULL;
    assert_ok(profconv_inputs_create(&inputs));
    assert_ok(profconv_inputs_add_weighted(inputs, "3," FIXTURES "/recordings/line.txt"));
    assert_ok(profconv_inputs_add_list(session, inputs, list.path));

    assert_int_equal(profconv_inputs_count(inputs), 2);
    assert_string_equal(profconv_inputs_name(inputs, 0), FIXTURES "/recordings/line.txt");
    assert_int_equal(profconv_inputs_weight(inputs, 0), 3);
    assert_string_equal(profconv_inputs_name(inputs, 1), FIXTURES "/recordings/fs.txt");
    assert_int_equal(profconv_inputs_weight(inputs, 1), 7);
}

TEST(an_output_may_replace_a_file_but_not_an_input)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_CLEANUP(remove_file) struct temporary_file file = file_with("f:1:1\n 1: 1\n");
    PC_OWNED(inputs) struct profconv_inputs *inputs = NULL;
    PC_OWNED(sink) struct profconv_sink *sink = NULL;
    assert_ok(profconv_inputs_create(&inputs));
    assert_ok(profconv_inputs_add(inputs, file.path, 1));
    assert_fails(UNSUPPORTED, "an input", profconv_output_open(session, file.path, inputs, &sink));

    assert_ok(profconv_output_open(session, file.path, NULL, &sink));
    profconv_sink_write_printable(sink, "a\033b");
    assert_ok(profconv_sink_commit(sink));

    struct profconv_source *source = NULL;
    char text[8] = "";
    size_t size = 0;
    assert_ok(profconv_source_open_file(session, file.path, &source));
    assert_string_equal(profconv_source_name(source), file.path);
    assert_ok(profconv_source_read(source, text, 2, &size));
    assert_ok(profconv_source_read(source, text + size, 5, &size));
    profconv_source_close(source);
    assert_int_equal(size, 4);
    assert_string_equal(text, "a\\x1bb");
}

TEST(a_profile_knows_where_it_came_from)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = read_string(session, "f:1:1\n 1: 1\n");
    assert_string_equal(profconv_profile_name(profile), "input");
    assert_int_equal(profconv_profile_file_size(profile), 12);
}

TEST(a_binary_gives_guids_their_names)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(binary) struct profconv_binary *binary = NULL;
    PC_BUFFER(text);
    pc_printf(&text, "%" PRIu64 ":5:1\n 1: 5\n", profconv_guid("main", 4));
    PC_OWNED(profile) struct profconv_profile *profile = read_string(session, as_string(&text));
    assert_ok(profconv_binary_open(session, FIXTURES "/recordings/line", NULL, &binary));
    assert_ok(profconv_recover_names(session, binary, profile));
    assert_string_equal(write_as(session, profile, "text", &text), "main:5:1\n 1: 5\n");
}

PC_DEFINE_OWNER(own_unwinder, struct profconv_unwinder, profconv_unwinder_destroy);

TEST(an_unwinder_reads_a_source_and_its_account_can_be_printed)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(own_unwinder) struct profconv_unwinder *unwinder = NULL;
    PC_OWNED(source) struct profconv_source *source = NULL;
    assert_ok(profconv_unwinder_create(session, NULL, 0, NULL, &unwinder));
    assert_ok(
        profconv_source_open_file(session, FIXTURES "/recordings/line.perfscript.zst", &source));
    assert_ok(profconv_unwinder_read(unwinder, source, NULL, 1));
    assert_ok(profconv_unwinder_finish(unwinder));

    PC_OWNED(source) struct profconv_source *wanted = NULL;
    const void *bytes = NULL;
    size_t size = 0;
    PC_OWNED(profile) struct profconv_profile *counts = profconv_unwinder_take_counts(unwinder, 0);
    PC_BUFFER(text);
    write_as(session, counts, "unsymbolized", &text);
    assert_ok(profconv_source_open_file(session, FIXTURES "/recordings/line.unsym", &wanted));
    assert_ok(profconv_source_read_all(wanted, &bytes, &size));
    assert_true(pc_text_equal(pc_buffer_text(&text), (struct pc_text){bytes, size}));

    struct profconv_outcome outcome = {.account = profconv_unwinder_account(unwinder),
                                       .density = -1};
    PC_OWNED(sink) struct profconv_sink *sink = NULL;
    char first_line[64];
    (void)snprintf(first_line, sizeof first_line, "%" PRIu64 " samples read\n",
                   outcome.account->read);
    assert_ok(profconv_sink_open_memory(&sink));
    profconv_outcome_print(&outcome, false, sink);
    assert_ok(profconv_sink_commit(sink));
    bytes = profconv_sink_bytes(sink, &size);
    assert_true(outcome.account->read > 0);
    assert_non_null(memmem(bytes, size, first_line, strlen(first_line)));
}

static void add_allocation(struct profconv_profile *profile, const char *function, uint64_t bytes)
{
    struct profconv_heap_frame frame = {.function = profconv_name_of_text(function)};
    struct profconv_heap_block block = {
        .values = {[PROFCONV_HEAP_ALLOC_COUNT] = 1, [PROFCONV_HEAP_TOTAL_SIZE] = bytes}};
    assert_ok(profconv_heap_add_context(profile, &frame, 1, &block));
}

TEST(heap_profiles_are_compared_by_their_shares_of_bytes)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *base = NULL;
    PC_OWNED(profile) struct profconv_profile *test = NULL;
    assert_ok(profconv_profile_create("base", &base));
    assert_ok(profconv_profile_create("test", &test));
    add_allocation(base, "kept", 100);
    add_allocation(base, "gone", 300);
    add_allocation(test, "kept", 100);
    add_allocation(test, "new", 100);

    struct profconv_heap_comparison *comparison = NULL;
    assert_ok(profconv_heap_comparison_create(session, base, test, NULL, &comparison));
    const struct profconv_heap_comparison_totals *totals =
        profconv_heap_comparison_totals(comparison);
    assert_true(totals->similarity == 0.25);
    assert_int_equal(totals->shared_contexts, 1);
    assert_int_equal(totals->base_only_bytes, 300);
    assert_int_equal(totals->test_only_bytes, 100);
    assert_int_equal(profconv_heap_comparison_change(comparison, 0)->base->bytes, 300);
    assert_null(profconv_heap_comparison_change(comparison, 1)->base);
    assert_null(profconv_heap_comparison_change(comparison, 2));
    profconv_heap_comparison_destroy(comparison);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inputs_keep_their_order_names_and_weights),
        cmocka_unit_test(an_output_may_replace_a_file_but_not_an_input),
        cmocka_unit_test(a_profile_knows_where_it_came_from),
        cmocka_unit_test(a_binary_gives_guids_their_names),
        cmocka_unit_test(an_unwinder_reads_a_source_and_its_account_can_be_printed),
        cmocka_unit_test(heap_profiles_are_compared_by_their_shares_of_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
