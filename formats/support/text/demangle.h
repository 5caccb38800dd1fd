/* Function names as their source spells them. libiberty does the work, within limits of length. */
#ifndef PC_SUPPORT_TEXT_DEMANGLE_H
#define PC_SUPPORT_TEXT_DEMANGLE_H

#include "support/io/sink.h"

/* Appends what profconv_demangle gives to a buffer in memory. */
void pc_put_demangled(struct profconv_sink *buffer, struct pc_text name);

/* The same in a buffer that it empties first, with a NUL after it. The result has no bytes if the
 * name is not mangled, or if the buffer has failed. */
struct pc_text pc_demangle_into(struct profconv_sink *buffer, struct pc_text name);

#endif
