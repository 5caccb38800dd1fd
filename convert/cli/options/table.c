#include "table.h"

#include <stdio.h>
#include <stdlib.h>

static struct profconv_error *add_row(struct table *table, const struct option_group *group,
                                      const struct cli_option *option)
{
    struct row *rows = reallocarray(table->rows, table->count + 1, sizeof *rows);
    if (!rows)
        return out_of_memory();
    rows[table->count++] = (struct row){.option = *option, .group = group};
    table->rows = rows;
    return NULL;
}

static struct profconv_error *add_options_of(struct table *table, const struct option_group *group,
                                             const struct profconv_format *format)
{
    static const enum option_type types[] = {
        [PROFCONV_OPTION_FLAG] = FLAG,
        [PROFCONV_OPTION_NUMBER] = U64,
        [PROFCONV_OPTION_TEXT] = STRING,
        [PROFCONV_OPTION_CHOICE] = CHOICE,
    };
    for (const struct profconv_format_option *own = format->options; own && own->name; own++) {
        struct cli_option option = {.name = own->name,
                                    .type = types[own->type],
                                    .value = own->value,
                                    .help = own->help,
                                    .setting = own->name,
                                    .is_rare = own->is_rare};
        /* Formats may share an option. */
        struct row *row = table_row(table, own->name);
        if (!row) {
            TRY(add_row(table, group, &option));
            row = &table->rows[table->count - 1];
        }
        size_t used = strlen(row->formats);
        (void)snprintf(row->formats + used, sizeof row->formats - used, "%s%s", used ? ", " : "",
                       format->name);
    }
    return NULL;
}

static struct profconv_error *add_format_options(struct table *table,
                                                 const struct option_group *group)
{
    struct profconv_session *session = NULL;
    /* With a number of threads, it need not read the processors' quota. */
    struct profconv_session_options options = {.size = sizeof options, .threads = 1};
    struct profconv_error *error = profconv_session_create(&options, &session);
    const struct profconv_format *format = NULL;
    for (size_t i = 0; !error && (format = profconv_format_at(session, i)); i++) {
        if (format->kinds & group->declared_for_kinds)
            error = add_options_of(table, group, format);
    }
    profconv_session_destroy(session);
    return error;
}

static bool has_rows_of(const struct table *table, const struct option_group *group)
{
    FOR_EACH_ROW (row, table) {
        if (row->group == group)
            return true;
    }
    return false;
}

struct profconv_error *table_add(struct table *table, const struct option_group *const *groups)
{
    for (; *groups; groups++) {
        const struct option_group *group = *groups;
        if (has_rows_of(table, group))
            continue;
        for (const struct cli_option *option = group->options; option && option->name; option++)
            TRY(add_row(table, group, option));
        if (group->declared_for_kinds)
            TRY(add_format_options(table, group));
    }
    return NULL;
}

void table_deinit(struct table *table)
{
    free(table->rows);
}

static bool is_named(const char *own, const char *name, size_t length)
{
    return own && strlen(own) == length && strncmp(own, name, length) == 0;
}

struct row *table_find(const struct table *table, const char *name, size_t length)
{
    FOR_EACH_ROW (row, table) {
        if (is_named(row->option.name, name, length) || is_named(row->option.alias, name, length))
            return row;
    }
    return NULL;
}

bool has_group(const struct option_group *const *groups, const struct option_group *group)
{
    while (groups && *groups && *groups != group)
        groups++;
    return groups && *groups;
}
