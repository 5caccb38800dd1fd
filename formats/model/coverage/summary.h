/* How much of a function, and of a group of instantiations, is covered. */
#ifndef PC_MODEL_COVERAGE_SUMMARY_H
#define PC_MODEL_COVERAGE_SUMMARY_H

#include "model/coverage/exclusions.h"

#include <profconv/coverage.h>

/* What the instantiations in one file cover between them. Zeroed it is ready. */
struct pc_instantiation_union {
    struct pc_map seen; /* twice the last record that had it, plus 1 if any has covered it */
    struct profconv_coverage_summary summary; /* without functions and instantiations */
};

/* It also adds the function to `united`. That and `exclusions` may be NULL. A function that has no
 * line left counts for nothing. */
struct profconv_error *pc_summarize_function(const struct pc_function *function,
                                             const struct pc_exclusions *exclusions,
                                             struct pc_instantiation_union *united,
                                             struct pc_segmenter *segmenter,
                                             struct profconv_coverage_summary *ret);

static inline void pc_tally(struct profconv_covered *figure, uint64_t items, bool are_covered)
{
    figure->total += items;
    figure->covered += are_covered ? items : 0;
}

static inline void pc_add_figure(struct profconv_covered *sum, struct profconv_covered more)
{
    sum->covered += more.covered;
    sum->total += more.total;
}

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
