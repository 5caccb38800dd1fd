#include "layout/cluster.h"

#include "layout/ext_tsp.h"

typedef PC_VECTOR(uint32_t) numbers;
typedef PC_VECTOR(struct pc_block_edge) block_edges;

void pc_cluster_deinit(struct pc_cluster *cluster)
{
    free(cluster->ids.items);
    free(cluster->offsets);
}

static struct profconv_error *sum_edges(struct pc_hot_function *function, const uint32_t *node_of,
                                        block_edges *ret)
{
    const struct pc_keyed *edges = function->edges.items;
    PC_TRY(pc_sort_keyed(function->edges.items, function->edges.count));
    for (size_t i = 0; i < function->edges.count; i++) {
        if (i == 0 || edges[i].key != edges[i - 1].key)
            PC_TRY(pc_vector_push(
                ret, {node_of[edges[i].key >> 32], node_of[(uint32_t)edges[i].key], 0}));
        pc_add_count(&ret->items[ret->count - 1].count, edges[i].value);
    }
    return NULL;
}

/* `ret` receives the indexes of the entry and of the blocks that ran. */
static struct profconv_error *order_hot_blocks(const struct profconv_session *session,
                                               struct pc_hot_function *function, numbers *ret)
{
    PC_FREED numbers hot = {0};
    PC_FREED numbers sizes = {0};
    PC_FREED uint32_t *node_of = NULL;
    PC_FREED block_edges edges = {0};
    PC_TRY(pc_new(&node_of, function->blocks.count));
    for (uint32_t i = 0; i < function->blocks.count; i++) {
        if (i && !function->counts[i].has_run)
            continue;
        node_of[i] = (uint32_t)hot.count;
        PC_TRY(pc_vector_push(&hot, i));
        PC_TRY(pc_vector_push(&sizes, function->blocks.items[i].size));
    }
    PC_TRY(sum_edges(function, node_of, &edges));
    PC_TRY(pc_vector_extend_to(ret, hot.count));
    PC_TRY(pc_order_blocks(
        session, &(struct pc_block_graph){sizes.items, edges.items, hot.count, edges.count},
        ret->items));
    for (size_t i = 0; i < hot.count; i++)
        ret->items[i] = hot.items[ret->items[i]];
    return NULL;
}

/* No address tells whether an empty block ran. It stays in front of the block that it falls into,
 * since a way through the cold part would cost two far jumps. */
static uint32_t with_empty_blocks_before(const struct pc_mapped_block *blocks, uint32_t index)
{
    while (index > 1 && !blocks[index].starts_part && blocks[index - 1].size == 0 &&
           blocks[index - 1].can_fall_through)
        index--;
    return index;
}

/* Landing pads must share a section. Once one is listed, the compiler gathers them elsewhere than
 * in the cold part. */
static bool has_cold_part(const pc_mapped_blocks *blocks, const struct pc_map *listed)
{
    bool has_hot_pad = false;
    bool has_cold_pad = false;
    for (size_t i = 0; i < blocks->count; i++) {
        bool is_listed = pc_map_find(listed, blocks->items[i].id) != NULL;
        if (!blocks->items[i].is_landing_pad && !is_listed)
            return true;
        has_hot_pad |= blocks->items[i].is_landing_pad && is_listed;
        has_cold_pad |= !is_listed;
    }
    return has_cold_pad && !has_hot_pad;
}

struct profconv_error *pc_cluster_make(const struct profconv_session *session,
                                       struct pc_hot_function *function, struct pc_cluster *ret)
{
    const struct pc_mapped_block *blocks = function->blocks.items;
    PC_FREED numbers order = {0};
    PC_CLEANUP(pc_map_deinit) struct pc_map listed = {0};
    PC_TRY(pc_hot_function_finish(function));
    PC_TRY(order_hot_blocks(session, function, &order));
    PC_TRY(pc_new(&ret->offsets, function->blocks.count));
    for (size_t i = 0; i < order.count; i++) {
        uint32_t index = order.items[i];
        ret->offsets[index] = ret->size;
        ret->size += blocks[index].size;
        for (uint32_t j = with_empty_blocks_before(blocks, index); j <= index; j++) {
            /* The clones of a block have its id, and clang refuses an id that comes twice. */
            struct pc_map_entry *entry = NULL;
            if (pc_map_find(&listed, blocks[j].id))
                continue;
            PC_TRY(pc_map_add(&listed, blocks[j].id, &entry));
            PC_TRY(pc_vector_push(&ret->ids, blocks[j].id));
        }
    }
    ret->has_cold_part = has_cold_part(&function->blocks, &listed);
    return NULL;
}
