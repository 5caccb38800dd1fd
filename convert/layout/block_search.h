/* Raising the Ext-TSP score of an order by local search. */
#ifndef PC_LAYOUT_BLOCK_SEARCH_H
#define PC_LAYOUT_BLOCK_SEARCH_H

#include "layout/block_graph.h"

/* Tries the edges as the graph lists them, so put the heaviest first. The entry stays first, the
 * score never falls, and the time is linear. */
struct profconv_error *pc_improve_block_order(const struct profconv_session *session,
                                              const struct pc_block_graph *graph, uint32_t *order);

#endif
