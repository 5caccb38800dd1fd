/* The inside of a profile, and what each kind's part must be able to do. */
#ifndef PC_MODEL_PROFILE_H
#define PC_MODEL_PROFILE_H

#include "support/base/memory.h"
#include "support/base/session.h"

#include <profconv/format.h>

/* A part is NULL when the profile does not hold that kind. */
struct profconv_profile {
    char *name;
    const struct profconv_format *format;
    uint64_t file_size;

    struct pc_address_counts *address_counts;
    struct pc_samples *samples;
    struct pc_raw_heap *raw_heap;
    struct pc_heap *heap;
    struct pc_counters *counters;
    struct pc_contextual *contextual;
};

PC_DEFINE_OWNER(profile, struct profconv_profile, profconv_profile_destroy);

/* The kinds that can be merged, as X(kind, member and prefix of the part's functions). */
#define PC_MERGED_KINDS(X)                                                                         \
    X(PROFCONV_ADDRESS_COUNTS, address_counts)                                                     \
    X(PROFCONV_SAMPLES, samples)                                                                   \
    X(PROFCONV_COUNTERS, counters)                                                                 \
    X(PROFCONV_HEAP, heap)                                                                         \
    X(PROFCONV_CONTEXTUAL, contextual)

/* An empty part merges with anything. A merge that is refused with PROFCONV_ERROR_MISMATCH changes
 * nothing, and its cause reads on from "B: cannot be merged with A: ". */
#define PC_DECLARE_PART(kind, part)                                                                \
    struct profconv_error *pc_##part##_create(struct pc_##part **ret);                             \
    void pc_##part##_destroy(struct pc_##part *self);                                              \
    struct profconv_error *pc_##part##_merge(const struct profconv_session *session,               \
                                             struct pc_##part *into, const struct pc_##part *from, \
                                             uint64_t weight);
PC_MERGED_KINDS(PC_DECLARE_PART)

void pc_raw_heap_destroy(struct pc_raw_heap *self);

/* A PROFCONV_ERROR_USAGE unless the profile holds `kind`. */
struct profconv_error *pc_profile_require(const struct profconv_profile *profile,
                                          enum profconv_kind kind);

/* The lowest kind in a mask that is not empty. */
static inline enum profconv_kind pc_first_kind(unsigned kinds)
{
    return (enum profconv_kind)(kinds & -kinds);
}

#endif
