/* The options that a format declares, and the settings that callers give. */
#include "testing.h"

static struct profconv_error *write_settings(const struct profconv_session *session,
                                             const struct profconv_profile *from,
                                             const struct profconv_write_options *options,
                                             struct profconv_sink *sink)
{
    (void)session;
    (void)from;
    struct profconv_number width = profconv_setting_number(options, "width");
    const char *title = profconv_setting_text(options, "title");
    const char *shade = profconv_setting_text(options, "shade");
    pc_printf(sink, "%d %d %" PRIu64 " %s %s", profconv_setting_flag(options, "use-md5"),
              width.given, width.value, title ? title : "-", shade ? shade : "-");
    return NULL;
}

static const struct profconv_format picture = {
    .size = sizeof(struct profconv_format),
    .name = "picture",
    .kinds = PROFCONV_SAMPLES,
    .write = write_settings,
    .options =
        (const struct profconv_format_option[]){
            {"use-md5", PROFCONV_OPTION_FLAG, NULL, "hide the names", false},
            {"width", PROFCONV_OPTION_NUMBER, "N", "in dots", false},
            {"title", PROFCONV_OPTION_TEXT, "TEXT", "above it", false},
            {"shade", PROFCONV_OPTION_CHOICE, "light|dark", "of the background", true},
            {0},
        },
};

#define SETTINGS(...)                                                                              \
    .settings = (struct profconv_setting[]){__VA_ARGS__},                                          \
    .setting_count = PC_COUNT_OF(((struct profconv_setting[]){__VA_ARGS__}))
#define OPTIONS(...)                                                                               \
    ((struct profconv_write_options){.size = sizeof(struct profconv_write_options), __VA_ARGS__})

/* The format is "picture" unless the options name another. */
static struct profconv_error *write_with(struct profconv_write_options options,
                                         const char *expected)
{
    PC_BUFFER(file);
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = read_string(session, "f:1:1\n 1: 1\n");
    assert_ok(profconv_format_register(session, &picture));
    options.format = options.format ? options.format : picture.name;
    struct profconv_error *error = profconv_profile_write(session, profile, &options, &file);
    assert_string_equal(as_string(&file), expected);
    return error;
}

TEST(settings_reach_the_writer)
{
    assert_ok(write_with(OPTIONS(), "0 0 0 - -"));
    assert_ok(write_with(OPTIONS(SETTINGS({"width", "0"})), "0 1 0 - -"));
    assert_ok(write_with(
        OPTIONS(SETTINGS({"shade", "dark"}, {"use-md5", NULL}, {"width", "80"}, {"title", "x"})),
        "1 1 80 x dark"));
}

TEST(a_member_stands_for_its_setting)
{
    assert_ok(write_with(OPTIONS(.md5_names = true), "1 0 0 - -"));
    assert_ok(write_with(OPTIONS(.md5_names = true, SETTINGS({"use-md5", "false"})), "0 0 0 - -"));
    assert_ok(write_with(OPTIONS(.format = "text", .md5_names = true), "f:1:1\n 1: 1\n"));
}

static void check_refused(struct profconv_setting setting, const char *words)
{
    assert_fails(USAGE, words, write_with(OPTIONS(SETTINGS({"title", "x"}, setting)), ""));
}

TEST(wrong_settings_are_refused_before_any_output)
{
    check_refused((struct profconv_setting){"split-layout", NULL},
                  "not apply to the format picture");
    check_refused((struct profconv_setting){"title", "y"}, "`write.title` is given twice");
    check_refused((struct profconv_setting){"width", "8x"}, "a whole number, not '8x'");
    check_refused((struct profconv_setting){"width", NULL}, "a whole number");
    check_refused((struct profconv_setting){"shade", "dar"}, "light|dark, not 'dar'");
    check_refused((struct profconv_setting){"use-md5", "2"}, "true or false");
    check_refused((struct profconv_setting){NULL, NULL}, "no name");
}

TEST(formats_that_share_an_option_give_it_one_type)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    const struct profconv_format *format = NULL;
    const struct profconv_format *other = NULL;
    for (size_t i = 0; (format = profconv_format_at(session, i)); i++) {
        for (const struct profconv_format_option *option = format->options; option && option->name;
             option++) {
            for (size_t j = 0; (other = profconv_format_at(session, j)); j++) {
                const struct profconv_format_option *namesake =
                    profconv_format_option_find(other, option->name);
                assert_true(!namesake || namesake->type == option->type);
            }
        }
    }
}

TEST(an_option_without_its_value_is_not_registered)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    struct profconv_format format = picture;
    format.options = (const struct profconv_format_option[]){
        {"width", PROFCONV_OPTION_NUMBER, NULL, "in dots", false}, {0}};
    assert_fails(USAGE, "width of the format picture", profconv_format_register(session, &format));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(settings_reach_the_writer),
        cmocka_unit_test(a_member_stands_for_its_setting),
        cmocka_unit_test(wrong_settings_are_refused_before_any_output),
        cmocka_unit_test(formats_that_share_an_option_give_it_one_type),
        cmocka_unit_test(an_option_without_its_value_is_not_registered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
