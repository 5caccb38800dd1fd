/* Code counts through the public headers. */
#include "testing.h"

#include "binary/binary.h"

#include <profconv/count_code.h>
#include <profconv/unwind.h>

static struct profconv_code_count call(uint64_t count, uint64_t mispredicted)
{
    return (struct profconv_code_count){.size = sizeof(struct profconv_code_count),
                                        .from = {"main", 0x1c, true},
                                        .to = {"a b/1", 0, true},
                                        .count = count,
                                        .mispredicted = mispredicted};
}

static struct profconv_error *add_copy(void *profile, const struct profconv_code_count *count)
{
    return profconv_code_counts_add(profile, count);
}

TEST(counts_add_up_and_can_be_copied)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    PC_OWNED(profile) struct profconv_profile *copy = NULL;
    PC_BUFFER(text);
    assert_ok(profconv_profile_create("built", &profile));
    assert_ok(profconv_profile_create("copy", &copy));
    assert_fails(USAGE, "holds no", profconv_code_counts_visit(profile, add_copy, copy));
    struct profconv_code_count counts[] = {call(7, 0), call(5, 1), call(4, 2)};
    counts[0].event = PROFCONV_CODE_ACCESS;
    for (size_t i = 0; i < PC_COUNT_OF(counts); i++) {
        counts[i].is_translated = true;
        assert_ok(profconv_code_counts_add(profile, &counts[i]));
    }
    assert_ok(profconv_code_counts_visit(profile, add_copy, copy));
    assert_string_equal(write_as(session, copy, "bolt", &text),
                        "boltedcollection\n1 main 1c 1 a\\ b/1 0 3 9\n4 main 1c 4 a\\ b/1 0 7\n");
}

TEST(counts_that_no_file_could_hold_are_refused)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = read_string(session, "1 f 0 1 g 0 0 1\n");
    struct profconv_code_count count = call(1, 1);
    count.event = PROFCONV_CODE_SAMPLE;
    assert_fails(USAGE, "mispredicted", profconv_code_counts_add(profile, &count));
    count.mispredicted = 0;
    assert_fails(MISMATCH, "no_lbr", profconv_code_counts_add(profile, &count));
    count = call(1, 0);
    count.to.name = "two\nlines";
    assert_fails(USAGE, "one line", profconv_code_counts_add(profile, &count));
}

TEST(sums_saturate_with_a_warning)
{
    PC_BUFFER(messages);
    PC_BUFFER(text);
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, &messages);
    PC_OWNED(profile) struct profconv_profile *sum = read_string(session, "1 f 0 1 g 0 0 1\n");
    PC_OWNED(profile) struct profconv_profile *more = read_string(session, "1 f 0 1 g 0 0 2\n");
    assert_ok(profconv_profile_merge(session, sum, more, UINT64_MAX / 2 + 1));
    assert_string_equal(write_as(session, sum, "bolt", &text),
                        "1 f 0 1 g 0 0 18446744073709551615\n");
    assert_non_null(strstr(as_string(&messages), "overflowed"));
}

PC_DEFINE_OWNER(unwinder, struct profconv_unwinder, profconv_unwinder_destroy);
PC_DEFINE_OWNER(input, struct profconv_source, profconv_source_close);

TEST(the_steps_can_be_taken_one_by_one)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(binary) struct profconv_binary *binary = NULL;
    PC_OWNED(unwinder) struct profconv_unwinder *unwinder = NULL;
    PC_OWNED(input) struct profconv_source *recording = NULL;
    PC_OWNED(input) struct profconv_source *file = NULL;
    struct profconv_binary_options opening = {.size = sizeof opening, .no_debug_info = true};
    struct profconv_recording_options options = {.size = sizeof options,
                                                 .keep_branch_records = true};
    assert_ok(profconv_binary_open(session, FIXTURES "/recordings/line", &opening, &binary));
    const struct profconv_binary *binaries[] = {binary};
    assert_ok(profconv_unwinder_create(session, binaries, 1, &options, &unwinder));
    assert_ok(profconv_source_open_file(session, FIXTURES "/recordings/line.data.zst", &recording));
    assert_ok(profconv_unwinder_read(unwinder, recording, NULL, 1));
    assert_ok(profconv_unwinder_finish(unwinder));

    PC_OWNED(profile) struct profconv_profile *counts = profconv_unwinder_take_counts(unwinder, 0);
    PC_OWNED(profile) struct profconv_profile *made = NULL;
    PC_OWNED(profile) struct profconv_profile *expected = NULL;
    PC_BUFFER(made_text);
    PC_BUFFER(expected_text);
    assert_ok(profconv_count_code(session, binary, counts, &options, &made));
    assert_ok(profconv_source_open_file(session, FIXTURES "/bolt/line.fdata", &file));
    assert_ok(profconv_profile_read(session, file, NULL, &expected));
    assert_string_equal(write_as(session, made, "bolt", &made_text),
                        write_as(session, expected, "bolt", &expected_text));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_add_up_and_can_be_copied),
        cmocka_unit_test(counts_that_no_file_could_hold_are_refused),
        cmocka_unit_test(sums_saturate_with_a_warning),
        cmocka_unit_test(the_steps_can_be_taken_one_by_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
