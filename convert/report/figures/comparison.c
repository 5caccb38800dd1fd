/* The comparison of two profiles: their pairing, and the functions that changed. */
#include "report/figures/name_search.h"
#include "report/figures/pairing.h"
#include "report/options.h"
#include "report/print/quantities.h"

#include <math.h>

struct change {
    struct profconv_change figures;
    uint64_t max_test_count;
    double weight;
    bool matches; /* the pattern of the options */
};

struct profconv_comparison {
    struct pc_pairing pairing;
    PC_VECTOR(struct change) changes;
};

PC_DEFINE_OWNER(comparison, struct profconv_comparison, profconv_comparison_destroy);

/* One number for a function on both sides. */
static uint64_t identity_of(const struct pc_pairing *pairing, const struct pc_pair *pair)
{
    if (pair->entries[PC_BASE])
        return pair->entries[PC_BASE]->function.name;
    pc_name name = pair->entries[PC_TEST]->function.name;
    return pairing->base_names[name] ? pairing->base_names[name] - 1 : UINT64_C(1) << 32 | name;
}

static void add_pair(struct change *change, const struct pc_pairing *pairing,
                     const struct pc_pair *pair)
{
    struct profconv_change *figures = &change->figures;
    for (enum pc_side side = PC_BASE; side <= PC_TEST; side++) {
        if (pair->entries[side] && !figures->name.text)
            figures->name = pc_public_name(&pairing->sides[side].samples->names,
                                           pair->entries[side]->function.name);
    }
    figures->in_base |= pair->entries[PC_BASE] != NULL;
    figures->in_test |= pair->entries[PC_TEST] != NULL;
    pc_add_count(&figures->base_count, pair->sums[PC_BASE]);
    pc_add_count(&figures->test_count, pair->sums[PC_TEST]);
    figures->base_share += pc_pair_share(pairing, pair, PC_BASE);
    figures->test_share += pc_pair_share(pairing, pair, PC_TEST);
    figures->similarity += pair->similarity * pc_pair_weight(pairing, pair);
    change->weight += pc_pair_weight(pairing, pair);
    change->max_test_count = pc_max(change->max_test_count, pair->max_test_count);
}

/* A function's similarity is the weighted mean over its contexts. */
static struct profconv_error *add_up_by_function(struct profconv_comparison *comparison)
{
    const struct pc_pairing *pairing = &comparison->pairing;
    PC_CLEANUP(pc_map_deinit) struct pc_map seen = {0};
    for (size_t i = 0; i < pairing->pairs.count; i++) {
        const struct pc_pair *pair = &pairing->pairs.items[i];
        struct pc_map_entry *place = NULL;
        PC_TRY(pc_map_insert(&seen, identity_of(pairing, pair), &place));
        if (seen.count > comparison->changes.count) {
            place->value = comparison->changes.count;
            PC_TRY(pc_vector_append(&comparison->changes, NULL, 1));
        }
        add_pair(&comparison->changes.items[place->value], pairing, pair);
    }
    for (size_t i = 0; i < comparison->changes.count; i++) {
        struct change *change = &comparison->changes.items[i];
        if (change->weight > 0)
            change->figures.similarity /= change->weight;
        else
            change->figures.similarity = change->figures.in_base && change->figures.in_test;
    }
    return NULL;
}

static struct profconv_error *mark_matches(struct profconv_comparison *comparison,
                                           const struct profconv_session *session,
                                           const char *pattern)
{
    PC_CLEANUP(pc_names_deinit) struct pc_names names = {0};
    PC_FREED pc_name *ids = NULL;
    PC_TRY(pc_new(&ids, comparison->changes.count));
    for (size_t i = 0; i < comparison->changes.count; i++) {
        struct profconv_name name = comparison->changes.items[i].figures.name;
        PC_TRY(name.text ? pc_names_intern(&names, pc_text_of_name(name), &ids[i])
                         : pc_names_intern_guid(&names, name.guid, &ids[i]));
    }
    PC_FREED uint8_t *matches = NULL;
    PC_TRY(pc_search_names(session, &names, pattern, &matches));
    bool any = false;
    for (size_t i = 0; i < comparison->changes.count; i++) {
        comparison->changes.items[i].matches = matches[ids[i]] != PC_NO_MATCH;
        any |= comparison->changes.items[i].matches;
    }
    return any ? NULL : pc_nothing_matches(&names, pattern, NULL);
}

static bool is_chosen(const struct change *change, const struct profconv_overlap_options *options)
{
    const struct profconv_change *figures = &change->figures;
    if (!pc_chooses_changes(options))
        return change->weight > 0 &&
               (figures->similarity < 1 - PC_SIMILARITY_NOISE ||
                fabs(figures->test_share - figures->base_share) > PC_SIMILARITY_NOISE);
    return change->matches ||
           figures->similarity < pc_share(options->similarity_cutoff, PC_CUTOFF_SCALE) ||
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
    PC_TRY(add_up_by_function(comparison));
    if (options->function)
        PC_TRY(mark_matches(comparison, session, options->function));
    struct change *changes = comparison->changes.items;
    size_t count = 0;
    for (size_t i = 0; i < comparison->changes.count; i++) {
        if (is_chosen(&changes[i], options))
            changes[count++] = changes[i];
    }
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
