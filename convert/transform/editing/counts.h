/* Every count of a profile, whatever its kind. */
#ifndef PC_TRANSFORM_EDITING_COUNTS_H
#define PC_TRANSFORM_EDITING_COUNTS_H

#include "model/profile.h"

struct pc_count_visitor {
    /* `is_in_total`: the profile's total, as reports give it, is the sum of such counts. */
    void (*visit)(struct pc_count_visitor *self, uint64_t *count, bool is_in_total);
    /* Not 0 while counts matter by their sums alone. Those of one series measure the same. */
    size_t series;
};

/* The visitor may change the counts. A profile is refused unless all of it can be scaled. */
struct profconv_error *pc_visit_counts(struct profconv_profile *profile,
                                       struct pc_count_visitor *visitor);

#endif
