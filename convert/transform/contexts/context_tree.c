#include "transform/contexts/context_tree.h"

#include <assert.h>

/* Most nodes have no more, and going through them is cheaper than a large table's cache miss. */
enum { FEW_CHILDREN = 6 };

static bool has_indexed_children(const struct pc_tree_node *parent)
{
    return parent->arrivals > FEW_CHILDREN;
}

pc_node pc_tree_find(const struct pc_context_tree *tree, struct pc_context_key key)
{
    const struct pc_tree_node *parent = pc_tree_node(tree, key.caller);
    if (has_indexed_children(parent)) {
        const struct pc_child_entry *entry = pc_child_table_find(&tree->children, key);
        return entry ? entry->node : PC_ROOT;
    }
    pc_node child = parent->first_child;
    while (child && !PC_SAME_BYTES(pc_tree_node(tree, child)->key, key))
        child = pc_tree_node(tree, child)->next;
    return child;
}

static struct profconv_error *index_child(struct pc_context_tree *tree, pc_node child)
{
    struct pc_child_entry *entry = NULL;
    PC_TRY(pc_child_table_insert(&tree->children, pc_tree_node(tree, child)->key, &entry));
    entry->node = child;
    return NULL;
}

struct profconv_error *pc_tree_attach(struct pc_context_tree *tree, pc_node node,
                                      struct pc_context_key key)
{
    struct pc_tree_node *parent = pc_tree_node(tree, key.caller);
    struct pc_tree_node *self = pc_tree_node(tree, node);
    self->key = key;
    self->is_attached = true;
    self->previous = PC_ROOT;
    self->next = parent->first_child;
    if (self->next)
        pc_tree_node(tree, self->next)->previous = node;
    parent->first_child = node;

    if (has_indexed_children(parent))
        return index_child(tree, node);
    parent->arrivals++;
    for (; has_indexed_children(parent) && node; node = pc_tree_node(tree, node)->next)
        PC_TRY(index_child(tree, node));
    return NULL;
}

void pc_tree_detach(struct pc_context_tree *tree, pc_node node)
{
    struct pc_tree_node *self = pc_tree_node(tree, node);
    struct pc_tree_node *parent = pc_tree_node(tree, self->key.caller);
    if (!self->is_attached)
        return;
    self->is_attached = false;
    if (has_indexed_children(parent))
        pc_child_table_find(&tree->children, self->key)->node = PC_ROOT;
    if (self->previous)
        pc_tree_node(tree, self->previous)->next = self->next;
    else
        parent->first_child = self->next;
    if (self->next)
        pc_tree_node(tree, self->next)->previous = self->previous;
}

struct profconv_error *pc_tree_add(struct pc_context_tree *tree, struct pc_context_key key,
                                   pc_node *ret)
{
    if (tree->nodes.count == UINT32_MAX)
        return pc_error(LIMIT, "more than 2^32 calling contexts; limit their depth");
    PC_TRY(pc_vector_append(&tree->nodes, NULL, 1));
    *ret = (pc_node)(tree->nodes.count - 1);
    return pc_tree_attach(tree, *ret, key);
}

/* The node of a context, added with its callers if it is new. Contexts that no function lies in or
 * below get none. */
static struct profconv_error *node_of(struct pc_context_tree *tree, pc_node *nodes,
                                      pc_context context)
{
    if (context == PC_NO_CONTEXT || nodes[context])
        return NULL;
    struct pc_context_key key = pc_context_node(&tree->samples->contexts, context)->key;
    PC_TRY(node_of(tree, nodes, key.caller));
    key.caller = nodes[key.caller];
    return pc_tree_add(tree, key, &nodes[context]);
}

struct profconv_error *pc_context_tree_init(struct pc_context_tree *tree,
                                            struct pc_samples *samples)
{
    tree->samples = samples;
    tree->adder = pc_absorbing_adder(&samples->arena);
    PC_FREED pc_node *nodes = NULL;
    PC_TRY(pc_new(&nodes, samples->contexts.count + 1));
    static_assert(sizeof(struct pc_node_samples) == sizeof(struct pc_top_level),
                  "they share memory");
    size_t count = samples->functions.count;
    tree->node_samples = pc_take(&samples->functions.items);
    pc_top_levels_deinit(&samples->functions);
    PC_TRY(pc_vector_reserve(&tree->nodes, samples->contexts.count + 1));
    PC_TRY(pc_vector_append(&tree->nodes, NULL, 1));
    for (struct pc_node_samples *own = tree->node_samples; count > 0; count--, own++) {
        struct pc_top_level entry;
        memcpy(&entry, own, sizeof entry);
        PC_TRY(node_of(tree, nodes, entry.key));
        *own = (struct pc_node_samples){.node = nodes[entry.key], .function = entry.function};
        pc_tree_node(tree, own->node)->samples = own;
    }
    pc_contexts_deinit(&samples->contexts);
    pc_free_owned(&samples->stored_summary);
    return NULL;
}

void pc_context_tree_deinit(struct pc_context_tree *tree)
{
    free(tree->nodes.items);
    free(tree->node_samples);
    pc_child_table_deinit(&tree->children);
}

static struct profconv_error *store_children(struct pc_context_tree *tree, pc_node parent,
                                             pc_context caller)
{
    for (pc_node node = pc_tree_node(tree, parent)->first_child; node;
         node = pc_tree_node(tree, node)->next) {
        const struct pc_tree_node *self = pc_tree_node(tree, node);
        struct pc_context_key key = {caller, self->key.call_site, self->key.name};
        pc_context context = PC_NO_CONTEXT;
        PC_TRY(pc_context_intern(&tree->samples->contexts, key, &context));
        if (self->samples) {
            struct profconv_function *function = NULL;
            PC_TRY(pc_tree_settle(tree, node));
            PC_TRY(pc_samples_function(tree->samples, context, &function));
            *function = self->samples->function;
        }
        PC_TRY(store_children(tree, node, context));
    }
    return NULL;
}

struct profconv_error *pc_context_tree_store(struct pc_context_tree *tree)
{
    return store_children(tree, PC_ROOT, PC_NO_CONTEXT);
}

static int compare_siblings(const void *a, const void *b, void *tree)
{
    uint64_t first = pc_node_order(tree, *(const pc_node *)a);
    uint64_t second = pc_node_order(tree, *(const pc_node *)b);
    return PC_COMPARE(first, second);
}

struct profconv_error *pc_tree_children(const struct pc_context_tree *tree, pc_node node,
                                        pc_node_list *list)
{
    size_t first = list->count;
    for (pc_node child = pc_tree_node(tree, node)->first_child; child;
         child = pc_tree_node(tree, child)->next)
        PC_TRY(pc_vector_push(list, child));
    if (list->count > first + 1)
        pc_sort(list->items + first, list->count - first, sizeof *list->items, compare_siblings,
                pc_unconst(tree));
    return NULL;
}

struct profconv_error *pc_tree_breadth_first(const struct pc_context_tree *tree, pc_node_list *list)
{
    size_t first = list->count;
    PC_TRY(pc_tree_children(tree, PC_ROOT, list));
    for (size_t i = first; i < list->count; i++)
        PC_TRY(pc_tree_children(tree, list->items[i], list));
    return NULL;
}

uint64_t pc_call_weight(const struct pc_context_tree *tree, pc_node node)
{
    const struct pc_tree_node *callee = pc_tree_node(tree, node);
    const struct pc_tree_node *caller = pc_tree_node(tree, callee->key.caller);
    if (!callee->samples || !caller->samples)
        return 0;
    const struct pc_call_target *target =
        pc_function_target(&caller->samples->function, callee->key.call_site, callee->key.name);
    return pc_max(target ? target->count : 0,
                  pc_function_entry_estimate(tree->samples, &callee->samples->function));
}
