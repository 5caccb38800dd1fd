/* Stopping a running thread for a moment.
 *
 * The tracer attaches for each tick and detaches at once. A program that stayed attached would
 * notice: signals that it ignores would interrupt its waits, set-user-ID bits would be void, and no
 * debugger or leak checker could attach. The stop is no signal either, so none is left pending if
 * the tracer dies. */
#ifndef PC_RECORD_HOLDING_H
#define PC_RECORD_HOLDING_H

#include "record/processor.h"

struct pc_holding {
    struct pc_sampler *sampler; /* NULL: threads are only released */
    struct pc_tick_totals *totals;
    struct pc_status_files status_files;
    uint64_t bursts;
    int64_t stop_due_at; /* of the thread that was asked last; 0: it has stopped */
    int64_t waking_time; /* from the requests to stop until the stops were seen, in all */
    size_t count;
    struct pc_held_thread threads[1024];
};

/* Whether this process may trace that one, which is not disturbed. If not, errno says why. */
bool pc_may_trace(pid_t tid);

/* Asks a thread to stop, unless it sleeps: a stop would start the timeout of some waits anew.
 * Returns whether it was running. */
bool pc_interrupt(struct pc_holding *holding, struct pc_thread_id thread);

/* Takes what waitpid says of any thread or child. */
void pc_handle_status(struct pc_holding *holding, pid_t tid, int status);

/* Makes the transfers that are being completed return what they have. */
void pc_cut_transfers(const struct pc_holding *holding);

#endif
