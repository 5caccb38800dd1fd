/* How alike two profiles are: their top-level functions paired up, and each pair compared. */
#ifndef PC_REPORT_FIGURES_PAIRING_H
#define PC_REPORT_FIGURES_PAIRING_H

#include "report/figures/subject.h"
#include "report/figures/tally.h"

enum pc_side { PC_BASE, PC_TEST };

/* A function or a context. Arrays go by side, and a side that lacks it holds NULL and zeros. */
struct pc_pair {
    const struct pc_top_level *entries[2];
    struct pc_tally tallies[2];

    uint64_t smaller_sum, larger_sum; /* of the two counts of each location */
    uint64_t unique_sums[2];          /* at locations that the other side lacks */
    struct profconv_sharing hot_blocks;

    double shares[2]; /* of each side's whole count */
    double similarity;
};

struct pc_pairing {
    struct pc_subject sides[2];
    /* For each name in the test's contexts, its id in the base plus one, or 0. */
    uint32_t *base_names;
    PC_VECTOR(struct pc_pair) pairs;
    struct profconv_comparison_totals totals;
};

/* `pairing` starts zeroed, and needs pc_pairing_deinit even after an error. */
struct profconv_error *pc_pairing_init(struct pc_pairing *pairing,
                                       const struct profconv_session *session,
                                       const struct profconv_profile *base,
                                       const struct profconv_profile *test,
                                       const struct profconv_overlap_options *options);
void pc_pairing_deinit(struct pc_pairing *pairing);

static inline bool pc_pair_is_matched(const struct pc_pair *pair)
{
    return pair->entries[PC_BASE] && pair->entries[PC_TEST];
}

/* The pair's part in the similarity of the whole. */
static inline double pc_pair_weight(const struct pc_pair *pair)
{
    return pair->shares[PC_BASE] / 2 + pair->shares[PC_TEST] / 2;
}

/* A pair's functions taken location by location. Sets its tallies, its sums, its hot blocks, and
 * its similarity before shares are weighed in. */
struct profconv_error *pc_pair_compare(struct pc_pair *pair, const struct pc_subject sides[2]);

/* Similarities this close to 0 or 1 are rounding errors. */
#define PC_SIMILARITY_NOISE 0.000005

#endif
