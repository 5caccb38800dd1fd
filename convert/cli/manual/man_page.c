/* A command's man page. */
#include "pages.h"

#include <stdio.h>

struct phrase page_name_of(const struct command *command)
{
    struct phrase name;
    (void)snprintf(name.text, sizeof name.text, "profconv%s%s", command->name ? "-" : "",
                   command->name ? command->name : "");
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

void write_man_page(struct profconv_sink *sink, const struct command *command)
{
    struct phrase name = page_name_of(command);
    profconv_sink_printf(sink, ".TH %s 1 \"\" \"profconv %s\"\n", name.text, profconv_version());
    profconv_sink_printf(sink, ".SH NAME\n%s \\- %s\n", name.text, command->summary);
    put_line(sink, ".SH SYNOPSIS\n\\fB", usage_of(command).text, "\\fR [options]");
    put_line(sink, ".SH DESCRIPTION\n", command->description, "");
    profconv_sink_printf(sink, ".SH EXAMPLES\n");
    for (const struct example *example = command->examples; example->line; example++)
        put_item(sink, example->line, example->meaning);

    profconv_sink_printf(sink, ".SH OPTIONS\n");
    struct listing listing = {.commands = command->id, .includes_rare = true};
    while (next_listed(&listing)) {
        if (listing.heading)
            put_line(sink, ".SS ", listing.heading, "");
        put_item(sink, synopsis_of(listing.option).text, listing.option->help);
    }
    put_line(sink, ".SH EXIT STATUS\n", exit_statuses, "");
    profconv_sink_printf(sink, ".SH SEE ALSO\n");
    for (const struct command *other = commands; other->id; other++) {
        if (other != command)
            profconv_sink_printf(sink, ".BR %s (1),\n", page_name_of(other).text);
    }
    profconv_sink_printf(sink, ".BR perf-record (1)\n");
}
