/* docs/commands.md. */
#include "options/groups.h"
#include "pages.h"

static void put_command(struct profconv_sink *sink, const struct command *command)
{
    profconv_sink_printf(sink, "\n## %s\n\n%c%s. %s\n\n", usage_of(command).text,
                         command->summary[0] - 'a' + 'A', command->summary + 1,
                         command->description);
    for (const struct example *example = command->examples; example->line; example++)
        profconv_sink_printf(sink, "    # %s\n    %s\n", example->meaning, example->line);
    const char *const *tools = command->stands_in_for;
    for (size_t i = 0; tools && tools[i]; i++)
        profconv_sink_printf(sink, "%s`%s`%s",
                             i ? " and "
                               : "\nThrough a link with the tool's name, it stands in for ",
                             tools[i], tools[i + 1] ? "" : ".\n");
}

static void put_row(struct profconv_sink *sink, const struct row *row)
{
    struct phrase synopsis = synopsis_of(&row->option);
    profconv_sink_printf(sink, "| `");
    for (const char *c = synopsis.text; *c; c++)
        profconv_sink_printf(sink, "%s%c", *c == '|' ? "\\" : "", *c);
    const char *separator = "` | ";
    for (const struct command *const *command = commands; *command; command++) {
        if (!has_group((*command)->groups, row->group))
            continue;
        profconv_sink_printf(sink, "%s%s", separator,
                             *(*command)->name ? (*command)->name : "convert");
        separator = ", ";
    }
    profconv_sink_printf(sink, " | %s |\n", meaning_of(row).text);
}

static const struct row *first_under(const struct table *all, const char *title)
{
    FOR_EACH_ROW (row, all) {
        if (strcmp(row->group->title, title) == 0)
            return row;
    }
    return NULL;
}

static void put_section(struct profconv_sink *sink, const struct table *all, const char *title)
{
    profconv_sink_printf(sink, "\n### %s\n\n| Option | Commands | Meaning |\n|---|---|---|\n",
                         title);
    FOR_EACH_ROW (row, all) {
        if (row->option.type != REFUSED && strcmp(row->group->title, title) == 0)
            put_row(sink, row);
    }
}

void write_markdown(struct profconv_sink *sink, const struct table *all)
{
    profconv_sink_printf(
        sink,
        "<!-- Written from the descriptors in convert/cli by `build/profconv-manual "
        "docs/commands.md`. -->\n# Commands\n\nExit status: %s\n",
        exit_statuses);
    for (const struct command *const *command = commands; *command; command++)
        put_command(sink, *command);

    profconv_sink_printf(sink, "\n## Options\n\n%s\n", option_syntax);
    FOR_EACH_ROW (row, all) {
        const char *title = row->group->title;
        if (row == first_under(all, title) && strcmp(title, general_options.title) != 0)
            put_section(sink, all, title);
    }
    put_section(sink, all, general_options.title);

    profconv_sink_printf(sink, "\n## LLVM's options that are refused\n\n"
                               "| Option | Commands | Instead |\n|---|---|---|\n");
    FOR_EACH_ROW (row, all) {
        if (row->option.type == REFUSED)
            put_row(sink, row);
    }
}
