/* The steps that follow merging sample profiles, in llvm-profdata's order. */
#include "support/io/lines.h"
#include "transform/kinds.h"
#include "transform/layout.h"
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

/* A context matches as it is spelled, so any of its frames can. */
static struct profconv_error *filter_functions(struct pc_samples *samples,
                                               const struct pc_name_filter *filter)
{
    PC_FREED bool *keep = NULL;
    PC_BUFFER(context);
    PC_TRY(pc_new(&keep, samples->functions.count));
    for (size_t i = 0; i < samples->functions.count; i++) {
        const struct pc_top_level *entry = &samples->functions.items[i];
        if (!samples->has_contexts || !pc_name_text(&samples->names, entry->function.name).bytes) {
            keep[i] = pc_name_filter_keeps(filter, &samples->names, entry->function.name);
            continue;
        }
        context.used = 0;
        pc_put_context(&context, &samples->contexts, &samples->names, entry->key);
        pc_put_char(&context, '\0');
        PC_TRY(pc_sink_check(&context));
        keep[i] =
            pc_name_filter_keeps_text(filter, (struct pc_text){context.bytes, context.used - 1});
    }
    return pc_samples_retain(samples, keep);
}

static struct profconv_error *add_symbol(void *symbols, struct pc_text line)
{
    pc_name name = 0;
    return pc_names_intern(symbols, line, &name);
}

struct profconv_error *pc_transform_samples(const struct profconv_session *session,
                                            struct profconv_profile *profile,
                                            const struct profconv_transform_options *options,
                                            const struct pc_name_filter *filter)
{
    struct pc_samples *samples = profile->samples;
    PC_TRY(reduce_cold_contexts(session, samples, options));
    if (options->layout == PROFCONV_LAYOUT_NESTED)
        PC_TRY(pc_nest(session, samples, options->merged_base_profiles));
    if (options->layout == PROFCONV_LAYOUT_FLAT)
        PC_TRY(pc_flatten(session, samples));
    if (pc_name_filter_is_set(filter))
        PC_TRY(filter_functions(samples, filter));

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
