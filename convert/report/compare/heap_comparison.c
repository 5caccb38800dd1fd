/* Pairing the contexts of two heap profiles. */
#include "report/compare/sharing.h"
#include "report/figures/heap_overview.h"
#include "report/figures/name_search.h"

#include <math.h>

struct profconv_heap_comparison {
    struct profconv_heap_comparison_totals totals;
    struct profconv_heap_overview *sides[2];
    PC_VECTOR(struct profconv_heap_change) changes;
};

PC_DEFINE_OWNER(comparison, struct profconv_heap_comparison, profconv_heap_comparison_destroy);

struct pair {
    profconv_heap_stack key; /* among the stacks of both profiles */
    struct profconv_heap_context *sides[2];
};
PC_DEFINE_TABLE(pairs, struct pair, pc_hash_u64, PC_SAME_VALUE);

static struct profconv_error *pair_side(struct pc_heap *both, const struct pc_heap *heap,
                                        pc_heap_contexts *contexts, enum pc_side side,
                                        struct pairs *pairs)
{
    PC_FREED pc_name *names = NULL;
    PC_FREED profconv_heap_stack *stacks = NULL;
    PC_TRY(pc_names_import_all(&both->names, &heap->names, &names));
    PC_TRY(pc_stacks_import(&both->stacks, &heap->stacks, names, PC_DROP_INLINE_MARKS, &stacks));
    for (size_t i = 0; i < contexts->count; i++) {
        struct pair *pair = NULL;
        PC_TRY(pairs_insert(pairs, stacks[contexts->items[i].stack], &pair));
        if (pair->sides[side])
            pc_heap_context_add(pair->sides[side], &contexts->items[i]);
        else
            pair->sides[side] = &contexts->items[i];
    }
    return NULL;
}

/* In a fixture that gives no sizes, each context weighs the same. */
static double share_of(const struct profconv_heap_context *context,
                       const struct profconv_heap_totals *totals)
{
    return totals->bytes ? (double)context->bytes / (double)totals->bytes
                         : 1 / (double)totals->contexts;
}

static void count_pair(struct profconv_heap_comparison_totals *totals,
                       const struct profconv_heap_context *base,
                       const struct profconv_heap_context *test)
{
    if (base && test) {
        totals->shared_contexts++;
        totals->similarity += fmin(share_of(base, totals->base), share_of(test, totals->test));
        totals->turned_cold += !base->is_cold && test->is_cold;
        totals->turned_not_cold += base->is_cold && !test->is_cold;
    } else if (base) {
        totals->base_only_contexts++;
        pc_add_count(&totals->base_only_bytes, base->bytes);
    } else if (test) {
        totals->test_only_contexts++;
        pc_add_count(&totals->test_only_bytes, test->bytes);
    }
}

static uint64_t weight_of(const struct profconv_heap_change *change)
{
    uint64_t base = change->base ? change->base->bytes : 0;
    uint64_t test = change->test ? change->test->bytes : 0;
    return pc_max(base, test) - (change->has_other_verdict ? 0 : pc_min(base, test));
}

static uint64_t stacks_of(const struct profconv_heap_change *change)
{
    return (uint64_t)(change->base ? change->base->stack : 0) << 32 |
           (change->test ? change->test->stack : 0);
}

static int compare_changes(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct profconv_heap_change *first = a;
    const struct profconv_heap_change *second = b;
    if (first->has_other_verdict != second->has_other_verdict)
        return first->has_other_verdict ? -1 : 1;
    if (weight_of(first) != weight_of(second))
        return PC_COMPARE(weight_of(second), weight_of(first));
    return PC_COMPARE(stacks_of(first), stacks_of(second));
}

/* `is_chosen` is for each stack, or NULL for all. */
static struct profconv_error *list_changes(struct profconv_heap_comparison *self,
                                           const struct pairs *pairs, const uint8_t *is_chosen)
{
    for (size_t i = 0; i < pairs->count; i++) {
        const struct profconv_heap_context *base = pairs->items[i].sides[PC_BASE];
        const struct profconv_heap_context *test = pairs->items[i].sides[PC_TEST];
        count_pair(&self->totals, base, test);
        bool has_other_verdict = base && test && base->is_cold != test->is_cold;
        bool differs = !base || !test || has_other_verdict || base->bytes != test->bytes;
        if (differs && (!is_chosen || is_chosen[pairs->items[i].key]))
            PC_TRY(pc_vector_push(&self->changes, {base, test, has_other_verdict}));
    }
    self->totals.similarity = fmin(self->totals.similarity, 1);
    pc_sort(self->changes.items, self->changes.count, sizeof *self->changes.items, compare_changes,
            NULL);
    return NULL;
}

static struct profconv_error *choose_stacks(const struct profconv_session *session,
                                            const struct pc_heap *both, const char *pattern,
                                            const char *file, uint8_t **ret)
{
    PC_TRY(pc_search_stacks(session, both, pattern, ret));
    for (size_t i = 0; i < pc_stack_id_count(&both->stacks); i++) {
        if ((*ret)[i])
            return NULL;
    }
    return pc_nothing_matches(&both->names, pattern, file);
}

struct profconv_error *profconv_heap_comparison_create(
    const struct profconv_session *session, const struct profconv_profile *base,
    const struct profconv_profile *test, const struct profconv_overlap_options *options,
    struct profconv_heap_comparison **ret)
{
    struct profconv_overlap_options full;
    PC_OWNED(comparison) struct profconv_heap_comparison *self = NULL;
    PC_OWNED(heap) struct pc_heap *both = NULL;
    PC_CLEANUP(pairs_deinit) struct pairs pairs = {0};
    PC_TRY(pc_copy_options(&full, options));
    PC_TRY(pc_new(&self, 1));
    PC_TRY(pc_heap_create(&both));
    for (enum pc_side side = PC_BASE; side <= PC_TEST; side++) {
        const struct profconv_profile *profile = side == PC_BASE ? base : test;
        PC_TRY(profconv_heap_overview_create(session, profile, NULL, &self->sides[side]));
        if (self->sides[side]->contexts.count == 0)
            return pc_error_in_file(pc_error(EMPTY, "has no allocation context to compare"),
                                    profile->name);
        PC_TRY(pair_side(both, profile->heap, &self->sides[side]->contexts, side, &pairs));
    }
    self->totals.base = &self->sides[PC_BASE]->totals;
    self->totals.test = &self->sides[PC_TEST]->totals;

    PC_FREED uint8_t *is_chosen = NULL;
    if (full.function)
        PC_TRY(choose_stacks(session, both, full.function, base->name, &is_chosen));
    PC_TRY(list_changes(self, &pairs, is_chosen));
    *ret = pc_take(&self);
    return NULL;
}

void profconv_heap_comparison_destroy(struct profconv_heap_comparison *comparison)
{
    if (!comparison)
        return;
    profconv_heap_overview_destroy(comparison->sides[PC_BASE]);
    profconv_heap_overview_destroy(comparison->sides[PC_TEST]);
    free(comparison->changes.items);
    free(comparison);
}

const struct profconv_heap_comparison_totals *
profconv_heap_comparison_totals(const struct profconv_heap_comparison *comparison)
{
    return &comparison->totals;
}

const struct profconv_heap_change *
profconv_heap_comparison_change(const struct profconv_heap_comparison *comparison, size_t rank)
{
    return rank < comparison->changes.count ? &comparison->changes.items[rank] : NULL;
}
