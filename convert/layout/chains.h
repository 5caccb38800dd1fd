/* Ordering pieces of code so that the jumps or calls between them are short. */
#ifndef PC_LAYOUT_CHAINS_H
#define PC_LAYOUT_CHAINS_H

#include "support/base/session.h"

/* Code that stays in one piece: a function, or a run of blocks that fall through. */
struct pc_chain_item {
    uint64_t size;
    double weight;
};

/* A jump or a call, with the offset of each end in its item. */
struct pc_chain_edge {
    uint32_t from, to;
    uint64_t from_offset, to_offset;
    double count;
};

struct pc_chain_graph {
    const struct pc_chain_item *items;
    const struct pc_chain_edge *edges;
    size_t item_count, edge_count;
    /* What one count is worth at a distance in bytes, which is negative backwards. */
    double (*score)(double distance);
    double score_apart; /* what it is worth between items that nothing has brought together */
    bool first_stays_first;
};

/* Joins items into chains, those that gain most for their size first, and lists the chains by
 * weight per byte. `order` receives the index of each item. The time is O(n log n). */
struct profconv_error *pc_order_in_chains(const struct profconv_session *session,
                                          const struct pc_chain_graph *graph, uint32_t *order);

#endif
