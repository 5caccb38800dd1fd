/* How alike two sample profiles are: their top-level functions are paired, and compared. */
#ifndef PC_REPORT_COMPARE_PAIRING_H
#define PC_REPORT_COMPARE_PAIRING_H

#include "report/compare/sharing.h"

/* A function or a context. Arrays go by side, and a side that lacks it holds NULL and zeros. */
struct pc_pair {
    const struct pc_top_level *entries[2];
    uint64_t sums[2]; /* of its counts, inlined ones too */
    uint64_t max_test_count;
    double similarity;
};

struct pc_pairing {
    const struct pc_subject *sides;
    /* For each name in the test's contexts, its id in the base plus one, or 0. */
    uint32_t *base_names;
    PC_VECTOR(struct pc_pair) pairs;
    double wholes[2]; /* all counts of each side, which may be more than 64 bits hold */
    struct profconv_comparison_totals totals;
};

/* `pairing` starts zeroed, and needs pc_pairing_deinit even after an error. */
struct profconv_error *pc_pairing_init(struct pc_pairing *pairing,
                                       const struct profconv_session *session,
                                       const struct pc_subject sides[2]);
void pc_pairing_deinit(struct pc_pairing *pairing);

static inline bool pc_pair_is_matched(const struct pc_pair *pair)
{
    return pair->entries[PC_BASE] && pair->entries[PC_TEST];
}

static inline double pc_pair_share(const struct pc_pairing *pairing, const struct pc_pair *pair,
                                   enum pc_side side)
{
    return pair->sums[side] ? (double)pair->sums[side] / pairing->wholes[side] : 0;
}

/* The pair's part in the similarity of the whole. */
static inline double pc_pair_weight(const struct pc_pairing *pairing, const struct pc_pair *pair)
{
    return pc_pair_share(pairing, pair, PC_BASE) / 2 + pc_pair_share(pairing, pair, PC_TEST) / 2;
}

/* Completes pairs from their entries, and adds to `sums`. A pair's similarity is then that of its
 * two shapes, whatever their shares. */
struct profconv_error *pc_compare_pairs(const struct pc_subject sides[2], struct pc_pair *pairs,
                                        size_t count, struct pc_pair_sums *sums);

#endif
