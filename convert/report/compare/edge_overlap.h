/* LLVM's measure of how alike two sets of counters are: the sum of this over all pairs. */
#ifndef PC_REPORT_COMPARE_EDGE_OVERLAP_H
#define PC_REPORT_COMPARE_EDGE_OVERLAP_H

#include <stdint.h>

/* What two counts have in common: the lesser of their shares of their wholes. */
static inline double pc_common_share(uint64_t base, double base_whole, uint64_t test,
                                     double test_whole)
{
    if (base_whole < 1 || test_whole < 1)
        return 0;
    double base_share = (double)base / base_whole;
    double test_share = (double)test / test_whole;
    return base_share < test_share ? base_share : test_share;
}

#endif
