/* The summary of a sample profile. */
#include "model/samples_prefetch.h"
#include "support/workers.h"

/* Most counts are small, and are tallied without hashing. */
enum { SMALL_COUNTS = 256 };

/* Stands for the name where a key is that of a line. */
#define LINE UINT32_MAX

/* A function or a line in the sum of all contexts. `caller` is an entry's index plus one. */
struct summed {
    struct pc_context_key key;
    uint64_t count; /* of a top-level function, its head count */
};
PC_DEFINE_TABLE(sums, struct summed, pc_context_key_hash, PC_SAME_BYTES);

struct tally {
    uint64_t small[SMALL_COUNTS];
    struct pc_histogram large;
    uint64_t function_count, max_head;
};

struct summarizer {
    const struct pc_samples *samples;
    struct tally *tallies;
    size_t worker_count, share_count;
};

static void summarizer_deinit(struct summarizer *summarizer)
{
    for (size_t i = 0; summarizer->tallies && i < summarizer->worker_count; i++)
        pc_histogram_deinit(&summarizer->tallies[i].large);
    free(summarizer->tallies);
}

static struct profconv_error *tally_count(struct tally *tally, uint64_t count)
{
    if (count >= SMALL_COUNTS)
        return pc_histogram_add(&tally->large, count, 1);
    tally->small[count]++;
    return NULL;
}

static void tally_head(struct tally *tally, uint64_t head)
{
    tally->function_count++;
    tally->max_head = pc_max(tally->max_head, head);
}

/* Its samples are counted in its base profile. */
static bool is_duplicate(const struct profconv_function *inlinee)
{
    return inlinee->attributes & PROFCONV_DUPLICATED_INTO_BASE;
}

static struct profconv_error *tally_lines(struct tally *tally,
                                          const struct profconv_function *function)
{
    pc_prefetch_walk(function);
    for (uint32_t i = 0; i < function->line_count; i++)
        PC_TRY(tally_count(tally, function->lines[i].count));
    for (uint32_t i = 0; i < function->inlinee_count; i++) {
        if (!is_duplicate(&function->inlinees[i]))
            PC_TRY(tally_lines(tally, &function->inlinees[i]));
    }
    return NULL;
}

static struct profconv_error *tally_functions(void *data, unsigned worker, size_t first,
                                              size_t count)
{
    const struct summarizer *summarizer = data;
    for (size_t i = first; i < first + count; i++) {
        const struct profconv_function *function =
            &summarizer->samples->functions.items[i].function;
        tally_head(&summarizer->tallies[worker], pc_function_head(function));
        PC_TRY(tally_lines(&summarizer->tallies[worker], function));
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

/* Each share has all contexts of some of the names. */
static struct profconv_error *tally_contexts(void *data, unsigned worker, size_t share)
{
    const struct summarizer *summarizer = data;
    const struct pc_top_levels *functions = &summarizer->samples->functions;
    PC_CLEANUP(sums_deinit) struct sums sums = {0};
    for (size_t i = 0; i < functions->count; i++) {
        const struct profconv_function *function = &functions->items[i].function;
        if (function->name % summarizer->share_count == share)
            PC_TRY(sum_function(&sums, (struct pc_context_key){.name = function->name}, function));
    }
    for (size_t i = 0; i < sums.count; i++) {
        if (sums.items[i].key.name == LINE)
            PC_TRY(tally_count(&summarizer->tallies[worker], sums.items[i].count));
        else if (sums.items[i].key.caller == 0)
            tally_head(&summarizer->tallies[worker], sums.items[i].count);
    }
    return NULL;
}

static struct profconv_error *add_tallies(const struct summarizer *summarizer,
                                          struct pc_summary *ret)
{
    PC_CLEANUP(pc_histogram_deinit) struct pc_histogram all = {0};
    *ret = (struct pc_summary){0};
    for (size_t worker = 0; worker < summarizer->worker_count; worker++) {
        const struct tally *tally = &summarizer->tallies[worker];
        for (uint64_t count = 0; count < SMALL_COUNTS; count++) {
            if (tally->small[count])
                PC_TRY(pc_histogram_add(&all, count, tally->small[count]));
        }
        const struct pc_map *large = &tally->large.occurrences;
        for (size_t i = 0; i < large->count; i++)
            PC_TRY(pc_histogram_add(&all, large->items[i].key, large->items[i].value));
        ret->function_count += tally->function_count;
        ret->max_function_count = pc_max(ret->max_function_count, tally->max_head);
    }
    return pc_histogram_summarize(&all, ret);
}

struct profconv_error *pc_samples_summarize(const struct profconv_session *session,
                                            const struct pc_samples *samples,
                                            struct pc_summary *ret)
{
    enum { CONTEXTS_PER_SHARE = 1024 };
    PC_CLEANUP(summarizer_deinit) struct summarizer summarizer = {
        .samples = samples,
        .worker_count = pc_worker_count(session),
        .share_count = pc_min(samples->functions.count / CONTEXTS_PER_SHARE + 1,
                              2UL * pc_worker_count(session)),
    };
    PC_TRY(pc_new(&summarizer.tallies, summarizer.worker_count));
    if (samples->has_contexts)
        PC_TRY(pc_for_each(session, summarizer.share_count, tally_contexts, &summarizer));
    else
        PC_TRY(pc_samples_for_each(session, samples, tally_functions, &summarizer));
    return add_tallies(&summarizer, ret);
}
