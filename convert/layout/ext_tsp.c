/* Nearly all of the score lies in fall-throughs, so the heaviest edges first link the blocks into
 * paths. The paths are then ordered for short jumps, and last a search among nearby blocks mends
 * what those greedy choices got wrong. */
#include "layout/ext_tsp.h"

#include "layout/block_search.h"
#include "layout/chains.h"

#define NONE UINT32_MAX

struct path_block {
    uint32_t previous, next;
    uint32_t other_end; /* valid at either end of a path */
    uint32_t path;
    uint64_t offset; /* in its path */
};

/* Of equal edges, one that falls through already wins, since the compiler chose it. */
static int compare_edges(const void *a, const void *b, void *data)
{
    (void)data;
    const struct pc_block_edge *first = a;
    const struct pc_block_edge *second = b;
    if (first->count != second->count)
        return PC_COMPARE(second->count, first->count);
    int by_fall_through = PC_COMPARE(second->to == second->from + 1, first->to == first->from + 1);
    if (by_fall_through)
        return by_fall_through;
    return first->from != second->from ? PC_COMPARE(first->from, second->from)
                                       : PC_COMPARE(first->to, second->to);
}

static void link_paths(const struct pc_block_graph *graph, struct path_block *blocks)
{
    for (uint32_t i = 0; i < graph->block_count; i++)
        blocks[i] = (struct path_block){.previous = NONE, .next = NONE, .other_end = i};
    for (size_t i = 0; i < graph->edge_count; i++) {
        struct pc_block_edge edge = graph->edges[i];
        uint32_t head = blocks[edge.from].other_end;
        uint32_t tail = blocks[edge.to].other_end;
        if (edge.to == 0 || blocks[edge.from].next != NONE || blocks[edge.to].previous != NONE ||
            head == edge.to)
            continue;
        blocks[edge.from].next = edge.to;
        blocks[edge.to].previous = edge.from;
        blocks[head].other_end = tail;
        blocks[tail].other_end = head;
    }
}

/* Returns their number. The entry's is path 0. */
static size_t measure_paths(const struct pc_block_graph *graph, struct path_block *blocks,
                            struct pc_chain_item *paths, uint32_t *heads)
{
    uint32_t count = 0;
    for (uint32_t head = 0; head < graph->block_count; head++) {
        if (blocks[head].previous != NONE)
            continue;
        for (uint32_t i = head; i != NONE; i = blocks[i].next) {
            blocks[i].path = count;
            blocks[i].offset = paths[count].size;
            paths[count].size += graph->sizes[i];
        }
        heads[count++] = head;
    }
    return count;
}

static struct profconv_error *order_paths(const struct profconv_session *session,
                                          const struct pc_block_graph *graph,
                                          struct path_block *blocks, uint32_t *order)
{
    PC_FREED struct pc_chain_item *paths = NULL;
    PC_FREED struct pc_chain_edge *jumps = NULL;
    PC_FREED uint32_t *heads = NULL;
    PC_FREED uint32_t *path_order = NULL;
    PC_TRY(pc_new(&paths, graph->block_count));
    PC_TRY(pc_new(&jumps, graph->edge_count));
    PC_TRY(pc_new(&heads, graph->block_count));
    PC_TRY(pc_new(&path_order, graph->block_count));
    size_t path_count = measure_paths(graph, blocks, paths, heads);
    for (size_t i = 0; i < graph->edge_count; i++) {
        struct pc_block_edge edge = graph->edges[i];
        const struct path_block *from = &blocks[edge.from];
        const struct path_block *to = &blocks[edge.to];
        jumps[i] =
            (struct pc_chain_edge){from->path, to->path, from->offset + graph->sizes[edge.from],
                                   to->offset, (double)edge.count};
        paths[to->path].weight += (double)edge.count * graph->sizes[edge.to];
    }
    PC_TRY(pc_order_in_chains(session,
                              &(struct pc_chain_graph){paths, jumps, path_count, graph->edge_count,
                                                       pc_ext_tsp_score, .first_stays_first = true},
                              path_order));
    for (size_t i = 0; i < path_count; i++) {
        for (uint32_t block = heads[path_order[i]]; block != NONE; block = blocks[block].next)
            *order++ = block;
    }
    return NULL;
}

struct profconv_error *pc_order_blocks(const struct profconv_session *session,
                                       const struct pc_block_graph *graph, uint32_t *order)
{
    PC_FREED PC_VECTOR(struct pc_block_edge) edges = {0};
    PC_FREED struct path_block *blocks = NULL;
    PC_TRY(pc_vector_append(&edges, graph->edges, graph->edge_count));
    PC_TRY(pc_new(&blocks, graph->block_count));
    pc_sort(edges.items, edges.count, sizeof *edges.items, compare_edges, NULL);
    struct pc_block_graph sorted = {graph->sizes, edges.items, graph->block_count, edges.count};
    link_paths(&sorted, blocks);
    PC_TRY(order_paths(session, &sorted, blocks, order));
    return pc_improve_block_order(session, &sorted, order);
}
