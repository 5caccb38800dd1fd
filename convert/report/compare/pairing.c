#include "report/compare/pairing.h"

#include <math.h>

void pc_pairing_deinit(struct pc_pairing *pairing)
{
    free(pairing->base_names);
    free(pairing->pairs.items);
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
    if (lookup->base == lookup->test)
        return name + 1;
    struct pc_text text = pc_name_text(lookup->test, name);
    pc_name found = 0;
    if (text.bytes)
        return pc_names_find(lookup->base, text, &found) ? found + 1 : 0;
    const struct pc_map_entry *entry =
        pc_map_find(&lookup->by_guid, pc_name_guid(lookup->test, name));
    return entry ? (pc_name)entry->value + 1 : 0;
}

static struct profconv_error *look_up_batch(void *data, unsigned worker, size_t first, size_t end)
{
    (void)worker;
    const struct name_lookup *lookup = data;
    for (size_t name = first; name < end; name++) {
        if (lookup->base_names[name])
            lookup->base_names[name] = base_name_of(lookup, (pc_name)name);
    }
    return NULL;
}

/* Only the names in contexts are looked up: those of inlinees are often ten times as many. */
static struct profconv_error *find_base_names(struct pc_pairing *pairing,
                                              const struct profconv_session *session)
{
    const struct pc_subject *base = &pairing->sides[PC_BASE];
    const struct pc_subject *test = &pairing->sides[PC_TEST];
    PC_TRY(pc_new(&pairing->base_names, pc_names_count(test->names)));
    for (size_t i = 0; i < test->samples->contexts.count; i++)
        pairing->base_names[test->samples->contexts.items[i].key.name] = 1;
    PC_CLEANUP(name_lookup_deinit) struct name_lookup lookup = {
        .base = base->names, .test = test->names, .base_names = pairing->base_names};
    for (size_t i = 0; test->names->bare_guids && i < base->samples->contexts.count; i++) {
        pc_name name = base->samples->contexts.items[i].key.name;
        struct pc_map_entry *entry = NULL;
        PC_TRY(pc_map_insert(&lookup.by_guid, pc_name_guid(base->names, name), &entry));
        entry->value = name;
    }
    return pc_for_each_batch(session, pc_names_count(test->names), look_up_batch, &lookup);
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
        base_contexts[context] = pc_context_find(base, key);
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

static struct profconv_error *compare_batch(void *data, size_t first, size_t end,
                                            struct pc_pair_sums *sums)
{
    const struct pc_pairing *pairing = data;
    return pc_compare_pairs(pairing->sides, &pairing->pairs.items[first], end - first, sums);
}

/* Sets the side's whole, and returns it saturated. */
static uint64_t add_up_side(struct pc_pairing *pairing, enum pc_side side)
{
    pc_uint128 whole = 0;
    for (size_t i = 0; i < pairing->pairs.count; i++)
        whole += pairing->pairs.items[i].sums[side];
    pairing->wholes[side] = (double)whole;
    return pc_saturated(whole);
}

/* A function that keeps its shape but not its share of the profile is less alike for that. */
static double weigh_all(struct pc_pairing *pairing)
{
    double similarity = 0;
    for (size_t i = 0; i < pairing->pairs.count; i++) {
        struct pc_pair *pair = &pairing->pairs.items[i];
        pair->similarity *=
            1 - fabs(pc_pair_share(pairing, pair, PC_BASE) - pc_pair_share(pairing, pair, PC_TEST));
        similarity += pair->similarity * pc_pair_weight(pairing, pair);
    }
    return similarity > 1 - PC_SIMILARITY_NOISE ? 1 : similarity;
}

struct profconv_error *pc_pairing_init(struct pc_pairing *pairing,
                                       const struct profconv_session *session,
                                       const struct pc_subject sides[2])
{
    pairing->sides = sides;
    PC_TRY(find_base_names(pairing, session));
    PC_TRY(pair_up(pairing));
    PC_TRY(pc_compare_all(session, pairing->pairs.count, compare_batch, pairing, &pairing->totals));
    pairing->totals.base_count = add_up_side(pairing, PC_BASE);
    pairing->totals.test_count = add_up_side(pairing, PC_TEST);
    pairing->totals.similarity = weigh_all(pairing);
    return NULL;
}
