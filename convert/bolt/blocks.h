/* The boundaries between the blocks of one function, and how often execution fell through each. */
#ifndef PC_BOLT_BLOCKS_H
#define PC_BOLT_BLOCKS_H

#include "bolt/translation.h"

/* A branch into the function, and the range that followed it. */
struct pc_arrival {
    uint64_t target;
    uint64_t source, end; /* each may be PC_NO_ADDRESS */
    uint64_t count;
    const struct pc_instruction *instruction; /* at `source`, or NULL */
};

struct pc_boundary {
    uint64_t address;  /* where the second block starts */
    uint64_t from, to; /* the offsets by which BOLT knows the edge between the two */
    pc_uint128 count;
    uint32_t closed_before; /* how many of the earlier boundaries are closed */
    bool is_closed;         /* execution cannot fall through it */
    bool follows_call;
    bool is_entry; /* for other functions, or for exceptions */
};

/* Zeroed it is ready, and it may be filled again and again. */
struct pc_blocks {
    PC_VECTOR(struct pc_boundary) boundaries;
    PC_VECTOR(uint8_t) marks; /* for each byte of the function */
    const struct pc_bolt_function *function;
};

void pc_blocks_deinit(struct pc_blocks *blocks);

/* Finds the function's boundaries and their counts, given all arrivals in it. */
struct profconv_error *pc_count_fall_throughs(struct pc_blocks *blocks,
                                              const struct pc_bolt_functions *functions,
                                              const struct pc_translation *translation,
                                              const struct pc_bolt_function *function,
                                              const struct pc_arrival *arrivals, size_t count);

static inline bool pc_arrives_by(const struct pc_arrival *arrival, enum pc_instruction_class class)
{
    return arrival->instruction && arrival->instruction->class == class;
}

#endif
