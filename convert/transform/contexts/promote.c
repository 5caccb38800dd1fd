#include "transform/contexts/promote.h"

static struct profconv_error *add_samples(struct pc_context_tree *tree, pc_node to, pc_node from)
{
    struct pc_node_samples *added = pc_tree_node(tree, from)->samples;
    struct pc_node_samples **sum = &pc_tree_node(tree, to)->samples;
    if (!added || added == *sum)
        return NULL;
    if (!*sum) {
        *sum = added;
        added->node = to;
        return NULL;
    }
    added->is_used_up = true;
    (*sum)->function.attributes |= added->function.attributes & PROFCONV_SHOULD_BE_INLINED;
    (*sum)->is_unsettled = true;
    PC_TRY(pc_tree_settle(tree, from));
    return pc_adder_accumulate(&tree->adder, &(*sum)->function, &added->function);
}

static struct pc_context_key key_under(const struct pc_context_tree *tree, pc_node parent,
                                       pc_node node)
{
    struct pc_context_key key = pc_tree_node(tree, node)->key;
    key.caller = parent;
    if (parent == PC_ROOT)
        key.call_site = (struct profconv_location){0};
    return key;
}

static struct profconv_error *move_under(struct pc_context_tree *tree, pc_node parent, pc_node node)
{
    pc_tree_detach(tree, node);
    struct pc_context_key key = key_under(tree, parent, node);
    pc_node twin = pc_tree_find(tree, key);
    if (!twin)
        return pc_tree_attach(tree, node, key);
    PC_TRY(add_samples(tree, twin, node));
    while (pc_tree_node(tree, node)->first_child)
        PC_TRY(move_under(tree, twin, pc_tree_node(tree, node)->first_child));
    return NULL;
}

static pc_node child_after(const struct pc_context_tree *tree, pc_node parent, pc_node previous)
{
    pc_node next = PC_ROOT;
    for (pc_node child = pc_tree_node(tree, parent)->first_child; child;
         child = pc_tree_node(tree, child)->next) {
        uint64_t order = pc_node_order(tree, child);
        if ((!previous || order > pc_node_order(tree, previous)) &&
            (!next || order < pc_node_order(tree, next)))
            next = child;
    }
    return next;
}

/* Leaves the node where it is while copying it. So if it lies below its own destination, deeper
 * contexts land in it after it has been copied, and are lost with it. */
static struct profconv_error *copy_under(struct pc_context_tree *tree, pc_node parent, pc_node node)
{
    struct pc_context_key key = key_under(tree, parent, node);
    pc_node twin = pc_tree_find(tree, key);
    if (!twin)
        PC_TRY(pc_tree_add(tree, key, &twin));
    PC_TRY(add_samples(tree, twin, node));
    for (pc_node child = PC_ROOT; (child = child_after(tree, node, child));)
        PC_TRY(copy_under(tree, twin, child));
    return NULL;
}

static void discard(struct pc_context_tree *tree, pc_node node)
{
    pc_tree_detach(tree, node);
    struct pc_node_samples *samples = pc_tree_node(tree, node)->samples;
    if (samples && samples->node == node)
        samples->is_used_up = true;
    while (pc_tree_node(tree, node)->first_child)
        discard(tree, pc_tree_node(tree, node)->first_child);
}

static bool is_recursive(const struct pc_context_tree *tree, pc_node node)
{
    pc_node outermost = node;
    while (pc_tree_node(tree, outermost)->key.caller != PC_ROOT)
        outermost = pc_tree_node(tree, outermost)->key.caller;
    return pc_tree_node(tree, outermost)->key.name == pc_tree_node(tree, node)->key.name;
}

static struct profconv_error *promote_losing_recursion(struct pc_context_tree *tree, pc_node node)
{
    /* Samples that were added to others can be added to again here, so they keep their arrays. */
    tree->adder.takes_arrays = false;
    PC_TRY(copy_under(tree, PC_ROOT, node));
    tree->adder.takes_arrays = true;
    discard(tree, node);
    return NULL;
}

struct profconv_error *pc_promote(const struct profconv_session *session,
                                  struct pc_context_tree *tree, pc_node node)
{
    if (session->options.match_llvm && is_recursive(tree, node))
        return promote_losing_recursion(tree, node);
    return move_under(tree, PC_ROOT, node);
}
