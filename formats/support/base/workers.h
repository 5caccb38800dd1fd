/* All threads start here, and have ended when the call that started them returns. Workers are
 * numbered below pc_worker_count, the calling thread being 0. When several items fail, the error is
 * that of the earliest, whatever the number of threads. */
#ifndef PC_SUPPORT_BASE_WORKERS_H
#define PC_SUPPORT_BASE_WORKERS_H

#include "support/base/session.h"

#define PC_MAX_STAGES 4

/* State that workers write often should be this far apart. */
#define PC_CACHE_LINE 64

static inline unsigned pc_worker_count(const struct profconv_session *session)
{
    return session->options.threads;
}

/* `item` counts from 0. */
typedef struct profconv_error *pc_work_fn(void *data, unsigned worker, size_t item);

/* Each worker takes the next item and carries it through all stages before it takes another, so an
 * item's data can live in the worker's own state. */
struct pc_pipeline {
    void *data;
    /* One call at a time. NULL: there are item_count items. */
    struct profconv_error *(*take)(void *data, unsigned worker, bool *ret_taken);
    size_t item_count;
    struct pc_stage {
        pc_work_fn *run; /* NULL after the last stage */
        bool in_order;   /* one item at a time, in the order taken */
    } stages[PC_MAX_STAGES];
};

struct profconv_error *pc_pipeline_run(const struct profconv_session *session,
                                       const struct pc_pipeline *pipeline);

/* A pipeline of one stage, in any order. */
struct profconv_error *pc_for_each(const struct profconv_session *session, size_t item_count,
                                   pc_work_fn *run, void *data);

/* For items too small to be worth handing out alone: works on those from `first` up to `end`.
 * Where batches end depends on the number of workers. */
typedef struct profconv_error *pc_batch_fn(void *data, unsigned worker, size_t first, size_t end);

struct profconv_error *pc_for_each_batch(const struct profconv_session *session, size_t count,
                                         pc_batch_fn *run, void *data);

/* For a call that may recurse to PC_MAX_NESTING. It runs on the calling thread if that has the
 * stack for it, as workers have, and else on a new one while the caller waits. */
struct profconv_error *pc_with_deep_stack(struct profconv_error *(*run)(void *data), void *data);

#endif
