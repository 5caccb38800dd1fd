/* Tracefiles through the library. */
#include "testing.h"

#include <profconv/profconv.h>

TEST(a_refused_merge_changes_nothing)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *sum =
        read_string(session, "SF:b.c\nDA:1,1,x\nend_of_record\n");
    PC_OWNED(profile) struct profconv_profile *other =
        read_string(session, "SF:a.c\nDA:1,1\nend_of_record\nSF:b.c\nDA:1,1,y\nend_of_record\n");
    PC_BUFFER(file);
    assert_fails(MISMATCH, "two versions of b.c", profconv_profile_merge(session, sum, other, 1));
    assert_string_equal(write_as(session, sum, "lcov", &file),
                        "SF:b.c\nFNF:0\nFNH:0\nDA:1,1\nBRF:0\nBRH:0\nLF:1\nLH:1\nend_of_record\n");
}

TEST(options_apply_to_a_tracefile_once)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = read_string(
        session, "SF:a.c\nDA:1,1\nend_of_record\nSF:b.c\nDA:1,1\nDA:2,0\nend_of_record\n");
    struct profconv_cover_options options = {
        sizeof options, .ignored_paths = (const char *[]){"^a"}, .ignored_path_count = 1};
    struct profconv_coverage_summary total;
    assert_ok(profconv_cover(session, NULL, 0, &options, profile));
    assert_ok(profconv_coverage_total(session, profile, &total));
    assert_int_equal(total.of[PROFCONV_LINES].covered, 1);
    assert_int_equal(total.of[PROFCONV_LINES].total, 2);

    PC_BUFFER(printed);
    struct profconv_coverage_table_options table = {sizeof table, .by_function = true};
    assert_fails(UNSUPPORTED, "needs regions",
                 profconv_coverage_table(session, profile, &table, &printed, NULL));
    assert_fails(USAGE, "load it again", profconv_cover(session, NULL, 0, &options, profile));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_refused_merge_changes_nothing),
        cmocka_unit_test(options_apply_to_a_tracefile_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
