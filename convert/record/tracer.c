#include "record/tracer.h"

#include "record/holding.h"
#include "record/launch.h"
#include "record/perf_clock.h"
#include "support/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* The share of the program's time for what the tracer can measure: its own work, and the waits for
 * sleeping processors. Refilling the program's caches and writing cost about half as much again. */
enum { ALLOWANCE_PER_MILLE = 24 };

/* What may be saved up, as for code that is met for the first time. */
#define MOST_CREDIT (5 * PC_MILLISECOND)

#define TIMER_READING_INTERVAL (5 * PC_MILLISECOND)
#define IDLE_INTERVAL (100 * PC_MILLISECOND)
#define PATIENCE_AT_THE_END PC_SECOND

/* Where threads are polled, listing this many anew costs about as much as a tick. */
enum { THREADS_LISTED_PER_TICK = 6 };

/* The first bursts fill the tracer's caches. Paying for them could leave a short run with one. */
enum { FREE_BURSTS = 6 };

/* Further ticks are skipped, as where many processors keep the tracer busy. */
enum { MOST_DUE = 16 };

/* SIGIO tells of ticks, and this of the socket. */
enum { REQUEST_SIGNAL = SIGURG };

struct tracer {
    const struct pc_tracer_plan *plan;
    int64_t period;
    pid_t root;
    bool has_exited, is_stopped, is_abandoned;
    int exit_status;

    bool has_clock, stops_threads;
    int64_t credit, spent;
    size_t running_threads; /* that the last poll has found */
    size_t ticks_since_listing;
    uint64_t births; /* that have been seen */
    int64_t last_birth;
    uint64_t random;
    struct pc_tick_totals totals;

    struct pc_holding holding;
    struct pc_perf_clock clock;
    struct pc_thread_list threads;
    struct pc_thread_list due; /* to be stopped, if they still run */
    struct pc_trace_out out;
};

static _Noreturn void fail(int socket, enum pc_failed_step step)
{
    struct pc_message message = {.type = PC_MESSAGE_FAILED, .failed = {step, errno}};
    send(socket, &message, sizeof message, MSG_NOSIGNAL);
    _exit(1);
}

/* The program has run for so many more periods. */
static bool can_afford_tick(struct tracer *tracer, size_t periods)
{
    if (!pc_outbox_has_room(&tracer->out.outbox)) {
        tracer->totals.lost++;
        return false;
    }
    if (!tracer->plan->limits_cost)
        return true;
    /* The tracer wakes when the thread has stopped, and the thread takes as long to wake again. */
    int64_t spent = pc_nanoseconds(CLOCK_THREAD_CPUTIME_ID) + 2 * tracer->holding.waking_time;
    int64_t allowance = tracer->period * ALLOWANCE_PER_MILLE / 1000;
    tracer->credit += allowance * (int64_t)periods - (spent - tracer->spent);
    tracer->credit = tracer->credit < MOST_CREDIT ? tracer->credit : MOST_CREDIT;
    tracer->credit = tracer->holding.bursts <= FREE_BURSTS ? 0 : tracer->credit;
    tracer->spent = spent;
    return tracer->credit >= 0;
}

static void on_tick(void *data, const struct pc_taken_sample *tick)
{
    struct tracer *tracer = data;
    struct pc_thread_list *due = &tracer->due;
    if (!tracer->stops_threads)
        tracer->totals.lost += !pc_send_sample(&tracer->out, tick);
    else if (can_afford_tick(tracer, 1) && !(tracer->plan->limits_cost && due->count >= MOST_DUE))
        pc_add_thread(due, tick->thread);
}

/* The tracer serves one thread at a time, and others that it had stopped would wait for nothing. */
static void interrupt_due_threads(struct tracer *tracer)
{
    struct pc_holding *holding = &tracer->holding;
    struct pc_thread_list *due = &tracer->due;
    while (due->count && !(tracer->plan->limits_cost && tracer->out.now < holding->stop_due_at))
        tracer->running_threads += pc_interrupt(holding, due->items[--due->count]);
}

static bool can_afford_poll(struct tracer *tracer)
{
    if (tracer->due.count)
        return false;
    size_t periods = tracer->has_clock ? 1 : pc_min(tracer->running_threads, tracer->plan->cores);
    if (!can_afford_tick(tracer, pc_max(periods, 1)))
        return false;
    tracer->running_threads = 0;
    return true;
}

static void poll_all_threads(struct tracer *tracer)
{
    if (!can_afford_poll(tracer))
        return;
    if (++tracer->ticks_since_listing * THREADS_LISTED_PER_TICK >= tracer->threads.count) {
        pc_list_threads(tracer->root, &tracer->threads);
        tracer->ticks_since_listing = 0;
    }
    for (size_t i = 0; i < tracer->threads.count; i++)
        pc_add_thread(&tracer->due, tracer->threads.items[i]);
}

static bool has_recent_births(const struct tracer *tracer)
{
    return tracer->out.now - tracer->last_birth < IDLE_INTERVAL;
}

/* Without this, a test suite that runs a program very often and briefly would give nothing. */
static void poll_new_threads(struct tracer *tracer)
{
    const struct pc_perf_clock *clock = &tracer->clock;
    if (tracer->births != clock->births)
        tracer->last_birth = tracer->out.now;
    tracer->births = clock->births;
    bool has_any = false;
    for (size_t i = 0; i < PC_COUNT_OF(clock->new_threads); i++)
        has_any |= clock->new_threads[i].tid != 0;
    if (!has_any || !has_recent_births(tracer) || !can_afford_poll(tracer))
        return;
    for (size_t i = 0; i < PC_COUNT_OF(clock->new_threads); i++) {
        if (clock->new_threads[i].tid)
            pc_add_thread(&tracer->due, clock->new_threads[i]);
    }
}

/* Polling varies its period, so that it cannot keep step with a timer of the program's. */
static int64_t next_interval(struct tracer *tracer)
{
    if (!tracer->stops_threads)
        return TIMER_READING_INTERVAL;
    if (tracer->has_clock && !has_recent_births(tracer))
        return IDLE_INTERVAL;
    tracer->random = tracer->random * 6364136223846793005U + 1442695040888963407U;
    return tracer->period / 2 + (int64_t)((tracer->random >> 32) % (uint64_t)tracer->period);
}

static int take_signal(const sigset_t *signals, int64_t timeout)
{
    timeout = timeout > 0 ? timeout : 0;
    return sigtimedwait(signals, NULL,
                        &(struct timespec){timeout / PC_SECOND, timeout % PC_SECOND});
}

/* The tracer is in the caller's process group, so it has whatever was sent to all of that. */
static void forward(const struct tracer *tracer, int signal)
{
    sigset_t own;
    if (!tracer->plan->options.command || tracer->has_exited || sigemptyset(&own) != 0 ||
        sigaddset(&own, signal) != 0)
        return;
    if (take_signal(&own, 0) != signal || getpgid(tracer->root) != getpgrp())
        kill(tracer->root, signal);
}

static void read_requests(struct tracer *tracer)
{
    unsigned char request = 0;
    ssize_t size = 0;
    while ((size = recv(tracer->out.outbox.socket, &request, 1, MSG_DONTWAIT)) == 1) {
        if (request == PC_REQUEST_STOP)
            tracer->is_stopped = true;
        else
            forward(tracer, request);
    }
    tracer->is_abandoned |= size == 0 || errno != EAGAIN || getppid() != tracer->plan->caller;
}

/* Waits for a stop, an exit, a tick or a request, and handles all but ticks. */
static void wait_until(struct tracer *tracer, int64_t time)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGIO);
    sigaddset(&signals, REQUEST_SIGNAL);
    int signal = take_signal(&signals, time - pc_nanoseconds(CLOCK_MONOTONIC));
    tracer->out.now = pc_nanoseconds(CLOCK_MONOTONIC);
    if (signal != SIGCHLD && signal != SIGIO)
        read_requests(tracer);
    if (signal != SIGCHLD)
        return;
    int status = 0;
    for (pid_t tid = 0; (tid = waitpid(-1, &status, __WALL | WNOHANG)) > 0;) {
        tracer->out.now = pc_nanoseconds(CLOCK_MONOTONIC);
        pc_handle_status(&tracer->holding, tid, status);
        if (tid == tracer->root && !WIFSTOPPED(status)) {
            tracer->has_exited = true;
            tracer->exit_status = status;
        }
    }
}

static void record(struct tracer *tracer)
{
    const struct profconv_record_options *options = &tracer->plan->options;
    int64_t now = pc_nanoseconds(CLOCK_MONOTONIC);
    int64_t end = options->duration > 0 ? now + (int64_t)(options->duration * 1e9) : INT64_MAX;
    tracer->out.now = tracer->last_birth = now;
    int64_t next = now + next_interval(tracer);
    int64_t next_look = now;
    while (!tracer->has_exited && !tracer->is_stopped && !tracer->is_abandoned && now < end) {
        int64_t waking = tracer->due.count ? tracer->holding.stop_due_at : next;
        wait_until(tracer, waking < end ? waking : end);
        now = tracer->out.now;
        if (tracer->has_clock)
            pc_perf_clock_read(&tracer->clock, on_tick, tracer);
        if (now >= next) {
            (tracer->has_clock ? poll_new_threads : poll_all_threads)(tracer);
            next = now + next_interval(tracer);
        }
        interrupt_due_threads(tracer);
        if (!options->command && now >= next_look) {
            tracer->has_exited |= pc_has_ended(tracer->root);
            next_look = now + IDLE_INTERVAL;
        }
        if (!tracer->holding.count || !pc_outbox_has_room(&tracer->out.outbox))
            pc_outbox_offer(&tracer->out.outbox);
    }
    tracer->totals.lost += tracer->clock.lost;
    pc_perf_clock_close(&tracer->clock);
}

static void wait_for_held_threads(struct tracer *tracer)
{
    int64_t end = pc_nanoseconds(CLOCK_MONOTONIC) + PATIENCE_AT_THE_END;
    while (tracer->holding.count && tracer->out.now < end)
        wait_until(tracer, end);
}

/* A short time slice lets the tracer take the processor from the thread that a tick names, while
 * that is still in user code. Kernels before 6.12 ignore it. */
static void ask_for_short_slices(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {sizeof attributes, SCHED_OTHER, .nice = getpriority(PRIO_PROCESS, 0),
                    .runtime = PC_MILLISECOND / 10};
    if (syscall(SYS_sched_getscheduler, 0) == SCHED_OTHER)
        syscall(SYS_sched_setattr, 0, &attributes, 0);
}

/* Whoever waits for the end of a pipe that the caller had open must not wait for the tracer. */
static void close_unless_kept(void *kept, int fd)
{
    const int *ours = kept;
    struct stat file;
    /* One of the folders is that which is being listed. */
    if (fd != ours[0] && fd != ours[1] && !(fstat(fd, &file) == 0 && S_ISDIR(file.st_mode)))
        close(fd);
}

/* What the program must not inherit is set here, after its fork. */
static void settle(const struct pc_tracer_plan *plan)
{
    /* With a name of its own, it outlives a `killall` of the caller, and releases what it holds. */
    prctl(PR_SET_NAME, "branch-tracer");
    prctl(PR_SET_PDEATHSIG, REQUEST_SIGNAL);
    fcntl(plan->socket, F_SETOWN, getpid());
    fcntl(plan->socket, F_SETSIG, REQUEST_SIGNAL);
    fcntl(plan->socket, F_SETFL, O_ASYNC);
    kill(getpid(), REQUEST_SIGNAL); /* for requests that came before */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    ask_for_short_slices();
}

static void choose_ticks(struct tracer *tracer)
{
    const struct pc_tracer_plan *plan = tracer->plan;
    const struct profconv_record_options *options = &plan->options;
    pc_list_threads(tracer->root, &tracer->threads);
    errno = ESRCH;
    if (!tracer->threads.count || pc_has_ended(tracer->root))
        fail(plan->socket, PC_FAILED_TO_FIND_PROCESS);

    struct pc_perf_clock_options clock = {
        .period = tracer->period,
        .starts_at_exec = options->command != NULL,
        .signals_each_tick = !options->timer_only,
        .call_stacks = options->timer_only && options->call_stacks,
    };
    errno = EPERM;
    tracer->has_clock =
        !options->no_perf_events && pc_perf_clock_open(&tracer->clock, &tracer->threads, clock);
    tracer->stops_threads = !tracer->has_clock || !options->timer_only;
    if (!tracer->stops_threads)
        return;
    if (!PC_CAN_HIDE_STOPS && !plan->may_disturb)
        fail(plan->socket, PC_FAILED_TO_OPEN_EVENTS);
    if (!pc_may_trace(tracer->root))
        fail(plan->socket, PC_FAILED_TO_TRACE);
    tracer->holding.totals = &tracer->totals;
    tracer->holding.sampler = pc_sampler_create(options, &tracer->out, &tracer->totals);
    if (!tracer->holding.sampler)
        fail(plan->socket, PC_FAILED_TO_MAP_CODE);
}

static void start(struct tracer *tracer)
{
    const struct pc_tracer_plan *plan = tracer->plan;
    struct pc_launch launch = {(pid_t)plan->options.pid, -1};
    if (plan->options.command) {
        /* Yama lets a process trace its descendants alone, so orphans must stay among them. */
        prctl(PR_SET_CHILD_SUBREAPER, 1);
        if (!pc_launch_prepare(plan->options.command, &plan->program_mask, &launch))
            fail(plan->socket, PC_FAILED_TO_START);
    } else {
        /* Stopped along with the caller, it would keep hold of another's thread. */
        setsid();
        sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    }
    tracer->root = tracer->out.root = launch.pid;
    pc_visit_numbered("/proc/self/fd", close_unless_kept, (int[]){plan->socket, launch.gate});
    settle(plan);
    choose_ticks(tracer);
    if (plan->options.command && !pc_launch_finish(launch))
        fail(plan->socket, PC_FAILED_TO_EXECUTE);
}

_Noreturn void pc_run_tracer(const struct pc_tracer_plan *plan)
{
    struct tracer *tracer = pc_map_zeros(sizeof *tracer);
    if (!tracer)
        fail(plan->socket, PC_FAILED_TO_START);
    struct pc_outbox *outbox = &tracer->out.outbox;
    tracer->plan = plan;
    tracer->period = PC_SECOND / plan->options.frequency;
    outbox->socket = plan->socket;
    start(tracer);
    pc_outbox_send(outbox, (struct pc_message){.type = PC_MESSAGE_STARTED,
                                               .pid = tracer->root,
                                               .started = {tracer->has_clock}});
    record(tracer);

    tracer->holding.sampler = NULL;
    wait_for_held_threads(tracer);
    pc_cut_transfers(&tracer->holding);
    wait_for_held_threads(tracer);
    pc_outbox_send(outbox, (struct pc_message){.type = PC_MESSAGE_ENDED, .ended = tracer->totals});

    while (plan->options.command && !tracer->has_exited && !tracer->is_abandoned)
        wait_until(tracer, tracer->out.now + PC_SECOND);
    pc_outbox_send(outbox, (struct pc_message){
                               .type = PC_MESSAGE_EXITED,
                               .exit_status = plan->options.command ? tracer->exit_status : 0});
    _exit(0);
}
