/* The order of a function's blocks. */
#ifndef PC_LAYOUT_EXT_TSP_H
#define PC_LAYOUT_EXT_TSP_H

#include "layout/block_graph.h"

/* `order` receives the index of each block, the entry first. The time is O(n log n). */
struct profconv_error *pc_order_blocks(const struct profconv_session *session,
                                       const struct pc_block_graph *graph, uint32_t *order);

#endif
