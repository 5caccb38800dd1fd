/* Transforms change a profile within its kind.
 *
 * Renaming and filtering serve every kind, through its descriptor. What only one kind can do has a
 * file here and a row in the table below; a kind without such transforms needs neither. The steps
 * that ready fresh samples for the compiler are in refine.c, and contexts/ holds all that reshapes
 * calling contexts. */
#include "support/base/workers.h"
#include "support/text/name_filter.h"
#include "transform/editing/editing.h"
#include "transform/emptiness.h"
#include "transform/kinds.h"
#include "transform/remap.h"

#include <profconv/report.h>

static const struct own_transforms {
    enum profconv_kind kind;
    pc_transform_fn *before_filter, *after_filter;
    pc_make_portable_fn *make_portable;
} own_transforms[] = {
    {PROFCONV_SAMPLES, .before_filter = pc_reshape_samples,
     .make_portable = pc_make_samples_portable},
    {PROFCONV_COUNTERS, .before_filter = pc_supplement_counters, .after_filter = pc_cut_counters,
     .make_portable = pc_make_counters_portable},
    {PROFCONV_STACKS, .make_portable = pc_make_stacks_portable},
    {PROFCONV_HEAP, .after_filter = pc_cut_heap},
};

static struct profconv_error *run_own_transforms(const struct profconv_session *session,
                                                 struct profconv_profile *profile,
                                                 const struct profconv_transform_options *options,
                                                 bool is_filtered)
{
    for (size_t i = 0; i < PC_COUNT_OF(own_transforms); i++) {
        const struct own_transforms *row = &own_transforms[i];
        pc_transform_fn *run = is_filtered ? row->after_filter : row->before_filter;
        if (run && (profconv_profile_kinds(profile) & row->kind))
            PC_TRY(run(session, profile, options));
    }
    return NULL;
}

static struct profconv_error *make_filter(const struct profconv_transform_options *options,
                                          struct pc_name_filter *filter)
{
    filter->forms = options->match_mangled_only ? PC_STORED_ONLY : PC_STORED_AND_DEMANGLED;
    if (options->keep_functions)
        PC_TRY(pc_vector_push(&filter->keep, options->keep_functions));
    if (options->drop_functions)
        PC_TRY(pc_vector_push(&filter->drop, options->drop_functions));
    PC_TRY(pc_vector_append(&filter->keep, options->keep_patterns, options->keep_pattern_count));
    return pc_vector_append(&filter->drop, options->drop_patterns, options->drop_pattern_count);
}

static struct profconv_error *filter_parts(const struct profconv_session *session,
                                           struct profconv_profile *profile,
                                           const struct profconv_transform_options *options)
{
    PC_CLEANUP(pc_name_filter_deinit) struct pc_name_filter filter = {0};
    PC_TRY(make_filter(options, &filter));
    if (filter.keep.count == 0 && filter.drop.count == 0)
        return NULL;
    unsigned kinds = pc_current_kinds(profile);
    for (const struct pc_kind *kind; (kind = pc_take_kind(&kinds));) {
        if (!kind->filter)
            return pc_error(USAGE, "this %s cannot be filtered by function name", kind->name);
        PC_TRY(kind->filter(session, profile, &filter));
    }
    return NULL;
}

struct call {
    const struct profconv_session *session;
    struct profconv_profile *profile;
    const struct profconv_transform_options *options;
};

static struct profconv_error *transform(void *data)
{
    const struct call *call = data;
    const struct profconv_session *session = call->session;
    struct profconv_profile *profile = call->profile;
    struct profconv_transform_options full;
    PC_TRY(pc_copy_options(&full, call->options));
    if (!profile->heap && (full.cold_only || full.largest_contexts.given))
        return pc_error(USAGE, "only a heap profile can be cut down with `transform.%s`",
                        full.cold_only ? "cold_only" : "largest_contexts");
    bool was_empty = pc_profile_is_empty(profile);
    if (full.remapping_file)
        PC_TRY(pc_remap(session, profile, full.remapping_file));
    PC_TRY(run_own_transforms(session, profile, &full, false));
    PC_TRY(filter_parts(session, profile, &full));
    PC_TRY(run_own_transforms(session, profile, &full, true));
    PC_TRY(pc_drop_call_targets(session, profile, &full));
    PC_TRY(pc_scale(session, profile, &full));
    return was_empty ? NULL : pc_require_functions(session, profile);
}

struct profconv_error *profconv_transform(const struct profconv_session *session,
                                          struct profconv_profile *profile,
                                          const struct profconv_transform_options *options)
{
    return pc_with_deep_stack(transform, &(struct call){session, profile, options});
}

static struct profconv_error *make_portable(void *data)
{
    const struct call *call = data;
    for (size_t i = 0; i < PC_COUNT_OF(own_transforms); i++) {
        const struct own_transforms *row = &own_transforms[i];
        if (row->make_portable && (profconv_profile_kinds(call->profile) & row->kind))
            PC_TRY(row->make_portable(call->session, call->profile));
    }
    return NULL;
}

struct profconv_error *profconv_drop_unique_suffixes(const struct profconv_session *session,
                                                     struct profconv_profile *profile)
{
    return pc_with_deep_stack(make_portable, &(struct call){session, profile, NULL});
}
