/* The counts from which code is hot and up to which it is cold. */
#ifndef PC_TRANSFORM_THRESHOLDS_H
#define PC_TRANSFORM_THRESHOLDS_H

#include "model/summary.h"

#include <profconv/transform.h>

struct pc_hot_and_cold {
    uint64_t hot, cold;
};

/* `options` may be NULL, or of any size. */
struct profconv_error *pc_thresholds_of(const struct pc_summary *summary,
                                        const struct profconv_thresholds *options,
                                        struct pc_hot_and_cold *ret);

#endif
