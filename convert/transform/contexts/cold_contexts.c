/* Cold contexts are cut short or dropped. */
#include "transform/contexts/layout.h"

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

/* `cold` has the shortened contexts for keys. */
static struct profconv_error *add_shortened(const struct profconv_session *session,
                                            struct pc_samples *samples,
                                            const struct pc_top_level *cold, size_t count)
{
    PC_SAMPLES_FILLER(filler);
    PC_TRY(pc_samples_filler_init(&filler, session, samples));
    for (size_t i = 0; i < count; i++)
        PC_TRY(pc_samples_filler_put(&filler, 0, cold[i].key, &cold[i].function));
    return pc_samples_filler_finish(&filler, NULL);
}

struct profconv_error *pc_reduce_cold_contexts(const struct profconv_session *session,
                                               struct pc_samples *samples,
                                               struct pc_cold_policy policy)
{
    if (!policy.merges && !policy.trims)
        return NULL;
    PC_FREED PC_VECTOR(struct pc_top_level) cold = {0};
    PC_FREED bool *keep = NULL;
    PC_TRY(pc_new(&keep, samples->functions.count));
    for (size_t i = 0; i < samples->functions.count; i++) {
        struct pc_top_level entry = samples->functions.items[i];
        bool is_spared = policy.trims_outermost_only && !policy.merges &&
                         pc_context_node(&samples->contexts, entry.key)->depth > 1;
        keep[i] = is_spared || entry.function.total >= policy.threshold;
        if (keep[i] || !policy.merges)
            continue;
        entry.function.attributes = 0;
        PC_TRY(innermost_frames(&samples->contexts, entry.key, policy.depth, &entry.key));
        PC_TRY(pc_vector_push(&cold, entry));
    }
    PC_TRY(pc_samples_retain(samples, keep));
    if (!policy.merges)
        return NULL;
    PC_TRY(add_shortened(session, samples, cold.items, cold.count));
    /* What was not cold has only grown, so this drops no more than sums of cold contexts. */
    struct pc_cold_policy trimming = {.threshold = policy.threshold, .trims = policy.trims};
    return pc_reduce_cold_contexts(session, samples, trimming);
}
