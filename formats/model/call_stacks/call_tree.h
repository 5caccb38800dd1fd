/* A stack profile by its names alone and in one unit, as a flame graph draws it. Stacks that differ
 * only in their lines or addresses are one here. */
#ifndef PC_MODEL_CALL_STACKS_CALL_TREE_H
#define PC_MODEL_CALL_STACKS_CALL_TREE_H

#include "model/call_stacks/call_stacks.h"
#include "model/contexts.h"

/* Zeroed it is empty. */
struct pc_call_tree {
    const struct pc_names *names; /* the profile's */
    struct pc_contexts contexts;  /* without call sites */

    /* By context. A total includes those of the callees, and total[PC_NO_CONTEXT] is the whole. */
    uint64_t *self, *total;

    /* All contexts from index 1: each before its callees, and those in the order of their names. */
    pc_context *order;
};

/* The tree needs pc_call_tree_deinit even after an error. */
struct profconv_error *pc_call_tree_init(struct pc_call_tree *tree,
                                         const struct pc_call_stacks *stacks, size_t unit);
void pc_call_tree_deinit(struct pc_call_tree *tree);

#endif
