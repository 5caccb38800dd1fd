/* The parts of profconv_transform, one for each kind. */
#ifndef PC_TRANSFORM_KINDS_H
#define PC_TRANSFORM_KINDS_H

#include "model/profile.h"
#include "transform/name_filter.h"

#include <profconv/transform.h>

/* The options are at full size, and `filter` is made from their two expressions. */
typedef struct profconv_error *pc_transform_fn(const struct profconv_session *session,
                                               struct profconv_profile *profile,
                                               const struct profconv_transform_options *options,
                                               const struct pc_name_filter *filter);

pc_transform_fn pc_transform_samples, pc_transform_heap, pc_transform_counters,
    pc_transform_contextual;

#endif
