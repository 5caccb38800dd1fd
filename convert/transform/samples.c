/* The steps that follow merging sample profiles, in llvm-profdata's order. */
#include "support/io/lines.h"
#include "transform/contexts/layout.h"
#include "transform/kinds.h"
#include "transform/thresholds.h"

static struct profconv_error *reduce_cold_contexts(const struct profconv_session *session,
                                                   struct pc_samples *samples,
                                                   const struct profconv_transform_options *options)
{
    bool merges = options->merge_cold_contexts && samples->has_contexts;
    if (!merges && !options->trim_cold_contexts)
        return NULL;
    struct pc_summary summary;
    struct pc_hot_and_cold thresholds;
    PC_TRY(pc_samples_summarize(session, samples, &summary));
    PC_TRY(pc_thresholds_of(&summary, options->thresholds, &thresholds));
    struct pc_cold_policy policy = {
        .threshold = thresholds.cold,
        .depth = pc_number_or(options->cold_context_depth, 1),
        .merges = merges,
        .trims = options->trim_cold_contexts,
    };
    return pc_reduce_cold_contexts(session, samples, policy);
}

static struct profconv_error *mask_discriminators(struct pc_adder *adder,
                                                  struct profconv_function *function, uint32_t mask)
{
    struct pc_calls calls = pc_function_calls(function);
    for (size_t i = 0; i < function->line_count; i++)
        function->lines[i].location.discriminator &= mask;
    for (size_t i = 0; i < calls.target_count; i++)
        calls.targets[i].location.discriminator &= mask;
    for (size_t i = 0; i < calls.vtable_count; i++)
        calls.vtables[i].location.discriminator &= mask;
    for (size_t i = 0; i < function->inlinee_count; i++) {
        function->inlinees[i].location.discriminator &= mask;
        PC_TRY(mask_discriminators(adder, &function->inlinees[i], mask));
    }
    return pc_adder_normalize(adder, function);
}

/* Each pass of the code generator adds bits to a discriminator, and reads only those so far. */
static struct profconv_error *
shorten_discriminators(const struct profconv_session *session, struct pc_samples *samples,
                       const struct profconv_transform_options *options)
{
    if (options->discriminator_bits == 0 || options->discriminator_bits >= 32 ||
        !(samples->is_flow_sensitive || options->mark_flow_sensitive))
        return NULL;
    pc_free_owned(&samples->stored_summary);
    uint32_t mask = (UINT32_C(1) << options->discriminator_bits) - 1;
    struct pc_adder adder = pc_absorbing_adder(&samples->arena);
    for (size_t i = 0; i < samples->functions.count; i++)
        PC_TRY(mask_discriminators(&adder, &samples->functions.items[i].function, mask));
    pc_warn_of_sum_losses(session, &samples->names, adder.losses, NULL);
    return NULL;
}

static struct profconv_error *add_symbol(void *symbols, struct pc_text line)
{
    pc_name name = 0;
    return pc_names_intern(symbols, line, &name);
}

struct profconv_error *pc_reshape_samples(const struct profconv_session *session,
                                          struct profconv_profile *profile,
                                          const struct profconv_transform_options *options)
{
    struct pc_samples *samples = profile->samples;
    samples->summarizes_each_context |= options->summarize_each_context;
    PC_TRY(shorten_discriminators(session, samples, options));
    PC_TRY(reduce_cold_contexts(session, samples, options));
    if (options->layout == PROFCONV_LAYOUT_NESTED)
        PC_TRY(pc_nest(session, samples, options->merged_base_profiles));
    if (options->layout == PROFCONV_LAYOUT_FLAT)
        PC_TRY(pc_flatten(session, samples));

    if (options->drop_symbol_list)
        pc_names_deinit(&samples->symbol_list);
    if (options->symbol_list_file)
        PC_TRY(pc_read_list_file(session, options->symbol_list_file, add_symbol,
                                 &samples->symbol_list));
    samples->is_partial |= options->mark_partial;
    samples->is_flow_sensitive |= options->mark_flow_sensitive;
    samples->flow_sensitivity_is_known |= options->mark_flow_sensitive;
    return NULL;
}
