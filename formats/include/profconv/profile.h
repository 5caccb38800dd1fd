/* The in-memory model in which all readers and writers meet. A profile has one part for each kind
 * of data that it holds; the kind's own header shows how to walk and build that part. */
#ifndef PROFCONV_PROFILE_H
#define PROFCONV_PROFILE_H

#include <profconv/session.h>

/* Each kind is one bit, so that a set of kinds is a mask. */
enum profconv_kind {
    PROFCONV_TRACE = 1 << 0,          /* trace.h. Streamed, and never part of a profile */
    PROFCONV_ADDRESS_COUNTS = 1 << 1, /* address_counts.h */
    PROFCONV_SAMPLES = 1 << 2,        /* samples.h */
    PROFCONV_RAW_HEAP = 1 << 3,       /* heap.h */
    PROFCONV_HEAP = 1 << 4,           /* heap.h */
    PROFCONV_COUNTERS = 1 << 5,       /* counters.h */
    PROFCONV_CONTEXTUAL = 1 << 6,     /* contextual.h */
    PROFCONV_STACKS = 1 << 7,         /* stacks.h */
    PROFCONV_CODE_LAYOUT = 1 << 8,    /* code_layout.h */
    PROFCONV_CODE_COUNTS = 1 << 9,    /* code_counts.h */
    PROFCONV_COVERAGE = 1 << 10,      /* coverage.h */
};

/* Such as "sample profile". */
PROFCONV_API const char *profconv_kind_name(enum profconv_kind kind);

struct profconv_profile;

/* Messages call the profile by `name`. */
PROFCONV_API struct profconv_error *profconv_profile_create(const char *name,
                                                            struct profconv_profile **ret);
PROFCONV_API void profconv_profile_destroy(struct profconv_profile *profile);

PROFCONV_API const char *profconv_profile_name(const struct profconv_profile *profile);

/* The mask of the kinds that it holds. */
PROFCONV_API unsigned profconv_profile_kinds(const struct profconv_profile *profile);

/* Adds `weight` times the counts of `from` to `into`. Counts saturate, with a warning. Profiles
 * that cannot be combined give PROFCONV_ERROR_MISMATCH and leave `into` as it was; after any other
 * error it can only be destroyed. */
PROFCONV_API struct profconv_error *profconv_profile_merge(const struct profconv_session *session,
                                                           struct profconv_profile *into,
                                                           const struct profconv_profile *from,
                                                           uint64_t weight);

#endif
