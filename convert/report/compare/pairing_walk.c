/* One function against its counterpart, by the formulas of llvm-profdata. */
#include "model/samples/packed.h"
#include "model/samples/prefetch.h"
#include "report/compare/pairing.h"
#include "report/figures/tally.h"
#include "support/text/quantities.h"

#include <math.h>

struct walk {
    const struct pc_subject *sides;
    const struct pc_pair *pair;
    struct pc_pair_sums *sums;
    struct pc_unpacker unpackers[2];
    bool by_guid; /* some name has no text */
    /* The inlinees of each open level, in an order that both sides share. */
    PC_VECTOR(const struct profconv_function *) inlinees[2];
};

/* The next three count a line or a whole inlinee, and return how far apart the sides are in it. */

static double add_shared(const struct walk *walk, uint64_t base, uint64_t test)
{
    pc_add_shared(walk->sums, walk->sides, base, test, 1);
    return fabs(pc_share(base, walk->pair->sums[PC_BASE]) -
                pc_share(test, walk->pair->sums[PC_TEST]));
}

static double add_unique(const struct walk *walk, enum pc_side side, uint64_t count,
                         uint64_t blocks)
{
    pc_add_unique(walk->sums, walk->sides, side, count, blocks);
    return pc_share(count, walk->pair->sums[side]);
}

static double add_unique_inlinee(const struct walk *walk, enum pc_side side,
                                 const struct profconv_function *inlinee)
{
    struct pc_tally tally = pc_tally_of(inlinee, walk->sides[side].hot_count);
    return add_unique(walk, side, tally.sum, tally.hot_lines);
}

static double compare_lines(const struct walk *walk, const struct profconv_function *base,
                            const struct profconv_function *test)
{
    double distance = 0;
    for (uint32_t b = 0, t = 0; b < base->line_count || t < test->line_count;) {
        int order = (b == base->line_count) - (t == test->line_count);
        if (order == 0)
            order = pc_location_compare(base->lines[b].location, test->lines[t].location);
        if (order < 0)
            distance += add_unique(walk, PC_BASE, base->lines[b++].count, 1);
        else if (order > 0)
            distance += add_unique(walk, PC_TEST, test->lines[t++].count, 1);
        else
            distance += add_shared(walk, base->lines[b++].count, test->lines[t++].count);
    }
    return distance;
}

static int compare_inlinees(const struct walk *walk, enum pc_side a_side,
                            const struct profconv_function *a, enum pc_side b_side,
                            const struct profconv_function *b)
{
    int order = pc_location_compare(a->location, b->location);
    if (order)
        return order;
    const struct pc_names *a_names = walk->sides[a_side].names;
    const struct pc_names *b_names = walk->sides[b_side].names;
    if (a_names == b_names && a->name == b->name)
        return 0;
    if (walk->by_guid)
        return PC_COMPARE(pc_name_guid(a_names, a->name), pc_name_guid(b_names, b->name));
    return pc_text_compare(pc_name_text(a_names, a->name), pc_name_text(b_names, b->name));
}

struct sorting {
    const struct walk *walk;
    enum pc_side side;
};

static int in_shared_order(const void *a, const void *b, void *data)
{
    const struct sorting *sorting = data;
    return compare_inlinees(sorting->walk, sorting->side,
                            *(const struct profconv_function *const *)a, sorting->side,
                            *(const struct profconv_function *const *)b);
}

static struct profconv_error *push_inlinees(struct walk *walk, enum pc_side side,
                                            const struct profconv_function *function)
{
    if (function->inlinee_count == 0)
        return NULL;
    PC_TRY(pc_vector_reserve(&walk->inlinees[side], function->inlinee_count));
    const struct profconv_function **added =
        walk->inlinees[side].items + walk->inlinees[side].count;
    for (uint32_t i = 0; i < function->inlinee_count; i++)
        added[i] = &function->inlinees[i];
    walk->inlinees[side].count += function->inlinee_count;
    pc_sort(added, function->inlinee_count, sizeof *added, in_shared_order,
            &(struct sorting){walk, side});
    return NULL;
}

/* Adds to *distance, which is 0 for the same distribution and 2 for disjoint ones. */
static struct profconv_error *compare_functions(struct walk *walk,
                                                const struct profconv_function *base,
                                                const struct profconv_function *test,
                                                double *distance)
{
    *distance += compare_lines(walk, base, test);

    size_t b = walk->inlinees[PC_BASE].count;
    size_t t = walk->inlinees[PC_TEST].count;
    PC_TRY(push_inlinees(walk, PC_BASE, base));
    PC_TRY(push_inlinees(walk, PC_TEST, test));
    for (;;) {
        const struct profconv_function *in_base =
            b < walk->inlinees[PC_BASE].count ? walk->inlinees[PC_BASE].items[b] : NULL;
        const struct profconv_function *in_test =
            t < walk->inlinees[PC_TEST].count ? walk->inlinees[PC_TEST].items[t] : NULL;
        if (!in_base && !in_test)
            break;
        int order = !in_base - !in_test;
        if (order == 0)
            order = compare_inlinees(walk, PC_BASE, in_base, PC_TEST, in_test);
        if (order < 0)
            *distance += add_unique_inlinee(walk, PC_BASE, in_base);
        else if (order > 0)
            *distance += add_unique_inlinee(walk, PC_TEST, in_test);
        else
            PC_TRY(compare_functions(walk, in_base, in_test, distance));
        b += order <= 0;
        t += order >= 0;
    }
    walk->inlinees[PC_BASE].count -= base->inlinee_count;
    walk->inlinees[PC_TEST].count -= test->inlinee_count;
    return NULL;
}

static void walk_deinit(struct walk *walk)
{
    for (enum pc_side side = PC_BASE; side <= PC_TEST; side++) {
        free(walk->inlinees[side].items);
        pc_unpacker_deinit(&walk->unpackers[side]);
    }
}

static struct profconv_error *compare_pair(struct walk *walk, struct pc_pair *pair)
{
    struct pc_tally tallies[2] = {0};
    const struct profconv_function *functions[2] = {0};
    for (enum pc_side side = PC_BASE; side <= PC_TEST; side++) {
        if (!pair->entries[side])
            continue;
        PC_TRY(pc_unpack_function(&walk->unpackers[side], walk->sides[side].samples,
                                  pair->entries[side], &functions[side]));
        tallies[side] = pc_tally_of(functions[side], walk->sides[side].hot_count);
        pair->sums[side] = tallies[side].sum;
        if (pc_pair_is_matched(pair) && walk->sides[PC_BASE].names != walk->sides[PC_TEST].names)
            pc_prefetch_inlinee_names(walk->sides[side].names, functions[side]);
    }
    walk->pair = pair;
    pair->max_test_count = tallies[PC_TEST].max_count;
    pc_add_function(walk->sums, walk->sides, pair->entries[PC_BASE] ? &tallies[PC_BASE] : NULL,
                    pair->entries[PC_TEST] ? &tallies[PC_TEST] : NULL);
    if (!functions[PC_BASE] || !functions[PC_TEST])
        return NULL;

    double distance = 0;
    PC_TRY(compare_functions(walk, functions[PC_BASE], functions[PC_TEST], &distance));
    pair->similarity = pc_similarity_of(distance);
    return NULL;
}

struct profconv_error *pc_compare_pairs(const struct pc_subject sides[2], struct pc_pair *pairs,
                                        size_t count, struct pc_pair_sums *sums)
{
    PC_CLEANUP(walk_deinit) struct walk walk = {
        .sides = sides,
        .sums = sums,
        .unpackers = {{.skips_metadata = true}, {.skips_metadata = true}},
        .by_guid = sides[PC_BASE].names->bare_guids || sides[PC_TEST].names->bare_guids,
    };
    for (size_t i = 0; i < count; i++)
        PC_TRY(compare_pair(&walk, &pairs[i]));
    return NULL;
}
