/* Making output on all workers. */
#ifndef PC_SUPPORT_IO_BATCHED_OUTPUT_H
#define PC_SUPPORT_IO_BATCHED_OUTPUT_H

#include "support/base/workers.h"
#include "support/io/sink.h"

/* Runs on any worker, and puts the items from `first` up to `end` into an empty buffer. */
typedef struct profconv_error *pc_put_batch_fn(void *data, size_t first, size_t end,
                                               struct profconv_sink *buffer);

/* Output that is made on all workers, and appended to a sink in the order of its items. */
struct pc_batched_output {
    size_t count;
    pc_put_batch_fn *put;
    void *data;
    /* Unless NULL, how many bytes an item is likely to take. */
    size_t (*size_of)(void *data, size_t item);
    /* Unless NULL, it is told where in the sink each batch begins. */
    void (*on_position)(void *data, size_t first, size_t end, uint64_t position);
    /* Unless 0, `data` is an array of elements this large, and `put` gets that of its worker. */
    size_t worker_data_size;
};

struct profconv_error *pc_put_batched(const struct profconv_session *session,
                                      const struct pc_batched_output *output,
                                      struct profconv_sink *sink);

static inline struct profconv_error *pc_put_batches(const struct profconv_session *session,
                                                    size_t count, pc_put_batch_fn *put, void *data,
                                                    struct profconv_sink *sink)
{
    return pc_put_batched(
        session, &(struct pc_batched_output){.count = count, .put = put, .data = data}, sink);
}

#endif
