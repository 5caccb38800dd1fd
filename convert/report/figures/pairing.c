#include "report/figures/pairing.h"

#include "report/print/quantities.h"
#include "support/batches.h"

#include <math.h>

void pc_pairing_deinit(struct pc_pairing *pairing)
{
    pc_subject_deinit(&pairing->sides[PC_BASE]);
    pc_subject_deinit(&pairing->sides[PC_TEST]);
    free(pairing->base_names);
    free(pairing->pairs.items);
}

static struct profconv_error *refuse_unlike(const struct pc_subject *with,
                                            const struct pc_subject *without, const char *feature)
{
    return pc_error(MISMATCH, "cannot compare %s, which has %s, with %s, which does not",
                    with->profile->name, feature, without->profile->name);
}

static struct profconv_error *check_alike(const struct pc_subject *a, const struct pc_subject *b)
{
    if (a->kind != b->kind)
        return pc_error(MISMATCH, "%s (%s) cannot be compared with %s (%s)", a->profile->name,
                        profconv_kind_name(a->kind), b->profile->name, profconv_kind_name(b->kind));
    if (a->samples->functions.count == 0 || b->samples->functions.count == 0)
        return NULL;
    if (a->samples->has_contexts && !b->samples->has_contexts)
        return refuse_unlike(a, b, "calling contexts");
    if (a->samples->is_probe_based && !b->samples->is_probe_based)
        return refuse_unlike(a, b, "pseudo probes");
    if (a->is_ir_level && !b->is_ir_level)
        return refuse_unlike(a, b, "IR-level counters");
    return NULL;
}

struct name_lookup {
    const struct pc_names *base, *test;
    struct pc_map by_guid; /* the names in the base's contexts, if the test has bare GUIDs */
    uint32_t *base_names;  /* at first 1 for each name that is wanted */
};

static void name_lookup_deinit(struct name_lookup *lookup)
{
    pc_map_deinit(&lookup->by_guid);
}

static uint32_t base_name_of(const struct name_lookup *lookup, pc_name name)
{
    struct pc_text text = pc_name_text(lookup->test, name);
    pc_name found = 0;
    if (text.bytes)
        return pc_names_find(lookup->base, text, &found) ? found + 1 : 0;
    const struct pc_map_entry *entry =
        pc_map_find(&lookup->by_guid, pc_name_guid(lookup->test, name));
    return entry ? (pc_name)entry->value + 1 : 0;
}

static struct profconv_error *look_up_batch(void *data, unsigned worker, size_t batch)
{
    (void)worker;
    const struct name_lookup *lookup = data;
    size_t end = pc_batch_end(batch, pc_names_count(lookup->test));
    for (size_t name = batch * PC_BATCH_SIZE; name < end; name++) {
        if (lookup->base_names[name])
            lookup->base_names[name] = base_name_of(lookup, (pc_name)name);
    }
    return NULL;
}

/* Only the names in contexts are looked up: those of inlinees are often ten times as many. */
static struct profconv_error *find_base_names(struct pc_pairing *pairing,
                                              const struct profconv_session *session)
{
    const struct pc_samples *base = pairing->sides[PC_BASE].samples;
    const struct pc_samples *test = pairing->sides[PC_TEST].samples;
    PC_TRY(pc_new(&pairing->base_names, pc_names_count(&test->names)));
    for (size_t i = 0; i < test->contexts.count; i++)
        pairing->base_names[test->contexts.items[i].key.name] = 1;
    PC_CLEANUP(name_lookup_deinit) struct name_lookup lookup = {
        .base = &base->names, .test = &test->names, .base_names = pairing->base_names};
    for (size_t i = 0; test->names.bare_guids && i < base->contexts.count; i++) {
        pc_name name = base->contexts.items[i].key.name;
        struct pc_map_entry *entry = NULL;
        PC_TRY(pc_map_insert(&lookup.by_guid, pc_name_guid(&base->names, name), &entry));
        entry->value = name;
    }
    return pc_for_each(session, pc_batch_count(pc_names_count(&test->names)), look_up_batch,
                       &lookup);
}

/* Fills `base_contexts`, by the test's ids, and leaves PC_NO_CONTEXT where the base has none. */
static void find_base_contexts(const struct pc_pairing *pairing, pc_context *base_contexts)
{
    const struct pc_contexts *base = &pairing->sides[PC_BASE].samples->contexts;
    const struct pc_contexts *test = &pairing->sides[PC_TEST].samples->contexts;
    for (pc_context context = 1; context <= test->count; context++) {
        struct pc_context_key key = pc_context_node(test, context)->key;
        if (!pairing->base_names[key.name] || (key.caller && !base_contexts[key.caller]))
            continue;
        key.name = pairing->base_names[key.name] - 1;
        key.caller = base_contexts[key.caller];
        const struct pc_context_node *node = pc_contexts_find(base, key);
        if (node)
            base_contexts[context] = (pc_context)(node - base->items) + 1;
    }
}

/* The base's functions come first, each at its own index. */
static struct profconv_error *pair_up(struct pc_pairing *pairing)
{
    const struct pc_top_levels *base = &pairing->sides[PC_BASE].samples->functions;
    const struct pc_samples *test = pairing->sides[PC_TEST].samples;
    PC_FREED pc_context *base_contexts = NULL;
    PC_TRY(pc_new(&base_contexts, test->contexts.count + 1));
    find_base_contexts(pairing, base_contexts);

    PC_TRY(pc_vector_reserve(&pairing->pairs, base->count + test->functions.count));
    for (size_t i = 0; i < base->count; i++)
        PC_TRY(pc_vector_push(&pairing->pairs, {.entries[PC_BASE] = &base->items[i]}));
    for (size_t i = 0; i < test->functions.count; i++) {
        const struct pc_top_level *entry = &test->functions.items[i];
        const struct pc_top_level *match = pc_top_levels_find(base, base_contexts[entry->key]);
        if (match)
            pairing->pairs.items[match - base->items].entries[PC_TEST] = entry;
        else
            PC_TRY(pc_vector_push(&pairing->pairs, {.entries[PC_TEST] = entry}));
    }
    return NULL;
}

struct comparing {
    struct pc_pairing *pairing;
    struct pc_pair_sums *sums; /* of each batch */
};

static struct profconv_error *compare_batch(void *data, unsigned worker, size_t batch)
{
    (void)worker;
    const struct comparing *job = data;
    struct pc_pairing *pairing = job->pairing;
    size_t first = batch * PC_BATCH_SIZE;
    struct pc_pair_sums sums = {0}; /* not in place, where it would share a cache line */
    PC_TRY(pc_compare_pairs(pairing->sides, &pairing->pairs.items[first],
                            pc_batch_end(batch, pairing->pairs.count) - first, &sums));
    job->sums[batch] = sums;
    return NULL;
}

static void add_sharing(struct profconv_sharing *sum, const struct profconv_sharing *more)
{
    sum->both += more->both;
    sum->base_only += more->base_only;
    sum->test_only += more->test_only;
    sum->overlap = pc_share(sum->both, sum->both + sum->base_only + sum->test_only);
}

static struct profconv_error *compare_all(struct pc_pairing *pairing,
                                          const struct profconv_session *session)
{
    size_t batch_count = pc_batch_count(pairing->pairs.count);
    PC_FREED struct pc_pair_sums *sums = NULL;
    PC_TRY(pc_new(&sums, batch_count));
    PC_TRY(pc_for_each(session, batch_count, compare_batch, &(struct comparing){pairing, sums}));

    struct profconv_comparison_totals *totals = &pairing->totals;
    uint64_t larger = 0;
    for (size_t i = 0; i < batch_count; i++) {
        pc_add_count(&totals->counts.both, sums[i].smaller);
        pc_add_count(&totals->counts.base_only, sums[i].unique[PC_BASE]);
        pc_add_count(&totals->counts.test_only, sums[i].unique[PC_TEST]);
        pc_add_count(&larger, sums[i].larger);
        add_sharing(&totals->functions, &sums[i].functions);
        add_sharing(&totals->hot_functions, &sums[i].hot_functions);
        add_sharing(&totals->hot_blocks, &sums[i].hot_blocks);
    }
    totals->counts.overlap = pc_share(totals->counts.both, larger);
    return NULL;
}

/* Sets the side's whole, and returns it saturated. */
static uint64_t add_up_side(struct pc_pairing *pairing, enum pc_side side)
{
    pc_uint128 whole = 0;
    for (size_t i = 0; i < pairing->pairs.count; i++)
        whole += pairing->pairs.items[i].sums[side];
    pairing->wholes[side] = (double)whole;
    return whole > UINT64_MAX ? UINT64_MAX : (uint64_t)whole;
}

/* The two below finish a pair's similarity, and return what it adds to that of the whole. Each is
 * llvm-profdata's measure for its kind. */

/* A function that keeps its shape but not its share of the profile is less alike for that. */
static double weigh_samples(const struct pc_pairing *pairing, struct pc_pair *pair)
{
    pair->similarity *=
        1 - fabs(pc_pair_share(pairing, pair, PC_BASE) - pc_pair_share(pairing, pair, PC_TEST));
    return pair->similarity * pc_pair_weight(pairing, pair);
}

/* Each counter adds the lesser of its two shares of a profile. */
static double weigh_counters(const struct pc_pairing *pairing, struct pc_pair *pair)
{
    if (!pair->sums[PC_BASE] || !pair->sums[PC_TEST]) {
        pair->similarity = 0;
        return 0;
    }
    const struct profconv_function *base = &pair->entries[PC_BASE]->function;
    double shared = 0;
    for (uint32_t i = 0; i < base->line_count; i++) {
        const struct pc_line *line =
            pc_function_line(&pair->entries[PC_TEST]->function, base->lines[i].location);
        if (line)
            shared += fmin((double)base->lines[i].count / pairing->wholes[PC_BASE],
                           (double)line->count / pairing->wholes[PC_TEST]);
    }
    return shared;
}

static double weigh_all(struct pc_pairing *pairing)
{
    double similarity = 0;
    for (size_t i = 0; i < pairing->pairs.count; i++) {
        struct pc_pair *pair = &pairing->pairs.items[i];
        similarity += pairing->totals.kind == PROFCONV_SAMPLES ? weigh_samples(pairing, pair)
                                                               : weigh_counters(pairing, pair);
    }
    return similarity > 1 - PC_SIMILARITY_NOISE ? 1 : similarity;
}

struct profconv_error *pc_pairing_init(struct pc_pairing *pairing,
                                       const struct profconv_session *session,
                                       const struct profconv_profile *base,
                                       const struct profconv_profile *test,
                                       const struct profconv_overlap_options *options)
{
    struct pc_subject *sides = pairing->sides;
    struct pc_subject_options choice = {
        .thresholds = options->thresholds,
        .context_sensitive = options->context_sensitive || pc_has_only_context_counters(base) ||
                             pc_has_only_context_counters(test),
        .as_llvm = options->print->llvm_kind != 0,
    };
    PC_TRY(pc_subject_init(&sides[PC_BASE], session, base, &choice));
    PC_TRY(pc_subject_init(&sides[PC_TEST], session, test, &choice));
    PC_TRY(check_alike(&sides[PC_BASE], &sides[PC_TEST]));
    PC_TRY(check_alike(&sides[PC_TEST], &sides[PC_BASE]));

    PC_TRY(find_base_names(pairing, session));
    PC_TRY(pair_up(pairing));
    PC_TRY(compare_all(pairing, session));
    pairing->totals.kind = sides[PC_BASE].kind;
    pairing->totals.has_contexts = sides[PC_BASE].samples->has_contexts;
    pairing->totals.base_count = add_up_side(pairing, PC_BASE);
    pairing->totals.test_count = add_up_side(pairing, PC_TEST);
    pairing->totals.similarity = weigh_all(pairing);
    return NULL;
}
