/* The library's messages name an option by its field, as in `session.force`. Users know flags. */
#ifndef CLI_FLAGS_H
#define CLI_FLAGS_H

#include "options/table.h"

/* Writes the text with a flag in place of each field: one of `table`, or else another command's. */
void put_with_flags(struct profconv_sink *sink, const struct table *table, const char *text);

#endif
