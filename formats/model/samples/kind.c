/* The descriptor of sample profiles. */
#include "model/samples/samples.h"

static struct profconv_error *merge(const struct profconv_session *session,
                                    struct profconv_profile *into,
                                    const struct profconv_profile *from, uint64_t weight)
{
    return pc_samples_merge(session, into->samples, from->samples, weight);
}

static bool is_empty(const struct profconv_profile *profile)
{
    return profile->samples->functions.count == 0;
}

static struct pc_names *names(const struct profconv_profile *profile)
{
    return &profile->samples->names;
}

static struct profconv_error *rename_functions(const struct profconv_session *session,
                                               struct profconv_profile *profile,
                                               pc_rename_fn *rename, void *data)
{
    return pc_samples_rename(session, profile->samples, rename, data);
}

const struct pc_kind pc_kind_samples = {
    .name = "sample profile",
    .merge = merge,
    .is_empty = is_empty,
    .filter = pc_samples_filter,
    .rename = rename_functions,
    .names = names,
};
