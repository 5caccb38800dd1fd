/* The contexts of a sample profile as a tree that can be rearranged. */
#ifndef PC_TRANSFORM_CONTEXTS_CONTEXT_TREE_H
#define PC_TRANSFORM_CONTEXTS_CONTEXT_TREE_H

#include "model/samples/function_sum.h"
#include "model/samples/samples.h"

/* An index into the tree's nodes. As a child or a sibling, the root stands for none. */
typedef uint32_t pc_node;
#define PC_ROOT 0U

/* What was one top-level function, in the same memory. */
struct pc_node_samples {
    pc_node node;    /* where it is now */
    bool is_used_up; /* by being added to another */
    bool is_inlined;
    bool is_unsettled; /* others have been added to it */
    struct profconv_function function;
};

struct pc_tree_node {
    struct pc_context_key key; /* `caller` is the parent node */
    pc_node first_child, next, previous;
    uint8_t arrivals; /* of children, counted until they are enough to be indexed */
    bool is_attached;
    struct pc_node_samples *samples; /* NULL: only deeper contexts have any */
};

struct pc_child_entry {
    struct pc_context_key key;
    pc_node node;
};
PC_DEFINE_TABLE(pc_child_table, struct pc_child_entry, pc_context_key_hash, PC_SAME_BYTES);

typedef PC_VECTOR(pc_node) pc_node_list;

struct pc_context_tree {
    struct pc_samples *samples;
    PC_VECTOR(struct pc_tree_node) nodes;
    struct pc_child_table children; /* of the nodes that have had many */
    struct pc_node_samples *node_samples;
    struct pc_adder adder;
};

/* Takes all top-level functions out of `samples`. */
struct profconv_error *pc_context_tree_init(struct pc_context_tree *tree,
                                            struct pc_samples *samples);
void pc_context_tree_deinit(struct pc_context_tree *tree);

/* Puts the functions that the tree still has back, under their present contexts. */
struct profconv_error *pc_context_tree_store(struct pc_context_tree *tree);

static inline struct pc_tree_node *pc_tree_node(const struct pc_context_tree *tree, pc_node node)
{
    return &tree->nodes.items[node];
}

/* Completes what promotions have added to a node's samples. */
static inline struct profconv_error *pc_tree_settle(struct pc_context_tree *tree, pc_node node)
{
    struct pc_node_samples *samples = pc_tree_node(tree, node)->samples;
    if (!samples || !samples->is_unsettled)
        return NULL;
    samples->is_unsettled = false;
    return pc_adder_settle(&tree->adder, &samples->function);
}

/* PC_ROOT where there is none. */
pc_node pc_tree_find(const struct pc_context_tree *tree, struct pc_context_key key);

static inline uint64_t pc_node_order(const struct pc_context_tree *tree, pc_node node)
{
    return pc_sibling_order(&tree->samples->names, pc_tree_node(tree, node)->key);
}

/* Appends a node's children in that order. */
struct profconv_error *pc_tree_children(const struct pc_context_tree *tree, pc_node node,
                                        pc_node_list *list);

/* Appends all nodes but the root, level by level. */
struct profconv_error *pc_tree_breadth_first(const struct pc_context_tree *tree,
                                             pc_node_list *list);

/* How often a node's parent called it: 0 unless both have samples. */
uint64_t pc_call_weight(const struct pc_context_tree *tree, pc_node node);

/* Takes a node and all below it from its parent. */
void pc_tree_detach(struct pc_context_tree *tree, pc_node node);

/* Puts a detached node at a key that is free. */
struct profconv_error *pc_tree_attach(struct pc_context_tree *tree, pc_node node,
                                      struct pc_context_key key);

/* Adds a node without samples at a key that is free. */
struct profconv_error *pc_tree_add(struct pc_context_tree *tree, struct pc_context_key key,
                                   pc_node *ret);

#endif
