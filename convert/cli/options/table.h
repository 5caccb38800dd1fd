/* All options of one command in one list, with what a command line gave each. */
#ifndef CLI_TABLE_H
#define CLI_TABLE_H

#include "options.h"

struct row {
    struct cli_option option;
    const struct option_group *group;
    char formats[64];   /* those that declare it, as in "extbinary, text" */
    const char *given;  /* NULL, the value, or for a switch "true" or "false" */
    const char *ousted; /* the option whose other value this one replaced, or NULL */
    bool took_option;   /* the next word became its value, though it spells an option */
};

struct table {
    struct row *rows;
    size_t count;
};

#define FOR_EACH_ROW(each, table)                                                                  \
    for (struct row *each = (table)->rows; each != (table)->rows + (table)->count; each++)

/* Adds the options of the groups, except those that the table has already. */
struct profconv_error *table_add(struct table *table, const struct option_group *const *groups);
void table_deinit(struct table *table);

/* By name or alias, without dashes. NULL where there is none. */
struct row *table_find(const struct table *table, const char *name, size_t length);

static inline struct row *table_row(const struct table *table, const char *name)
{
    return table_find(table, name, strlen(name));
}

/* Whether it was given, and does not just spell out a flag's default. */
static inline bool is_given(const struct row *row)
{
    if (!row || !row->given || takes_value(&row->option) || row->option.type == SWITCH)
        return row && row->given;
    return strcmp(row->given, row->option.type == NO_FLAG ? "true" : "false") != 0;
}

bool has_group(const struct option_group *const *groups, const struct option_group *group);

#endif
