/* The library's messages name an option by its field, as in `session.force`. Users know flags. */
#ifndef CLI_FLAGS_H
#define CLI_FLAGS_H

#include "options.h"

#include <stdio.h>

/* Prints the text with the command's flag in place of each field. */
void print_with_flags(FILE *stream, const struct command *command, const char *text);

#endif
