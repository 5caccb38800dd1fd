/* Building, merging and ordering the nodes of a contextual profile. */
#include "model/contextual/contextual.h"

#include "model/saturation.h"
#include "support/base/limits.h"

struct profconv_error *pc_contextual_create(struct pc_contextual **ret)
{
    return pc_new(ret, 1);
}

void pc_contextual_destroy(struct pc_contextual *self)
{
    pc_names_deinit(&self->names);
    free(self->nodes.items);
    pc_contextual_index_deinit(&self->index);
    pc_arena_deinit(&self->arena);
    free(self);
}

struct profconv_error *pc_contextual_open_node(struct pc_contextual *profile,
                                               enum profconv_node_role role, uint32_t parent,
                                               uint64_t call_site, uint32_t *ret)
{
    uint32_t depth = parent == PC_NO_NODE ? 0 : profile->nodes.items[parent].depth + 1;
    if (depth >= PC_MAX_NESTING)
        return pc_error(LIMIT, "contexts nest deeper than the limit of %d", PC_MAX_NESTING);
    if (call_site >= PC_MAX_CALL_SITES)
        return pc_error(LIMIT, "call site %" PRIu64 " exceeds the limit of %u in a function",
                        call_site, PC_MAX_CALL_SITES);
    if (profile->nodes.count == PC_NO_NODE)
        return pc_error(LIMIT, "the profile exceeds the limit of %u contexts", PC_NO_NODE);
    *ret = (uint32_t)profile->nodes.count;
    struct pc_contextual_key key = {
        .parent = parent, .call_site = (uint32_t)call_site, .role = role};
    return pc_vector_push(&profile->nodes, {.key = key, .depth = depth});
}

struct profconv_error *pc_contextual_set_function(struct pc_contextual *profile, uint32_t node,
                                                  struct pc_text name, uint64_t guid)
{
    struct pc_contextual_node *named = &profile->nodes.items[node];
    PC_TRY(pc_names_intern_either(&profile->names, name, guid, &named->name));
    named->key.guid = pc_name_guid(&profile->names, named->name);
    return NULL;
}

struct profconv_error *pc_contextual_set_counts(struct pc_contextual *profile, uint32_t node,
                                                const uint64_t *counts, size_t count)
{
    profile->nodes.items[node].count_count = count;
    return pc_arena_copy(&profile->arena, &profile->nodes.items[node].counts, counts, count);
}

struct profconv_error *pc_contextual_close_node(struct pc_contextual *profile, uint32_t node,
                                                bool *ret_is_repeated)
{
    if (profile->nodes.items[node].count_count == 0)
        return pc_error(MALFORMED, "a context has no counters; the first must count its entries");
    struct pc_contextual_position *position = NULL;
    size_t known = profile->index.count;
    PC_TRY(pc_contextual_index_insert(&profile->index, profile->nodes.items[node].key, &position));
    position->node = node;
    *ret_is_repeated = profile->index.count == known;
    return NULL;
}

/* Finds the node with the key of `like`, or PC_NO_NODE. Another number of counters is an error. */
static struct profconv_error *look_up(const struct pc_contextual *profile,
                                      const struct pc_contextual_node *like, uint32_t *ret)
{
    const struct pc_contextual_position *position =
        pc_contextual_index_find(&profile->index, like->key);
    *ret = position ? position->node : PC_NO_NODE;
    if (!position || profile->nodes.items[*ret].count_count == like->count_count)
        return NULL;
    return pc_error(MISMATCH,
                    "the function with GUID %" PRIu64 " has %zu counters in one place and %zu in "
                    "the other; all must come from one build",
                    like->key.guid, like->count_count, profile->nodes.items[*ret].count_count);
}

struct profconv_error *pc_contextual_add(struct pc_contextual *profile,
                                         const struct pc_contextual_node *added,
                                         struct pc_text name, uint64_t weight, uint32_t *ret)
{
    PC_TRY(look_up(profile, added, ret));
    bool is_new = *ret == PC_NO_NODE;
    if (is_new)
        PC_TRY(pc_contextual_open_node(profile, (enum profconv_node_role)added->key.role,
                                       added->key.parent, added->key.call_site, ret));
    if (is_new || name.bytes)
        PC_TRY(pc_contextual_set_function(profile, *ret, name, added->key.guid));
    if (is_new) {
        bool is_repeated = false;
        PC_TRY(pc_contextual_set_counts(profile, *ret, NULL, added->count_count));
        PC_TRY(pc_contextual_close_node(profile, *ret, &is_repeated));
    }
    struct pc_contextual_node *node = &profile->nodes.items[*ret];
    for (size_t i = 0; i < node->count_count; i++)
        pc_add_weighted(&node->counts[i], added->counts[i], weight, &profile->has_saturated);
    pc_add_weighted(&node->root_entries, added->root_entries, weight, &profile->has_saturated);
    return NULL;
}

/* `indexes` gives the node of another profile for each node before this one. */
static struct pc_contextual_node moved_node(struct pc_contextual_node node, const uint32_t *indexes)
{
    if (node.key.parent != PC_NO_NODE)
        node.key.parent = indexes[node.key.parent];
    return node;
}

static struct profconv_error *add_nodes(struct pc_contextual *into,
                                        const struct pc_contextual *from, const bool *is_kept,
                                        uint64_t weight)
{
    PC_FREED uint32_t *indexes = NULL;
    PC_TRY(pc_new(&indexes, from->nodes.count));
    for (size_t i = 0; i < from->nodes.count; i++) {
        if (is_kept && !is_kept[i])
            continue;
        struct pc_contextual_node node = moved_node(from->nodes.items[i], indexes);
        PC_TRY(pc_contextual_add(into, &node, pc_name_text(&from->names, node.name), weight,
                                 &indexes[i]));
    }
    return NULL;
}

/* A callee whose parent `into` lacks has a key that no node has. */
static struct profconv_error *check_counters(const struct pc_contextual *into,
                                             const struct pc_contextual *from)
{
    PC_FREED uint32_t *indexes = NULL;
    PC_TRY(pc_new(&indexes, from->nodes.count));
    for (size_t i = 0; i < from->nodes.count; i++) {
        struct pc_contextual_node node = moved_node(from->nodes.items[i], indexes);
        PC_TRY(look_up(into, &node, &indexes[i]));
    }
    return NULL;
}

void pc_contextual_warn_if_saturated(const struct profconv_session *session,
                                     const struct pc_contextual *profile)
{
    if (profile->has_saturated && !profile->has_warned)
        pc_warn_of_saturation(session, NULL);
}

struct profconv_error *pc_contextual_merge(const struct profconv_session *session,
                                           struct pc_contextual *into,
                                           const struct pc_contextual *from, uint64_t weight)
{
    PC_TRY(pc_check_cancelled(session));
    PC_TRY(check_counters(into, from));
    PC_TRY(add_nodes(into, from, NULL, weight));
    into->has_saturated |= from->has_saturated && !from->has_warned;
    pc_contextual_warn_if_saturated(session, into);
    into->has_warned = into->has_saturated;
    return NULL;
}

struct profconv_error *pc_contextual_rebuild(struct pc_contextual **profile, const bool *is_kept)
{
    PC_OWNED(contextual) struct pc_contextual *copy = NULL;
    PC_TRY(pc_contextual_create(&copy));
    PC_TRY(add_nodes(copy, *profile, is_kept, 1));
    copy->has_saturated |= (*profile)->has_saturated && !(*profile)->has_warned;
    pc_contextual_destroy(*profile);
    *profile = pc_take(&copy);
    return NULL;
}

struct ordering {
    const struct pc_contextual_node *nodes;
    pc_sibling_order_fn *compare;
};

static int by_role_and_site(const void *a, const void *b, void *data)
{
    const struct ordering *ordering = data;
    const struct pc_contextual_node *first = &ordering->nodes[*(const uint32_t *)a];
    const struct pc_contextual_node *second = &ordering->nodes[*(const uint32_t *)b];

    if (first->key.role != second->key.role)
        return PC_COMPARE(first->key.role, second->key.role);
    if (first->key.call_site != second->key.call_site)
        return PC_COMPARE(first->key.call_site, second->key.call_site);
    return ordering->compare(first, second);
}

struct profconv_error *pc_contextual_tree_init(struct pc_contextual_tree *tree,
                                               const struct pc_contextual *profile,
                                               pc_sibling_order_fn *compare)
{
    size_t count = profile->nodes.count;
    tree->profile = profile;
    PC_TRY(pc_new(&tree->order, count));
    PC_TRY(pc_new(&tree->starts, count + 2));
    /* PC_NO_NODE takes the index after the last node's. */
    for (size_t i = 0; i < count; i++)
        tree->starts[pc_min(profile->nodes.items[i].key.parent, count)]++;
    for (size_t i = 0; i <= count; i++)
        tree->starts[i + 1] += tree->starts[i];
    for (uint32_t i = (uint32_t)count; i-- > 0;)
        tree->order[--tree->starts[pc_min(profile->nodes.items[i].key.parent, count)]] = i;
    for (size_t i = 0; i <= count; i++)
        pc_sort(tree->order + tree->starts[i], tree->starts[i + 1] - tree->starts[i],
                sizeof *tree->order, by_role_and_site,
                &(struct ordering){profile->nodes.items, compare});
    return NULL;
}

void pc_contextual_tree_deinit(struct pc_contextual_tree *tree)
{
    free(tree->order);
    free(tree->starts);
}

struct pc_contextual_span pc_contextual_children(const struct pc_contextual_tree *tree,
                                                 uint32_t parent, enum profconv_node_role role)
{
    const struct pc_contextual_node *nodes = tree->profile->nodes.items;
    const uint32_t *start = &tree->starts[pc_min(parent, tree->profile->nodes.count)];
    struct pc_contextual_span span = {tree->order + start[0], tree->order + start[1]};
    while (span.at < span.end && nodes[span.at[0]].key.role != role)
        span.at++;
    while (span.at < span.end && nodes[span.end[-1]].key.role != role)
        span.end--;
    return span;
}
