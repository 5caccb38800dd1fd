/* The lines of a function and of all that is inlined into it, added up. */
#ifndef PC_REPORT_FIGURES_TALLY_H
#define PC_REPORT_FIGURES_TALLY_H

#include "model/samples/samples.h"

struct pc_tally {
    uint64_t sum, max_count;
    uint64_t lines, hot_lines;
    uint64_t lines_seen_once;
};

/* A line is hot if its count reaches `hot_count`. */
static inline void pc_tally_add(struct pc_tally *tally, uint64_t count, uint64_t hot_count)
{
    pc_add_count(&tally->sum, count);
    tally->max_count = pc_max(tally->max_count, count);
    tally->lines++;
    tally->lines_seen_once += count == 1;
    tally->hot_lines += count >= hot_count;
}

struct pc_tally pc_tally_of(const struct profconv_function *function, uint64_t hot_count);

/* What profconv_density gives, from the tallies of all top-level functions. */
struct profconv_error *pc_density_of(const struct pc_tally *tallies, size_t count, uint32_t cutoff,
                                     double *ret);

/* The same from a profile, with the share of its counts that is on lines whose count is 1. That
 * estimates the share of the program's work that no sample has seen (Good and Turing). */
struct profconv_error *pc_profile_density(const struct profconv_profile *profile, uint32_t cutoff,
                                          double *ret, double *ret_unseen);

#endif
