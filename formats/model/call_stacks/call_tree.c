#include "model/call_stacks/call_tree.h"

void pc_call_tree_deinit(struct pc_call_tree *tree)
{
    pc_contexts_deinit(&tree->contexts);
    free(tree->self);
    free(tree->total);
    free(tree->order);
}

struct profconv_error *pc_call_tree_init(struct pc_call_tree *tree,
                                         const struct pc_call_stacks *stacks, size_t unit)
{
    *tree = (struct pc_call_tree){.names = &stacks->names};
    PC_FREED pc_context *context_of = NULL;
    PC_TRY(pc_new(&context_of, stacks->nodes.count + 1));
    for (pc_call_stack stack = 1; stack <= stacks->nodes.count; stack++) {
        struct pc_context_key key = {context_of[pc_call_node_of(stacks, stack)->key.caller],
                                     .name = pc_call_frame_of(stacks, stack)->function};
        PC_TRY(pc_context_intern(&tree->contexts, key, &context_of[stack]));
    }

    PC_FREED uint32_t *ranks = NULL;
    PC_TRY(pc_contexts_rank(&tree->contexts, tree->names, &ranks));
    PC_TRY(pc_new(&tree->self, tree->contexts.count + 1));
    PC_TRY(pc_new(&tree->total, tree->contexts.count + 1));
    PC_TRY(pc_new(&tree->order, tree->contexts.count + 1));
    for (pc_call_stack stack = 1; stack <= stacks->nodes.count; stack++)
        pc_add_count(&tree->self[context_of[stack]], pc_call_weights(stacks, stack)[unit]);
    for (pc_context context = (pc_context)tree->contexts.count; context; context--) {
        pc_add_count(&tree->total[context], tree->self[context]);
        pc_add_count(&tree->total[pc_context_node(&tree->contexts, context)->key.caller],
                     tree->total[context]);
        tree->order[ranks[context]] = context;
    }
    return NULL;
}
