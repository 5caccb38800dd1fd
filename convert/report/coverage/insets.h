/* The rows that annotated source has for a branch and for a decision. */
#ifndef PC_REPORT_COVERAGE_INSETS_H
#define PC_REPORT_COVERAGE_INSETS_H

#include "report/coverage/style.h"

/* Where rows go. */
struct pc_inset {
    const struct pc_coverage_style *style;
    struct profconv_sink *out;
    unsigned depth;
};

static inline void pc_start_row(struct pc_inset inset)
{
    for (unsigned i = 0; i < inset.depth; i++)
        pc_put_string(inset.out, "  |");
}

/* Cut to three digits, as in "12.3k". The text lies in `room`. */
struct pc_text pc_short_count(uint64_t count, struct pc_digits *room);

void pc_put_branch_row(struct pc_inset inset, const struct pc_branch *branch, bool as_percent,
                       uint64_t largest_count);
void pc_put_decision_rows(struct pc_inset inset, const struct pc_decision *decision);

#endif
