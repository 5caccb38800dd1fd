#include "command.h"

#define ADDRESS(name) &name##_command,
const struct command *const commands[] = {EACH_COMMAND(ADDRESS) NULL};

struct profconv_error *add_options_of_all_commands(struct table *table)
{
    for (const struct command *const *command = commands; *command; command++)
        TRY(table_add(table, (*command)->groups));
    return NULL;
}
