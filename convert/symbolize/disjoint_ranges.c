#include "symbolize/disjoint_ranges.h"

#include "binary/code_walk.h"
#include "support/base/keyed.h"
#include "support/base/workers.h"

enum { PARTS_PER_BATCH = 128 };

void pc_disjoint_ranges_deinit(struct pc_disjoint_ranges *disjoint)
{
    free(disjoint->ranges.items);
    free(disjoint->parts.items);
}

static struct profconv_error *add_range(struct pc_disjoint_ranges *disjoint,
                                        struct pc_counted_range range)
{
    return range.start < range.end ? pc_vector_push(&disjoint->ranges, range) : NULL;
}

struct profconv_error *pc_disjoint_ranges_add_sampled(struct pc_disjoint_ranges *disjoint,
                                                      const struct pc_sampled_list *ranges)
{
    for (size_t i = 0; i < ranges->distinct.count; i++) {
        const struct pc_sampled_pair *range = &ranges->distinct.items[i];
        PC_TRY(add_range(
            disjoint,
            (struct pc_counted_range){range->key.from, pc_range_end(range->key.to), range->count}));
    }
    return NULL;
}

struct profconv_error *
pc_disjoint_ranges_add_functions(struct pc_disjoint_ranges *disjoint,
                                 const struct pc_binary_function *const *functions, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < functions[i]->range_count; k++) {
            const struct pc_function_range *range = functions[i]->ranges[k];
            PC_TRY(add_range(disjoint, (struct pc_counted_range){range->start, range->end, 0}));
        }
    }
    return NULL;
}

struct profconv_error *pc_disjoint_ranges_cut(struct pc_disjoint_ranges *disjoint)
{
    /* The edges of range i have the values 2i and 2i + 1. */
    size_t edge_count = 2 * disjoint->ranges.count;
    PC_FREED struct pc_keyed *edges = NULL;
    PC_TRY(pc_new(&edges, edge_count));
    for (size_t i = 0; i < edge_count; i++) {
        const struct pc_counted_range *range = &disjoint->ranges.items[i / 2];
        edges[i] = (struct pc_keyed){i % 2 ? range->end : range->start, i};
    }
    PC_TRY(pc_sort_keyed(edges, edge_count));

    pc_uint128 sum = 0;
    size_t open_ranges = 0;
    for (size_t i = 0; i < edge_count; i++) {
        uint64_t count = disjoint->ranges.items[edges[i].value / 2].count;
        bool closes = edges[i].value % 2;
        sum = closes ? sum - count : sum + count;
        open_ranges = closes ? open_ranges - 1 : open_ranges + 1;
        if (open_ranges && edges[i].key < edges[i + 1].key)
            PC_TRY(pc_vector_push(&disjoint->parts,
                                  {edges[i].key, edges[i + 1].key, pc_saturated(sum)}));
    }
    return NULL;
}

/* `span` is the last one used, which the next part often goes on in. */
static struct profconv_error *cut_part(const struct profconv_binary *binary,
                                       struct pc_counted_range part, struct pc_span *span,
                                       struct pc_runs *runs)
{
    struct pc_code_walk walk;
    struct pc_run *run = NULL;
    PC_TRY(pc_code_walk_start(&walk, binary, part.start));
    while (walk.at && walk.at->address < part.end) {
        if (walk.at->address >= span->end) {
            PC_TRY(pc_binary_span_at(binary, walk.at->address, span));
            run = NULL;
        }
        if (!run && span->scope) {
            PC_TRY(pc_vector_push(runs, {.address = walk.at->address,
                                         .count = part.count,
                                         .scope = span->scope,
                                         .position = span->position}));
            run = &runs->items[runs->count - 1];
        }
        if (run) {
            run->instructions++;
            run->bytes += walk.at->size;
        }
        /* One more step might decode the next function for nothing. */
        if (walk.at->size >= part.end - walk.at->address)
            break;
        PC_TRY(pc_code_walk_next(&walk));
    }
    return NULL;
}

struct cutting {
    const struct profconv_binary *binary;
    const struct pc_disjoint_ranges *disjoint;
    pc_runs_fn *visit;
    void *data;
    pthread_mutex_t lock; /* for visits */
    size_t batch_count;   /* a multiple of `lanes`, so the last may be empty */
    size_t lanes;
};

/* Workers start far apart, so that they read different units of debug information and do not wait
 * for each other. */
static struct profconv_error *cut_batch(void *data, unsigned worker, size_t turn)
{
    (void)worker;
    struct cutting *job = data;
    size_t batch = turn % job->lanes * (job->batch_count / job->lanes) + turn / job->lanes;
    PC_FREED struct pc_runs runs = {0};
    struct pc_span span = {0};
    size_t end = pc_min((batch + 1) * PARTS_PER_BATCH, job->disjoint->parts.count);
    for (size_t i = batch * PARTS_PER_BATCH; i < end; i++)
        PC_TRY(cut_part(job->binary, job->disjoint->parts.items[i], &span, &runs));
    pthread_mutex_lock(&job->lock);
    struct profconv_error *error = job->visit(job->data, &runs);
    pthread_mutex_unlock(&job->lock);
    return error;
}

struct profconv_error *pc_disjoint_ranges_visit(const struct profconv_session *session,
                                                const struct profconv_binary *binary,
                                                const struct pc_disjoint_ranges *disjoint,
                                                pc_runs_fn *visit, void *data)
{
    size_t batch_count = disjoint->parts.count / PARTS_PER_BATCH + 1;
    size_t lanes = pc_min(pc_worker_count(session), batch_count);
    struct cutting job = {
        .binary = binary,
        .disjoint = disjoint,
        .visit = visit,
        .data = data,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .batch_count = (batch_count + lanes - 1) / lanes * lanes,
        .lanes = lanes,
    };
    return pc_for_each(session, job.batch_count, cut_batch, &job);
}

static struct profconv_error *append_runs(void *data, const struct pc_runs *runs)
{
    return pc_vector_append((struct pc_runs *)data, runs->items, runs->count);
}

static int compare_runs(const void *a, const void *b, void *data)
{
    (void)data;
    return PC_COMPARE(((const struct pc_run *)a)->address, ((const struct pc_run *)b)->address);
}

struct profconv_error *pc_disjoint_ranges_runs(const struct profconv_session *session,
                                               const struct profconv_binary *binary,
                                               const struct pc_disjoint_ranges *disjoint,
                                               struct pc_runs *ret)
{
    PC_TRY(pc_disjoint_ranges_visit(session, binary, disjoint, append_runs, ret));
    pc_sort(ret->items, ret->count, sizeof *ret->items, compare_runs, NULL);
    return NULL;
}
