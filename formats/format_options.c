#include "format_options.h"

#include "support/base/memory.h"
#include "support/base/text.h"

#include <strings.h>

const struct profconv_format_option *
profconv_format_option_find(const struct profconv_format *format, const char *name)
{
    for (const struct profconv_format_option *option = format->options; option && option->name;
         option++) {
        if (strcmp(option->name, name) == 0)
            return option;
    }
    return NULL;
}

struct profconv_error *pc_check_format_options(const struct profconv_format *format)
{
    for (const struct profconv_format_option *option = format->options; option && option->name;
         option++) {
        if (!format->write || !option->help || option->type > PROFCONV_OPTION_CHOICE ||
            (option->type == PROFCONV_OPTION_FLAG) != !option->value ||
            profconv_format_option_find(format, option->name) != option)
            return pc_error(USAGE,
                            "the option %s of the format %s is not well declared; it needs a "
                            "`write`, a name of its own, help, and a `value` unless it is a flag",
                            option->name, format->name);
    }
    return NULL;
}

static bool parse_flag(const char *value, uint64_t *ret)
{
    *ret = !value || strcmp(value, "1") == 0 || strcasecmp(value, "true") == 0;
    return *ret || strcmp(value, "0") == 0 || strcasecmp(value, "false") == 0;
}

static bool parse_number(const char *value, uint64_t *ret)
{
    struct pc_text text = pc_text_of(value ? value : "");
    return pc_take_number(&text, ret) && text.length == 0;
}

static bool is_among(const char *word, const char *choices)
{
    for (const char *choice = choices;; choice++) {
        size_t length = strcspn(choice, "|");
        if (pc_text_is((struct pc_text){choice, length}, word))
            return true;
        choice += length;
        if (!*choice)
            return false;
    }
}

/* What the option takes, if `value` is not that. */
static const char *unmet_form(const struct profconv_format_option *option, const char *value)
{
    uint64_t number = 0;
    switch (option->type) {
    case PROFCONV_OPTION_FLAG:
        return parse_flag(value, &number) ? NULL : "true or false";
    case PROFCONV_OPTION_NUMBER:
        return parse_number(value, &number) ? NULL : "a whole number";
    case PROFCONV_OPTION_CHOICE:
        return value && is_among(value, option->value) ? NULL : option->value;
    default:
        return value ? NULL : "a text";
    }
}

static const struct profconv_setting *find_setting(const struct profconv_write_options *options,
                                                   const char *name)
{
    for (size_t i = 0; i < options->setting_count; i++) {
        if (strcmp(options->settings[i].name, name) == 0)
            return &options->settings[i];
    }
    return NULL;
}

struct profconv_error *pc_check_settings(const struct profconv_format *format,
                                         const struct profconv_write_options *options)
{
    for (size_t i = 0; i < options->setting_count; i++) {
        const struct profconv_setting *setting = &options->settings[i];
        if (!setting->name)
            return pc_error(USAGE, "a setting has no name");
        const struct profconv_format_option *option =
            profconv_format_option_find(format, setting->name);
        if (!option)
            return pc_error(USAGE,
                            "`write.%s` does not apply to the format %s; leave it out, or choose "
                            "another format with `write.format`",
                            setting->name, format->name);
        if (find_setting(options, setting->name) != setting)
            return pc_error(USAGE, "`write.%s` is given twice; give it once", setting->name);
        const char *form = unmet_form(option, setting->value);
        if (form)
            return pc_error(USAGE, "`write.%s` takes %s, not '%s'", setting->name, form,
                            setting->value ? setting->value : "");
    }
    return NULL;
}

/* The members of the options that stand for a setting. */
struct members {
    struct {
        const char *name, *member;
        uint64_t value;
    } items[6];
};

static struct members members_of(const struct profconv_write_options *options)
{
#define MEMBER(name, member)                                                                       \
    {                                                                                              \
        name, #member, options->member                                                             \
    }
    return (struct members){{
        MEMBER("indexed-version", indexed_version),
        MEMBER("memprof-version", memprof_version),
        MEMBER("use-md5", md5_names),
        MEMBER("compress-all-sections", compress),
        MEMBER("split-layout", split_layout),
        MEMBER("memprof-full-schema", memprof_full_schema),
    }};
}

const char *pc_next_unused_member(const struct profconv_format *format,
                                  const struct profconv_write_options *options, size_t *next)
{
    struct members members = members_of(options);
    while (*next < PC_COUNT_OF(members.items)) {
        size_t i = (*next)++;
        if (members.items[i].value && !profconv_format_option_find(format, members.items[i].name))
            return members.items[i].member;
    }
    return NULL;
}

struct profconv_number profconv_setting_number(const struct profconv_write_options *options,
                                               const char *name)
{
    const struct profconv_setting *setting = find_setting(options, name);
    uint64_t value = 0;
    if (setting) {
        bool is_given = parse_number(setting->value, &value) || parse_flag(setting->value, &value);
        return (struct profconv_number){value, is_given};
    }
    struct members members = members_of(options);
    for (size_t i = 0; i < PC_COUNT_OF(members.items); i++) {
        if (strcmp(members.items[i].name, name) == 0)
            value = members.items[i].value;
    }
    return (struct profconv_number){value, value != 0};
}

bool profconv_setting_flag(const struct profconv_write_options *options, const char *name)
{
    return profconv_setting_number(options, name).value != 0;
}

const char *profconv_setting_text(const struct profconv_write_options *options, const char *name)
{
    const struct profconv_setting *setting = find_setting(options, name);
    return setting ? setting->value : NULL;
}
