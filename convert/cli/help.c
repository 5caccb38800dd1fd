#include "help.h"

enum { PAGE_WIDTH = 80, HELP_COLUMN = 28 };

/* Fills lines from `indent`, the first of them being written up to `column` already. */
static void put_wrapped(struct profconv_sink *sink, const char *text, int column, int indent)
{
    while (*text) {
        int length = (int)strcspn(text, " ");
        if (column > indent && column + 1 + length > PAGE_WIDTH) {
            profconv_sink_printf(sink, "\n");
            column = 0;
        }
        int gap = column < indent ? indent - column : column > indent;
        profconv_sink_printf(sink, "%*s%.*s", gap, "", length, text);
        column += gap + length;
        text += length + (text[length] == ' ');
    }
    profconv_sink_printf(sink, "\n");
}

/* A term and its meaning, beside it if there is room. */
static void put_item(struct profconv_sink *sink, const char *term, const char *meaning)
{
    int column = 2 + (int)strlen(term);
    bool fits = column + 2 <= HELP_COLUMN;
    profconv_sink_printf(sink, "  %s%s", term, fits ? "" : "\n");
    put_wrapped(sink, meaning, fits ? column : 0, HELP_COLUMN);
}

static void put_options(struct profconv_sink *sink, enum command_id command, bool all_options)
{
    struct listing listing = {.commands = command, .includes_rare = all_options};
    while (next_listed(&listing)) {
        if (listing.heading)
            profconv_sink_printf(sink, "\n%s:\n", listing.heading);
        put_item(sink, synopsis_of(listing.option).text, listing.option->help);
    }
}

void print_help(const struct command *command, bool all_options, struct profconv_sink *sink)
{
    profconv_sink_printf(sink, "%s: %s\n\nExamples:\n", usage_of(command).text, command->summary);
    for (const struct example *example = command->examples; example->line; example++)
        profconv_sink_printf(sink, "  # %s\n  %s\n", example->meaning, example->line);
    profconv_sink_printf(sink, "\n");
    put_wrapped(sink, command->description, 0, 0);
    if (command->id == CONVERT) {
        profconv_sink_printf(sink, "\nOther commands, each with its own --help:\n");
        for (const struct command *other = commands + 1; other->id; other++)
            put_item(sink, usage_of(other).text + strlen("profconv "), other->summary);
    }
    put_options(sink, command->id, all_options);
    profconv_sink_printf(sink, "\nExit status:\n");
    put_wrapped(sink, exit_statuses, 0, 2);
}

void print_formats(const struct profconv_session *session, struct profconv_sink *sink)
{
    static const char row[] = "%-14s %-5s %-6s %-16s %s\n";
    profconv_sink_printf(sink, row, "FORMAT", "READ", "WRITE", "EXTENSION", "DESCRIPTION");
    const struct profconv_format *format = NULL;
    for (size_t i = 0; (format = profconv_format_at(session, i)); i++) {
        profconv_sink_printf(
            sink, row, format->name, format->read || format->read_trace ? "yes" : "-",
            format->write || format->open_trace_writer ? "yes" : "-",
            format->extensions && format->extensions[0] ? format->extensions[0] : "-",
            format->description);
    }
}
