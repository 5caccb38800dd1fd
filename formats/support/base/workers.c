#include "support/base/workers.h"

#include "support/base/limits.h"

#include <sched.h>
#include <signal.h>

enum { YIELDS_BEFORE_SLEEP = 200 };

/* Room for recursion to PC_MAX_NESTING, whatever the C library's default. */
enum { NEEDED_STACK = 6 << 20, STACK_SIZE = 8 << 20 };

static bool start_thread(pthread_t *thread, void *(*start)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    bool has_started = pthread_create(thread, &attributes, start, argument) == 0;
    pthread_attr_destroy(&attributes);
    return has_started;
}

struct worker {
    struct run *run;
    unsigned index;
    pthread_t thread;
};

struct run {
    const struct profconv_session *session;
    const struct pc_pipeline *pipeline;

    pthread_mutex_t take_lock;
    size_t taken;
    bool has_ended;
    unsigned worker_count;
    struct worker workers[PC_MAX_THREADS];

    pthread_mutex_t turn_lock;
    pthread_cond_t turn_changed;
    atomic_size_t turns[PC_MAX_STAGES]; /* the item that each ordered stage waits for */
    atomic_size_t failed_item;          /* the earliest; those before it still run to their end */
    struct profconv_error *error;
};

static void fail(struct run *run, size_t item, struct profconv_error *error)
{
    pthread_mutex_lock(&run->turn_lock);
    if (item < run->failed_item) {
        profconv_error_destroy(run->error);
        run->error = pc_take(&error);
        run->failed_item = item;
    }
    pthread_cond_broadcast(&run->turn_changed);
    pthread_mutex_unlock(&run->turn_lock);
    profconv_error_destroy(error);
}

static void wait_for_turn(struct run *run, size_t stage, size_t item)
{
    /* Most turns are over sooner than a sleeping processor would wake. */
    for (int i = 0; i < YIELDS_BEFORE_SLEEP; i++) {
        if (run->turns[stage] == item)
            return;
        sched_yield();
    }
    pthread_mutex_lock(&run->turn_lock);
    while (run->turns[stage] != item && item < run->failed_item)
        pthread_cond_wait(&run->turn_changed, &run->turn_lock);
    pthread_mutex_unlock(&run->turn_lock);
}

static void end_turn(struct run *run, size_t stage)
{
    pthread_mutex_lock(&run->turn_lock);
    run->turns[stage]++;
    pthread_cond_broadcast(&run->turn_changed);
    pthread_mutex_unlock(&run->turn_lock);
}

/* In a virtual machine, Linux may queue a new thread behind its busy creator for milliseconds while
 * other processors sleep. Barring that processor for a moment moves it to one of them. */
static void move_elsewhere(pthread_t thread)
{
    cpu_set_t allowed;
    int here = sched_getcpu();
    if (here < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    cpu_set_t others = allowed;
    CPU_CLR((size_t)here, &others);
    if (pthread_setaffinity_np(thread, sizeof others, &others) == 0)
        pthread_setaffinity_np(thread, sizeof allowed, &allowed);
}

static void *work(void *argument);

/* Threads start as items arrive, so a small input pays for few. If one cannot start, the others do
 * its share. Signals are left to the caller's threads. */
static void add_worker(struct run *run)
{
    if (run->worker_count == pc_worker_count(run->session))
        return;
    struct worker *worker = &run->workers[run->worker_count];
    *worker = (struct worker){.run = run, .index = run->worker_count};
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    if (start_thread(&worker->thread, work, worker)) {
        move_elsewhere(worker->thread);
        run->worker_count++;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static bool take(struct run *run, unsigned worker, size_t *ret_item)
{
    const struct pc_pipeline *pipeline = run->pipeline;
    pthread_mutex_lock(&run->take_lock);
    bool taken = !run->has_ended && run->failed_item == SIZE_MAX;
    struct profconv_error *error = taken ? pc_check_cancelled(run->session) : NULL;
    if (taken && !error && pipeline->take)
        error = pipeline->take(pipeline->data, worker, &taken);
    else
        taken &= run->taken < pipeline->item_count;
    if (error)
        fail(run, run->taken, error);
    taken &= !error;
    run->has_ended = !taken;
    if (taken) {
        *ret_item = run->taken++;
        if (pipeline->take || run->taken < pipeline->item_count)
            add_worker(run);
    }
    pthread_mutex_unlock(&run->take_lock);
    return taken;
}

static void carry(struct run *run, unsigned worker, size_t item)
{
    const struct pc_stage *stages = run->pipeline->stages;
    for (size_t stage = 0; stage < PC_MAX_STAGES && stages[stage].run; stage++) {
        if (stages[stage].in_order)
            wait_for_turn(run, stage, item);
        if (item > run->failed_item)
            return;
        struct profconv_error *error = stages[stage].run(run->pipeline->data, worker, item);
        if (error) {
            fail(run, item, error);
            return;
        }
        if (stages[stage].in_order)
            end_turn(run, stage);
    }
}

static void *work(void *argument)
{
    const struct worker *worker = argument;
    size_t item = 0;
    while (take(worker->run, worker->index, &item))
        carry(worker->run, worker->index, item);
    return NULL;
}

struct profconv_error *pc_pipeline_run(const struct profconv_session *session,
                                       const struct pc_pipeline *pipeline)
{
    struct run run = {
        .session = session,
        .pipeline = pipeline,
        .take_lock = PTHREAD_MUTEX_INITIALIZER,
        .worker_count = 1,
        .turn_lock = PTHREAD_MUTEX_INITIALIZER,
        .turn_changed = PTHREAD_COND_INITIALIZER,
        .failed_item = SIZE_MAX,
    };
    run.workers[0].run = &run;
    work(&run.workers[0]);
    /* No item is taken from here on, so no worker is added. */
    for (unsigned i = 1; i < run.worker_count; i++)
        pthread_join(run.workers[i].thread, NULL);
    return run.error;
}

struct profconv_error *pc_for_each(const struct profconv_session *session, size_t item_count,
                                   pc_work_fn *run, void *data)
{
    struct pc_pipeline pipeline = {
        .data = data, .item_count = item_count, .stages = {{.run = run}}};
    return pc_pipeline_run(session, &pipeline);
}

enum { FEWEST_ITEMS = 64, MOST_ITEMS = 1024, BATCHES_PER_WORKER = 32 };

struct batches {
    size_t count, size;
    pc_batch_fn *run;
    void *data;
};

static struct profconv_error *run_batch(void *data, unsigned worker, size_t batch)
{
    const struct batches *batches = data;
    size_t first = batch * batches->size;
    return batches->run(batches->data, worker, first,
                        pc_min(first + batches->size, batches->count));
}

struct profconv_error *pc_for_each_batch(const struct profconv_session *session, size_t count,
                                         pc_batch_fn *run, void *data)
{
    size_t size = count / BATCHES_PER_WORKER / pc_worker_count(session);
    size = pc_max(FEWEST_ITEMS, pc_min(size, MOST_ITEMS));
    return pc_for_each(session, (count + size - 1) / size, run_batch,
                       &(struct batches){count, size, run, data});
}

/* Asking costs the main thread a reading of /proc/self/maps, so each thread asks once. */
static bool has_deep_stack(void)
{
    static _Thread_local void *lowest;
    static _Thread_local size_t size;
    pthread_attr_t attributes;
    if (!lowest && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &lowest, &size);
        pthread_attr_destroy(&attributes);
    }
    /* A coroutine's stack lies elsewhere, and counts as small. */
    uintptr_t left = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)lowest;
    return left >= NEEDED_STACK && left <= size;
}

struct deep_call {
    struct profconv_error *(*run)(void *data);
    void *data;
};

static void *make_deep_call(void *argument)
{
    const struct deep_call *call = argument;
    return call->run(call->data);
}

struct profconv_error *pc_with_deep_stack(struct profconv_error *(*run)(void *data), void *data)
{
    if (has_deep_stack())
        return run(data);
    struct deep_call call = {run, data};
    pthread_t thread;
    if (!start_thread(&thread, make_deep_call, &call))
        return pc_error(MEMORY, "the stack is small, and no thread with a larger one can be "
                                "started; raise the limit of the stack to 8 MiB");
    void *error = NULL;
    pthread_join(thread, &error);
    return error;
}
