/* What every reader of a trace shares. A trace is never held whole: a reader fills a draft with
 * samples, gives each the address space of its process (tasks.h), and hands the draft to the
 * consumer as a batch. Spaces never change once made (address_space.h), so consumers on any thread
 * resolve addresses without locks. Whatever is true of all recordings is decided here and not in a
 * format: which event counts (events.h), where code has moved (moved_code.h), and which branches
 * never ran. */
#ifndef PC_MODEL_TRACE_BATCH_H
#define PC_MODEL_TRACE_BATCH_H

#include "model/trace/tasks.h"
#include "support/base/workers.h"

/* Zeroed it is empty. The samples' frames and branches lie end to end, in the order of the samples,
 * which point to them only after pc_draft_link. So do the flags of those samples that have any. */
struct pc_draft {
    PC_VECTOR(struct profconv_sample) samples;
    PC_VECTOR(struct profconv_sample_details) details; /* one for each sample */
    PC_VECTOR(uint64_t) frames, branch_flags;
    PC_VECTOR(struct profconv_branch) branches;
    PC_VECTOR(struct profconv_mapping_event) mappings;
    uint64_t lost_samples, unreadable_samples;
};

void pc_draft_deinit(struct pc_draft *draft);

/* Empties it and keeps its memory. */
void pc_draft_clear(struct pc_draft *draft);

/* Its frames, branches and flags have been added. Of `branch_flags` it matters only whether it is
 * NULL. */
static inline struct profconv_error *pc_draft_add(struct pc_draft *draft,
                                                  const struct profconv_sample *sample,
                                                  const struct profconv_sample_details *details)
{
    PC_TRY(pc_vector_reserve(&draft->samples, 1));
    PC_TRY(pc_vector_reserve(&draft->details, 1));
    draft->samples.items[draft->samples.count++] = *sample;
    draft->details.items[draft->details.count] = *details;
    draft->details.items[draft->details.count++].size = sizeof *details;
    return NULL;
}

/* Call it once. It also leaves out the branches that never retired. */
void pc_draft_link(const struct profconv_session *session, struct pc_draft *draft);

/* Applies a change, and lists it in the batch if it is a mapping. */
struct profconv_error *pc_draft_apply(struct pc_draft *draft, struct pc_tasks *tasks,
                                      const struct pc_change *change, size_t before_sample);

/* A consumer's callbacks, any of which it may lack. The samples' spaces are those of `tasks`. */
struct profconv_error *pc_consumer_begin(const struct profconv_trace_consumer *consumer,
                                         struct pc_tasks *tasks, unsigned worker_count);
struct profconv_error *pc_consume(const struct profconv_trace_consumer *consumer, unsigned worker,
                                  const struct pc_draft *draft);
struct profconv_error *pc_consume_in_order(const struct profconv_trace_consumer *consumer,
                                           unsigned worker, const struct pc_draft *draft);
struct profconv_error *pc_consumer_end(const struct profconv_trace_consumer *consumer);

/* Links a draft, gives it to the consumer as worker 0 while no other runs, and clears it. */
struct profconv_error *pc_draft_flush(const struct profconv_session *session,
                                      struct pc_draft *draft,
                                      const struct profconv_trace_consumer *consumer);

#endif
