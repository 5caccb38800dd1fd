#include "support/io/batched_output.h"

/* A batch of output ends at about this size, so that it stays in the cache. */
enum { OUTPUT_SIZE = 96 << 10, USUAL_ITEM_SIZE = 256 };

/* A worker does not wait for its turn at the sink: it leaves its batch to whoever appends the one
 * before, and goes on until this much is waiting. */
enum { BATCHES_PER_WORKER = 8, WAITING_BYTES_PER_WORKER = 512 << 10 };

struct batch {
    size_t first, end;
    struct profconv_sink buffer;
    bool is_full;
};

struct putting {
    const struct pc_batched_output *output;
    struct profconv_sink *sink;
    size_t worker_count, next_item;

    pthread_mutex_t lock;
    pthread_cond_t has_room;
    struct batch *ring;
    size_t ring_size, taken, appended, waiting_bytes;
    struct profconv_sink *spares; /* by rising capacity */
    size_t spare_count;
    bool is_appending, has_failed;
};

static size_t end_of_batch(const struct pc_batched_output *output, size_t item)
{
    for (size_t size = 0; size < OUTPUT_SIZE && item < output->count; item++)
        size += output->size_of ? output->size_of(output->data, item) : USUAL_ITEM_SIZE;
    return item;
}

static struct profconv_error *take_batch(void *data, unsigned worker, bool *ret_taken)
{
    (void)worker;
    struct putting *self = data;
    size_t first = self->next_item;
    self->next_item = end_of_batch(self->output, first);
    pthread_mutex_lock(&self->lock);
    while (!self->has_failed &&
           (self->taken - self->appended == self->ring_size ||
            self->waiting_bytes > WAITING_BYTES_PER_WORKER * self->worker_count))
        pthread_cond_wait(&self->has_room, &self->lock);
    *ret_taken = first < self->next_item && !self->has_failed;
    if (*ret_taken) {
        struct batch *batch = &self->ring[self->taken++ % self->ring_size];
        *batch = (struct batch){.first = first, .end = self->next_item};
        if (self->spare_count)
            batch->buffer = self->spares[--self->spare_count];
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

/* The largest go out first, so that few buffers ever grow large. */
static void keep_spare(struct putting *self, struct profconv_sink buffer)
{
    size_t at = self->spare_count++;
    for (; at > 0 && self->spares[at - 1].capacity > buffer.capacity; at--)
        self->spares[at] = self->spares[at - 1];
    self->spares[at] = buffer;
}

/* Holds the lock, except while it writes. */
static struct profconv_error *append_full_batches(struct putting *self)
{
    struct profconv_error *error = NULL;
    self->is_appending = true;
    for (struct batch *batch;
         !error && (batch = &self->ring[self->appended % self->ring_size])->is_full;) {
        pthread_mutex_unlock(&self->lock);
        if (self->output->on_position)
            self->output->on_position(self->output->data, batch->first, batch->end,
                                      pc_sink_position(self->sink));
        pc_put_buffer(self->sink, &batch->buffer);
        error = pc_sink_check(self->sink);
        pthread_mutex_lock(&self->lock);
        self->waiting_bytes -= batch->buffer.used;
        keep_spare(self, batch->buffer);
        *batch = (struct batch){0};
        self->appended++;
        pthread_cond_broadcast(&self->has_room);
    }
    self->is_appending = error != NULL; /* so that nothing follows */
    return error;
}

static struct profconv_error *put_batch(void *data, unsigned worker, size_t index)
{
    struct putting *self = data;
    struct batch *batch = &self->ring[index % self->ring_size];
    struct profconv_sink buffer = batch->buffer; /* apart from those of other workers */
    buffer.used = 0;
    struct profconv_error *error =
        self->output->put((char *)self->output->data + worker * self->output->worker_data_size,
                          batch->first, batch->end, &buffer);
    pthread_mutex_lock(&self->lock);
    batch->buffer = buffer;
    batch->is_full = !error;
    self->waiting_bytes += buffer.used;
    if (!error && !self->is_appending)
        error = append_full_batches(self);
    self->has_failed |= error != NULL;
    if (error)
        pthread_cond_broadcast(&self->has_room);
    pthread_mutex_unlock(&self->lock);
    return error;
}

struct profconv_error *pc_put_batched(const struct profconv_session *session,
                                      const struct pc_batched_output *output,
                                      struct profconv_sink *sink)
{
    struct profconv_session alone = pc_single_threaded(session);
    session = end_of_batch(output, 0) == output->count ? &alone : session;
    size_t ring_size = (size_t)pc_worker_count(session) * BATCHES_PER_WORKER;
    PC_FREED struct batch *ring = NULL;
    PC_FREED struct profconv_sink *spares = NULL;
    PC_TRY(pc_new(&ring, ring_size));
    PC_TRY(pc_new(&spares, ring_size));
    struct putting self = {
        .output = output,
        .sink = sink,
        .worker_count = pc_worker_count(session),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .has_room = PTHREAD_COND_INITIALIZER,
        .ring = ring,
        .ring_size = ring_size,
        .spares = spares,
    };
    struct pc_pipeline pipeline = {
        .data = &self, .take = take_batch, .stages = {{.run = put_batch}}};
    struct profconv_error *error = pc_pipeline_run(session, &pipeline);
    for (size_t i = 0; i < ring_size; i++)
        pc_buffer_deinit(&ring[i].buffer);
    for (size_t i = 0; i < self.spare_count; i++)
        pc_buffer_deinit(&spares[i]);
    return error;
}
