/* Cold contexts are cut short or dropped. */
#include "model/function_sum.h"
#include "transform/layout.h"

static struct profconv_error *innermost_frames(struct pc_contexts *contexts, pc_context context,
                                               size_t count, pc_context *ret)
{
    struct pc_context_key key = pc_context_node(contexts, context)->key;
    if (count <= 1 || key.caller == PC_NO_CONTEXT)
        key = (struct pc_context_key){.name = key.name};
    else
        PC_TRY(innermost_frames(contexts, key.caller, count - 1, &key.caller));
    return pc_context_intern(contexts, key, ret);
}

static struct profconv_error *add_shortened(struct pc_samples *samples, struct pc_adder *adder,
                                            const struct pc_top_level *cold, size_t depth,
                                            struct pc_top_levels *sums)
{
    pc_context context = PC_NO_CONTEXT;
    struct pc_top_level *sum = NULL;
    PC_TRY(innermost_frames(&samples->contexts, cold->key, depth, &context));
    PC_TRY(pc_top_levels_insert(sums, context, &sum));
    sum->function.name = cold->function.name;
    return pc_adder_add(adder, &sum->function, &cold->function);
}

struct profconv_error *pc_reduce_cold_contexts(const struct profconv_session *session,
                                               struct pc_samples *samples,
                                               struct pc_cold_policy policy)
{
    if (!policy.merges && !policy.trims)
        return NULL;
    PC_CLEANUP(pc_top_levels_deinit) struct pc_top_levels sums = {0};
    struct pc_adder adder = pc_absorbing_adder(&samples->arena);
    PC_FREED bool *keep = NULL;
    PC_TRY(pc_new(&keep, samples->functions.count));
    for (size_t i = 0; i < samples->functions.count; i++) {
        const struct pc_top_level *entry = &samples->functions.items[i];
        bool is_spared = policy.trims_outermost_only && !policy.merges &&
                         pc_context_node(&samples->contexts, entry->key)->depth > 1;
        keep[i] = is_spared || entry->function.total >= policy.threshold;
        if (!keep[i] && policy.merges)
            PC_TRY(add_shortened(samples, &adder, entry, policy.depth, &sums));
    }
    PC_TRY(pc_samples_retain(samples, keep));

    for (size_t i = 0; i < sums.count; i++) {
        const struct pc_top_level *sum = &sums.items[i];
        if (policy.trims && sum->function.total < policy.threshold &&
            !pc_top_levels_find(&samples->functions, sum->key))
            continue;
        struct profconv_function *function = NULL;
        PC_TRY(pc_samples_function(samples, sum->key, &function));
        PC_TRY(pc_adder_add(&adder, function, &sum->function));
    }
    pc_warn_of_sum_losses(session, &samples->names, adder.losses, NULL);
    return NULL;
}
