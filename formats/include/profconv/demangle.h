/* Function names as their source spells them, and as reports print them. */
#ifndef PROFCONV_DEMANGLE_H
#define PROFCONV_DEMANGLE_H

#include <profconv/error.h>

/* *ret, to be freed with free, is a C++ or Rust name demangled, or a copy of any other name. The
 * file before a local function stays, and a compiler's suffix follows in brackets, so that
 * "a.cpp;_ZL1fv.llvm.42" becomes "a.cpp;f() [.llvm.42]". */
PROFCONV_API struct profconv_error *profconv_demangle(const char *name, size_t length, char **ret);

#endif
