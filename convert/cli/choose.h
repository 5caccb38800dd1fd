/* Which command the program's name and its first words ask for. */
#ifndef CLI_CHOOSE_H
#define CLI_CHOOSE_H

#include "command.h"

/* The first entry of any `stands_in_for` whose tool is in the program's name, as llvm-profdata is
 * in llvm-profdata-22, or NULL. */
const char *tool_named(const char *program);

/* `words` follow the program's name, and end with NULL. `tool` may be NULL. */
struct profconv_error *choose_command(const char *tool, char *const *words,
                                      const struct command **ret, size_t *ret_words_used);

#endif
