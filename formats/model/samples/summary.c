/* The summary of a sample profile. */
#include "model/samples/prefetch.h"
#include "model/table_prefetch.h"
#include "support/base/keyed.h"

/* Stands for the name where a key is that of a line. */
#define LINE UINT32_MAX

/* A function or a line in the sum of all contexts. `caller` is an entry's index plus one. */
struct summed {
    struct pc_context_key key;
    uint64_t count; /* of a top-level function, its head count */
};
PC_DEFINE_TABLE(sums, struct summed, pc_context_key_hash, PC_SAME_BYTES);

struct summing {
    const struct pc_top_levels *functions;
    const struct pc_keyed *by_name; /* their indexes, where contexts are added up */
    pc_top_level_fn *visit;         /* may be NULL */
    void *data;
};

static const struct profconv_function *visited(const struct summing *job, size_t index)
{
    if (job->visit)
        job->visit(job->data, &job->functions->items[index]);
    return &job->functions->items[index].function;
}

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
        PC_TRY(pc_histogram_add(histogram, function->lines[i].count));
    for (uint32_t i = 0; i < function->inlinee_count; i++) {
        if (!is_duplicate(&function->inlinees[i]))
            PC_TRY(add_lines(histogram, &function->inlinees[i]));
    }
    return NULL;
}

static struct profconv_error *add_functions(const void *data, size_t first, size_t end,
                                            struct pc_histogram *histogram)
{
    for (size_t i = first; i < end; i++) {
        const struct profconv_function *function = visited(data, i);
        pc_histogram_add_function(histogram, pc_function_head(function));
        PC_TRY(add_lines(histogram, function));
    }
    return NULL;
}

static struct profconv_error *sum_function(struct sums *sums, struct pc_context_key key,
                                           const struct profconv_function *function)
{
    struct summed *entry = NULL;
    PC_TRY(sums_insert(sums, key, &entry));
    pc_add_count(&entry->count, pc_function_head(function));
    // NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): a table with an entry has items
    uint32_t id = (uint32_t)(entry - sums->items) + 1;
    for (uint32_t i = 0; i < function->line_count; i++) {
        key = (struct pc_context_key){id, function->lines[i].location, LINE};
        /* Contexts of one function mostly have the same lines, which were added in this order. */
        entry++;
        if (entry == sums->items + sums->count || !PC_SAME_BYTES(entry->key, key))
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

static bool starts_name(const struct summing *job, size_t rank)
{
    return rank == 0 || rank == job->functions->count ||
           job->by_name[rank].key != job->by_name[rank - 1].key;
}

/* The contexts of a name lie all over the profile. */
static void prefetch_contexts(const struct summing *job, size_t rank)
{
    const struct pc_top_level *entries = job->functions->items;
    size_t last = job->functions->count - 1;
    const struct pc_top_level *far =
        &entries[job->by_name[pc_min(rank + 2 * (size_t)PC_PREFETCH_DISTANCE, last)].value];
    const struct pc_top_level *near =
        &entries[job->by_name[pc_min(rank + PC_PREFETCH_DISTANCE, last)].value];
    pc_prefetch(&far->function.name);
    pc_prefetch(&far->function.inlinee_count);
    pc_prefetch(near->function.lines);
    pc_prefetch(near->function.linkage);
}

/* Takes all contexts of each name whose first lies in the batch. */
static struct profconv_error *add_contexts(const void *data, size_t first, size_t end,
                                           struct pc_histogram *histogram)
{
    const struct summing *job = data;
    while (first < end && !starts_name(job, first))
        first++;
    PC_CLEANUP(sums_deinit) struct sums sums = {0};
    for (size_t i = first; first < end && (i < end || !starts_name(job, i)); i++) {
        prefetch_contexts(job, i);
        const struct profconv_function *function = visited(job, job->by_name[i].value);
        PC_TRY(sum_function(&sums, (struct pc_context_key){.name = function->name}, function));
    }
    for (size_t i = 0; i < sums.count; i++) {
        if (sums.items[i].key.name == LINE)
            PC_TRY(pc_histogram_add(histogram, sums.items[i].count));
        else if (sums.items[i].key.caller == 0)
            pc_histogram_add_function(histogram, sums.items[i].count);
    }
    return NULL;
}

struct profconv_error *pc_samples_summarize_and_visit(const struct profconv_session *session,
                                                      const struct pc_samples *samples,
                                                      pc_top_level_fn *visit, void *data,
                                                      struct pc_summary *ret)
{
    const struct pc_top_levels *functions = &samples->functions;
    PC_FREED struct pc_keyed *by_name = NULL;
    if (samples->has_contexts && !samples->summarizes_each_context) {
        PC_TRY(pc_new(&by_name, functions->count));
        for (size_t i = 0; i < functions->count; i++)
            by_name[i] = (struct pc_keyed){functions->items[i].function.name, i};
        PC_TRY(pc_sort_keyed(by_name, functions->count));
    }
    PC_CLEANUP(pc_histogram_deinit) struct pc_histogram histogram = {0};
    PC_TRY(pc_histogram_fill(&histogram, session, functions->count,
                             by_name ? add_contexts : add_functions,
                             &(struct summing){functions, by_name, visit, data}));
    return pc_histogram_summarize(&histogram, ret);
}

struct profconv_error *pc_samples_summarize(const struct profconv_session *session,
                                            const struct pc_samples *samples,
                                            struct pc_summary *ret)
{
    return pc_samples_summarize_and_visit(session, samples, NULL, NULL, ret);
}
