/* Recording a running program: branch records and call stacks, with no perf and no branch hardware.
 *
 * The work is done in a process of the recorder's own, which starts the program and is its parent.
 * The caller gets no SIGCHLD, its waitpid(-1) sees neither of them, and its signal handlers stay as
 * they are. */
#ifndef PROFCONV_RECORD_H
#define PROFCONV_RECORD_H

#include <profconv/format.h>

#define PROFCONV_MAX_FREQUENCY 10000
#define PROFCONV_MAX_BURST_LENGTH 16384

struct profconv_record_options {
    size_t size;

    /* Give one of these. What descends from that process is recorded too. */
    const char *const *command; /* ends with NULL, and must outlive the recorder */
    uint32_t pid;

    /* Ticks in a second of a thread's running time. 0: 100, or fewer where that many would cost
     * more than 5% of the time; 1000 for timer samples. */
    uint32_t frequency;
    double duration;       /* in seconds; 0: until the process ends */
    uint32_t burst_length; /* taken branches after each tick; 0: 1000 */

    bool call_stacks;    /* by frame pointers */
    bool timer_only;     /* take no branch records, as on all processors but x86-64 */
    bool no_perf_events; /* work as where the kernel refuses them */
};

/* It makes one recording. */
struct profconv_recorder;

/* Starts nothing yet. */
PROFCONV_API struct profconv_error *
profconv_recorder_create(const struct profconv_session *session,
                         const struct profconv_record_options *options,
                         struct profconv_recorder **ret);
/* A program that still runs goes on. */
PROFCONV_API void profconv_recorder_destroy(struct profconv_recorder *recorder);

/* Starts the command as fork and execvp would on this thread, or finds the process. Then it hands
 * over the trace until that process ends, the duration is over or the recorder is stopped. */
PROFCONV_API struct profconv_error *
profconv_recorder_run(struct profconv_recorder *recorder,
                      const struct profconv_trace_consumer *consumer);

/* The same into a format of traces, which is perf.data for NULL. The caller commits the sink. */
PROFCONV_API struct profconv_error *profconv_recorder_write(struct profconv_recorder *recorder,
                                                            const char *format,
                                                            struct profconv_sink *sink);

/* After either of those, failed or not: waits for the command to end, and gives its status as
 * waitpid does. That is an exit with 127 if it was not found, with 126 if it could not be executed,
 * and with 0 if none was started for another reason. */
PROFCONV_API struct profconv_error *profconv_recorder_wait(struct profconv_recorder *recorder,
                                                           int *ret_status);

/* These two are safe from any thread and from a signal handler. */

/* Ends the recording, which stays whole. The program goes on. */
PROFCONV_API void profconv_recorder_stop(const struct profconv_recorder *recorder);

/* Passes on a signal that the caller got. If it was sent to the whole process group, as Ctrl-C is,
 * the command has it already and does not get it twice. */
PROFCONV_API void profconv_recorder_forward(const struct profconv_recorder *recorder, int signal);

#endif
