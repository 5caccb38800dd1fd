#include "report/figures/contextual.h"

#include "report/figures/name_search.h"

static inline uint64_t hash_function(struct pc_function_key key)
{
    return pc_hash_pair(key.guid, key.count_count);
}

PC_DEFINE_TABLE(functions, struct pc_function_figures, hash_function, PC_SAME_BYTES);

void pc_contextual_figures_deinit(struct pc_contextual_figures *figures)
{
    free(figures->listed.items);
    free(figures->roots.items);
    pc_arena_deinit(&figures->arena);
}

/* `root` may be NULL. */
static uint64_t scaled(uint64_t count, const struct pc_contextual_node *root)
{
    uint64_t profiled = root ? root->counts[0] : 0;
    if (profiled == 0 || root->root_entries <= profiled)
        return count;
    return pc_saturated(((pc_uint128)count * root->root_entries + profiled / 2) / profiled);
}

/* `root` is NULL for a flat profile. */
static struct profconv_error *add_node(struct pc_contextual_figures *figures,
                                       struct functions *functions,
                                       const struct pc_contextual_node *node,
                                       struct pc_root_figures *root)
{
    struct pc_function_figures *function = NULL;
    struct pc_function_key key = {node->key.guid, node->count_count};
    PC_TRY(functions_insert(functions, key, &function));
    if (!function->counts)
        PC_TRY(pc_arena_new(&figures->arena, &function->counts, node->count_count));
    function->id = node->name;
    uint64_t total = 0;
    for (size_t i = 0; i < node->count_count; i++) {
        uint64_t count = scaled(node->counts[i], root ? root->node : NULL);
        pc_add_count(&function->counts[i], count);
        pc_add_count(&total, count);
    }
    pc_add_count(&function->total, total);
    pc_add_count(&figures->total, total);
    if (!root) {
        figures->flat_profiles++;
        return NULL;
    }
    pc_add_count(&root->total, total);
    if (node->key.role == PROFCONV_NODE_UNHANDLED) {
        root->unhandled++;
        return NULL;
    }
    root->depth = pc_max(root->depth, node->depth + 1);
    root->contexts++;
    function->contexts++;
    figures->contexts++;
    return NULL;
}

static struct profconv_error *add_nodes(struct pc_contextual_figures *figures,
                                        struct functions *functions)
{
    const struct pc_contextual_node *nodes = figures->profile->nodes.items;
    PC_FREED size_t *roots = NULL;
    PC_TRY(pc_new(&roots, figures->profile->nodes.count));
    for (size_t i = 0; i < figures->profile->nodes.count; i++) {
        roots[i] =
            nodes[i].key.parent == PC_NO_NODE ? figures->roots.count : roots[nodes[i].key.parent];
        if (nodes[i].key.role == PROFCONV_NODE_ROOT)
            PC_TRY(pc_vector_push(&figures->roots, {.node = &nodes[i]}));
        bool is_flat = nodes[i].key.role == PROFCONV_NODE_FLAT;
        PC_TRY(add_node(figures, functions, &nodes[i],
                        is_flat ? NULL : &figures->roots.items[roots[i]]));
    }
    return NULL;
}

static int hottest_root_first(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct pc_root_figures *first = a;
    const struct pc_root_figures *second = b;
    int order = PC_COMPARE(second->total, first->total);
    return order ? order : PC_COMPARE(first->node->key.guid, second->node->key.guid);
}

static int hottest_function_first(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct pc_function_figures *first = a;
    const struct pc_function_figures *second = b;
    int order = PC_COMPARE(second->total, first->total);
    order = order ? order : PC_COMPARE(first->key.guid, second->key.guid);
    return order ? order : PC_COMPARE(first->key.count_count, second->key.count_count);
}

struct profconv_error *pc_contextual_figures_init(struct pc_contextual_figures *figures,
                                                  const struct profconv_session *session,
                                                  const struct profconv_profile *profile,
                                                  const char *pattern)
{
    figures->profile = profile->contextual;
    PC_CLEANUP(functions_deinit) struct functions functions = {0};
    PC_TRY(pc_check_cancelled(session));
    PC_TRY(add_nodes(figures, &functions));
    figures->functions = functions.count;

    PC_FREED uint8_t *matches = NULL;
    if (pattern)
        PC_TRY(pc_search_names(session, &figures->profile->names, pattern, &matches));
    for (size_t i = 0; i < functions.count; i++) {
        if (!matches || matches[functions.items[i].id] != PC_NO_MATCH)
            PC_TRY(pc_vector_append(&figures->listed, &functions.items[i], 1));
    }
    if (pattern && figures->listed.count == 0)
        return pc_nothing_matches(&figures->profile->names, pattern, profile->name);

    pc_sort(figures->listed.items, figures->listed.count, sizeof *figures->listed.items,
            hottest_function_first, NULL);
    pc_sort(figures->roots.items, figures->roots.count, sizeof *figures->roots.items,
            hottest_root_first, NULL);
    return NULL;
}

struct profconv_error *pc_contexts_as_counters(const struct profconv_session *session,
                                               const struct pc_contextual *profile,
                                               struct pc_counters *into)
{
    PC_FREED const struct pc_contextual_node **roots = NULL;
    PC_TRY(pc_new(&roots, profile->nodes.count));
    PC_TRY(pc_vector_reserve(&into->records, profile->nodes.count));
    for (size_t i = 0; i < profile->nodes.count; i++) {
        const struct pc_contextual_node *node = &profile->nodes.items[i];
        bool has_parent = node->key.parent != PC_NO_NODE;
        roots[i] = has_parent ? roots[node->key.parent] : node;
        uint64_t path[] = {has_parent ? into->records.items[node->key.parent].key.hash : 0,
                           node->key.guid, node->key.call_site, node->key.role};
        struct pc_counter_record record = {
            .key = {node->key.guid, pc_hash_bytes(path, sizeof path)},
            .name = pc_name_text(&profile->names, node->name),
            .count_count = (uint32_t)pc_min(node->count_count, UINT32_MAX),
        };
        PC_TRY(pc_arena_new(&into->arena, &record.counts, record.count_count));
        for (size_t at = 0; at < record.count_count; at++)
            record.counts[at] = pc_min(scaled(node->counts[at], roots[i]), PC_MAX_COUNT);
        PC_TRY(pc_vector_push(&into->records, record));
    }
    return pc_counters_settle(session, into);
}
