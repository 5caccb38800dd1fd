#include "model/call_stacks/of_samples.h"

#include "model/samples/samples.h"

static struct profconv_error *add_function(struct pc_call_stacks *stacks, const pc_name *names,
                                           pc_call_stack stack,
                                           const struct profconv_function *function)
{
    uint64_t own = function->total;
    for (uint32_t i = 0; i < function->inlinee_count; i++) {
        const struct profconv_function *inlinee = &function->inlinees[i];
        own = pc_saturating_subtract(own, inlinee->total);
        /* Its samples are drawn once, at top level. */
        if (inlinee->attributes & PROFCONV_DUPLICATED_INTO_BASE)
            continue;
        pc_call_stack deeper = stack;
        struct pc_call_frame frame = {.function = names[inlinee->name], .is_inlined = 1};
        PC_TRY(pc_call_stacks_push_new(stacks, frame, &deeper));
        PC_TRY(add_function(stacks, names, deeper, inlinee));
    }
    pc_call_stacks_weigh(stacks, stack, &own, 1);
    return NULL;
}

struct profconv_error *pc_call_stacks_of_samples(const struct pc_samples *samples,
                                                 struct pc_call_stacks **ret)
{
    PC_OWNED(call_stacks) struct pc_call_stacks *stacks = NULL;
    PC_FREED pc_name *names = NULL;
    PC_FREED pc_call_stack *stack_of = NULL;
    PC_TRY(pc_call_stacks_create(&stacks));
    PC_TRY(pc_call_stacks_add_unit(stacks, PC_SAMPLE_UNIT));
    PC_TRY(pc_names_import_all(&stacks->names, &samples->names, &names));
    PC_TRY(pc_new(&stack_of, samples->contexts.count + 1));
    for (size_t i = 0; i < samples->contexts.count; i++) {
        const struct pc_context_key *key = &samples->contexts.items[i].key;
        stack_of[i + 1] = stack_of[key->caller];
        PC_TRY(pc_call_stacks_push_new(stacks, (struct pc_call_frame){.function = names[key->name]},
                                       &stack_of[i + 1]));
    }
    for (size_t i = 0; i < samples->functions.count; i++) {
        const struct pc_top_level *entry = &samples->functions.items[i];
        PC_TRY(add_function(stacks, names, stack_of[entry->key], &entry->function));
    }
    stacks->is_estimate = samples->is_estimate;
    *ret = pc_take(&stacks);
    return NULL;
}
