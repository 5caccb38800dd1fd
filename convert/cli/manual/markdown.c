/* docs/commands.md. */
#include "pages.h"

static void put_command(struct profconv_sink *sink, const struct command *command)
{
    profconv_sink_printf(sink, "\n## %s\n\n%c%s. %s\n\n", usage_of(command).text,
                         command->summary[0] - 'a' + 'A', command->summary + 1,
                         command->description);
    for (const struct example *example = command->examples; example->line; example++)
        profconv_sink_printf(sink, "    # %s\n    %s\n", example->meaning, example->line);
}

static void put_row(struct profconv_sink *sink, const struct cli_option *option)
{
    struct phrase synopsis = synopsis_of(option);
    profconv_sink_printf(sink, "| `");
    for (const char *c = synopsis.text; *c; c++)
        profconv_sink_printf(sink, "%s%c", *c == '|' ? "\\" : "", *c);
    const char *separator = "` | ";
    for (const struct command *command = commands; command->id; command++) {
        if (!(option->commands & command->id))
            continue;
        profconv_sink_printf(sink, "%s%s", separator, command->name ? command->name : "convert");
        separator = ", ";
    }
    profconv_sink_printf(sink, " | %s |\n", option->help);
}

void write_markdown(struct profconv_sink *sink)
{
    profconv_sink_printf(sink,
                         "<!-- Written from convert/cli/options.c by `build/profconv-manual "
                         "docs/commands.md`. -->\n# Commands\n\nExit status: %s\n",
                         exit_statuses);
    for (const struct command *command = commands; command->id; command++)
        put_command(sink, command);

    profconv_sink_printf(sink, "\n## Options\n\n%s\n", option_syntax);
    struct listing listing = {.commands = ~0U, .includes_rare = true};
    while (next_listed(&listing)) {
        if (listing.heading)
            profconv_sink_printf(sink,
                                 "\n### %s\n\n| Option | Commands | Meaning |\n|---|---|---|\n",
                                 listing.heading);
        put_row(sink, listing.option);
    }

    profconv_sink_printf(sink,
                         "\n## LLVM's options that are refused\n\nSo are `llvm-profdata order` "
                         "and `--format=gcc`.\n\n| Option | Commands | Instead |\n|---|---|---|\n");
    for (const struct cli_option *option = options; option->name; option++) {
        if (option->type == REFUSED)
            put_row(sink, option);
    }
}
