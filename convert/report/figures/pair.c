/* One function against its counterpart, by the formulas of llvm-profdata. */
#include "model/samples_prefetch.h"
#include "report/figures/pairing.h"
#include "report/print/quantities.h"

#include <math.h>

struct walk {
    struct pc_pair *pair;
    const struct pc_subject *sides;
    bool by_guid; /* some name has no text */
    /* The inlinees of each open level, in an order that both sides share. */
    PC_VECTOR(const struct profconv_function *) inlinees[2];
};

/* Counts a line, or a whole inlinee with its hot lines, and returns how far apart the sides are. */
static double add_unit(const struct walk *walk, uint64_t base, uint64_t test, uint64_t blocks)
{
    struct pc_pair *pair = walk->pair;
    pc_add_count(&pair->smaller_sum, pc_min(base, test));
    pc_add_count(&pair->larger_sum, pc_max(base, test));

    bool is_base_hot = base >= walk->sides[PC_BASE].hot_count;
    bool is_test_hot = test >= walk->sides[PC_TEST].hot_count;
    pair->hot_blocks.both += is_base_hot && is_test_hot ? blocks : 0;
    pair->hot_blocks.base_only += is_base_hot && !is_test_hot ? blocks : 0;
    pair->hot_blocks.test_only += !is_base_hot && is_test_hot ? blocks : 0;

    return fabs(pc_share(base, pair->tallies[PC_BASE].sum) -
                pc_share(test, pair->tallies[PC_TEST].sum));
}

static double add_unique(const struct walk *walk, enum pc_side side, uint64_t count,
                         uint64_t blocks)
{
    pc_add_count(&walk->pair->unique_sums[side], count);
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

struct profconv_error *pc_pair_compare(struct pc_pair *pair, const struct pc_subject sides[2])
{
    PC_CLEANUP(walk_deinit) struct walk walk = {.pair = pair, .sides = sides};
    for (enum pc_side side = PC_BASE; side <= PC_TEST; side++) {
        walk.by_guid |= sides[side].samples->names.bare_guids > 0;
        if (pair->entries[side])
            pair->tallies[side] =
                pc_tally_of(&pair->entries[side]->function, sides[side].hot_count);
    }
    if (!pc_pair_is_matched(pair)) {
        enum pc_side side = pair->entries[PC_BASE] ? PC_BASE : PC_TEST;
        add_unique(&walk, side, pair->tallies[side].sum, pair->tallies[side].hot_lines);
        return NULL;
    }
    for (enum pc_side side = PC_BASE; side <= PC_TEST; side++)
        pc_prefetch_inlinee_names(&sides[side].samples->names, &pair->entries[side]->function);
    double distance = 0;
    PC_TRY(compare_functions(&walk, &pair->entries[PC_BASE]->function,
                             &pair->entries[PC_TEST]->function, &distance));
    double similarity = (2 - distance) / 2;
    pair->similarity = similarity < PC_SIMILARITY_NOISE ? 0 : similarity;
    return NULL;
}
