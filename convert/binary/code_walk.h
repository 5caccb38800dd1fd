/* Stepping through a binary's instructions in order of address. */
#ifndef PC_BINARY_CODE_WALK_H
#define PC_BINARY_CODE_WALK_H

#include "binary/binary.h"
#include "object/intervals.h"

struct pc_code_walk {
    const struct profconv_binary *binary;
    const struct pc_code *code;
    const struct pc_instruction *at; /* NULL after the last */
};

/* Starts at the first instruction that is not below `address`. */
static inline struct profconv_error *pc_code_walk_start(struct pc_code_walk *walk,
                                                        const struct profconv_binary *binary,
                                                        uint64_t address)
{
    *walk = (struct pc_code_walk){.binary = binary};
    for (;; address = walk->code->end) {
        PC_TRY(pc_binary_code_from(binary, address, &walk->code));
        if (!walk->code)
            return NULL;
        size_t below = pc_count_below(walk->code->instructions, walk->code->count, address);
        if (below < walk->code->count) {
            walk->at = &walk->code->instructions[below];
            return NULL;
        }
    }
}

static inline struct profconv_error *pc_code_walk_next(struct pc_code_walk *walk)
{
    if (++walk->at < walk->code->instructions + walk->code->count)
        return NULL;
    return pc_code_walk_start(walk, walk->binary, walk->code->end);
}

#endif
