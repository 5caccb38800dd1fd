/* The steps that follow merging, handed to each kind that the profile holds. */
#include "transform/emptiness.h"
#include "transform/kinds.h"
#include "transform/remap.h"

struct profconv_error *profconv_transform(const struct profconv_session *session,
                                          struct profconv_profile *profile,
                                          const struct profconv_transform_options *options)
{
    struct profconv_transform_options full;
    PC_CLEANUP(pc_name_filter_deinit) struct pc_name_filter filter = {0};
    PC_TRY(pc_copy_options(&full, options));
    PC_TRY(pc_name_filter_init(&filter, full.keep_functions, full.drop_functions));
    if ((full.largest_contexts.given || full.cold_only) && !profile->heap)
        return pc_error(USAGE, "only a heap profile can be cut down with --topn or --cold-only");
    bool held_functions = pc_holds_functions(profile);
    if (full.remapping_file)
        PC_TRY(pc_remap(session, profile, full.remapping_file));
    if (profile->samples)
        PC_TRY(pc_transform_samples(session, profile, &full, &filter));
    if (profile->counters)
        PC_TRY(pc_transform_counters(session, profile, &full, &filter));
    if (profile->heap)
        PC_TRY(pc_transform_heap(session, profile, &full, &filter));
    if (profile->contextual)
        PC_TRY(pc_transform_contextual(session, profile, &full, &filter));
    PC_TRY(pc_name_filter_check(&filter));
    return held_functions ? pc_require_functions(session, profile) : NULL;
}
