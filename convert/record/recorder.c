/* The caller's side: starts the tracer, and makes a trace of its messages. */
#include "object/object.h"
#include "record/launch.h"
#include "record/processor.h"
#include "record/tracer.h"
#include "registry.h"
#include "support/base/cores.h"
#include "support/base/session.h"
#include "support/io/files.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { BURST_FREQUENCY = 100, TIMER_FREQUENCY = 1000, BURST_LENGTH = 1000 };
enum { CANCELLING_MILLISECONDS = 100, LONGEST_DURATION = 1000000000 };

struct profconv_recorder {
    const struct profconv_session *session;
    struct pc_tracer_plan plan;
    int socket;
    pid_t tracer; /* 0: not started */
    bool has_run, is_over, lacks_branches;
    bool measures_time; /* each sample stands for one period of running time */
    int exit_status;
    uint64_t samples;

    size_t start, end; /* of what is unread in `received` */
    uint64_t received[32 << 10];
};

PC_DEFINE_OWNER(recorder, struct profconv_recorder, profconv_recorder_destroy);
PC_DEFINE_OWNER(feed, struct profconv_feed, profconv_feed_destroy);

static struct profconv_error *check_options(const struct profconv_record_options *options)
{
    if ((options->command != NULL) == (options->pid != 0) ||
        (options->command && !options->command[0]))
        return pc_error(USAGE, "give either a program to start or `record.pid`");
    if (options->pid > INT32_MAX)
        return pc_error(USAGE, "`record.pid` is too large for a process ID");
    if (options->frequency > PROFCONV_MAX_FREQUENCY)
        return pc_error(USAGE, "`record.frequency` is at most %d", PROFCONV_MAX_FREQUENCY);
    if (options->burst_length == 1 || options->burst_length > PROFCONV_MAX_BURST_LENGTH)
        return pc_error(USAGE, "`record.burst_length` is from 2 to %d", PROFCONV_MAX_BURST_LENGTH);
    if (options->burst_length && (options->timer_only || !PC_CAN_RUN_AHEAD))
        return pc_error(USAGE,
                        "`record.burst_length` has no effect on timer samples; leave it out");
    if (!(options->duration >= 0 && options->duration <= (double)LONGEST_DURATION))
        return pc_error(USAGE, "`record.duration` is from 0 to %d seconds", LONGEST_DURATION);
    return NULL;
}

/* Neither end may take the number of a standard stream that the caller has closed. */
static struct profconv_error *open_sockets(struct profconv_recorder *recorder)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return pc_error_from_errno(NULL, "open a socket");
    PC_CLOSED int ours = ends[0];
    PC_CLOSED int theirs = ends[1];
    recorder->socket = pc_duplicate(ours);
    recorder->plan.socket = pc_duplicate(theirs);
    if (recorder->socket < 0 || recorder->plan.socket < 0)
        return pc_error_from_errno(NULL, "open a socket");
    return NULL;
}

struct profconv_error *profconv_recorder_create(const struct profconv_session *session,
                                                const struct profconv_record_options *options,
                                                struct profconv_recorder **ret)
{
    PC_OWNED(recorder) struct profconv_recorder *recorder = NULL;
    PC_TRY(pc_new(&recorder, 1));
    struct pc_tracer_plan *plan = &recorder->plan;
    recorder->session = session;
    recorder->socket = plan->socket = -1;
    PC_TRY(pc_copy_options(&plan->options, options));
    PC_TRY(check_options(&plan->options));
    PC_TRY(open_sockets(recorder));

    recorder->lacks_branches = !PC_CAN_RUN_AHEAD && !plan->options.timer_only;
    plan->options.timer_only |= !PC_CAN_RUN_AHEAD;
    plan->limits_cost = !plan->options.frequency;
    if (!plan->options.frequency)
        plan->options.frequency = plan->options.timer_only ? TIMER_FREQUENCY : BURST_FREQUENCY;
    if (!plan->options.burst_length)
        plan->options.burst_length = BURST_LENGTH;
    plan->may_disturb = session->options.force;
    plan->cores = pc_usable_cores();
    *ret = pc_take(&recorder);
    return NULL;
}

void profconv_recorder_destroy(struct profconv_recorder *recorder)
{
    if (!recorder)
        return;
    if (recorder->tracer) {
        /* Closing would not do, since a child of the caller's may have a copy. */
        shutdown(recorder->socket, SHUT_RDWR);
        while (waitpid(recorder->tracer, NULL, __WALL) < 0 && errno == EINTR)
            continue;
    }
    pc_close_fd(&recorder->socket);
    pc_close_fd(&recorder->plan.socket);
    free(recorder);
}

static void request(const struct profconv_recorder *recorder, unsigned char byte)
{
    int before = errno;
    send(recorder->socket, &byte, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
    errno = before;
}

void profconv_recorder_stop(const struct profconv_recorder *recorder)
{
    request(recorder, PC_REQUEST_STOP);
}

void profconv_recorder_forward(const struct profconv_recorder *recorder, int signal)
{
    if (signal > 0 && signal < NSIG)
        request(recorder, (unsigned char)signal);
}

static struct profconv_error *start_tracer(struct profconv_recorder *recorder)
{
    sigset_t all;
    sigfillset(&all);
    recorder->plan.caller = getpid();
    pthread_sigmask(SIG_SETMASK, &all, &recorder->plan.program_mask);
    pid_t pid = pc_bare_fork(0);
    if (pid == 0)
        pc_run_tracer(&recorder->plan);
    struct profconv_error *error = pid < 0 ? pc_error_from_errno(NULL, "start a process") : NULL;
    pthread_sigmask(SIG_SETMASK, &recorder->plan.program_mask, NULL);
    pc_close_fd(&recorder->plan.socket);
    recorder->tracer = pid < 0 ? 0 : pid;
    return error;
}

static bool has_tracer_died(const struct profconv_recorder *recorder)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)recorder->tracer, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) !=
               0 ||
           info.si_pid != 0;
}

static struct profconv_error *receive_at_least(struct profconv_recorder *recorder, size_t wanted)
{
    char *bytes = (char *)recorder->received;
    for (bool is_gone = false; recorder->end - recorder->start < wanted;) {
        memmove(bytes, bytes + recorder->start, recorder->end - recorder->start);
        recorder->end -= recorder->start;
        recorder->start = 0;
        PC_TRY(pc_check_cancelled(recorder->session));
        ssize_t size = recv(recorder->socket, bytes + recorder->end,
                            sizeof recorder->received - recorder->end, MSG_DONTWAIT);
        if (size > 0)
            recorder->end += (size_t)size;
        else if (size == 0 || errno != EAGAIN || is_gone)
            return pc_error(IO, "the tracing process was killed, and the program goes on alone");
        else if (!poll(&(struct pollfd){recorder->socket, POLLIN, 0}, 1, CANCELLING_MILLISECONDS))
            is_gone = has_tracer_died(recorder);
    }
    return NULL;
}

/* The message and its payload last until the next call. */
static struct profconv_error *receive(struct profconv_recorder *recorder, struct pc_message *ret,
                                      const void **ret_payload)
{
    PC_TRY(receive_at_least(recorder, sizeof *ret));
    memcpy(ret, (char *)recorder->received + recorder->start, sizeof *ret);
    PC_TRY(receive_at_least(recorder, sizeof *ret + ret->payload_size));
    *ret_payload = (char *)recorder->received + recorder->start + sizeof *ret;
    recorder->start += sizeof *ret + ret->payload_size;
    return NULL;
}

#define TRACING_REMEDY                                                                             \
    "run as its user, outside any debugger, with the sysctl kernel.yama.ptrace_scope at %s, and "  \
    "in a container with --cap-add=SYS_PTRACE, or take timer samples with `record.timer_only`"

static struct profconv_error *tracing_refused(const struct profconv_recorder *recorder)
{
    return pc_error(IO, "ptrace is refused for the program; " TRACING_REMEDY,
                    recorder->plan.options.command ? "0 or 1" : "0");
}

static struct profconv_error *explain_failure(struct profconv_recorder *recorder,
                                              enum pc_failed_step step, int cause)
{
    const struct profconv_record_options *options = &recorder->plan.options;
    recorder->is_over = true;
    errno = cause;
    switch (step) {
    case PC_FAILED_TO_EXECUTE:
        recorder->exit_status = (cause == ENOENT ? 127 : 126) << 8;
        return pc_error_from_errno(options->command[0], "execute");
    case PC_FAILED_TO_FIND_PROCESS:
        return options->command
                   ? pc_error(IO, "/proc does not show the program; mount it for this container")
                   : pc_error(IO, "there is no process %" PRIu32, options->pid);
    case PC_FAILED_TO_TRACE:
        return tracing_refused(recorder);
    case PC_FAILED_TO_MAP_CODE:
        return cause == ENOMEM
                   ? pc_out_of_memory()
                   : pc_error(IO, "a security policy refuses the executable memory that "
                                  "bursts need; use `record.timer_only`");
    case PC_FAILED_TO_OPEN_EVENTS:
        return pc_error(
            IO, "perf events are refused, and on this processor a sample taken without them can "
                "interrupt a system call; set the sysctl kernel.perf_event_paranoid to 2, give a "
                "container --cap-add=PERFMON, or accept that with `session.force`");
    default:
        return pc_error_from_errno(NULL, "start a process");
    }
}

/* *ret stays NULL unless the path leads to the file that was mapped, and that is an object file. */
static struct profconv_error *open_mapped_file(const char *path, uint64_t inode,
                                               struct pc_object **ret)
{
    struct stat status;
    if (*ret || stat(path, &status) != 0 || status.st_ino != inode || !S_ISREG(status.st_mode))
        return NULL;
    return pc_unless_incidental(pc_object_open(path, ret));
}

static struct profconv_error *feed_mapping(struct profconv_feed *feed,
                                           const struct pc_message *message, const char *path)
{
    /* The process may be in a container, and its program may have been deleted. */
    PC_FREED char *in_its_root = NULL;
    PC_FREED char *program = NULL;
    PC_OWNED(object) struct pc_object *object = NULL;
    uint64_t inode = message->mapping.inode;
    PC_TRY(pc_path(&in_its_root, "/proc/%d/root%s", message->pid, path));
    PC_TRY(pc_path(&program, "/proc/%d/exe", message->pid));
    PC_TRY(open_mapped_file(in_its_root, inode, &object));
    PC_TRY(open_mapped_file(path, inode, &object));
    PC_TRY(open_mapped_file(program, inode, &object));

    struct pc_text id = object ? object->build_id : (struct pc_text){0};
    struct profconv_mapped_file file = {path, (const uint8_t *)id.bytes, (uint32_t)id.length, 0};
    struct profconv_mapping mapping = {
        .file = &file,
        .start = message->mapping.start,
        .length = message->mapping.length,
        .offset = message->mapping.offset,
        .pid = message->pid,
        .tid = message->pid,
        .executable = true,
    };
    struct profconv_file_details details = {sizeof details, message->mapping.device, inode};
    return profconv_feed_detailed_mapping(feed, &mapping, &details);
}

static struct profconv_error *feed_sample(struct profconv_recorder *recorder,
                                          struct profconv_feed *feed,
                                          const struct pc_message *message, const uint64_t *words)
{
    struct profconv_sample sample = {
        .stack = words,
        .branches = (const struct profconv_branch *)(words + message->sample.stack_depth),
        .weight = 1,
        .ip = message->sample.ip,
        .stack_depth = message->sample.stack_depth,
        .branch_count = message->sample.branch_count,
        .pid = message->pid,
    };
    struct profconv_sample_details details = {
        .size = sizeof details,
        .period =
            recorder->measures_time ? (uint64_t)PC_SECOND / recorder->plan.options.frequency : 1,
        .time = message->sample.time,
        .event = recorder->measures_time ? "task-clock:u" : "ticks:u",
        .tid = message->tid,
    };
    recorder->samples++;
    return profconv_feed_detailed_sample(feed, &sample, &details);
}

static struct profconv_error *feed_process(struct profconv_feed *feed,
                                           const struct pc_message *message)
{
    if (message->process.parent)
        PC_TRY(profconv_feed_fork(feed, message->pid, message->process.parent));
    PC_TRY(profconv_feed_exec(feed, message->pid));
    return profconv_feed_command(feed, message->pid, message->pid, message->process.name);
}

static void note_start(struct profconv_recorder *recorder, bool has_perf_events)
{
    /* Otherwise a tick may be skipped, or give many samples. */
    recorder->measures_time = has_perf_events && recorder->plan.options.timer_only;
    if (recorder->lacks_branches)
        pc_note(recorder->session, "taking timer samples, since branch records need x86-64");
    if (!has_perf_events && !recorder->plan.options.no_perf_events)
        pc_detail(recorder->session, "perf events are refused, so threads are polled");
}

static struct profconv_error *finish(const struct profconv_recorder *recorder,
                                     struct profconv_feed *feed, struct pc_tick_totals totals)
{
    if (totals.refused && !recorder->samples)
        return tracing_refused(recorder);
    if (totals.refused)
        pc_warn(recorder->session,
                "%" PRIu64 " ticks fell in threads that may not be traced, such as those of a "
                "set-user-ID program or under a debugger",
                totals.refused);
    if (totals.foreign)
        pc_warn(recorder->session, "%" PRIu64 " ticks fell in 32-bit code, which is not recorded",
                totals.foreign);
    profconv_feed_lost(feed, totals.lost);
    return profconv_feed_finish(feed);
}

static struct profconv_error *relay(struct profconv_recorder *recorder, struct profconv_feed *feed)
{
    for (;;) {
        struct pc_message message;
        const void *payload = NULL;
        PC_TRY(receive(recorder, &message, &payload));
        if (message.type == PC_MESSAGE_FAILED)
            return explain_failure(recorder, message.failed.step, message.failed.cause);
        if (message.type == PC_MESSAGE_ENDED)
            return finish(recorder, feed, message.ended);
        if (message.type == PC_MESSAGE_STARTED)
            note_start(recorder, message.started.has_perf_events);
        else if (message.type == PC_MESSAGE_PROCESS)
            PC_TRY(feed_process(feed, &message));
        else if (message.type == PC_MESSAGE_MAPPING)
            PC_TRY(feed_mapping(feed, &message, payload));
        else
            PC_TRY(feed_sample(recorder, feed, &message, payload));
    }
}

struct profconv_error *profconv_recorder_run(struct profconv_recorder *recorder,
                                             const struct profconv_trace_consumer *consumer)
{
    if (recorder->has_run)
        return pc_error(USAGE, "the recorder has run; create another for the next recording");
    recorder->has_run = true;
    PC_OWNED(feed) struct profconv_feed *feed = NULL;
    PC_TRY(pc_check_cancelled(recorder->session));
    PC_TRY(profconv_feed_create(recorder->session, consumer, &feed));
    PC_TRY(start_tracer(recorder));
    struct profconv_error *error = relay(recorder, feed);
    profconv_recorder_stop(recorder);
    return error;
}

struct profconv_error *profconv_recorder_write(struct profconv_recorder *recorder,
                                               const char *format_name, struct profconv_sink *sink)
{
    const struct profconv_format *format = NULL;
    PC_TRY(pc_format_named(recorder->session, format_name ? format_name : "perfdata", &format));
    if (!format->open_trace_writer)
        return pc_error(USAGE, "%s is no format for recordings; choose perfdata", format->name);
    /* A program that ends before the first tick has not failed, so that is only a warning. */
    struct profconv_session lenient = *recorder->session;
    lenient.options.force = true;
    struct profconv_trace_consumer writer = {.size = sizeof writer};
    PC_TRY(format->open_trace_writer(&lenient, sink, &writer));
    struct profconv_error *error = profconv_recorder_run(recorder, &writer);
    PC_OWNED(error) struct profconv_error *closing = format->close_trace_writer(&writer, !error);
    return error ? error : pc_take(&closing);
}

struct profconv_error *profconv_recorder_wait(struct profconv_recorder *recorder, int *ret_status)
{
    while (recorder->tracer && !recorder->is_over) {
        struct pc_message message;
        PC_TRY(receive(recorder, &message, &(const void *){NULL}));
        if (message.type == PC_MESSAGE_FAILED)
            return explain_failure(recorder, message.failed.step, message.failed.cause);
        recorder->is_over = message.type == PC_MESSAGE_EXITED;
        recorder->exit_status = recorder->is_over ? message.exit_status : 0;
    }
    *ret_status = recorder->exit_status;
    return NULL;
}
