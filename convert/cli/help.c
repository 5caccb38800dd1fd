#include "help.h"

#include <stdio.h>
#include <sys/param.h>

const char exit_statuses[] =
    "The exit status is 0 when the output is complete, 1 for a fault in an input or in I/O, "
    "2 for a wrong command line, "
    "and 3 when a gate such as --min-similarity is missed.";

const char option_syntax[] =
    "An option takes one dash or two, and its value after = or as the next word. A switch is "
    "turned off with =0. An option that does not say that it may repeat is refused when it is "
    "repeated with another value; in the command line of an LLVM tool the last value holds, with "
    "a warning. @FILE stands for the words of FILE, which may use quotes and backslashes.";

static bool is_listed(const struct listing *listing, const struct row *row)
{
    return row->option.type != REFUSED && (listing->includes_rare || !row->option.is_rare) &&
           has_group(listing->command->groups, row->group) &&
           !has_group(listing->command->unlisted, row->group);
}

bool next_listed(struct listing *listing)
{
    const struct row *last = listing->row;
    const struct row *row = last ? last + 1 : listing->table->rows;
    const struct row *end = listing->table->rows + listing->table->count;
    while (row < end && !is_listed(listing, row))
        row++;
    if (row >= end)
        return false;
    listing->has_new_title = !last || strcmp(last->group->title, row->group->title) != 0;
    listing->row = row;
    return true;
}

struct phrase usage_of(const struct command *command)
{
    struct phrase phrase;
    (void)snprintf(phrase.text, sizeof phrase.text, "profconv %s%s%s", command->name,
                   *command->name && *command->operands ? " " : "", command->operands);
    return phrase;
}

struct phrase links_of(const struct command *command)
{
    struct phrase phrase = {""};
    const char *const *tools = command->stands_in_for;
    for (size_t i = 0; tools && tools[i]; i++) {
        size_t used = strlen(phrase.text);
        const char *before = tools[i + 1] ? ", " : " and ";
        (void)snprintf(phrase.text + used, sizeof phrase.text - used, "%s%s%s",
                       i ? before : "Through a link of the tool's name, it stands in for ",
                       tools[i], tools[i + 1] ? "" : ".");
    }
    return phrase;
}

struct phrase meaning_of(const struct row *row)
{
    struct phrase phrase;
    (void)snprintf(phrase.text, sizeof phrase.text, "%s%s%s", row->formats,
                   *row->formats ? ": " : "", row->option.help);
    return phrase;
}

struct phrase synopsis_of(const struct cli_option *option)
{
    struct phrase phrase = {""};
    int length = 0;
    const char *alias = option->alias;
    if (alias && !alias[1])
        length = snprintf(phrase.text, sizeof phrase.text, "-%s, --%s", alias, option->name);
    else
        length = snprintf(phrase.text, sizeof phrase.text, "--%s%s%s", option->name,
                          alias ? ", --" : "", alias ? alias : "");
    char *end = phrase.text + length;
    size_t room = sizeof phrase.text - (size_t)length;
    if (takes_value(option))
        (void)snprintf(end, room, "=%s", option->value);
    else if (option->type == NO_FLAG || option->type == SWITCH)
        (void)snprintf(end, room, "[=0]");
    return phrase;
}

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

static void put_paragraph(struct profconv_sink *sink, const char *text)
{
    if (*text) {
        profconv_sink_printf(sink, "\n");
        put_wrapped(sink, text, 0, 0);
    }
}

/* Comments stand beside their commands if all of them fit there, and otherwise above. */
static void put_examples(struct profconv_sink *sink, const struct example *examples)
{
    size_t line = 0;
    size_t meaning = 0;
    for (const struct example *example = examples; example->line; example++) {
        line = MAX(line, strlen(example->line));
        meaning = MAX(meaning, strlen(example->meaning));
    }
    profconv_sink_printf(sink, "\nExamples:\n");
    for (const struct example *example = examples; example->line; example++) {
        if (line + meaning + strlen("    # ") <= PAGE_WIDTH)
            profconv_sink_printf(sink, "  %-*s  # %s\n", (int)line, example->line,
                                 example->meaning);
        else
            profconv_sink_printf(sink, "  # %s\n  %s\n", example->meaning, example->line);
    }
}

void print_help(struct profconv_sink *sink, const struct command *command,
                const struct table *options, bool includes_rare)
{
    profconv_sink_printf(sink, "%s\n  %s\n", usage_of(command).text, command->summary);
    put_examples(sink, command->examples);
    put_paragraph(sink, command->description);
    if (command == commands[0]) {
        profconv_sink_printf(sink, "\nOther commands, each with its own --help:\n");
        for (const struct command *const *other = commands + 1; *other; other++)
            put_item(sink, (*other)->name, (*other)->summary);
    }
    struct listing listing = {.command = command, .table = options, .includes_rare = includes_rare};
    while (next_listed(&listing)) {
        if (listing.has_new_title)
            profconv_sink_printf(sink, "\n%s:\n", listing.row->group->title);
        put_item(sink, synopsis_of(&listing.row->option).text, meaning_of(listing.row).text);
    }
    if (includes_rare) {
        put_paragraph(sink, option_syntax);
        put_paragraph(sink, links_of(command).text);
        put_paragraph(sink, exit_statuses);
    }
}
