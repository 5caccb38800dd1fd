#include "transform/thresholds.h"

#include "support/base/session.h"

struct profconv_error *pc_thresholds_of(const struct pc_summary *summary,
                                        const struct profconv_thresholds *options,
                                        struct pc_hot_and_cold *ret)
{
    struct profconv_thresholds full;
    PC_TRY(pc_copy_options(&full, options));
    uint64_t hot_cutoff = pc_number_or(full.hot_cutoff, PC_HOT_CUTOFF);
    uint64_t cold_cutoff = pc_number_or(full.cold_cutoff, PC_COLD_CUTOFF);
    if (pc_max(hot_cutoff, cold_cutoff) > PC_COLD_CUTOFF)
        return pc_error(USAGE, "a cutoff is in millionths, and at most %d", PC_COLD_CUTOFF);
    ret->hot = pc_number_or(full.hot_count, pc_summary_threshold(summary, (uint32_t)hot_cutoff));
    ret->cold = pc_number_or(full.cold_count, pc_summary_threshold(summary, (uint32_t)cold_cutoff));
    return NULL;
}
