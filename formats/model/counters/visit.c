/* One walk over counter records, whether they are in memory or still in their file. */
#include "model/counters/counters.h"

#include "support/base/workers.h"

enum { BATCH_SIZE = 1024 };

struct walk {
    const struct pc_counter_records *records;
    const struct pc_record_visitor *visitor;
};

static struct profconv_error *call(const struct walk *walk, pc_records_fn *function,
                                   unsigned worker, size_t batch)
{
    size_t first = batch * BATCH_SIZE;
    size_t count = pc_min(walk->records->count - first, BATCH_SIZE);
    return function ? function(walk->visitor->data, worker, walk->records->items + first, count)
                    : NULL;
}

static struct profconv_error *prepare_batch(void *data, unsigned worker, size_t batch)
{
    const struct walk *walk = data;
    return call(walk, walk->visitor->prepare, worker, batch);
}

static struct profconv_error *take_batch(void *data, unsigned worker, size_t batch)
{
    const struct walk *walk = data;
    return call(walk, walk->visitor->take, worker, batch);
}

struct profconv_error *pc_counters_visit(const struct profconv_session *session,
                                         const struct pc_counters *counters,
                                         const struct pc_record_visitor *visitor)
{
    if (pc_counters_are_streamed(counters))
        return counters->origin.stream(session, counters->origin.stream_data, visitor);
    struct walk walk = {pc_counters_listing(counters), visitor};
    struct pc_pipeline pipeline = {
        .data = &walk,
        .item_count = (walk.records->count + BATCH_SIZE - 1) / BATCH_SIZE,
        .stages = {{.run = prepare_batch}, {.run = take_batch, .in_order = true}},
    };
    return pc_pipeline_run(session, &pipeline);
}
