/* The life of a sample profile, and its top-level functions. */
#include "model/samples/samples.h"

#include "support/base/keyed.h"

struct profconv_error *pc_samples_create(struct pc_samples **ret)
{
    return pc_new(ret, 1);
}

void pc_samples_destroy(struct pc_samples *self)
{
    if (!self)
        return;
    pc_names_deinit(&self->names);
    pc_contexts_deinit(&self->contexts);
    pc_arena_deinit(&self->arena);
    pc_top_levels_deinit(&self->functions);
    pc_names_deinit(&self->symbol_list);
    free(self->file);
    free(self->binary_path);
    free(self->stored_summary);
    free(self);
}

struct profconv_error *pc_samples_function(struct pc_samples *samples, pc_context context,
                                           struct profconv_function **ret)
{
    struct pc_top_level *entry = NULL;
    PC_TRY(pc_top_levels_insert(&samples->functions, context, &entry));
    entry->function.name = pc_context_node(&samples->contexts, context)->key.name;
    *ret = &entry->function;
    return NULL;
}

struct profconv_error *pc_samples_reserve(struct pc_samples *samples, size_t count)
{
    PC_TRY(pc_vector_reserve(&samples->functions, count));
    struct pc_slots *slots = &samples->functions.slots;
    return slots->count < 2 * count ? pc_slots_grow(slots, 2 * count) : NULL;
}

struct profconv_error *pc_samples_retain(struct pc_samples *samples, const bool *keep)
{
    size_t count = samples->functions.count;
    /* The entries stay where they are, and none is added beyond the index that it is read from. */
    pc_top_levels_clear(&samples->functions);
    for (size_t i = 0; i < count; i++) {
        if (!keep[i])
            continue;
        struct pc_top_level kept = samples->functions.items[i];
        struct pc_top_level *entry = NULL;
        PC_TRY(pc_top_levels_add(&samples->functions, kept.key, &entry));
        *entry = kept;
    }
    if (samples->functions.count != count)
        free(pc_take(&samples->stored_summary));
    return NULL;
}

struct tie_order {
    const struct pc_samples *samples;
    const uint32_t *context_ranks; /* NULL without contexts */
};

static int by_name_or_context(const void *data, uint64_t a, uint64_t b)
{
    const struct tie_order *order = data;
    const struct pc_top_level *entries = order->samples->functions.items;
    if (order->context_ranks)
        return PC_COMPARE(order->context_ranks[entries[a].key],
                          order->context_ranks[entries[b].key]);
    return pc_name_compare(&order->samples->names, entries[a].function.name,
                           entries[b].function.name);
}

struct profconv_error *pc_samples_sorted(const struct pc_samples *samples, uint32_t **ret)
{
    size_t count = samples->functions.count;
    PC_FREED uint32_t *ranks = NULL;
    PC_FREED struct pc_keyed *totals = NULL;
    if (samples->has_contexts)
        PC_TRY(pc_contexts_rank(&samples->contexts, &samples->names, &ranks));
    PC_TRY(pc_new(&totals, count));
    for (size_t i = 0; i < count; i++)
        totals[i] = (struct pc_keyed){~samples->functions.items[i].function.total, i};
    PC_TRY(pc_rank_keyed(totals, count, count, by_name_or_context,
                         &(struct tie_order){samples, ranks}));
    PC_TRY(pc_new(ret, count));
    for (size_t i = 0; i < count; i++)
        (*ret)[i] = (uint32_t)totals[i].value;
    return NULL;
}
