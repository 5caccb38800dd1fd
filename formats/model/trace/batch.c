#include "model/trace/batch.h"

#include "support/base/session.h"

#include <stdatomic.h>

void pc_draft_deinit(struct pc_draft *draft)
{
    free(draft->samples.items);
    free(draft->details.items);
    free(draft->branch_flags.items);
    free(draft->frames.items);
    free(draft->branches.items);
    free(draft->mappings.items);
}

void pc_draft_clear(struct pc_draft *draft)
{
    draft->samples.count = draft->frames.count = draft->branches.count = draft->mappings.count = 0;
    draft->details.count = draft->branch_flags.count = 0;
    draft->lost_samples = draft->unreadable_samples = 0;
}

/* Returns how many are left. The code ran straight from the branch before one to the branch after.
 */
static uint32_t drop_wrong_paths(struct profconv_branch *branches, uint64_t *flags, uint32_t count)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        branches[kept] = branches[i];
        flags[kept] = flags[i];
        kept += !PROFCONV_BRANCH_IS_WRONG_PATH(flags[i]);
    }
    return kept;
}

void pc_draft_link(const struct profconv_session *session, struct pc_draft *draft)
{
    size_t flag = 0;
    size_t frame = 0;
    size_t branch = 0;
    for (size_t i = 0; i < draft->samples.count; i++) {
        struct profconv_sample *sample = &draft->samples.items[i];
        sample->stack = sample->stack_depth ? &draft->frames.items[frame] : NULL;
        sample->branches = sample->branch_count ? &draft->branches.items[branch] : NULL;
        frame += sample->stack_depth;
        uint32_t recorded = sample->branch_count;
        struct profconv_sample_details *details = &draft->details.items[i];
        if (details->branch_flags && recorded) {
            uint64_t *flags = &draft->branch_flags.items[flag];
            details->branch_flags = flags;
            flag += recorded;
            if (!session->options.match_llvm)
                sample->branch_count =
                    drop_wrong_paths(&draft->branches.items[branch], flags, recorded);
        }
        branch += recorded;
    }
}

struct profconv_error *pc_draft_apply(struct pc_draft *draft, struct pc_tasks *tasks,
                                      const struct pc_change *change, size_t before_sample)
{
    struct profconv_mapping_event event = {.before_sample = before_sample};
    PC_TRY(pc_tasks_apply(tasks, change, &event.mapping));
    return event.mapping ? pc_vector_push(&draft->mappings, event) : NULL;
}

static struct profconv_batch batch_of(const struct pc_draft *draft)
{
    return (struct profconv_batch){
        .samples = draft->samples.items,
        .sample_count = draft->samples.count,
        .mappings = draft->mappings.items,
        .mapping_count = draft->mappings.count,
        .lost_samples = draft->lost_samples,
        .unreadable_samples = draft->unreadable_samples,
    };
}

const struct profconv_sample_details *profconv_batch_details(const struct profconv_batch *batch)
{
    if (batch->sample_count == 0 || !batch->samples[0].space)
        return NULL;
    struct pc_space_store *store = pc_store_of(batch->samples[0].space);
    for (unsigned i = 0; i < store->worker_count; i++) {
        struct pc_batch_in_use *used = &store->batches[i];
        if (atomic_load(&used->samples) == batch->samples && used->count == batch->sample_count)
            return used->details;
    }
    return NULL;
}

const struct profconv_sample_details *
profconv_sample_details_at(const struct profconv_sample_details *first, size_t index)
{
    static const struct profconv_sample_details none = {.size = sizeof none};
    return first ? &first[index] : &none;
}

struct profconv_error *pc_consumer_begin(const struct profconv_trace_consumer *consumer,
                                         struct pc_tasks *tasks, unsigned worker_count)
{
    PC_TRY(pc_arena_new(&tasks->store.arena, &tasks->store.batches, worker_count));
    tasks->store.worker_count = worker_count;
    return consumer->begin ? consumer->begin(consumer->data, worker_count) : NULL;
}

typedef struct profconv_error *consume_fn(void *data, unsigned worker,
                                          const struct profconv_batch *batch);

static struct profconv_error *hand_over(consume_fn *consume, void *data, unsigned worker,
                                        const struct pc_draft *draft)
{
    struct profconv_batch batch = batch_of(draft);
    if (!consume || batch.sample_count == 0)
        return consume ? consume(data, worker, &batch) : NULL;
    struct pc_batch_in_use *used = &pc_store_of(batch.samples[0].space)->batches[worker];
    used->count = batch.sample_count;
    used->details = draft->details.items;
    atomic_store(&used->samples, batch.samples);
    struct profconv_error *error = consume(data, worker, &batch);
    atomic_store(&used->samples, NULL);
    return error;
}

struct profconv_error *pc_consume(const struct profconv_trace_consumer *consumer, unsigned worker,
                                  const struct pc_draft *draft)
{
    return hand_over(consumer->consume, consumer->data, worker, draft);
}

struct profconv_error *pc_consume_in_order(const struct profconv_trace_consumer *consumer,
                                           unsigned worker, const struct pc_draft *draft)
{
    return hand_over(consumer->consume_in_order, consumer->data, worker, draft);
}

struct profconv_error *pc_consumer_end(const struct profconv_trace_consumer *consumer)
{
    return consumer->end ? consumer->end(consumer->data) : NULL;
}

struct profconv_error *pc_draft_flush(const struct profconv_session *session,
                                      struct pc_draft *draft,
                                      const struct profconv_trace_consumer *consumer)
{
    pc_draft_link(session, draft);
    PC_TRY(pc_consume(consumer, 0, draft));
    PC_TRY(pc_consume_in_order(consumer, 0, draft));
    pc_draft_clear(draft);
    return NULL;
}
