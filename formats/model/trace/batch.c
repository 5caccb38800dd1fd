#include "model/trace/batch.h"

void pc_draft_deinit(struct pc_draft *draft)
{
    free(draft->samples.items);
    free(draft->frames.items);
    free(draft->branches.items);
    free(draft->mappings.items);
}

void pc_draft_clear(struct pc_draft *draft)
{
    draft->samples.count = draft->frames.count = draft->branches.count = draft->mappings.count = 0;
    draft->lost_samples = draft->unreadable_samples = 0;
}

void pc_draft_link(struct pc_draft *draft)
{
    size_t frame = 0;
    size_t branch = 0;
    for (size_t i = 0; i < draft->samples.count; i++) {
        struct profconv_sample *sample = &draft->samples.items[i];
        sample->stack = sample->stack_depth ? &draft->frames.items[frame] : NULL;
        sample->branches = sample->branch_count ? &draft->branches.items[branch] : NULL;
        frame += sample->stack_depth;
        branch += sample->branch_count;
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

struct profconv_error *pc_consumer_begin(const struct profconv_trace_consumer *consumer,
                                         unsigned worker_count)
{
    return consumer->begin ? consumer->begin(consumer->data, worker_count) : NULL;
}

struct profconv_error *pc_consume(const struct profconv_trace_consumer *consumer, unsigned worker,
                                  const struct pc_draft *draft)
{
    struct profconv_batch batch = batch_of(draft);
    return consumer->consume ? consumer->consume(consumer->data, worker, &batch) : NULL;
}

struct profconv_error *pc_consume_in_order(const struct profconv_trace_consumer *consumer,
                                           unsigned worker, const struct pc_draft *draft)
{
    struct profconv_batch batch = batch_of(draft);
    return consumer->consume_in_order ? consumer->consume_in_order(consumer->data, worker, &batch)
                                      : NULL;
}

struct profconv_error *pc_consumer_end(const struct profconv_trace_consumer *consumer)
{
    return consumer->end ? consumer->end(consumer->data) : NULL;
}

struct profconv_error *pc_draft_flush(struct pc_draft *draft,
                                      const struct profconv_trace_consumer *consumer)
{
    pc_draft_link(draft);
    PC_TRY(pc_consume(consumer, 0, draft));
    PC_TRY(pc_consume_in_order(consumer, 0, draft));
    pc_draft_clear(draft);
    return NULL;
}
