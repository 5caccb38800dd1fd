#include "model/coverage/walk.h"

#include "support/base/workers.h"

/* Files are handed out in batches with about this much of mapping. */
enum { BATCH_SIZE = 32 << 10, SIZE_OF_A_FILE = 256 };

/* Files differ a thousandfold in size. So that one does not hold up all workers, output that is
 * ready before its turn is set aside, up to this many bytes. */
enum { MOST_SET_ASIDE = 4 << 20, WORTH_FLUSHING = 128 << 10 };

struct batch {
    size_t first, end;
    bool is_set_aside;
    struct profconv_sink output;
};

struct worker {
    struct pc_coverage_room room;
    struct pc_file_coverage file;
    struct profconv_sink output;
    char apart[PC_CACHE_LINE];
};

struct pc_walk_state {
    const struct profconv_session *session;
    const struct pc_coverage *coverage;
    const struct pc_file_walk *walk;
    unsigned parts;
    struct profconv_sink *sink;
    uint32_t *order;
    PC_VECTOR(struct batch) batches;
    PC_VECTOR(struct worker) workers;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t turn; /* the batch whose worker may write, also those set aside that follow it */
    size_t set_aside;
    bool has_failed;
};

static void walking_deinit(struct pc_walk_state *self)
{
    for (size_t i = 0; i < self->workers.count; i++) {
        pc_coverage_room_deinit(&self->workers.items[i].room);
        pc_buffer_deinit(&self->workers.items[i].output);
    }
    for (size_t i = 0; i < self->batches.count; i++)
        pc_buffer_deinit(&self->batches.items[i].output);
    free(self->workers.items);
    free(self->batches.items);
    free(self->order);
}

static struct profconv_error *compute_file(void *data, unsigned worker, size_t item)
{
    const struct pc_walk_state *self = data;
    struct worker *own = &self->workers.items[worker];
    size_t index = self->order[item];
    PC_TRY(pc_file_coverage_compute(self->coverage, index, self->parts, &own->room, &own->file));
    if (self->walk->summaries)
        self->walk->summaries[index] = own->file.summary;
    return NULL;
}

static struct profconv_error *visit_file(struct pc_walk_state *self, unsigned worker, size_t rank,
                                         size_t batch, struct profconv_sink *out)
{
    struct worker *own = &self->workers.items[worker];
    struct pc_file_visit visit = {&own->file, rank, &own->room, worker, out, self, batch};
    return self->walk->visit ? self->walk->visit(self->walk->data, &visit) : NULL;
}

static struct profconv_error *visit_in_turn(void *data, unsigned worker, size_t item)
{
    struct pc_walk_state *self = data;
    return visit_file(self, worker, item, item, self->sink);
}

static struct profconv_error *fill_batch(struct pc_walk_state *self, unsigned worker, size_t item)
{
    const struct batch *batch = &self->batches.items[item];
    struct profconv_sink *output = &self->workers.items[worker].output;
    output->used = 0;
    for (size_t i = batch->first; i < batch->end; i++) {
        PC_TRY(compute_file(self, worker, i));
        PC_TRY(visit_file(self, worker, i, item, output));
    }
    return pc_sink_check(output);
}

void pc_flush_visit(const struct pc_file_visit *visit)
{
    struct pc_walk_state *self = visit->state;
    if (!self->sink || visit->out == self->sink || visit->out->used < WORTH_FLUSHING)
        return;
    pthread_mutex_lock(&self->lock);
    bool has_turn = self->turn == visit->batch;
    pthread_mutex_unlock(&self->lock);
    if (has_turn) {
        pc_put_buffer(self->sink, visit->out);
        visit->out->used = 0;
    }
}

/* Returns whether it is this batch's turn. If not, its output has been dealt with. */
static bool take_turn(struct pc_walk_state *self, size_t item, struct profconv_sink *output)
{
    pthread_mutex_lock(&self->lock);
    while (self->turn != item && !self->has_failed &&
           self->set_aside + output->capacity > MOST_SET_ASIDE)
        pthread_cond_wait(&self->changed, &self->lock);
    bool has_turn = self->turn == item;
    if (!has_turn) {
        self->batches.items[item].output = *output;
        self->batches.items[item].is_set_aside = true;
        self->set_aside += output->capacity;
        *output = (struct profconv_sink){0};
    }
    pthread_mutex_unlock(&self->lock);
    return has_turn;
}

/* Returns the next batch if that was set aside, and then the turn stays with the caller. */
static struct batch *pass_turn(struct pc_walk_state *self)
{
    pthread_mutex_lock(&self->lock);
    struct batch *next = &self->batches.items[++self->turn];
    next = self->turn < self->batches.count && next->is_set_aside ? next : NULL;
    self->set_aside -= next ? next->output.capacity : 0;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    return next;
}

static struct profconv_error *put_batch(struct pc_walk_state *self, unsigned worker, size_t item)
{
    struct profconv_sink *output = &self->workers.items[worker].output;
    PC_TRY(fill_batch(self, worker, item));
    if (!self->sink || !take_turn(self, item, output))
        return NULL;
    pc_put_buffer(self->sink, output);
    for (;;) {
        PC_TRY(pc_sink_check(self->sink));
        struct batch *next = pass_turn(self);
        if (!next)
            return NULL;
        pc_put_buffer(self->sink, &next->output);
        pc_buffer_deinit(&next->output);
    }
}

static struct profconv_error *run_batch(void *data, unsigned worker, size_t item)
{
    struct pc_walk_state *self = data;
    struct profconv_error *error = put_batch(self, worker, item);
    if (error) {
        pthread_mutex_lock(&self->lock);
        self->has_failed = true;
        pthread_cond_broadcast(&self->changed);
        pthread_mutex_unlock(&self->lock);
    }
    return error;
}

static int compare_files(const void *a, const void *b, void *data)
{
    const struct pc_walk_state *self = data;
    const struct pc_source_file *files = self->coverage->files.items;
    return self->walk->compare_paths(
        pc_coverage_path(self->coverage, files[*(const uint32_t *)a].path),
        pc_coverage_path(self->coverage, files[*(const uint32_t *)b].path));
}

static struct profconv_error *plan(struct pc_walk_state *self)
{
    const struct pc_coverage *coverage = self->coverage;
    size_t count = coverage->files.count;
    PC_TRY(pc_new(&self->order, count));
    for (uint32_t i = 0; i < count; i++)
        self->order[i] = i;
    if (self->walk->compare_paths)
        pc_sort(self->order, count, sizeof *self->order, compare_files, self);
    for (size_t end = 0; end < count;) {
        size_t first = end;
        for (size_t size = 0; size < BATCH_SIZE && end < count; end++)
            size += SIZE_OF_A_FILE + coverage->files.items[self->order[end]].mapping_size;
        PC_TRY(pc_vector_push(&self->batches, {.first = first, .end = end}));
    }
    return NULL;
}

static struct profconv_error *run_walk(void *data)
{
    struct pc_walk_state *self = data;
    if (!self->walk->is_in_turn)
        return pc_for_each(self->session, self->batches.count, run_batch, self);
    struct pc_pipeline pipeline = {
        .data = self,
        .item_count = self->coverage->files.count,
        .stages = {{.run = compute_file}, {.run = visit_in_turn, .in_order = true}},
    };
    return pc_pipeline_run(self->session, &pipeline);
}

struct profconv_error *pc_walk_files(const struct profconv_session *session,
                                     const struct pc_coverage *coverage,
                                     const struct pc_file_walk *walk, struct profconv_sink *sink)
{
    PC_CLEANUP(walking_deinit) struct pc_walk_state self = {
        .session = session,
        .coverage = coverage,
        .walk = walk,
        .parts = walk->parts | (walk->summaries ? PC_FILE_SUMMARY : 0),
        .sink = sink,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    if (walk->parts & PC_FILE_NAMES)
        PC_TRY(pc_coverage_find_names(session, coverage, false));
    PC_TRY(plan(&self));
    PC_TRY(pc_vector_append(&self.workers, NULL, pc_worker_count(session)));
    return pc_with_deep_stack(run_walk, &self);
}

struct profconv_error *pc_summarize_files(const struct profconv_session *session,
                                          const struct pc_coverage *coverage,
                                          struct profconv_coverage_summary **ret)
{
    PC_FREED struct profconv_coverage_summary *summaries = NULL;
    PC_TRY(pc_new(&summaries, coverage->files.count));
    PC_TRY(pc_walk_files(session, coverage, &(struct pc_file_walk){.summaries = summaries}, NULL));
    *ret = pc_take(&summaries);
    return NULL;
}

struct profconv_coverage_summary pc_sum_of_files(const struct pc_coverage *coverage,
                                                 const struct profconv_coverage_summary *summaries)
{
    struct profconv_coverage_summary sum = {0};
    for (size_t i = 0; i < coverage->files.count; i++)
        pc_summary_add(&sum, &summaries[i]);
    return sum;
}
