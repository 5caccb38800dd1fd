#include "support/io/batched_output.h"

/* A batch of output ends at about this size, so that it stays in the cache. */
enum { OUTPUT_SIZE = 64 << 10, USUAL_ITEM_SIZE = 256 };

struct worker {
    size_t first, end;
    struct profconv_sink buffer;
    char apart[PC_CACHE_LINE];
};

struct putting {
    const struct pc_batched_output *output;
    struct profconv_sink *sink;
    size_t taken;
    struct worker *workers;
};

static size_t end_of_batch(const struct pc_batched_output *output, size_t item)
{
    for (size_t size = 0; size < OUTPUT_SIZE && item < output->count; item++)
        size += output->size_of ? output->size_of(output->data, item) : USUAL_ITEM_SIZE;
    return item;
}

static struct profconv_error *take_batch(void *data, unsigned worker, bool *ret_taken)
{
    struct putting *putting = data;
    struct worker *own = &putting->workers[worker];
    own->first = putting->taken;
    own->end = putting->taken = end_of_batch(putting->output, own->first);
    *ret_taken = own->first < own->end;
    return NULL;
}

static struct profconv_error *fill_buffer(void *data, unsigned worker, size_t batch)
{
    (void)batch;
    const struct putting *putting = data;
    struct worker *own = &putting->workers[worker];
    own->buffer.used = 0;
    return putting->output->put(putting->output->data, own->first, own->end, &own->buffer);
}

static struct profconv_error *append_buffer(void *data, unsigned worker, size_t batch)
{
    (void)batch;
    const struct putting *putting = data;
    const struct worker *own = &putting->workers[worker];
    if (putting->output->on_position)
        putting->output->on_position(putting->output->data, own->first, own->end,
                                     pc_sink_position(putting->sink));
    pc_put_buffer(putting->sink, &own->buffer);
    return pc_sink_check(putting->sink);
}

struct profconv_error *pc_put_batched(const struct profconv_session *session,
                                      const struct pc_batched_output *output,
                                      struct profconv_sink *sink)
{
    struct profconv_session alone = pc_single_threaded(session);
    session = end_of_batch(output, 0) == output->count ? &alone : session;
    struct putting putting = {.output = output, .sink = sink};
    PC_TRY(pc_new(&putting.workers, pc_worker_count(session)));
    struct pc_pipeline pipeline = {
        .data = &putting,
        .take = take_batch,
        .stages = {{.run = fill_buffer}, {.run = append_buffer, .in_order = true}},
    };
    struct profconv_error *error = pc_pipeline_run(session, &pipeline);
    for (unsigned i = 0; i < pc_worker_count(session); i++)
        pc_buffer_deinit(&putting.workers[i].buffer);
    free(putting.workers);
    return error;
}
