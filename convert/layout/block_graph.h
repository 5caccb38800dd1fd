/* A function's blocks and edges, and the Ext-TSP score of Newell and Pupyrev ("Improved Basic Block
 * Reordering", 2020): an edge is worth most as a fall-through, and a little as a short jump. */
#ifndef PC_LAYOUT_BLOCK_GRAPH_H
#define PC_LAYOUT_BLOCK_GRAPH_H

#include "support/base/session.h"

struct pc_block_edge {
    uint32_t from, to;
    uint64_t count;
};

static inline uint64_t pc_edge_key(uint32_t from, uint32_t to)
{
    return (uint64_t)from << 32 | to;
}

/* Block 0 is the entry. No two edges have the same ends. */
struct pc_block_graph {
    const uint32_t *sizes;
    const struct pc_block_edge *edges;
    size_t block_count, edge_count;
};

/* What one count of an edge is worth, by the bytes from its source's end to its target's start. */
static inline double pc_ext_tsp_score(double distance)
{
    const double jump_worth = 0.1;
    const double forward_reach = 1024;
    const double backward_reach = 640;
    if (distance >= forward_reach || distance <= -backward_reach)
        return 0;
    if (distance > 0)
        return jump_worth * (1 - distance / forward_reach);
    return distance < 0 ? jump_worth * (1 + distance / backward_reach) : 1;
}

#endif
