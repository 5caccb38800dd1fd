/* What comparing counters in memory and in their files have in common. */
#ifndef PC_REPORT_COMPARE_COMPARISON_COUNTERS_H
#define PC_REPORT_COMPARE_COMPARISON_COUNTERS_H

#include "report/compare/comparison.h"

#define PC_ABSENT UINT32_MAX

struct pc_counted_pair {
    uint32_t index[2]; /* among each side's functions, or PC_ABSENT */
};
typedef PC_VECTOR(struct pc_counted_pair) pc_counted_pairs;

/* The functions of the base, and then those that only the test has. */
struct profconv_error *pc_pair_counted(const struct pc_counted_functions *base,
                                       const struct pc_counted_functions *test,
                                       pc_counted_pairs *ret);

struct pc_counter_sides {
    const struct pc_subject *sides;
    double wholes[2]; /* the sums of all their counts */
};

/* Adds to `sums` and to *edge_overlap. */
struct pc_change_figures pc_compare_counted(const struct pc_counter_sides *job,
                                            const struct pc_counted_functions *base,
                                            const struct pc_counted_functions *test,
                                            struct pc_counted_pair pair, struct pc_pair_sums *sums,
                                            double *edge_overlap);

void pc_set_counter_totals(struct profconv_comparison_totals *totals, const pc_uint128 wholes[2],
                           double edge_overlap);

#endif
