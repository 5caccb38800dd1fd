/* The transforms that belong to one kind, for the table in transform.c. */
#ifndef PC_TRANSFORM_KINDS_H
#define PC_TRANSFORM_KINDS_H

#include "model/profile.h"

#include <profconv/transform.h>

/* The profile holds the kind, and the options are at full size. */
typedef struct profconv_error *pc_transform_fn(const struct profconv_session *session,
                                               struct profconv_profile *profile,
                                               const struct profconv_transform_options *options);

pc_transform_fn pc_reshape_samples, pc_supplement_counters, pc_cut_counters, pc_cut_heap;

/* The parts of profconv_drop_unique_suffixes. */
typedef struct profconv_error *pc_make_portable_fn(const struct profconv_session *session,
                                                   struct profconv_profile *profile);

pc_make_portable_fn pc_make_samples_portable, pc_make_counters_portable, pc_make_stacks_portable;

#endif
