/* Walking a code layout: the functions that ran, in the order in which to link them, each with the
 * order of its blocks. profconv/lay_out.h makes one. */
#ifndef PROFCONV_CODE_LAYOUT_H
#define PROFCONV_CODE_LAYOUT_H

#include <profconv/profile.h>

/* Fields may be added at the end. */
struct profconv_ordered_function {
    const char *const *names; /* its symbols; at least one */
    size_t name_count;
    /* Its source file as the compiler was given it, if another function has one of those names.
     * Otherwise NULL. */
    const char *module;
    /* The compiler's ids of the blocks that ran, the entry first. There are none where the binary
     * has no map of them, or where nothing tells the function from another of its name. */
    const uint32_t *blocks;
    size_t block_count;
    bool has_cold_part; /* the compiler will move other blocks to the symbol NAMES[0].cold */
};

/* Lent as long as the profile. NULL past the last, and if the profile holds no code layout. */
PROFCONV_API const struct profconv_ordered_function *
profconv_code_layout_function(const struct profconv_profile *profile, size_t index);

#endif
