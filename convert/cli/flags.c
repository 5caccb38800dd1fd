#include "flags.h"

#include "command.h"

static bool sets_field(const struct cli_option *option, const char *field, size_t length)
{
    const char *own = option->field ? option->field : option->member;
    const char *prefix = option->setting ? "write." : "";
    if (option->setting)
        own = option->setting;
    size_t split = strlen(prefix);
    return own && memchr(field, '.', length) && length == split + strlen(own) &&
           strncmp(field, prefix, split) == 0 && strncmp(field + split, own, length - split) == 0;
}

/* Of several options for one field, the one that was given, or else the first that is its own. */
static const struct cli_option *option_for(const struct table *table, const char *field,
                                           size_t length)
{
    const struct cli_option *found = NULL;
    FOR_EACH_ROW (row, table) {
        if (!sets_field(&row->option, field, length))
            continue;
        if (row->given)
            return &row->option;
        if (!found || (found->type == PRESET && row->option.type != PRESET))
            found = &row->option;
    }
    return found;
}

static bool put_flag(struct profconv_sink *sink, const struct table *table, const char *field,
                     size_t length)
{
    const struct cli_option *option = option_for(table, field, length);
    if (!option)
        return false;
    profconv_sink_printf(sink, "--%s%s", option->name, option->type == NO_FLAG ? "=0" : "");
    /* Without a value this one would mean something else. */
    const char *other = option->with_value;
    if (other && field[length + 1] != '=')
        profconv_sink_printf(sink, "=%s", table_row(table, other)->option.value);
    return true;
}

static bool put_any_flag(struct profconv_sink *sink, const char *field, size_t length)
{
    struct table all = {0};
    profconv_error_destroy(add_options_of_all_commands(&all));
    bool is_found = put_flag(sink, &all, field, length);
    table_deinit(&all);
    return is_found;
}

void put_with_flags(struct profconv_sink *sink, const struct table *table, const char *text)
{
    for (const char *quote = NULL; (quote = strchr(text, '`'));) {
        profconv_sink_write(sink, text, (size_t)(quote - text));
        text = quote + 1;
        size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789._-");
        if (text[length] == '`' &&
            (put_flag(sink, table, text, length) || put_any_flag(sink, text, length)))
            text += length + 1;
        else
            profconv_sink_write(sink, "`", 1);
    }
    profconv_sink_write(sink, text, strlen(text));
}
