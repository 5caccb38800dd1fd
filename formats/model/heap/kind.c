/* The descriptor of heap profiles. */
#include "model/heap/heap.h"

static struct profconv_error *merge(const struct profconv_session *session,
                                    struct profconv_profile *into,
                                    const struct profconv_profile *from, uint64_t weight)
{
    return pc_heap_merge(session, into->heap, from->heap, weight);
}

static bool is_empty(const struct profconv_profile *profile)
{
    return profile->heap->records.count == 0;
}

static struct pc_names *names(const struct profconv_profile *profile)
{
    return &profile->heap->names;
}

const struct pc_kind pc_kind_heap = {
    .name = "heap profile",
    .shares_file_with = PROFCONV_COUNTERS,
    .may_be_written_empty = true,
    .merge = merge,
    .is_empty = is_empty,
    .filter = pc_heap_filter,
    .names = names,
};
