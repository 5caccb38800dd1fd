#include "transform/size_limit.h"

#include "model/samples/samples.h"

static struct profconv_error *count_bytes(void *total, const void *bytes, size_t size)
{
    (void)bytes;
    *(uint64_t *)total += size;
    return NULL;
}

static struct profconv_error *written_size(const struct profconv_session *session,
                                           const struct profconv_profile *profile,
                                           const struct profconv_write_options *options,
                                           uint64_t *ret)
{
    /* The real write gives the warnings, once. */
    struct profconv_session silent = *session;
    silent.options.on_message = NULL;
    PC_OWNED(sink) struct profconv_sink *sink = NULL;
    *ret = 0;
    PC_TRY(profconv_sink_open_callback(profile->name, count_bytes, ret, &sink));
    PC_TRY(profconv_profile_write(&silent, profile, options, sink));
    return profconv_sink_commit(sink);
}

static struct profconv_error *keep_hottest(struct pc_samples *samples, size_t count)
{
    PC_FREED uint32_t *order = NULL;
    PC_FREED bool *keep = NULL;
    PC_TRY(pc_samples_sorted(samples, &order));
    PC_TRY(pc_new(&keep, samples->functions.count));
    for (size_t i = 0; i < count; i++)
        keep[order[i]] = true;
    return pc_samples_retain(samples, keep);
}

struct profconv_error *pc_fit_size_limit(const struct profconv_session *session,
                                         struct profconv_profile *profile,
                                         const struct profconv_write_options *options,
                                         uint64_t limit)
{
    size_t before = profile->samples->functions.count;
    size_t count = before;
    for (;;) {
        uint64_t size = 0;
        PC_TRY(written_size(session, profile, options, &size));
        if (size <= limit)
            break;
        /* Cold functions are small, so more must go than their share of the excess. */
        double share = (double)limit / (double)size;
        size_t fewer = (size_t)((double)count * share * share + 0.5);
        if (count <= 1)
            return pc_error(LIMIT, "not one function fits %" PRIu64 " bytes; raise the size limit",
                            limit);
        count = pc_max(pc_min(fewer, count - 1), 1);
        PC_TRY(keep_hottest(profile->samples, count));
    }
    if (count < before)
        pc_note(session, "kept the hottest %zu of %zu functions, to fit the size limit", count,
                before);
    return NULL;
}
