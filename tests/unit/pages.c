/* Pictures and pages through the library. tests/browser tries what they do. */
#include "pages/markup.h"
#include "testing.h"

#include <profconv/profconv.h>

TEST(text_cannot_become_markup)
{
    PC_BUFFER(markup);
    pc_put_markup_text(&markup, pc_text_of("a<b>&\x01\xff\xef\xbf\xbf\xc3\xb6"));
    assert_string_equal(as_string(&markup), "a&lt;b&gt;&amp;\\x01\\xff\\xef\\xbf\\xbf\xc3\xb6");

    PC_BUFFER(json);
    pc_put_string(&json, "<");
    pc_put_page_string(&json, pc_text_of("</script><!--\"<"));
    assert_string_equal(as_string(&json), "<\"\\u003c/script>\\u003c!--\\\"\\u003c\"");
}

TEST(a_frame_is_as_wide_as_its_share)
{
    struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile =
        read_string(session, "main;a 250000\nmain;b 749999\nmain;tiny 1\n");
    PC_BUFFER(buffer);
    const char *picture = write_as(session, profile, "svg", &buffer);
    assert_non_null(strstr(
        picture,
        "<title>a (250,000 samples, 25.0%)</title><rect x=\"12.0\" y=\"72\" width=\"293.3\""));
    assert_non_null(strstr(
        picture,
        "<title>b (749,999 samples, 75.0%)</title><rect x=\"306.0\" y=\"72\" width=\"881.3\""));
    assert_null(strstr(picture, "tiny"));
    assert_null(strstr(picture, "{{"));
    profconv_session_destroy(session);
}

TEST(a_difference_takes_stacks_and_samples)
{
    struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *base = read_string(session, "a 3\nb;c 1\n");
    PC_OWNED(profile) struct profconv_profile *test = read_string(session, "a:10:0\n 1: 10\n");
    PC_OWNED(profile) struct profconv_profile *counters =
        read_string(session, ":ir\nmain\n1\n1\n5\n");
    PC_BUFFER(page);
    double similarity = 0;
    assert_ok(profconv_overlap_page(session, base, test, NULL, &page, &similarity));
    assert_true(similarity == 0.75);
    assert_non_null(strstr(as_string(&page), "\"weights\":[[0,3,0,1],[0,10,0,0]]"));

    struct profconv_write_options wrong = {
        sizeof wrong, .settings = &(struct profconv_setting){"use-md5", NULL}, 1};
    assert_fails(USAGE, "does not apply",
                 profconv_overlap_page(session, base, test, &wrong, &page, NULL));
    assert_fails(UNSUPPORTED, "no call stacks",
                 profconv_overlap_page(session, base, counters, NULL, &page, NULL));
    assert_fails(USAGE, "coverage", profconv_coverage_pages(session, base, NULL, "never-made"));
    profconv_session_destroy(session);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_cannot_become_markup),
        cmocka_unit_test(a_frame_is_as_wide_as_its_share),
        cmocka_unit_test(a_difference_takes_stacks_and_samples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
