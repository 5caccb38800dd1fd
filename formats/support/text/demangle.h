/* Function names as their source spells them. */
#ifndef PC_SUPPORT_TEXT_DEMANGLE_H
#define PC_SUPPORT_TEXT_DEMANGLE_H

#include "support/io/sink.h"

/* Appends a C++ or Rust name demangled to a buffer in memory, and any other name as it is. The file
 * before a local function ("a.cpp;_ZL1fv") stays, and a suffix follows in brackets:
 * "f() [.llvm.42]". */
void pc_put_demangled(struct profconv_sink *buffer, struct pc_text name);

#endif
