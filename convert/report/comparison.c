/* The comparison of two profiles: their pairing, and the functions that changed. */
#include "report/name_search.h"
#include "report/options.h"
#include "report/pairing.h"

#include <math.h>

struct change {
    struct profconv_change figures;
    uint64_t max_test_count;
    double weight;
};

struct profconv_comparison {
    struct pc_pairing pairing;
    PC_VECTOR(struct change) changes;
};

PC_DEFINE_OWNER(comparison, struct profconv_comparison, profconv_comparison_destroy);

/* Leaves one change for each of the pairing's names, in their order. */
static struct profconv_error *add_up_by_function(struct profconv_comparison *comparison)
{
    const struct pc_pairing *pairing = &comparison->pairing;
    PC_TRY(pc_vector_append(&comparison->changes, NULL, pc_names_count(&pairing->names)));
    for (size_t i = 0; i < pairing->pairs.count; i++) {
        const struct pc_pair *pair = &pairing->pairs.items[i];
        pc_name name = pc_context_node(&pairing->contexts, pair->context)->key.name;
        struct change *change = &comparison->changes.items[name];
        change->figures.in_base |= pair->functions[PC_BASE] != NULL;
        change->figures.in_test |= pair->functions[PC_TEST] != NULL;
        pc_add_count(&change->figures.base_count, pair->tallies[PC_BASE].sum);
        pc_add_count(&change->figures.test_count, pair->tallies[PC_TEST].sum);
        change->figures.base_share += pair->shares[PC_BASE];
        change->figures.test_share += pair->shares[PC_TEST];
        change->figures.similarity += pair->similarity * pc_pair_weight(pair);
        change->weight += pc_pair_weight(pair);
        change->max_test_count = pc_max(change->max_test_count, pair->tallies[PC_TEST].max_count);
    }
    return NULL;
}

static void complete(struct change *change, const struct pc_pairing *pairing, pc_name name)
{
    struct profconv_change *figures = &change->figures;
    figures->name = pc_public_name(&pairing->names, name);
    if (change->weight > 0)
        figures->similarity /= change->weight;
    else
        figures->similarity = figures->in_base && figures->in_test;
}

static bool is_chosen(const struct change *change, const struct profconv_overlap_options *options,
                      bool matches)
{
    const struct profconv_change *figures = &change->figures;
    if (!figures->in_base && !figures->in_test)
        return false;
    if (!pc_chooses_changes(options))
        return change->weight > 0 && figures->similarity < 1 - PC_SIMILARITY_NOISE;
    return matches || figures->similarity < (double)options->similarity_cutoff / PC_CUTOFF_SCALE ||
           (options->value_cutoff.given && change->max_test_count >= options->value_cutoff.value);
}

static int by_falling_move(const void *first, const void *second, void *unused)
{
    (void)unused;
    const struct profconv_change *a = &((const struct change *)first)->figures;
    const struct profconv_change *b = &((const struct change *)second)->figures;
    int order =
        PC_COMPARE(fabs(b->test_share - b->base_share), fabs(a->test_share - a->base_share));
    order = order ? order : PC_COMPARE(b->base_share, a->base_share);
    return order ? order : pc_public_name_compare(a->name, b->name);
}

static struct profconv_error *find_changes(struct profconv_comparison *comparison,
                                           const struct profconv_session *session,
                                           const struct profconv_overlap_options *options)
{
    const struct pc_names *names = &comparison->pairing.names;
    PC_FREED uint8_t *matches = NULL;
    if (options->function)
        PC_TRY(pc_search_names(session, names, options->function, &matches));
    PC_TRY(add_up_by_function(comparison));

    struct change *changes = comparison->changes.items;
    size_t count = 0;
    for (pc_name name = 0; name < pc_names_count(names); name++) {
        complete(&changes[name], &comparison->pairing, name);
        if (is_chosen(&changes[name], options, matches && matches[name] != PC_NO_MATCH))
            changes[count++] = changes[name];
    }
    if (options->function && count == 0)
        return pc_nothing_matches(names, options->function, NULL);
    comparison->changes.count = count;
    pc_sort(changes, count, sizeof *changes, by_falling_move, NULL);
    return NULL;
}

static struct profconv_error *require_counts(const struct profconv_session *session,
                                             const struct pc_subject *subject, uint64_t count)
{
    if (count)
        return NULL;
    struct profconv_error *refusal =
        pc_error(EMPTY, "has no %s, so there is nothing to compare",
                 subject->kind == PROFCONV_SAMPLES ? "samples" : "counts");
    return pc_unless_forced(session, pc_error_in_file(refusal, subject->profile->name));
}

struct profconv_error *profconv_comparison_create(const struct profconv_session *session,
                                                  const struct profconv_profile *base,
                                                  const struct profconv_profile *test,
                                                  const struct profconv_overlap_options *options,
                                                  struct profconv_comparison **ret)
{
    struct pc_overlap_options full;
    PC_TRY(pc_overlap_options_init(&full, options));
    PC_OWNED(comparison) struct profconv_comparison *comparison = NULL;
    PC_TRY(pc_new(&comparison, 1));
    struct pc_pairing *pairing = &comparison->pairing;
    PC_TRY(pc_pairing_init(pairing, session, base, test, &full.overlap));
    PC_TRY(require_counts(session, &pairing->sides[PC_BASE], pairing->totals.base_count));
    PC_TRY(require_counts(session, &pairing->sides[PC_TEST], pairing->totals.test_count));
    PC_TRY(find_changes(comparison, session, &full.overlap));
    *ret = pc_take(&comparison);
    return NULL;
}

void profconv_comparison_destroy(struct profconv_comparison *comparison)
{
    if (!comparison)
        return;
    pc_pairing_deinit(&comparison->pairing);
    free(comparison->changes.items);
    free(comparison);
}

const struct profconv_comparison_totals *
profconv_comparison_totals(const struct profconv_comparison *comparison)
{
    return &comparison->pairing.totals;
}

const struct profconv_change *
profconv_comparison_change(const struct profconv_comparison *comparison, size_t rank)
{
    return rank < comparison->changes.count ? &comparison->changes.items[rank].figures : NULL;
}
