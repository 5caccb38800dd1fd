/* Contexts and inlinees become functions. */
#include "model/samples/listing.h"
#include "transform/contexts/layout.h"

struct profconv_error *pc_add_to_base(struct pc_samples_filler *filler,
                                      const struct profconv_function *function)
{
    pc_context base = PC_NO_CONTEXT;
    PC_TRY(pc_context_intern(&filler->samples->contexts,
                             (struct pc_context_key){.name = function->name}, &base));
    return pc_samples_filler_put(filler, 0, base, function);
}

/* Appends a line and a call target for each inlinee, which are left to be sorted in. */
static struct profconv_error *replace_with_calls(const struct pc_samples *samples,
                                                 struct pc_arena *arena,
                                                 struct profconv_function *function)
{
    /* The total stops at 0, so the order of the inlinees shows in it. */
    PC_VIEW(view);
    PC_TRY(pc_view_init(&view, &samples->names, function));
    struct pc_calls calls = pc_function_calls(function);
    struct pc_line *lines = NULL;
    struct pc_call_target *targets = NULL;
    PC_TRY(pc_arena_new(arena, &lines, (size_t)function->line_count + function->inlinee_count));
    PC_TRY(pc_arena_new(arena, &targets, (size_t)calls.target_count + function->inlinee_count));
    for (uint32_t i = 0; i < function->line_count; i++)
        lines[i] = function->lines[i];
    for (uint32_t i = 0; i < calls.target_count; i++)
        targets[i] = calls.targets[i];
    function->lines = lines;
    calls.targets = targets;

    for (uint32_t i = 0; i < function->inlinee_count; i++) {
        const struct profconv_function *inlinee = &view.inlinees[i];
        uint64_t entries = pc_function_entry_estimate(samples, inlinee);
        lines[function->line_count++] = (struct pc_line){inlinee->location, entries};
        targets[calls.target_count++] =
            (struct pc_call_target){inlinee->location, entries, inlinee->name};
        function->total =
            pc_saturating_add(pc_saturating_subtract(function->total, inlinee->total), entries);
    }
    function->inlinee_count = 0;
    return pc_function_set_calls(arena, function, calls);
}

/* As in LLVM, no inlinee is left out for its checksum: all of one name get the first that is seen,
 * which `checksums` keeps. */
static struct profconv_error *flatten_function(struct pc_samples_filler *filler,
                                               uint64_t *checksums,
                                               struct profconv_function function)
{
    struct pc_adder *adder = &filler->workers[0].adder;
    uint32_t inlinee_count = function.inlinee_count;
    if (inlinee_count) {
        PC_TRY(replace_with_calls(filler->samples, adder->arena, &function));
        PC_TRY(pc_adder_normalize(adder, &function));
    }
    if (checksums[function.name] == 0)
        checksums[function.name] = function.checksum;
    function.checksum = checksums[function.name];
    PC_TRY(pc_add_to_base(filler, &function));
    for (uint32_t i = 0; i < inlinee_count; i++)
        PC_TRY(flatten_function(filler, checksums, function.inlinees[i]));
    return NULL;
}

static struct profconv_error *flatten_inlinees(struct pc_samples_filler *filler,
                                               const struct pc_top_levels *old)
{
    struct pc_samples *samples = filler->samples;
    PC_FREED uint64_t *checksums = NULL;
    PC_TRY(pc_new(&checksums, pc_names_count(&samples->names)));
    for (size_t i = 0; i < old->count; i++)
        PC_TRY(flatten_function(filler, checksums, old->items[i].function));
    PC_TRY(pc_samples_filler_finish(filler, NULL));
    for (size_t i = 0; i < samples->functions.count; i++) {
        struct profconv_function *function = &samples->functions.items[i].function;
        PC_TRY(pc_function_set_head(&filler->workers[0].arena, function,
                                    pc_function_entry_estimate(samples, function)));
    }
    return NULL;
}

static struct profconv_error *flatten_contexts(struct pc_samples_filler *filler,
                                               const struct pc_top_levels *old)
{
    filler->samples->has_contexts = false;
    for (size_t i = 0; i < old->count; i++) {
        old->items[i].function.attributes = 0;
        PC_TRY(pc_add_to_base(filler, &old->items[i].function));
    }
    return pc_samples_filler_finish(filler, NULL);
}

struct profconv_error *pc_flatten(const struct profconv_session *session,
                                  struct pc_samples *samples)
{
    PC_SAMPLES_FILLER(filler);
    PC_TRY(pc_samples_filler_init(&filler, session, samples));
    PC_CLEANUP(pc_top_levels_deinit) struct pc_top_levels old = samples->functions;
    samples->functions = (struct pc_top_levels){0};
    pc_free_owned(&samples->stored_summary);
    return samples->has_contexts ? flatten_contexts(&filler, &old)
                                 : flatten_inlinees(&filler, &old);
}
