/* The functions of a binary as GCC knows them when it applies a profile. */
#ifndef PC_SYMBOLIZE_GCC_FUNCTIONS_H
#define PC_SYMBOLIZE_GCC_FUNCTIONS_H

#include "binary/binary.h"

struct pc_gcc_function {
    /* A clone keeps its suffix, since its counts must be added to those of its original. */
    struct pc_text name;
    bool is_entry; /* a branch to the start of the range is a call */
};

struct pc_gcc_function pc_gcc_function_of(const struct profconv_binary *binary,
                                          const struct pc_function_range *range);

/* GCC splits the slow part off a function, and may inline it again. DWARF then has the function
 * calling itself from its first line. */
static inline bool pc_is_rejoined_part(const struct pc_scope *scope)
{
    return scope->caller && scope->call_site.line_offset == 0 &&
           pc_text_equal(scope->name, scope->caller->name);
}

#endif
