/* Staleness and source lines, as a program that uses the library has them. */
#include "testing.h"

#include "binary/binary.h"

#include <profconv/profconv.h>

static const char old_profile[] = "square:70:0\n 2: 7\nlost:30:0\n 1: 3\n";

TEST(a_function_that_is_gone_is_stale)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = read_string(session, old_profile);
    PC_OWNED(binary) struct profconv_binary *binary = NULL;
    assert_ok(profconv_binary_open(session, FIXTURES "/recordings/line", NULL, &binary));

    PC_BUFFER(report);
    double share = 0;
    assert_ok(profconv_check(session, profile, binary, NULL, &report, &share));
    assert_true(share > 0.299 && share < 0.301);
    assert_non_null(strstr(as_string(&report), "30 of 100 samples, in 1 of 2 functions"));

    struct profconv_staleness *staleness = NULL;
    assert_ok(profconv_staleness_create(session, profile, binary, &staleness));
    profconv_binary_close(pc_take(&binary));
    profconv_profile_destroy(pc_take(&profile));
    assert_int_equal(profconv_staleness_totals(staleness)->stale, 30);
    assert_string_equal(profconv_staleness_function(staleness, 0)->name.text, "lost");
    assert_int_equal(profconv_staleness_function(staleness, 0)->reason, PROFCONV_STALE_GONE);
    assert_null(profconv_staleness_function(staleness, 1));
    profconv_staleness_destroy(staleness);
}

TEST(an_explanation_has_source_lines)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = read_string(session, old_profile);
    PC_OWNED(binary) struct profconv_binary *binary = NULL;
    assert_ok(profconv_binary_open(session, FIXTURES "/recordings/line", NULL, &binary));
    const struct profconv_binary *binaries[] = {binary};
    struct profconv_show_options options = {.size = sizeof options,
                                            .function = "square",
                                            .binaries = binaries,
                                            .binary_count = 1,
                                            .source_folder = FIXTURES "/recordings"};
    struct profconv_explanation *explanation = NULL;
    assert_ok(profconv_explanation_create(session, profile, &options, &explanation));
    const struct profconv_function_detail *line =
        profconv_explanation_detail(explanation, 0, PROFCONV_LIST_OWN_LINES, 0);
    assert_string_equal(line->file, "shapes.c");
    assert_int_equal(line->source_line, 28);
    assert_string_equal(line->source_text, "return side * side + never;");
    profconv_explanation_destroy(explanation);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_function_that_is_gone_is_stale),
        cmocka_unit_test(an_explanation_has_source_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
