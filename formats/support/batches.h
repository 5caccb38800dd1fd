/* Functions go to workers in batches, since most are too small to be worth handing out alone. */
#ifndef PC_SUPPORT_BATCHES_H
#define PC_SUPPORT_BATCHES_H

#include "support/numbers.h"
#include "support/workers.h"

#define PC_BATCH_SIZE 256

static inline size_t pc_batch_count(size_t count)
{
    return (count + PC_BATCH_SIZE - 1) / PC_BATCH_SIZE;
}

/* The batch begins at batch * PC_BATCH_SIZE. */
static inline size_t pc_batch_end(size_t batch, size_t count)
{
    return pc_min((batch + 1) * PC_BATCH_SIZE, count);
}

struct profconv_sink;

/* Runs on any worker, and puts the items from `first` up to `end` into an empty buffer. */
typedef struct profconv_error *pc_put_batch_fn(void *data, size_t first, size_t end,
                                               struct profconv_sink *buffer);

/* Appends `count` items to the sink in their order. */
struct profconv_error *pc_put_batches(const struct profconv_session *session, size_t count,
                                      pc_put_batch_fn *put, void *data, struct profconv_sink *sink);

#endif
