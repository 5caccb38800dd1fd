/* Filling a batch and handing it to a consumer. */
#ifndef PC_MODEL_TRACE_BATCH_H
#define PC_MODEL_TRACE_BATCH_H

#include "model/trace/tasks.h"
#include "support/base/workers.h"

/* Zeroed it is empty. The samples' frames and branches lie end to end, in the order of the samples,
 * which point to them only after pc_draft_link. */
struct pc_draft {
    PC_VECTOR(struct profconv_sample) samples;
    PC_VECTOR(uint64_t) frames;
    PC_VECTOR(struct profconv_branch) branches;
    PC_VECTOR(struct profconv_mapping_event) mappings;
    uint64_t lost_samples, unreadable_samples;
};

void pc_draft_deinit(struct pc_draft *draft);

/* Empties it and keeps its memory. */
void pc_draft_clear(struct pc_draft *draft);

void pc_draft_link(struct pc_draft *draft);

/* Applies a change, and lists it in the batch if it is a mapping. */
struct profconv_error *pc_draft_apply(struct pc_draft *draft, struct pc_tasks *tasks,
                                      const struct pc_change *change, size_t before_sample);

/* A consumer's callbacks, any of which it may lack. */
struct profconv_error *pc_consumer_begin(const struct profconv_trace_consumer *consumer,
                                         unsigned worker_count);
struct profconv_error *pc_consume(const struct profconv_trace_consumer *consumer, unsigned worker,
                                  const struct pc_draft *draft);
struct profconv_error *pc_consume_in_order(const struct profconv_trace_consumer *consumer,
                                           unsigned worker, const struct pc_draft *draft);
struct profconv_error *pc_consumer_end(const struct profconv_trace_consumer *consumer);

/* Links a draft, gives it to the consumer as worker 0 while no other runs, and clears it. */
struct profconv_error *pc_draft_flush(struct pc_draft *draft,
                                      const struct profconv_trace_consumer *consumer);

#endif
