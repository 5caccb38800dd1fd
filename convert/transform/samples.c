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
