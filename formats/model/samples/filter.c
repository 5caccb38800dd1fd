/* Cutting a sample profile down by function name. */
#include "model/samples/samples.h"

#include "support/text/name_filter.h"

static struct profconv_name name_with_buffer(struct profconv_sink *buffer)
{
    pc_put_char(buffer, '\0');
    return (struct profconv_name){buffer->bytes, buffer->used - 1, 0};
}

/* A context matches as it is spelled, so any of its frames can. */
static struct profconv_name name_of_top_level(const void *data, size_t index,
                                              struct profconv_sink *buffer)
{
    const struct pc_samples *samples = data;
    const struct pc_top_level *entry = &samples->functions.items[index];
    struct profconv_name name = pc_name_to_filter(&samples->names, entry->function.name);
    if (!samples->has_contexts || !name.text)
        return name;
    pc_put_context(buffer, &samples->contexts, &samples->names, entry->key);
    return name_with_buffer(buffer);
}

/* Frames are demangled one by one, since each recurs in many contexts. */
static struct profconv_error *add_demangled_frames(const struct profconv_session *session,
                                                   const struct pc_samples *samples,
                                                   struct pc_name_filter filter, uint8_t *verdicts)
{
    PC_FREED uint8_t *of_names = NULL;
    filter.forms = PC_DEMANGLED_ONLY;
    PC_TRY(pc_filter_names(session, &filter, &samples->names, &of_names));
    for (size_t i = 0; i < samples->functions.count; i++) {
        for (pc_context context = samples->functions.items[i].key; context != PC_NO_CONTEXT;) {
            struct pc_context_key frame = pc_context_node(&samples->contexts, context)->key;
            verdicts[i] |= of_names[frame.name];
            context = frame.caller;
        }
    }
    return NULL;
}

struct profconv_error *pc_samples_filter(const struct profconv_session *session,
                                         struct profconv_profile *profile,
                                         const struct pc_name_filter *filter)
{
    struct pc_samples *samples = profile->samples;
    size_t count = samples->functions.count;
    struct pc_name_filter of_top_levels = *filter;
    if (samples->has_contexts)
        of_top_levels.forms = PC_STORED_ONLY;
    PC_FREED uint8_t *verdicts = NULL;
    PC_FREED bool *is_kept = NULL;
    PC_TRY(pc_filter_list(session, &of_top_levels, count, name_of_top_level, samples, &verdicts));
    if (of_top_levels.forms != filter->forms)
        PC_TRY(add_demangled_frames(session, samples, *filter, verdicts));
    PC_TRY(pc_new(&is_kept, count));
    for (size_t i = 0; i < count; i++)
        is_kept[i] = pc_passes(verdicts[i]);
    return pc_samples_retain(samples, is_kept);
}
