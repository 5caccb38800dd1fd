/* The comparison of two profiles of counters. Its similarity is LLVM's edge overlap. */
#include "report/compare/comparison.h"
#include "report/compare/edge_overlap.h"

#include <math.h>

#define ABSENT UINT32_MAX

/* One function of the comparison. */
struct pair {
    uint32_t index[2]; /* among each side's functions */
    double edge_overlap;
};

struct comparing {
    struct profconv_comparison *comparison;
    PC_VECTOR(struct pair) pairs;
    double wholes[2];
    double share_of_one[2]; /* of each side's whole */
};

static void comparing_deinit(struct comparing *job)
{
    free(job->pairs.items);
}

static struct profconv_error *pair_up(struct comparing *job)
{
    const struct pc_counted_functions *base = &job->comparison->sides[PC_BASE].counted;
    const struct pc_counted_functions *test = &job->comparison->sides[PC_TEST].counted;
    PC_TRY(pc_vector_reserve(&job->pairs, base->count + test->count));
    struct pair *pairs = job->pairs.items;
    for (uint32_t i = 0; i < base->count; i++)
        pairs[job->pairs.count++] = (struct pair){.index = {i, ABSENT}};
    size_t match = SIZE_MAX;
    for (uint32_t i = 0; i < test->count; i++) {
        if (pc_find_counted_function(base, pc_counted_name(test, i).guid, match + 1, &match))
            pairs[match].index[PC_TEST] = i;
        else
            pairs[job->pairs.count++] = (struct pair){.index = {ABSENT, i}};
    }
    return NULL;
}

static double inverse_of(double whole)
{
    return whole > 0 ? 1 / whole : 0;
}

/* Sets the side's share of one, and returns its whole saturated. */
static uint64_t add_up_side(struct comparing *job, enum pc_side side)
{
    const struct pc_subject *subject = &job->comparison->sides[side];
    pc_uint128 whole = subject->summary.total;

    /* The summary's total wraps. */
    if (pc_saturating_multiply(subject->summary.max_count, subject->summary.count_count) ==
        UINT64_MAX) {
        whole = 0;
        for (size_t i = 0; i < subject->counted.count; i++)
            whole += pc_tally_of_records(pc_counted_function(&subject->counted, i), 0).sum;
    }
    job->wholes[side] = (double)whole;
    job->share_of_one[side] = inverse_of((double)whole);
    return pc_saturated(whole);
}

/* The records of one function on both sides. */
struct walk {
    const struct comparing *job;
    struct pc_pair_sums *sums;
    double share_of_one[2]; /* of the function */
    double distance, edge_overlap;
};

static void add_unique(struct walk *walk, enum pc_side side, const struct pc_counter_record *record)
{
    for (size_t i = 0; i < record->count_count; i++) {
        pc_add_unique(walk->sums, walk->job->comparison->sides, side, record->counts[i], 1);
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
        pc_add_shared(&sums, walk->job->comparison->sides, base->counts[i], test->counts[i], 1);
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

static struct pc_change_figures compare_pair(const struct comparing *job, struct pair *pair,
                                             struct pc_pair_sums *sums)
{
    const struct pc_subject *sides = job->comparison->sides;
    struct profconv_change change = {.in_base = pair->index[PC_BASE] != ABSENT,
                                     .in_test = pair->index[PC_TEST] != ABSENT};
    struct walk walk = {.job = job, .sums = sums};
    struct pc_counted_function functions[2] = {0};
    struct pc_tally tallies[2] = {0};
    for (enum pc_side side = PC_BASE; side <= PC_TEST; side++) {
        if (pair->index[side] == ABSENT)
            continue;
        functions[side] = pc_counted_function(&sides[side].counted, pair->index[side]);
        tallies[side] = pc_tally_of_records(functions[side], sides[side].hot_count);
        walk.share_of_one[side] = inverse_of((double)tallies[side].sum);
        if (!change.name.text)
            change.name = pc_counted_name(&sides[side].counted, pair->index[side]);
    }
    pc_add_function(sums, sides, change.in_base ? &tallies[PC_BASE] : NULL,
                    change.in_test ? &tallies[PC_TEST] : NULL);

    change.base_count = tallies[PC_BASE].sum;
    change.test_count = tallies[PC_TEST].sum;
    change.base_share = (double)change.base_count * job->share_of_one[PC_BASE];
    change.test_share = (double)change.test_count * job->share_of_one[PC_TEST];
    change.base_total_share = change.base_share;
    change.test_total_share = change.test_share;
    if (change.in_base && change.in_test) {
        compare_records(&walk, functions[PC_BASE], functions[PC_TEST]);
        bool ran_in_one = (change.base_count == 0) != (change.test_count == 0);
        change.similarity = ran_in_one ? 0 : pc_similarity_of(walk.distance);
    }
    pair->edge_overlap = walk.edge_overlap;
    return (struct pc_change_figures){change, .max_test_count = tallies[PC_TEST].max_count};
}

static struct profconv_error *compare_batch(void *data, size_t first, size_t end,
                                            struct pc_pair_sums *sums)
{
    const struct comparing *job = data;
    for (size_t i = first; i < end; i++)
        job->comparison->functions.items[i] = compare_pair(job, &job->pairs.items[i], sums);
    return NULL;
}

struct profconv_error *pc_compare_counters(const struct profconv_session *session,
                                           struct profconv_comparison *comparison)
{
    PC_CLEANUP(comparing_deinit) struct comparing job = {.comparison = comparison};
    struct profconv_comparison_totals *totals = &comparison->totals;
    totals->base_count = add_up_side(&job, PC_BASE);
    totals->test_count = add_up_side(&job, PC_TEST);
    PC_TRY(pair_up(&job));
    PC_TRY(pc_vector_reserve(&comparison->functions, job.pairs.count));
    PC_TRY(pc_compare_all(session, job.pairs.count, compare_batch, &job, totals));
    comparison->functions.count = job.pairs.count;

    for (size_t i = 0; i < job.pairs.count; i++)
        totals->similarity += job.pairs.items[i].edge_overlap;
    if (totals->similarity > 1 - PC_SIMILARITY_NOISE)
        totals->similarity = 1;
    return NULL;
}
