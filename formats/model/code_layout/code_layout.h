/* A code layout: an order of functions for the linker, and of their blocks for the compiler. It is
 * a decision and holds no counts, so layouts cannot be added up. */
#ifndef PC_MODEL_CODE_LAYOUT_CODE_LAYOUT_H
#define PC_MODEL_CODE_LAYOUT_CODE_LAYOUT_H

#include "model/profile.h"
#include "support/base/arena.h"

#include <profconv/code_layout.h>

struct pc_code_layout {
    PC_VECTOR(struct profconv_ordered_function) functions;
    struct pc_arena arena; /* of all that they point to */
    /* Why no function has blocks, or NULL. It is a fault only to a format that needs them. */
    struct profconv_error *lack_of_blocks;
    size_t namesake_count; /* functions that have no blocks because they share their name */
    uint32_t for_llvm;     /* the compiler's release where that matters, and otherwise 0 */
};

#endif
