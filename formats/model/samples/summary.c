/* The summary of a sample profile. */
#include "model/samples/prefetch.h"
#include "support/base/keyed.h"

/* Stands for the name where a key is that of a line. */
#define LINE UINT32_MAX

/* A function or a line in the sum of all contexts. `caller` is an entry's index plus one. */
struct summed {
    struct pc_context_key key;
    uint64_t count; /* of a top-level function, its head count */
};
PC_DEFINE_TABLE(sums, struct summed, pc_context_key_hash, PC_SAME_BYTES);

/* Its samples are counted in its base profile. */
static bool is_duplicate(const struct profconv_function *inlinee)
{
    return inlinee->attributes & PROFCONV_DUPLICATED_INTO_BASE;
}

static struct profconv_error *add_lines(struct pc_histogram *histogram,
                                        const struct profconv_function *function)
{
    pc_prefetch_walk(function);
    for (uint32_t i = 0; i < function->line_count; i++)
        PC_TRY(pc_histogram_add(histogram, function->lines[i].count, 1));
    for (uint32_t i = 0; i < function->inlinee_count; i++) {
        if (!is_duplicate(&function->inlinees[i]))
            PC_TRY(add_lines(histogram, &function->inlinees[i]));
    }
    return NULL;
}

static struct profconv_error *add_functions(const void *data, size_t first, size_t end,
                                            struct pc_histogram *histogram)
{
    const struct pc_top_level *entries = data;
    for (size_t i = first; i < end; i++) {
        pc_histogram_add_function(histogram, pc_function_head(&entries[i].function));
        PC_TRY(add_lines(histogram, &entries[i].function));
    }
    return NULL;
}

static struct profconv_error *sum_function(struct sums *sums, struct pc_context_key key,
                                           const struct profconv_function *function)
{
    struct summed *entry = NULL;
    PC_TRY(sums_insert(sums, key, &entry));
    pc_add_count(&entry->count, pc_function_head(function));
    uint32_t id = (uint32_t)(entry - sums->items) + 1;
    for (uint32_t i = 0; i < function->line_count; i++) {
        key = (struct pc_context_key){id, function->lines[i].location, LINE};
        PC_TRY(sums_insert(sums, key, &entry));
        pc_add_count(&entry->count, function->lines[i].count);
    }
    for (uint32_t i = 0; i < function->inlinee_count; i++) {
        const struct profconv_function *inlinee = &function->inlinees[i];
        key = (struct pc_context_key){id, inlinee->location, inlinee->name};
        if (!is_duplicate(inlinee))
            PC_TRY(sum_function(sums, key, inlinee));
    }
    return NULL;
}

/* The top-level functions, ordered by name. */
struct by_name {
    const struct pc_top_level *entries;
    const struct pc_keyed *order;
    size_t count;
};

static bool starts_name(const struct by_name *contexts, size_t rank)
{
    return rank == 0 || rank == contexts->count ||
           contexts->order[rank].key != contexts->order[rank - 1].key;
}

/* Takes all contexts of each name whose first lies in the batch. */
static struct profconv_error *add_contexts(const void *data, size_t first, size_t end,
                                           struct pc_histogram *histogram)
{
    const struct by_name *contexts = data;
    while (first < end && !starts_name(contexts, first))
        first++;
    PC_CLEANUP(sums_deinit) struct sums sums = {0};
    for (size_t i = first; first < end && (i < end || !starts_name(contexts, i)); i++) {
        const struct profconv_function *function =
            &contexts->entries[contexts->order[i].value].function;
        PC_TRY(sum_function(&sums, (struct pc_context_key){.name = function->name}, function));
    }
    for (size_t i = 0; i < sums.count; i++) {
        if (sums.items[i].key.name == LINE)
            PC_TRY(pc_histogram_add(histogram, sums.items[i].count, 1));
        else if (sums.items[i].key.caller == 0)
            pc_histogram_add_function(histogram, sums.items[i].count);
    }
    return NULL;
}

static struct profconv_error *fill_by_name(struct pc_histogram *histogram,
                                           const struct profconv_session *session,
                                           const struct pc_top_levels *functions)
{
    PC_FREED struct pc_keyed *order = NULL;
    PC_TRY(pc_new(&order, functions->count));
    for (size_t i = 0; i < functions->count; i++)
        order[i] = (struct pc_keyed){functions->items[i].function.name, i};
    PC_TRY(pc_sort_keyed(order, functions->count));
    return pc_histogram_fill(histogram, session, functions->count, add_contexts,
                             &(struct by_name){functions->items, order, functions->count});
}

struct profconv_error *pc_samples_summarize(const struct profconv_session *session,
                                            const struct pc_samples *samples,
                                            struct pc_summary *ret)
{
    const struct pc_top_levels *functions = &samples->functions;
    PC_CLEANUP(pc_histogram_deinit) struct pc_histogram histogram = {0};
    bool adds_up = samples->has_contexts && !samples->summarizes_each_context;
    PC_TRY(adds_up ? fill_by_name(&histogram, session, functions)
                   : pc_histogram_fill(&histogram, session, functions->count, add_functions,
                                       functions->items));
    return pc_histogram_summarize(&histogram, ret);
}
