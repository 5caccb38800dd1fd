/* The comparison of two profiles of counters. Its similarity is LLVM's edge overlap. */
#include "report/compare/comparison_counters.h"

#include "report/compare/edge_overlap.h"

#include <math.h>

static double inverse_of(double whole)
{
    return whole > 0 ? 1 / whole : 0;
}

/* The records of one function on both sides. */
struct walk {
    const struct pc_counter_sides *job;
    struct pc_pair_sums *sums;
    double share_of_one[2]; /* of the function */
    double distance, edge_overlap;
};

static void add_unique(struct walk *walk, enum pc_side side, const struct pc_counter_record *record)
{
    for (size_t i = 0; i < record->count_count; i++) {
        pc_add_unique(walk->sums, walk->job->sides, side, record->counts[i], 1);
        walk->distance += (double)record->counts[i] * walk->share_of_one[side];
    }
}

static void add_shared(struct walk *walk, const struct pc_counter_record *base,
                       const struct pc_counter_record *test)
{
    const double *wholes = walk->job->wholes;
    struct pc_pair_sums sums = *walk->sums;
    for (size_t i = 0; i < base->count_count; i++) {
        if (base->counts[i] == 0 && test->counts[i] == 0)
            continue;
        pc_add_shared(&sums, walk->job->sides, base->counts[i], test->counts[i], 1);
        double in_base = (double)base->counts[i];
        double in_test = (double)test->counts[i];
        walk->distance +=
            fabs(in_base * walk->share_of_one[PC_BASE] - in_test * walk->share_of_one[PC_TEST]);
        walk->edge_overlap +=
            pc_common_share(base->counts[i], wholes[PC_BASE], test->counts[i], wholes[PC_TEST]);
    }
    *walk->sums = sums;
}

/* Counters under another hash or in another shape count other things. */
static void compare_records(struct walk *walk, struct pc_counted_function base,
                            struct pc_counted_function test)
{
    size_t b = 0;
    size_t t = 0;
    while (b < base.count && t < test.count) {
        int order = PC_COMPARE(base.records[b]->key.hash, test.records[t]->key.hash);
        if (order == 0 && pc_records_count_alike(base.records[b], test.records[t]))
            add_shared(walk, base.records[b++], test.records[t++]);
        else if (order <= 0)
            add_unique(walk, PC_BASE, base.records[b++]);
        else
            add_unique(walk, PC_TEST, test.records[t++]);
    }
    while (b < base.count)
        add_unique(walk, PC_BASE, base.records[b++]);
    while (t < test.count)
        add_unique(walk, PC_TEST, test.records[t++]);
}

static struct pc_counted_function function_at(const struct pc_counted_functions *functions,
                                              uint32_t index)
{
    return index == PC_ABSENT ? (struct pc_counted_function){0}
                              : pc_counted_function(functions, index);
}

struct pc_change_figures pc_compare_counted(const struct pc_counter_sides *job,
                                            const struct pc_counted_functions *base,
                                            const struct pc_counted_functions *test,
                                            struct pc_counted_pair pair, struct pc_pair_sums *sums,
                                            double *edge_overlap)
{
    const struct pc_subject *sides = job->sides;
    const struct pc_counted_function functions[2] = {function_at(base, pair.index[PC_BASE]),
                                                     function_at(test, pair.index[PC_TEST])};
    struct profconv_change change = {.in_base = functions[PC_BASE].count,
                                     .in_test = functions[PC_TEST].count};
    change.name = change.in_base ? pc_counted_name(base, pair.index[PC_BASE])
                                 : pc_counted_name(test, pair.index[PC_TEST]);
    struct pc_tally tallies[2] = {
        pc_tally_of_records(functions[PC_BASE], sides[PC_BASE].hot_count),
        pc_tally_of_records(functions[PC_TEST], sides[PC_TEST].hot_count)};
    pc_add_function(sums, sides, change.in_base ? &tallies[PC_BASE] : NULL,
                    change.in_test ? &tallies[PC_TEST] : NULL);

    change.base_count = tallies[PC_BASE].sum;
    change.test_count = tallies[PC_TEST].sum;
    /* Most functions never ran. */
    if (change.base_count == 0 && change.test_count == 0) {
        change.similarity = change.in_base && change.in_test;
        return (struct pc_change_figures){.lent = change};
    }
    change.base_share = (double)change.base_count * inverse_of(job->wholes[PC_BASE]);
    change.test_share = (double)change.test_count * inverse_of(job->wholes[PC_TEST]);
    change.base_total_share = change.base_share;
    change.test_total_share = change.test_share;
    if (change.in_base && change.in_test) {
        struct walk walk = {job, sums,
                            .share_of_one = {inverse_of((double)change.base_count),
                                             inverse_of((double)change.test_count)}};
        compare_records(&walk, functions[PC_BASE], functions[PC_TEST]);
        bool ran_in_one = (change.base_count == 0) != (change.test_count == 0);
        change.similarity = ran_in_one ? 0 : pc_similarity_of(walk.distance);
        *edge_overlap += walk.edge_overlap;
    }
    return (struct pc_change_figures){change, .max_test_count = tallies[PC_TEST].max_count};
}

struct profconv_error *pc_pair_counted(const struct pc_counted_functions *base,
                                       const struct pc_counted_functions *test,
                                       pc_counted_pairs *ret)
{
    ret->count = 0;
    PC_TRY(pc_vector_reserve(ret, base->count));
    for (uint32_t i = 0; i < base->count; i++)
        PC_TRY(pc_vector_push(ret, {{i, PC_ABSENT}}));
    size_t match = SIZE_MAX;
    for (uint32_t i = 0; i < test->count; i++) {
        if (base->count &&
            pc_find_counted_function(base, pc_counted_name(test, i).guid, match + 1, &match))
            ret->items[match].index[PC_TEST] = i;
        else
            PC_TRY(pc_vector_push(ret, {{PC_ABSENT, i}}));
    }
    return NULL;
}

/* The summary's total wraps. */
static pc_uint128 whole_of(const struct pc_subject *subject)
{
    const struct pc_summary *summary = &subject->summary;
    if (pc_saturating_multiply(summary->max_count, summary->count_count) < UINT64_MAX)
        return summary->total;
    pc_uint128 whole = 0;
    for (size_t i = 0; i < subject->counted.count; i++)
        whole += pc_tally_of_records(pc_counted_function(&subject->counted, i), 0).sum;
    return whole;
}

struct comparing {
    struct profconv_comparison *comparison;
    struct pc_counter_sides sides;
    const struct pc_counted_pair *pairs;
    double *edge_overlaps; /* of each pair */
};

static struct profconv_error *compare_batch(void *data, size_t first, size_t end,
                                            struct pc_pair_sums *sums)
{
    const struct comparing *job = data;
    const struct pc_subject *sides = job->comparison->sides;
    for (size_t i = first; i < end; i++)
        job->comparison->functions.items[i] =
            pc_compare_counted(&job->sides, &sides[PC_BASE].counted, &sides[PC_TEST].counted,
                               job->pairs[i], sums, &job->edge_overlaps[i]);
    return NULL;
}

struct profconv_error *pc_compare_counters(const struct profconv_session *session,
                                           struct profconv_comparison *comparison)
{
    const struct pc_subject *sides = comparison->sides;
    struct profconv_comparison_totals *totals = &comparison->totals;
    const pc_uint128 wholes[2] = {whole_of(&sides[PC_BASE]), whole_of(&sides[PC_TEST])};
    PC_FREED pc_counted_pairs pairs = {0};
    PC_FREED double *edge_overlaps = NULL;
    PC_TRY(pc_pair_counted(&sides[PC_BASE].counted, &sides[PC_TEST].counted, &pairs));
    PC_TRY(pc_new(&edge_overlaps, pairs.count));
    PC_TRY(pc_vector_reserve(&comparison->functions, pairs.count));
    struct comparing job = {
        comparison, {sides, {(double)wholes[0], (double)wholes[1]}}, pairs.items, edge_overlaps};
    PC_TRY(pc_compare_all(session, pairs.count, compare_batch, &job, totals));
    comparison->functions.count = pairs.count;

    double edge_overlap = 0;
    for (size_t i = 0; i < pairs.count; i++)
        edge_overlap += edge_overlaps[i];
    pc_set_counter_totals(totals, wholes, edge_overlap);
    return NULL;
}

void pc_set_counter_totals(struct profconv_comparison_totals *totals, const pc_uint128 wholes[2],
                           double edge_overlap)
{
    totals->base_count = pc_saturated(wholes[PC_BASE]);
    totals->test_count = pc_saturated(wholes[PC_TEST]);
    totals->similarity = edge_overlap > 1 - PC_SIMILARITY_NOISE ? 1 : edge_overlap;
}
