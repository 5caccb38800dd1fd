/* The code that ran: its functions, the calls between them, and where the binary has a block
 * address map, their blocks and the edges between those. Addresses are link-time addresses. */
#ifndef PC_LAYOUT_HOT_CODE_H
#define PC_LAYOUT_HOT_CODE_H

#include "code/block_map.h"
#include "layout/block_graph.h"
#include "layout/function_symbols.h"
#include "support/base/keyed.h"
#include "symbolize/sampled.h"

struct pc_block_count {
    /* The ranges that start here less those that end here, modulo 2^128. Its running sum is the
     * count that falls through into the next block. */
    pc_uint128 change;
    bool has_run;
};

struct pc_hot_function {
    uint64_t key; /* its address */
    uint64_t size;
    uint64_t weight; /* bytes executed, or samples */

    /* As the map has them. An empty block gets no counts, unless it is the entry. */
    pc_mapped_blocks blocks;
    struct pc_block_count *counts;
    PC_VECTOR(struct pc_keyed) edges; /* counts by pc_edge_key, in no order and with repeats */
};
PC_DEFINE_TABLE(pc_hot_functions, struct pc_hot_function, pc_hash_u64, PC_SAME_VALUE);

struct pc_hot_call {
    uint64_t site, count;
    uint32_t caller, callee; /* indexes of functions */
    uint32_t block;          /* of the site, if the caller has blocks */
};

struct pc_hot_code {
    const struct pc_function_symbols *symbols;
    const struct pc_block_map *map;

    /* The order of both follows the threads, so no result may depend on it. */
    struct pc_hot_functions functions;
    PC_VECTOR(struct pc_hot_call) calls;
};

void pc_hot_code_deinit(struct pc_hot_code *code);

/* From branch records. `sampled` is decoded. */
struct profconv_error *pc_hot_code_add_branches(struct pc_hot_code *code,
                                                const struct pc_sampled *sampled);

/* From samples without branch records, whose addresses lack `base`. They make functions hot, and
 * the blocks and edges of those are estimated. There are no calls. */
struct profconv_error *pc_hot_code_add_pointers(const struct profconv_session *session,
                                                struct pc_hot_code *code,
                                                const struct pc_address_counts *pointers,
                                                uint64_t base);

/* Turns the ranges into edges and marks the blocks that they cross. Call it once, at the end. */
struct profconv_error *pc_hot_function_finish(struct pc_hot_function *function);

#endif
