/* What each command is for, and how commands and options are spelled out. */
#include "options.h"

#include <stdio.h>

const struct command commands[] = {
    {CONVERT, NULL, "IN OUT", "convert a recording or a profile for LLVM",
     "IN is recognized by its content, compressed with gzip or zstd or not. OUT gets the form that "
     "compilers read, unless --format or its extension (.txt, .yaml, .unsym, .perfscript, "
     ".aggperfscript, .folded) says otherwise. - is standard input, or the text form on standard "
     "output. llvm-profgen's command line works too.",
     (const struct example[]){
         {"profconv perf.data app.prof", "a profile for clang -fprofile-sample-use"},
         {"profconv perf.data app.prof --binary build/app", "the same, with the binary named"},
         {"profconv app.prof -", "print a profile as text"},
         {"profconv app.profraw app.profdata --for-llvm=16", "counters for an older clang"},
         {0}}},
    {MERGE, "merge", "IN... -o OUT", "add up profiles and recordings",
     "The inputs may be any mix of files and folders that lead to one kind of profile. OUT gets "
     "the "
     "form that compilers read, unless --text or --format says otherwise. llvm-profdata's options "
     "work too.",
     (const struct example[]){
         {"profconv merge profiles/ -o app.profdata", "every file in a folder"},
         {"profconv merge *.data --binary=app -o app.prof", "many recordings of one program"},
         {"profconv merge old.prof --weighted-input=3,new.prof -o app.prof",
          "count the newer one three times"},
         {0}}},
    {SHOW, "show", "IN", "say what a profile holds",
     "The report fits a screen. With --sample, --instr or --memory it is llvm-profdata's listing "
     "instead.",
     (const struct example[]){{"profconv show app.prof", "a summary and the hottest functions"},
                              {"profconv show app.prof --hot-func-list", "all hot functions"},
                              {"profconv show app.prof --function=parse", "why a function is hot"},
                              {0}}},
    {OVERLAP, "overlap", "BASE TEST", "compare two profiles",
     "The report gives their similarity and the functions whose share moved most. With --sample or "
     "--instr it is llvm-profdata's instead.",
     (const struct example[]){
         {"profconv overlap old.prof new.prof", "what changed"},
         {"profconv overlap old.prof new.prof --min-similarity=90", "exit 3 on drift"},
         {0}}},
    {FORMATS, "formats", "", "list the file formats",
     "The names are those that --format and --from take.",
     (const struct example[]){{"profconv formats", "what is read and what is written"}, {0}}},
    {0},
};

const char exit_statuses[] = "0 when the output is complete, 1 for a fault in an input or in I/O, "
                             "2 for a wrong command line, "
                             "3 when a gate such as --min-similarity is missed.";

const char option_syntax[] = "An option takes one dash or two, and its value after = or as the "
                             "next word. A switch is turned "
                             "off with =0.";

bool next_listed(struct listing *listing)
{
    listing->heading = NULL;
    const struct cli_option *option = listing->option ? listing->option + 1 : options;
    for (; option->name; option++) {
        if (option->type == HEADING)
            listing->heading = option->name;
        else if (option->type != REFUSED && (option->commands & listing->commands) &&
                 (listing->includes_rare || !option->is_rare))
            break;
    }
    listing->option = option;
    return option->name != NULL;
}

struct phrase usage_of(const struct command *command)
{
    struct phrase phrase;
    (void)snprintf(phrase.text, sizeof phrase.text, "profconv %s%s%s",
                   command->name ? command->name : "",
                   command->name && *command->operands ? " " : "", command->operands);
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
