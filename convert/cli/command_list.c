/* The one list of commands. */
#include "command.h"

#define EACH_COMMAND(X)                                                                            \
    X(convert)                                                                                     \
    X(merge)                                                                                       \
    X(show)                                                                                        \
    X(overlap)                                                                                     \
    X(formats)

#define DECLARE(name) extern const struct command name##_command;
EACH_COMMAND(DECLARE)

#define ADDRESS(name) &name##_command,
const struct command *const commands[] = {EACH_COMMAND(ADDRESS) NULL};

struct profconv_error *add_options_of_all_commands(struct table *table)
{
    for (const struct command *const *command = commands; *command; command++)
        TRY(table_add(table, (*command)->groups));
    return NULL;
}
