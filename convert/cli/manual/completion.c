/* The bash completion. */
#include "pages.h"

static const char opening[] =
    "# bash completion for profconv\n"
    "_profconv() {\n"
    "    local word=$2 option=$3 words=\n"
    "    [ \"$word\" = = ] && word=\n"
    "    [ \"$option\" = = ] && option=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    case $option in\n"
    "    --format | --from) words=$(\"$1\" formats | awk 'NR > 1 { print $1 }') ;;\n";

static const char closing[] =
    "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
    "    [ \"$COMP_CWORD\" != 1 ] || [[ $word == -* ]] ||\n"
    "        mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -f -- \"$word\")\n"
    "}\n"
    "complete -o default -o filenames -F _profconv profconv\n";

static void put_choices(struct profconv_sink *sink, const struct cli_option *option)
{
    profconv_sink_printf(sink, "    --%s) words='", option->name);
    for (const char *c = option->value; *c; c++)
        profconv_sink_printf(sink, "%c", *c == '|' ? ' ' : *c);
    profconv_sink_printf(sink, "' ;;\n");
}

static void put_options(struct profconv_sink *sink, const struct table *all,
                        const struct command *command)
{
    profconv_sink_printf(sink, "        '%s%s'*) words='", command->name,
                         *command->name ? " " : "");
    struct listing listing = {.command = command, .table = all, .includes_rare = true};
    while (next_listed(&listing))
        profconv_sink_printf(sink, " --%s", listing.row->option.name);
    profconv_sink_printf(sink, "' ;;\n");
}

static void put_script(struct profconv_sink *sink, const struct table *all)
{
    profconv_sink_write(sink, opening, strlen(opening));
    FOR_EACH_ROW (row, all) {
        if (row->option.type == CHOICE)
            put_choices(sink, &row->option);
    }
    profconv_sink_printf(
        sink, "    esac\n    if [[ $word == -* ]]; then\n        case ${COMP_WORDS[*]:1} in\n");
    for (const struct command *const *command = commands + 1; *command; command++)
        put_options(sink, all, *command);
    put_options(sink, all, commands[0]);
    profconv_sink_printf(sink,
                         "        esac\n    elif [ \"$COMP_CWORD\" = 1 ]; then\n        words='");
    for (const struct command *const *command = commands + 1; *command; command++)
        profconv_sink_printf(sink, " %.*s", (int)strcspn((*command)->name, " "), (*command)->name);
    profconv_sink_printf(sink, "'\n    fi\n%s", closing);
}

struct profconv_error *write_completion(struct profconv_sink *sink)
{
    struct table all = {0};
    struct profconv_error *error = add_options_of_all_commands(&all);
    if (!error)
        put_script(sink, &all);
    table_deinit(&all);
    return error;
}
