/* Contexts and inlinees become functions. */
#include "model/function_sum.h"
#include "transform/layout.h"

struct profconv_error *pc_base_function(struct pc_samples *samples, pc_name name,
                                        uint32_t attributes, struct profconv_function **ret)
{
    size_t before = samples->functions.count;
    pc_context context = PC_NO_CONTEXT;
    PC_TRY(pc_context_intern(&samples->contexts, (struct pc_context_key){.name = name}, &context));
    PC_TRY(pc_samples_function(samples, context, ret));
    if (samples->functions.count > before)
        (*ret)->attributes = attributes;
    return NULL;
}

/* Appends a line and a call target for each inlinee, which are left to be sorted in. */
static struct profconv_error *replace_with_calls(struct pc_samples *samples,
                                                 struct profconv_function *function)
{
    struct pc_calls calls = pc_function_calls(function);
    struct pc_line *lines = NULL;
    struct pc_target *targets = NULL;
    PC_TRY(pc_arena_new(&samples->arena, &lines,
                        (size_t)function->line_count + function->inlinee_count));
    PC_TRY(pc_arena_new(&samples->arena, &targets,
                        (size_t)calls.target_count + function->inlinee_count));
    for (uint32_t i = 0; i < function->line_count; i++)
        lines[i] = function->lines[i];
    for (uint32_t i = 0; i < calls.target_count; i++)
        targets[i] = calls.targets[i];
    function->lines = lines;
    calls.targets = targets;

    for (uint32_t i = 0; i < function->inlinee_count; i++) {
        const struct profconv_function *inlinee = &function->inlinees[i];
        uint64_t entries = pc_function_entry_estimate(samples, inlinee);
        lines[function->line_count++] = (struct pc_line){inlinee->location, entries};
        targets[calls.target_count++] =
            (struct pc_target){inlinee->location, entries, inlinee->name};
        function->total =
            pc_saturating_add(pc_saturating_subtract(function->total, inlinee->total), entries);
    }
    function->inlinee_count = 0;
    return pc_function_set_calls(&samples->arena, function, calls);
}

static struct profconv_error *flatten_function(struct pc_samples *samples, struct pc_adder *adder,
                                               struct profconv_function function)
{
    uint32_t inlinee_count = function.inlinee_count;
    if (inlinee_count) {
        PC_TRY(replace_with_calls(samples, &function));
        PC_TRY(pc_adder_normalize(adder, &function));
    }
    struct profconv_function *base = NULL;
    PC_TRY(pc_base_function(samples, function.name, function.attributes, &base));
    PC_TRY(pc_adder_add(adder, base, &function));
    for (uint32_t i = 0; i < inlinee_count; i++)
        PC_TRY(flatten_function(samples, adder, function.inlinees[i]));
    return NULL;
}

static struct profconv_error *drop_context(struct pc_samples *samples, struct pc_adder *adder,
                                           const struct profconv_function *function)
{
    struct profconv_function *base = NULL;
    PC_TRY(pc_base_function(samples, function->name, 0, &base));
    return pc_adder_add(adder, base, function);
}

struct profconv_error *pc_flatten(const struct profconv_session *session,
                                  struct pc_samples *samples)
{
    PC_CLEANUP(pc_top_levels_deinit) struct pc_top_levels old = samples->functions;
    struct pc_adder adder = pc_absorbing_adder(&samples->arena);
    samples->functions = (struct pc_top_levels){0};
    pc_free_owned(&samples->stored_summary);
    for (size_t i = 0; i < old.count; i++) {
        PC_TRY(samples->has_contexts ? drop_context(samples, &adder, &old.items[i].function)
                                     : flatten_function(samples, &adder, old.items[i].function));
    }
    for (size_t i = 0; i < samples->functions.count && !samples->has_contexts; i++) {
        struct profconv_function *function = &samples->functions.items[i].function;
        PC_TRY(pc_function_set_head(&samples->arena, function,
                                    pc_function_entry_estimate(samples, function)));
    }
    samples->has_contexts = false;
    pc_warn_of_sum_losses(session, &samples->names, adder.losses, NULL);
    return NULL;
}
