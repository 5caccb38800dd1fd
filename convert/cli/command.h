/* The profconv command, a client of the library's public headers.
 *
 * Each command is a descriptor in commands/NAME.c, and a line in command_list.h. It names the
 * groups of options that it takes: its own, and shared ones from options/groups.h. Parsing, help,
 * man pages and completion all read those, so they cannot disagree. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "command_list.h"
#include "options/table.h"

struct run;

struct example {
    const char *line, *meaning;
};

struct command {
    const char *name; /* such as "merge" or "cov export"; empty for the plain conversion */
    /* The command lines of other tools that a link of that name takes here: "llvm-profdata show" */
    const char *const *stands_in_for;
    const char *operands;
    const char *summary;
    const char *description;
    const struct example *examples;
    const struct option_group *const *groups;
    /* Those of `groups` that it takes only because its tool does, to no effect. May be NULL. */
    const struct option_group *const *unlisted;
    size_t own_size; /* of the struct that its OWN_OPTION rows fill */
    struct profconv_error *(*run)(struct run *run);
};

/* Each list ends with a zeroed entry. */
#define TOOLS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define EXAMPLES(...) ((const struct example[]){__VA_ARGS__, {0}})
#define GROUPS(...) ((const struct option_group *const[]){__VA_ARGS__, NULL})

#define DECLARE_COMMAND(name) extern const struct command name##_command;
EACH_COMMAND(DECLARE_COMMAND)

/* The plain conversion comes first, and NULL last. */
extern const struct command *const commands[];

struct profconv_error *add_options_of_all_commands(struct table *table);

#endif
