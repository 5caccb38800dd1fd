/* From a heap profile to stacks: each allocation context once, in allocations and bytes. */
#include "job/steps/step.h"
#include "model/call_stacks/call_stacks.h"
#include "transform/heap_contexts.h"

enum { ALLOCATIONS, BYTES, COLD_BYTES, UNIT_COUNT };

static const struct profconv_unit units[UNIT_COUNT] = {
    [ALLOCATIONS] = {"alloc_objects", "count"},
    [BYTES] = {"alloc_space", "bytes"},
    [COLD_BYTES] = {"cold_space", "bytes"},
};

/* *ret, to be freed, gives the new id for each of the heap's stacks that a context runs through.
 * The others are call sites, whose outer frames are missing. */
static struct profconv_error *copy_stacks(const struct pc_heap *heap,
                                          const pc_heap_contexts *contexts,
                                          struct pc_call_stacks *stacks, pc_call_stack **ret)
{
    size_t count = pc_stack_id_count(&heap->stacks);
    PC_FREED pc_name *names = NULL;
    PC_FREED bool *is_used = NULL;
    PC_TRY(pc_names_import_all(&stacks->names, &heap->names, &names));
    PC_TRY(pc_new(&is_used, count));
    PC_TRY(pc_new(ret, count));
    for (size_t i = 0; i < contexts->count; i++)
        is_used[contexts->items[i].stack] = true;
    for (profconv_heap_stack stack = (profconv_heap_stack)count - 1; stack; stack--)
        is_used[pc_stack_callers(&heap->stacks, stack)] |= is_used[stack];
    for (profconv_heap_stack stack = 1; stack < count; stack++) {
        if (!is_used[stack])
            continue;
        struct pc_heap_frame frame = pc_stack_frame(&heap->stacks, stack);
        pc_call_stack *id = &(*ret)[stack];
        *id = (*ret)[pc_stack_callers(&heap->stacks, stack)];
        struct pc_call_frame copy = {.function = names[frame.function],
                                     .is_inlined = frame.is_inline && *id};
        PC_TRY(pc_call_stacks_push_new(stacks, copy, id));
    }
    return NULL;
}

static struct profconv_error *run(const struct pc_step_call *call, struct pc_result *result)
{
    struct profconv_profile *profile = result->profile;
    for (size_t i = 0; i < UNIT_COUNT; i++)
        PC_TRY(profconv_stacks_add_unit(profile, units[i]));
    struct pc_call_stacks *stacks = profile->call_stacks;
    stacks->main_unit = BYTES;
    PC_FREED pc_heap_contexts contexts = {0};
    PC_FREED pc_call_stack *ids = NULL;
    PC_TRY(pc_heap_list_contexts(profile->heap, &contexts));
    PC_TRY(copy_stacks(profile->heap, &contexts, stacks, &ids));
    for (size_t i = 0; i < contexts.count; i++) {
        const struct profconv_heap_context *context = &contexts.items[i];
        pc_call_stack stack = ids[context->stack];
        uint64_t weights[UNIT_COUNT] = {context->allocations, context->bytes,
                                        context->is_cold ? context->bytes : 0};
        if (!stack) {
            struct pc_call_frame unknown = {0};
            PC_TRY(pc_call_stacks_name_unknown(stacks, "", &unknown.function));
            PC_TRY(pc_call_stacks_push_new(stacks, unknown, &stack));
        }
        PC_TRY(pc_call_stacks_weigh(stacks, stack, weights, 1));
    }
    if (profile->counters)
        pc_warn(call->session, "the counters of %s are left out, since they have no call stacks",
                profile->name);
    pc_profile_drop(profile, ~(unsigned)PROFCONV_STACKS);
    return NULL;
}

const struct pc_step pc_step_heap_to_stacks = {
    .purpose = "making call stacks of a heap profile",
    .from = PROFCONV_HEAP,
    .to = PROFCONV_STACKS,
    .run = run,
};
