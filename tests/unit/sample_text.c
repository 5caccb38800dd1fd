/* The text format of sample profiles, and folded stacks. */
#include "testing.h"

#include "model/samples/samples.h"
#include "support/base/limits.h"

static void assert_becomes(bool match_llvm, const char *input, const char *format,
                           const char *expected)
{
    struct profconv_session_options options = {.match_llvm = match_llvm};
    PC_OWNED(session) struct profconv_session *session = test_session(&options, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = read_string(session, input);
    PC_BUFFER(output);
    assert_string_equal(write_as(session, profile, format, &output), expected);
}

static void assert_reads_as(const char *input, const char *expected)
{
    assert_becomes(false, input, "text", expected);
}

static struct profconv_error *try_reading(struct pc_text text)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    return read_bytes(session, text, "text", &profile);
}

TEST(everything_comes_out_in_order)
{
    assert_reads_as("b:5:0\n"
                    "a:5:1\n 10: z:1\n 10: y:1\n 9.2: 7 p:1 r:2 q:1\n 9: 3\n"
                    "c:6:0\n",
                    "c:6:0\n"
                    "a:5:1\n 9: 3\n 9.2: 7 r:2 p:1 q:1\n 10: y:1\n 10: z:1\n"
                    "b:5:0\n");
    assert_reads_as("[m:10 @ a]:1:0\n[m:9 @ b]:1:0\n[m:9 @ a:1 @ a]:1:0\n[m:9 @ a]:1:0\n[m]:1:0\n",
                    "[m]:1:0\n[m:9 @ a]:1:0\n[m:9 @ a:1 @ a]:1:0\n[m:9 @ b]:1:0\n[m:10 @ a]:1:0\n");
}

TEST(repeats_add_up)
{
    assert_reads_as("f:1:1\n 1: 1 t:1 t:2\n 2: g:1\n  1: 1\n 1: 4 t:4\n 2: g:2\n  3: 2\n"
                    "f:2:3\n 2: g:4\n  1: 4\n",
                    "f:3:4\n 1: 5 t:7\n 2: g:7\n  1: 5\n  3: 2\n");
}

TEST(a_file_as_typed_reads_like_a_clean_one)
{
    assert_reads_as(PC_BYTE_ORDER_MARK "# typed\r\n\r\nf:9:1 \r\n"
                                       "  1:  4  t:3   u:1 \t\r\n   \r\n\t# a comment\r\n"
                                       "  2:g:5\r\n    1: 5\r\n  3: 0",
                    "f:9:1\n 1: 4 t:3 u:1\n 3: 0\n 2: g:5\n  1: 5\n");
}

TEST(what_llvm_misreads_is_read_rightly)
{
    const char colons[] = "[a::b:3 @ file.c:f:2.1 @ c::d]:1:0\n 1: 1\n";
    assert_reads_as(colons, colons);
    assert_reads_as("f:1:0\n !Attributes: 1\n !CFGChecksum: 7\n 1: 1\n",
                    "f:1:0\n 1: 1\n !CFGChecksum: 7\n !Attributes: 1\n");
}

TEST(vtables_are_written_once_wherever_they_lie)
{
    const char text[] = "f:9:0\n 1: 1\n 1: vtables B:2 \n 3: vtables C:3 \n"
                        " 1: g:1\n 2: g:1\n 2: h:1\n 2: vtables A:1 D:4 \n";
    assert_reads_as(text, text);
    assert_becomes(true, text, "text",
                   "f:9:0\n 1: 1\n 1: vtables B:2 \n"
                   " 1: g:1\n 1: vtables B:2 \n 2: g:1\n 2: h:1\n 2: vtables A:1 D:4 \n");
}

static size_t guid_count(const char *text)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = read_string(session, text);
    return profile->samples->names.bare_guids;
}

TEST(numbers_are_guids_unless_they_may_be_names)
{
    assert_int_equal(guid_count("7:1:0\n 1: 1 8:1\n 2: 15822663052811949562:1\n"), 3);
    assert_int_equal(guid_count("7:1:0\n 1: 1 f:1\n 2: 15822663052811949562:1\n"), 1);
    assert_int_equal(guid_count("007:1:0\n"), 0);
    assert_reads_as("15822663052811949562:1:0\nmain:2:0\n", "main:3:0\n");
}

TEST(damage_is_refused_with_its_line)
{
    static const struct {
        const char *text, *message;
    } cases[] = {
        {" 1: 1\n", "input:1: expected NAME:TOTAL:HEAD"},
        {"f:1:1\ng:1\n", "input:2: expected NAME:TOTAL:HEAD"},
        {"f:1:1\n[g:1:1\n", "input:2: expected NAME:TOTAL:HEAD"},
        {"f:1:1\n[g:1 @ ]:1:1\n", "input:2: a frame"},
        {"f:1:1\n\n\t1: 1\n", "input:3: the line is indented by a tab"},
        {"f:1:1\n x: 1\n", "input:2: expected OFFSET"},
        {"f:1:1\n 65536: 1\n", "input:2: the line offset 65536"},
        {"f:1:1\n 1: 18446744073709551616\n", "input:2: expected a count"},
        {"f:1:1\n 1: 1 g\n", "input:2: expected NAME:COUNT"},
        {"f:1:1\n !Checksum: 1\n", "input:2: expected !CFGChecksum"},
        {"f:1:1\n !Attributes: 4294967296\n", "input:2: expected attributes"},
        {"f:1:1\n 1: 1 callee", "input:2: the file seems truncated"},
    };
    for (size_t i = 0; i < PC_COUNT_OF(cases); i++)
        assert_fails(MALFORMED, cases[i].message, try_reading(pc_text_of(cases[i].text)));
    assert_fails(MALFORMED, "input:2: the line holds a NUL",
                 try_reading((struct pc_text){"f:1:1\n\0", 7}));
}

TEST(odd_line_ends_are_named)
{
    PC_BUFFER(messages);
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, &messages);
    PC_OWNED(profile) struct profconv_profile *profile = read_string(session, "f:1:1\n 1: 12");
    assert_non_null(strstr(as_string(&messages), "may be truncated"));
    assert_fails(MALFORMED, "CR alone",
                 read_bytes(session, pc_text_of("f:1:1\r 1: 1\rg:1:1\r"), NULL, &profile));
}

TEST(an_error_in_a_later_chunk_has_its_line)
{
    PC_BUFFER(text);
    for (int i = 0; i < 100000; i++)
        pc_printf(&text, "function_%d:1:1\n 1: 1\n", i);
    pc_put_string(&text, " oops\n");
    assert_fails(MALFORMED, "input:200001:", try_reading(pc_buffer_text(&text)));
}

TEST(nesting_ends_at_the_limit_in_every_format)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_BUFFER(text);
    PC_BUFFER(file);
    pc_put_string(&text, "f:1:1\n");
    for (int depth = 1; depth <= PC_MAX_NESTING; depth++)
        pc_printf(&text, "%*s1: f:1\n", depth, "");
    PC_OWNED(profile) struct profconv_profile *deepest = read_string(session, as_string(&text));
    PC_OWNED(profile) struct profconv_profile *copy = NULL;
    write_as(session, deepest, "extbinary", &file);
    assert_ok(read_bytes(session, pc_buffer_text(&file), NULL, &copy));
    assert_string_equal(write_as(session, copy, "text", &file), as_string(&text));

    pc_printf(&text, "%*s1: f:1\n", PC_MAX_NESTING + 1, "");
    assert_fails(LIMIT, "4096 levels", try_reading(pc_buffer_text(&text)));
}

TEST(folded_weights_add_up_to_the_totals)
{
    assert_becomes(
        false, "main:100:1\n 1: 10\n 2: work:60\n  1: leaf:60\n 3: work:30\nidle:0:0\nleaf:5:0\n",
        "folded", "leaf 5\nmain 10\nmain;work 30\nmain;work;leaf 60\n");
    assert_becomes(false, "[main:1 @ work]:7:0\n 1: leaf:3\n[main:2 @ work]:1:0\n", "folded",
                   "main;work 5\nmain;work;leaf 3\n");
    assert_becomes(false, "main:9:0\n 1: copy:4\n  !Attributes: 4\ncopy:4:0\n", "folded",
                   "copy 4\nmain 5\n");
}

TEST(folded_names_stay_one_frame)
{
    assert_becomes(false, "a;b c 12:3:0\n 1: #\x1b:1\n", "folded",
                   "a\\x3bb c\\x2012 2\na\\x3bb c\\x2012;\\x23\\x1b 1\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(everything_comes_out_in_order),
        cmocka_unit_test(repeats_add_up),
        cmocka_unit_test(a_file_as_typed_reads_like_a_clean_one),
        cmocka_unit_test(what_llvm_misreads_is_read_rightly),
        cmocka_unit_test(vtables_are_written_once_wherever_they_lie),
        cmocka_unit_test(numbers_are_guids_unless_they_may_be_names),
        cmocka_unit_test(damage_is_refused_with_its_line),
        cmocka_unit_test(odd_line_ends_are_named),
        cmocka_unit_test(an_error_in_a_later_chunk_has_its_line),
        cmocka_unit_test(nesting_ends_at_the_limit_in_every_format),
        cmocka_unit_test(folded_weights_add_up_to_the_totals),
        cmocka_unit_test(folded_names_stay_one_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
