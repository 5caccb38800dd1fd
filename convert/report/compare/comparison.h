/* Comparing two profiles. Functions are paired by name, and each pair is walked location by
 * location on some worker. Workers add up integers only, and shares are added afterwards in order,
 * so that the result is the same at any number of threads. sharing.h has what samples and counters
 * have in common, and heap profiles are compared by stack. */
#ifndef PC_REPORT_COMPARE_COMPARISON_H
#define PC_REPORT_COMPARE_COMPARISON_H

#include "report/compare/sharing.h"
#include "support/base/keyed.h"

#include <math.h>

struct pc_change_figures {
    struct profconv_change lent;
    uint64_t max_test_count;
    double move; /* by which it is ranked */
};

struct profconv_comparison {
    struct pc_subject sides[2];
    struct profconv_comparison_totals totals;
    PC_VECTOR(struct pc_change_figures) functions; /* of either side */
    PC_VECTOR(struct pc_keyed) ranking;            /* whose values are indexes of `functions` */
    struct pc_arena arena;                         /* for names from streamed counters */
};

PC_DEFINE_OWNER(comparison, struct profconv_comparison, profconv_comparison_destroy);

/* As profconv_comparison_create, but ranked by the shares of the overview. */
struct profconv_error *pc_compare_by_totals(const struct profconv_session *session,
                                            const struct profconv_profile *base,
                                            const struct profconv_profile *test,
                                            const struct profconv_overlap_options *options,
                                            struct profconv_comparison **ret);

/* From the sides, these fill in the functions and the figures of the totals. */
struct profconv_error *pc_compare_samples(const struct profconv_session *session,
                                          struct profconv_comparison *comparison);
struct profconv_error *pc_compare_counters(const struct profconv_session *session,
                                           struct profconv_comparison *comparison);

/* For streamed counters, it fills in only the functions that may rank, and counts the changes. */
struct profconv_error *pc_compare_slices(const struct profconv_session *session,
                                         struct profconv_comparison *comparison,
                                         const struct profconv_overlap_options *options);

static inline double pc_move_of(const struct profconv_change *change, bool by_totals)
{
    return fabs(by_totals ? change->test_total_share - change->base_total_share
                          : change->test_share - change->base_share);
}

/* By all options but `function`. */
bool pc_change_is_listed(const struct pc_change_figures *function,
                         const struct profconv_overlap_options *options);

/* The order of the ranking, for pc_sort over struct pc_change_figures. */
int pc_by_falling_move(const void *first, const void *second, void *unused);

#endif
