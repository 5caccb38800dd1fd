#include "symbolize/coverage.h"

#include "support/keyed.h"

enum { STRETCHES_PER_BATCH = 128 };

void pc_coverage_deinit(struct pc_coverage *coverage)
{
    free(coverage->ranges.items);
    free(coverage->stretches.items);
}

static struct profconv_error *cover(struct pc_coverage *coverage, struct pc_stretch range)
{
    return range.start < range.end ? pc_vector_push(&coverage->ranges, range) : NULL;
}

struct profconv_error *pc_cover_ranges(struct pc_coverage *coverage,
                                       const struct pc_sampled_list *ranges)
{
    for (size_t i = 0; i < ranges->distinct.count; i++) {
        const struct pc_sampled_pair *range = &ranges->distinct.items[i];
        PC_TRY(cover(coverage, (struct pc_stretch){range->key.from, pc_range_end(range->key.to),
                                                   range->count}));
    }
    return NULL;
}

struct profconv_error *pc_cover_functions(struct pc_coverage *coverage,
                                          const struct pc_binary_function *const *functions,
                                          size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < functions[i]->range_count; k++) {
            const struct pc_function_range *range = functions[i]->ranges[k];
            PC_TRY(cover(coverage, (struct pc_stretch){range->start, range->end, 0}));
        }
    }
    return NULL;
}

struct profconv_error *pc_coverage_cut(struct pc_coverage *coverage)
{
    /* The edges of range i have the values 2i and 2i + 1. */
    size_t edge_count = 2 * coverage->ranges.count;
    PC_FREED struct pc_keyed *edges = NULL;
    PC_TRY(pc_new(&edges, edge_count));
    for (size_t i = 0; i < edge_count; i++) {
        const struct pc_stretch *range = &coverage->ranges.items[i / 2];
        edges[i] = (struct pc_keyed){i % 2 ? range->end : range->start, i};
    }
    PC_TRY(pc_sort_keyed(edges, edge_count));

    pc_uint128 sum = 0;
    size_t open_ranges = 0;
    for (size_t i = 0; i < edge_count; i++) {
        uint64_t count = coverage->ranges.items[edges[i].value / 2].count;
        bool closes = edges[i].value % 2;
        sum = closes ? sum - count : sum + count;
        open_ranges = closes ? open_ranges - 1 : open_ranges + 1;
        if (open_ranges && edges[i].key < edges[i + 1].key)
            PC_TRY(pc_vector_push(&coverage->stretches, {edges[i].key, edges[i + 1].key,
                                                         sum >> 64 ? UINT64_MAX : (uint64_t)sum}));
    }
    return NULL;
}

/* Walks instructions in rising order. */
struct walker {
    const struct profconv_binary *binary;
    const struct pc_code *code; /* NULL before the first and after the last */
    size_t next;                /* in `code` */
    struct pc_span span;
    struct pc_runs *runs;
};

/* The first instruction still to come that starts within the stretch, or NULL. */
static struct profconv_error *next_instruction(struct walker *walker, struct pc_stretch stretch,
                                               const struct pc_instruction **ret)
{
    *ret = NULL;
    for (;;) {
        const struct pc_code *code = walker->code;
        while (code && walker->next < code->count &&
               code->instructions[walker->next].address < stretch.start)
            walker->next++;
        if (code && walker->next < code->count) {
            if (code->instructions[walker->next].address < stretch.end)
                *ret = &code->instructions[walker->next++];
            return NULL;
        }
        uint64_t address = code ? pc_max(code->end, stretch.start) : stretch.start;
        if (address >= stretch.end)
            return NULL;
        PC_TRY(pc_binary_code_from(walker->binary, address, &walker->code));
        walker->next = 0;
        if (!walker->code)
            return NULL;
    }
}

static struct profconv_error *cut_stretch(struct walker *walker, struct pc_stretch stretch)
{
    struct pc_run *run = NULL;
    for (;;) {
        const struct pc_instruction *instruction = NULL;
        PC_TRY(next_instruction(walker, stretch, &instruction));
        if (!instruction)
            return NULL;
        if (instruction->address >= walker->span.end) {
            PC_TRY(pc_binary_span_at(walker->binary, instruction->address, &walker->span));
            run = NULL;
        }
        if (!walker->span.scope)
            continue;
        if (!run) {
            PC_TRY(pc_vector_push(walker->runs, {.address = instruction->address,
                                                 .count = stretch.count,
                                                 .scope = walker->span.scope,
                                                 .position = walker->span.position}));
            run = &walker->runs->items[walker->runs->count - 1];
        }
        run->instructions++;
        run->bytes += instruction->size;
    }
}

struct cutting {
    const struct profconv_binary *binary;
    const struct pc_coverage *coverage;
    struct pc_runs *batches;
    size_t batch_count;
};

static void cutting_deinit(struct cutting *job)
{
    for (size_t i = 0; job->batches && i < job->batch_count; i++)
        free(job->batches[i].items);
    free(job->batches);
}

static struct profconv_error *cut_batch(void *data, unsigned worker, size_t batch)
{
    (void)worker;
    const struct cutting *job = data;
    struct walker walker = {.binary = job->binary, .runs = &job->batches[batch]};
    size_t end = pc_min((batch + 1) * STRETCHES_PER_BATCH, job->coverage->stretches.count);
    for (size_t i = batch * STRETCHES_PER_BATCH; i < end; i++)
        PC_TRY(cut_stretch(&walker, job->coverage->stretches.items[i]));
    return NULL;
}

struct profconv_error *pc_coverage_runs(const struct profconv_session *session,
                                        const struct profconv_binary *binary,
                                        const struct pc_coverage *coverage, struct pc_runs *ret)
{
    PC_CLEANUP(cutting_deinit) struct cutting job = {
        .binary = binary,
        .coverage = coverage,
        .batch_count = (coverage->stretches.count + STRETCHES_PER_BATCH - 1) / STRETCHES_PER_BATCH,
    };
    PC_TRY(pc_new(&job.batches, job.batch_count));
    PC_TRY(pc_for_each_spread(session, job.batch_count, cut_batch, &job));
    size_t count = 0;
    for (size_t i = 0; i < job.batch_count; i++)
        count += job.batches[i].count;
    PC_TRY(pc_vector_reserve(ret, count));
    for (size_t i = 0; i < job.batch_count; i++)
        PC_TRY(pc_vector_append(ret, job.batches[i].items, job.batches[i].count));
    return NULL;
}
