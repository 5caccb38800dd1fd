/* Smoothing sampled block counts along a function's control flow. */
#ifndef PC_UNWIND_COUNTING_FLOW_H
#define PC_UNWIND_COUNTING_FLOW_H

#include "support/base/memory.h"

/* At one end of an edge: a caller, a callee, or wherever an indirect jump leads. */
#define PC_NO_BLOCK UINT32_MAX

struct pc_block {
    uint32_t first, instructions; /* `first` is an index into the function's instructions */
    double samples;
    double count; /* the result, in samples per instruction */
    double inflow, outflow;
};

struct pc_edge {
    uint32_t from, to;
    double flow;
};

struct pc_flow_graph {
    PC_VECTOR(struct pc_block) blocks;
    PC_VECTOR(struct pc_edge) edges;
};

/* Sets each block's count to its samples per instruction, as nearly as counts allow in which a
 * block is left as often as it is entered. Every block must have an edge in and an edge out. */
void pc_smooth_counts(struct pc_flow_graph *graph);

#endif
