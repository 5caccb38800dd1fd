/* How much of a function, and of a group of instantiations, is covered. */
#ifndef PC_MODEL_COVERAGE_SUMMARY_H
#define PC_MODEL_COVERAGE_SUMMARY_H

#include "model/coverage/segments.h"

#include <profconv/coverage.h>

struct profconv_error *pc_summarize_function(const struct pc_function *function,
                                             struct pc_segmenter *segmenter,
                                             struct profconv_coverage_summary *ret);

/* A group has the largest figures of its members, each taken by itself. */
void pc_summary_add_instantiation(struct profconv_coverage_summary *group,
                                  const struct profconv_coverage_summary *member);

void pc_summary_add(struct profconv_coverage_summary *sum,
                    const struct profconv_coverage_summary *more);

/* 0 where there is nothing to cover. */
static inline double pc_percent_covered(struct profconv_covered figure)
{
    return figure.total ? (double)figure.covered / (double)figure.total * 100 : 0;
}

/* Of the conditions that are not constant. */
struct profconv_covered pc_decision_covered(const struct pc_decision *decision);

#endif
