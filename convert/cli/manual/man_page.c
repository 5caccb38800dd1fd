/* A command's man page. */
#include "pages.h"

#include <stdio.h>

struct phrase page_name_of(const struct command *command)
{
    struct phrase name;
    (void)snprintf(name.text, sizeof name.text, "profconv%s%s", *command->name ? "-" : "",
                   command->name);
    for (char *space = NULL; (space = strchr(name.text, ' '));)
        *space = '-';
    return name;
}

/* One line of roff text. */
static void put_line(struct profconv_sink *sink, const char *before, const char *text,
                     const char *after)
{
    profconv_sink_printf(sink, "%s\\&", before);
    for (; *text; text++)
        profconv_sink_printf(sink, "%s%c", strchr("-\\`", *text) ? "\\" : "", *text);
    profconv_sink_printf(sink, "%s\n", after);
}

static void put_item(struct profconv_sink *sink, const char *term, const char *meaning)
{
    put_line(sink, ".TP\n\\fB", term, "\\fR");
    put_line(sink, "", meaning, "");
}

static struct profconv_error *put_options(struct profconv_sink *sink, const struct command *command)
{
    put_line(sink, ".SH OPTIONS\n", option_syntax, "");
    struct table table = {0};
    struct profconv_error *error = table_add(&table, command->groups);
    struct listing listing = {.command = command, .table = &table, .includes_rare = true};
    while (!error && next_listed(&listing)) {
        if (listing.has_new_title)
            put_line(sink, ".SS ", listing.row->group->title, "");
        put_item(sink, synopsis_of(&listing.row->option).text, meaning_of(listing.row).text);
    }
    table_deinit(&table);
    return error;
}

struct profconv_error *write_man_page(struct profconv_sink *sink, const struct command *command)
{
    struct phrase name = page_name_of(command);
    profconv_sink_printf(sink, ".TH %s 1 \"\" \"profconv %s\"\n", name.text, profconv_version());
    profconv_sink_printf(sink, ".SH NAME\n%s \\- %s\n", name.text, command->summary);
    put_line(sink, ".SH SYNOPSIS\n\\fB", usage_of(command).text, "\\fR [options]");
    put_line(sink, ".SH DESCRIPTION\n", command->description, "");
    put_line(sink, "", links_of(command).text, "");
    profconv_sink_printf(sink, ".SH EXAMPLES\n");
    for (const struct example *example = command->examples; example->line; example++)
        put_item(sink, example->line, example->meaning);

    TRY(put_options(sink, command));
    put_line(sink, ".SH EXIT STATUS\n", exit_statuses, "");
    profconv_sink_printf(sink, ".SH SEE ALSO\n");
    for (const struct command *const *other = commands; *other; other++) {
        if (*other != command)
            profconv_sink_printf(sink, ".BR %s (1),\n", page_name_of(*other).text);
    }
    profconv_sink_printf(sink, ".BR perf-record (1)\n");
    return NULL;
}
