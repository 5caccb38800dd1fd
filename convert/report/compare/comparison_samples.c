/* The comparison of two sample profiles: their pairs, added up by function. */
#include "report/compare/comparison.h"
#include "report/compare/pairing.h"
#include "support/text/quantities.h"

/* One number for a function on both sides. */
static uint64_t identity_of(const struct pc_pairing *pairing, const struct pc_pair *pair)
{
    if (pair->entries[PC_BASE])
        return pair->entries[PC_BASE]->function.name;
    pc_name name = pair->entries[PC_TEST]->function.name;
    return pairing->base_names[name] ? pairing->base_names[name] - 1 : UINT64_C(1) << 32 | name;
}

static uint64_t total_of(const struct pc_samples *samples)
{
    uint64_t total = 0;
    for (size_t i = 0; i < samples->functions.count; i++)
        pc_add_count(&total, samples->functions.items[i].function.total);
    return total;
}

static double total_share(const struct pc_pair *pair, enum pc_side side, const uint64_t totals[2])
{
    return pair->entries[side] ? pc_share(pair->entries[side]->function.total, totals[side]) : 0;
}

static void add_pair(struct pc_change_figures *function, const struct pc_pairing *pairing,
                     const struct pc_pair *pair, const uint64_t totals[2])
{
    struct profconv_change *change = &function->lent;
    for (enum pc_side side = PC_BASE; side <= PC_TEST; side++) {
        if (pair->entries[side] && !change->name.text)
            change->name = pc_public_name(&pairing->sides[side].samples->names,
                                          pair->entries[side]->function.name);
    }
    change->in_base |= pair->entries[PC_BASE] != NULL;
    change->in_test |= pair->entries[PC_TEST] != NULL;
    pc_add_count(&change->base_count, pair->sums[PC_BASE]);
    pc_add_count(&change->test_count, pair->sums[PC_TEST]);
    change->base_share += pc_pair_share(pairing, pair, PC_BASE);
    change->test_share += pc_pair_share(pairing, pair, PC_TEST);
    change->base_total_share += total_share(pair, PC_BASE, totals);
    change->test_total_share += total_share(pair, PC_TEST, totals);
    change->similarity += pair->similarity * pc_pair_weight(pairing, pair);
    function->max_test_count = pc_max(function->max_test_count, pair->max_test_count);
}

struct profconv_error *pc_compare_samples(const struct profconv_session *session,
                                          struct profconv_comparison *comparison)
{
    PC_CLEANUP(pc_pairing_deinit) struct pc_pairing pairing = {0};
    PC_TRY(pc_pairing_init(&pairing, session, comparison->sides));
    comparison->totals = pairing.totals;

    const uint64_t totals[] = {total_of(comparison->sides[PC_BASE].samples),
                               total_of(comparison->sides[PC_TEST].samples)};
    PC_CLEANUP(pc_map_deinit) struct pc_map seen = {0};
    for (size_t i = 0; i < pairing.pairs.count; i++) {
        const struct pc_pair *pair = &pairing.pairs.items[i];
        struct pc_map_entry *slot = NULL;
        PC_TRY(pc_map_insert(&seen, identity_of(&pairing, pair), &slot));
        PC_TRY(pc_vector_extend_to(&comparison->functions, seen.count));
        add_pair(&comparison->functions.items[slot - seen.items], &pairing, pair, totals);
    }

    /* A function's similarity is the weighted mean over its contexts. */
    for (size_t i = 0; i < comparison->functions.count; i++) {
        struct profconv_change *change = &comparison->functions.items[i].lent;
        double weight = change->base_share / 2 + change->test_share / 2;
        change->similarity =
            weight > 0 ? change->similarity / weight : change->in_base && change->in_test;
    }
    return NULL;
}
