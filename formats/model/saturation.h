/* Sums of weighted counts stop at the largest number, and never in silence. */
#ifndef PC_MODEL_SATURATION_H
#define PC_MODEL_SATURATION_H

#include "support/base/numbers.h"
#include "support/base/session.h"

/* Adds `weight` times `more`. Sets *has_saturated if the sum does not fit, and never clears it. */
static inline void pc_add_weighted(uint64_t *count, uint64_t more, uint64_t weight,
                                   bool *has_saturated)
{
    if (__builtin_mul_overflow(more, weight, &more) ||
        __builtin_add_overflow(*count, more, count)) {
        *count = UINT64_MAX;
        *has_saturated = true;
    }
}

/* `input` names what was being added, and may be NULL. */
static inline void pc_warn_of_saturation(const struct profconv_session *session, const char *input)
{
    pc_warn(session, "%s%ssome counts overflowed, and stay at 2^64 - 1", input ? input : "",
            input ? ": " : "");
}

#endif
