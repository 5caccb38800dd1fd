/* The life of a sample profile, and its top-level functions. */
#include "model/samples.h"

#include "support/workers.h"

enum { FUNCTIONS_PER_RUN = 64 };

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

struct profconv_error *pc_samples_retain(struct pc_samples *samples, const bool *keep)
{
    size_t count = samples->functions.count;
    /* The entries stay where they are, and none is added beyond the place that it is read from. */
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

struct sort_key {
    uint64_t total;
    uint32_t tie; /* a context's rank, or a name */
    uint32_t index;
};

/* `names` is NULL for ranks. */
static int compare_sort_keys(const void *a, const void *b, void *names)
{
    const struct sort_key *first = a;
    const struct sort_key *second = b;
    if (first->total != second->total)
        return PC_COMPARE(second->total, first->total);
    return names ? pc_name_compare(names, first->tie, second->tie)
                 : PC_COMPARE(first->tie, second->tie);
}

struct profconv_error *pc_samples_sorted(const struct pc_samples *samples, uint32_t **ret)
{
    size_t count = samples->functions.count;
    PC_FREED uint32_t *ranks = NULL;
    PC_FREED struct sort_key *keys = NULL;
    if (samples->has_contexts)
        PC_TRY(pc_contexts_rank(&samples->contexts, &samples->names, &ranks));
    PC_TRY(pc_new(&keys, count));
    for (uint32_t i = 0; i < count; i++) {
        const struct pc_top_level *entry = &samples->functions.items[i];
        keys[i] = (struct sort_key){entry->function.total,
                                    ranks ? ranks[entry->key] : entry->function.name, i};
    }
    pc_sort(keys, count, sizeof *keys, compare_sort_keys,
            ranks ? NULL : pc_unconst(&samples->names));
    PC_TRY(pc_new(ret, count));
    for (size_t i = 0; i < count; i++)
        (*ret)[i] = keys[i].index;
    return NULL;
}

struct runs {
    size_t function_count;
    pc_functions_fn *run;
    void *data;
};

static struct profconv_error *work_on_run(void *data, unsigned worker, size_t item)
{
    const struct runs *runs = data;
    size_t first = item * FUNCTIONS_PER_RUN;
    return runs->run(runs->data, worker, first,
                     pc_min(FUNCTIONS_PER_RUN, runs->function_count - first));
}

struct profconv_error *pc_samples_for_each(const struct profconv_session *session,
                                           const struct pc_samples *samples, pc_functions_fn *run,
                                           void *data)
{
    struct runs runs = {samples->functions.count, run, data};
    size_t run_count = (runs.function_count + FUNCTIONS_PER_RUN - 1) / FUNCTIONS_PER_RUN;
    return pc_for_each(session, run_count, work_on_run, &runs);
}
