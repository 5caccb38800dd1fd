/* What comparing two profiles location by location adds up, for samples and counters alike. */
#ifndef PC_REPORT_COMPARE_SHARING_H
#define PC_REPORT_COMPARE_SHARING_H

#include "report/figures/subject.h"
#include "support/base/workers.h"

enum pc_side { PC_BASE, PC_TEST };

/* Similarities this close to 0 or 1 are rounding errors. */
#define PC_SIMILARITY_NOISE 0.000005

/* Fills two zeroed subjects, and refuses those that cannot be compared. */
struct profconv_error *pc_sides_init(struct pc_subject sides[2],
                                     const struct profconv_session *session,
                                     const struct profconv_profile *base,
                                     const struct profconv_profile *test,
                                     const struct profconv_overlap_options *options);

static inline void pc_sides_deinit(struct pc_subject (*sides)[2])
{
    pc_subject_deinit(&(*sides)[PC_BASE]);
    pc_subject_deinit(&(*sides)[PC_TEST]);
}

/* Of one pair of functions, or of many. */
struct pc_pair_sums {
    uint64_t smaller, larger; /* of the two counts of each location */
    uint64_t unique[2];       /* at locations that the other side lacks */
    struct profconv_sharing functions, hot_functions, hot_blocks;
};

static inline void pc_add_members(struct profconv_sharing *sharing, bool in_base, bool in_test,
                                  uint64_t count)
{
    sharing->both += in_base && in_test ? count : 0;
    sharing->base_only += in_base && !in_test ? count : 0;
    sharing->test_only += !in_base && in_test ? count : 0;
}

/* Adds a location, or a whole function that has `blocks` hot ones. */
static inline void pc_add_shared(struct pc_pair_sums *sums, const struct pc_subject sides[2],
                                 uint64_t base, uint64_t test, uint64_t blocks)
{
    pc_add_count(&sums->smaller, pc_min(base, test));
    pc_add_count(&sums->larger, pc_max(base, test));
    pc_add_members(&sums->hot_blocks, base >= sides[PC_BASE].hot_count,
                   test >= sides[PC_TEST].hot_count, blocks);
}

/* The same for one that the other side lacks. */
static inline void pc_add_unique(struct pc_pair_sums *sums, const struct pc_subject sides[2],
                                 enum pc_side side, uint64_t count, uint64_t blocks)
{
    pc_add_count(&sums->unique[side], count);
    pc_add_shared(sums, sides, side == PC_BASE ? count : 0, side == PC_TEST ? count : 0, blocks);
}

/* Adds a function itself. A side that lacks it has no tally. */
void pc_add_function(struct pc_pair_sums *sums, const struct pc_subject sides[2],
                     const struct pc_tally *base, const struct pc_tally *test);

/* From the sum of the differences between shares, which is 2 for disjoint distributions. */
static inline double pc_similarity_of(double distance)
{
    double similarity = (2 - distance) / 2;
    return similarity < PC_SIMILARITY_NOISE ? 0 : similarity;
}

/* Adds to the four sharings. *larger starts at 0, and is kept between calls. */
void pc_add_to_totals(struct profconv_comparison_totals *totals, const struct pc_pair_sums *sums,
                      uint64_t *larger);

/* Compares the pairs from `first` up to `end`, on any worker. */
typedef struct profconv_error *pc_compare_fn(void *data, size_t first, size_t end,
                                             struct pc_pair_sums *sums);

/* Compares all pairs, and sets the four sharings of `totals`. */
struct profconv_error *pc_compare_all(const struct profconv_session *session, size_t pair_count,
                                      pc_compare_fn *compare, void *data,
                                      struct profconv_comparison_totals *totals);

#endif
