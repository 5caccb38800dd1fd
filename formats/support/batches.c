#include "support/batches.h"

#include "support/sink.h"

struct output {
    size_t count;
    pc_put_batch_fn *put;
    void *data;
    struct profconv_sink *sink;
    struct {
        struct profconv_sink buffer;
        char apart[PC_CACHE_LINE];
    } *workers;
};

static struct profconv_error *fill_buffer(void *data, unsigned worker, size_t batch)
{
    const struct output *output = data;
    struct profconv_sink *buffer = &output->workers[worker].buffer;
    buffer->used = 0;
    return output->put(output->data, batch * PC_BATCH_SIZE, pc_batch_end(batch, output->count),
                       buffer);
}

static struct profconv_error *append_buffer(void *data, unsigned worker, size_t batch)
{
    (void)batch;
    const struct output *output = data;
    pc_put_buffer(output->sink, &output->workers[worker].buffer);
    return pc_sink_check(output->sink);
}

struct profconv_error *pc_put_batches(const struct profconv_session *session, size_t count,
                                      pc_put_batch_fn *put, void *data, struct profconv_sink *sink)
{
    struct output output = {.count = count, .put = put, .data = data, .sink = sink};
    PC_TRY(pc_new(&output.workers, pc_worker_count(session)));
    struct pc_pipeline pipeline = {
        .data = &output,
        .item_count = pc_batch_count(count),
        .stages = {{.run = fill_buffer}, {.run = append_buffer, .in_order = true}},
    };
    struct profconv_error *error = pc_pipeline_run(session, &pipeline);
    for (unsigned i = 0; i < pc_worker_count(session); i++)
        pc_buffer_deinit(&output.workers[i].buffer);
    free(output.workers);
    return error;
}
