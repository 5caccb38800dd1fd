/* Editing the counts of a profile: scaling them, weighing inputs alike, and dropping call targets.
 *
 * Scaling is written once, over a walk that each kind offers of its counts (counts.h). It works on
 * integer ratios, so that every machine rounds alike. */
#ifndef PC_TRANSFORM_EDITING_EDITING_H
#define PC_TRANSFORM_EDITING_EDITING_H

#include "model/profile.h"

#include <profconv/transform.h>

/* These two do nothing unless the options, which are at full size, ask for it. */
struct profconv_error *pc_scale(const struct profconv_session *session,
                                struct profconv_profile *profile,
                                const struct profconv_transform_options *options);
struct profconv_error *pc_drop_call_targets(const struct profconv_session *session,
                                            struct profconv_profile *profile,
                                            const struct profconv_transform_options *options);

/* Gives each of many profiles the total of the largest, while holding only one and their sum. The
 * largest is not known until the end, so they are added up at a level so high that rounding
 * stays out of sight. */
struct pc_normalizer {
    uint64_t weight_sum; /* of all inputs; the other members start as 0 */
    uint64_t largest, level;
};

/* Readies `profile` to be added to `sum`, which is NULL for the first. */
struct profconv_error *pc_normalize_next(const struct profconv_session *session,
                                         struct pc_normalizer *normalizer,
                                         struct profconv_profile *sum,
                                         struct profconv_profile *profile);
struct profconv_error *pc_normalize_sum(const struct profconv_session *session,
                                        const struct pc_normalizer *normalizer,
                                        struct profconv_profile *sum);

#endif
