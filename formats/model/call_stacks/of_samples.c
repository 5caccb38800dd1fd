#include "model/call_stacks/of_samples.h"

#include "model/samples/samples.h"

struct stacking {
    struct pc_call_stacks *stacks;
    const struct pc_sample_locator *locator; /* or NULL */
    const pc_name *names;
};

static struct profconv_error *push(const struct stacking *self, struct pc_call_frame frame,
                                   struct profconv_location location, pc_call_stack *stack)
{
    if (self->locator)
        PC_TRY(self->locator->locate(self->locator->data, self->stacks, location, &frame));
    return pc_call_stacks_push_new(self->stacks, frame, stack);
}

/* A total need not be the sum of its lines' counts, so those only say how it is divided. */
static struct profconv_error *add_own(const struct stacking *self, pc_call_stack callers,
                                      struct pc_call_frame frame,
                                      const struct profconv_function *function, uint64_t weight)
{
    uint64_t counts = 0;
    for (uint32_t i = 0; self->locator && i < function->line_count; i++)
        pc_add_count(&counts, function->lines[i].count);
    if (counts == 0) {
        PC_TRY(pc_call_stacks_push_new(self->stacks, frame, &callers));
        PC_TRY(pc_call_stacks_weigh(self->stacks, callers, &weight, 1));
    }
    for (uint32_t i = 0; counts; i++) {
        uint64_t count = pc_min(function->lines[i].count, counts);
        uint64_t part = (uint64_t)((pc_uint128)weight * count / counts);
        counts -= count;
        weight -= part;
        pc_call_stack stack = callers;
        if (part == 0)
            continue;
        PC_TRY(push(self, frame, function->lines[i].location, &stack));
        PC_TRY(pc_call_stacks_weigh(self->stacks, stack, &part, 1));
    }
    return NULL;
}

static struct profconv_error *add_function(const struct stacking *self, pc_call_stack callers,
                                           struct pc_call_frame frame,
                                           const struct profconv_function *function)
{
    uint64_t own = function->total;
    for (uint32_t i = 0; i < function->inlinee_count; i++) {
        const struct profconv_function *inlinee = &function->inlinees[i];
        own = pc_saturating_subtract(own, inlinee->total);
        /* Its samples are drawn once, at top level. */
        if (inlinee->attributes & PROFCONV_DUPLICATED_INTO_BASE)
            continue;
        pc_call_stack call = callers;
        PC_TRY(push(self, frame, inlinee->location, &call));
        struct pc_call_frame inner = {.function = self->names[inlinee->name], .is_inlined = 1};
        PC_TRY(add_function(self, call, inner, inlinee));
    }
    return add_own(self, callers, frame, function, own);
}

static struct pc_call_frame frame_of(const struct stacking *self, const struct pc_samples *samples,
                                     pc_context context)
{
    return (struct pc_call_frame){
        .function = self->names[pc_context_node(&samples->contexts, context)->key.name]};
}

struct profconv_error *pc_call_stacks_of_located_samples(const struct pc_samples *samples,
                                                         const struct pc_sample_locator *locator,
                                                         struct pc_call_stacks **ret)
{
    PC_OWNED(call_stacks) struct pc_call_stacks *stacks = NULL;
    PC_FREED pc_name *names = NULL;
    PC_FREED pc_call_stack *callers_of = NULL;
    PC_TRY(pc_call_stacks_create(&stacks));
    PC_TRY(pc_call_stacks_add_unit(stacks, PC_SAMPLE_UNIT));
    PC_TRY(pc_names_import_all(&stacks->names, &samples->names, &names));
    PC_TRY(pc_new(&callers_of, samples->contexts.count + 1));
    struct stacking self = {stacks, locator, names};
    for (size_t i = 0; i < samples->contexts.count; i++) {
        const struct pc_context_key *key = &samples->contexts.items[i].key;
        callers_of[i + 1] = callers_of[key->caller];
        if (key->caller)
            PC_TRY(push(&self, frame_of(&self, samples, key->caller), key->call_site,
                        &callers_of[i + 1]));
    }
    for (size_t i = 0; i < samples->functions.count; i++) {
        const struct pc_top_level *entry = &samples->functions.items[i];
        PC_TRY(add_function(&self, callers_of[entry->key], frame_of(&self, samples, entry->key),
                            &entry->function));
    }
    stacks->is_estimate = samples->is_estimate;
    *ret = pc_take(&stacks);
    return NULL;
}

struct profconv_error *pc_call_stacks_of_samples(const struct pc_samples *samples,
                                                 struct pc_call_stacks **ret)
{
    return pc_call_stacks_of_located_samples(samples, NULL, ret);
}
