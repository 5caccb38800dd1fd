/* Fitting function names into a terminal's width. */
#ifndef PC_MODEL_SHORTEN_H
#define PC_MODEL_SHORTEN_H

#include "support/io/sink.h"

/* Appends a printable, demangled name or context in at most `width` columns. It gives up the
 * directory of a local function and the digits of a suffix, then template arguments and parameters
 * from the inside out, then the suffix and the parentheses, and at last outer frames and scopes. */
void pc_put_shortened(struct profconv_sink *sink, struct pc_text name, size_t width);

/* The columns that printable text takes, at one for each character. */
size_t pc_text_columns(struct pc_text text);

#endif
