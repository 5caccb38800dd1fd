/* One function against its counterpart, by the formulas of llvm-profdata. */
#include "model/samples_prefetch.h"
#include "report/figures/pairing.h"
#include "report/figures/tally.h"
#include "report/print/quantities.h"

#include <math.h>

struct walk {
    const struct pc_subject *sides;
    const struct pc_pair *pair;
    struct pc_pair_sums *sums;
    bool by_guid; /* some name has no text */
    /* The inlinees of each open level, in an order that both sides share. */
    PC_VECTOR(const struct profconv_function *) inlinees[2];
};

static void add_members(struct profconv_sharing *sharing, bool in_base, bool in_test,
                        uint64_t count)
{
    sharing->both += in_base && in_test ? count : 0;
    sharing->base_only += in_base && !in_test ? count : 0;
    sharing->test_only += !in_base && in_test ? count : 0;
}

/* Counts a line, or a whole inlinee with its hot lines, and returns how far apart the sides are. */
static double add_unit(const struct walk *walk, uint64_t base, uint64_t test, uint64_t blocks)
{
    pc_add_count(&walk->sums->smaller, pc_min(base, test));
    pc_add_count(&walk->sums->larger, pc_max(base, test));
    add_members(&walk->sums->hot_blocks, base >= walk->sides[PC_BASE].hot_count,
                test >= walk->sides[PC_TEST].hot_count, blocks);
    return fabs(pc_share(base, walk->pair->sums[PC_BASE]) -
                pc_share(test, walk->pair->sums[PC_TEST]));
}

static double add_unique(const struct walk *walk, enum pc_side side, uint64_t count,
                         uint64_t blocks)
{
    pc_add_count(&walk->sums->unique[side], count);
    return side == PC_BASE ? add_unit(walk, count, 0, blocks) : add_unit(walk, 0, count, blocks);
}

static double add_unique_inlinee(const struct walk *walk, enum pc_side side,
                                 const struct profconv_function *inlinee)
{
    struct pc_tally tally = pc_tally_of(inlinee, walk->sides[side].hot_count);
    return add_unique(walk, side, tally.sum, tally.hot_lines);
}

static int compare_locations(struct profconv_location a, struct profconv_location b)
{
    return PC_COMPARE(pc_location_order(a), pc_location_order(b));
}

static double compare_lines(const struct walk *walk, const struct profconv_function *base,
                            const struct profconv_function *test)
{
    double distance = 0;
    for (uint32_t b = 0, t = 0; b < base->line_count || t < test->line_count;) {
        int order = (b == base->line_count) - (t == test->line_count);
        if (order == 0)
            order = compare_locations(base->lines[b].location, test->lines[t].location);
        if (order < 0)
            distance += add_unique(walk, PC_BASE, base->lines[b++].count, 1);
        else if (order > 0)
            distance += add_unique(walk, PC_TEST, test->lines[t++].count, 1);
        else
            distance += add_unit(walk, base->lines[b++].count, test->lines[t++].count, 1);
    }
    return distance;
}

static int compare_inlinees(const struct walk *walk, enum pc_side a_side,
                            const struct profconv_function *a, enum pc_side b_side,
                            const struct profconv_function *b)
{
    int order = compare_locations(a->location, b->location);
    if (order)
        return order;
    const struct pc_names *a_names = &walk->sides[a_side].samples->names;
    const struct pc_names *b_names = &walk->sides[b_side].samples->names;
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
    free(walk->inlinees[PC_BASE].items);
    free(walk->inlinees[PC_TEST].items);
}

static struct profconv_error *compare_pair(struct walk *walk, struct pc_pair *pair)
{
    struct pc_tally tallies[2] = {0};
    bool is_hot[2] = {0};
    for (enum pc_side side = PC_BASE; side <= PC_TEST; side++) {
        if (!pair->entries[side])
            continue;
        const struct profconv_function *function = &pair->entries[side]->function;
        tallies[side] = pc_tally_of(function, walk->sides[side].hot_count);
        is_hot[side] = tallies[side].max_count >= walk->sides[side].hot_count;
        pair->sums[side] = tallies[side].sum;
        if (pc_pair_is_matched(pair))
            pc_prefetch_inlinee_names(&walk->sides[side].samples->names, function);
    }
    walk->pair = pair;
    pair->max_test_count = tallies[PC_TEST].max_count;
    add_members(&walk->sums->functions, pair->entries[PC_BASE], pair->entries[PC_TEST], 1);
    add_members(&walk->sums->hot_functions, is_hot[PC_BASE], is_hot[PC_TEST], 1);
    if (!pc_pair_is_matched(pair)) {
        enum pc_side side = pair->entries[PC_BASE] ? PC_BASE : PC_TEST;
        add_unique(walk, side, tallies[side].sum, tallies[side].hot_lines);
        return NULL;
    }
    double distance = 0;
    PC_TRY(compare_functions(walk, &pair->entries[PC_BASE]->function,
                             &pair->entries[PC_TEST]->function, &distance));
    double similarity = (2 - distance) / 2;
    pair->similarity = similarity < PC_SIMILARITY_NOISE ? 0 : similarity;
    return NULL;
}

struct profconv_error *pc_compare_pairs(const struct pc_subject sides[2], struct pc_pair *pairs,
                                        size_t count, struct pc_pair_sums *sums)
{
    PC_CLEANUP(walk_deinit) struct walk walk = {
        .sides = sides,
        .sums = sums,
        .by_guid =
            sides[PC_BASE].samples->names.bare_guids || sides[PC_TEST].samples->names.bare_guids,
    };
    for (size_t i = 0; i < count; i++)
        PC_TRY(compare_pair(&walk, &pairs[i]));
    return NULL;
}
