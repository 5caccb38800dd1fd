#include "record/holding.h"

#include "support/base/memory.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

enum { SYSTEM_CALL_STOP = SIGTRAP | 0x80 };

/* A thread that takes longer to stop is waiting for a processor, as it would have unrecorded. */
#define LONGEST_WAKING (PC_MILLISECOND / 5)

bool pc_may_trace(pid_t tid)
{
    /* Reading memory needs the permission that attaching does, but a filter may refuse either. */
    char byte = 0;
    if (!pc_read_memory(tid, 0, &byte, 1) && errno != EFAULT && errno != ESRCH)
        return false;
    return ptrace(PTRACE_SEIZE, 0, NULL, NULL) != 0 && errno == ESRCH;
}

static struct pc_held_thread *find(struct pc_holding *holding, pid_t tid)
{
    for (size_t i = 0; i < holding->count; i++) {
        if (holding->threads[i].id.tid == tid)
            return &holding->threads[i];
    }
    return NULL;
}

static void forget(struct pc_holding *holding, struct pc_held_thread *thread)
{
    if (thread)
        *thread = holding->threads[--holding->count];
}

bool pc_interrupt(struct pc_holding *holding, struct pc_thread_id thread)
{
    if (find(holding, thread.tid) || !pc_is_running(&holding->status_files, thread))
        return false;
    if (holding->count == PC_COUNT_OF(holding->threads)) {
        holding->totals->lost++;
    } else if (ptrace(PTRACE_SEIZE, thread.tid, NULL, (long)PTRACE_O_TRACESYSGOOD) != 0) {
        holding->totals->refused += errno == EPERM && pc_is_running(&holding->status_files, thread);
    } else {
        holding->threads[holding->count++] = (struct pc_held_thread){.id = thread};
        ptrace(PTRACE_INTERRUPT, thread.tid, NULL, NULL);
        holding->stop_due_at = pc_nanoseconds(CLOCK_MONOTONIC) + LONGEST_WAKING;
    }
    return true;
}

/* A thread that calls exec takes the ID of its process, and no status comes under its own. */
static void forget_vanished(struct pc_holding *holding, pid_t pid)
{
    for (size_t i = holding->count; i--;) {
        struct pc_held_thread *thread = &holding->threads[i];
        struct pc_thread_status status;
        if (thread->id.pid == pid && !pc_read_thread_status(thread->id, &status))
            forget(holding, thread);
    }
}

/* Returns whether the thread has to stay attached. */
static bool handle_stop(struct pc_holding *holding, struct pc_held_thread *thread, int status)
{
    if (thread->is_transferring)
        return pc_continue_transfer(thread, WSTOPSIG(status) == SYSTEM_CALL_STOP);
    int64_t time_left = holding->stop_due_at - pc_nanoseconds(CLOCK_MONOTONIC);
    holding->waking_time += LONGEST_WAKING - (time_left > 0 ? time_left : 0);
    holding->stop_due_at = 0;
    bool is_interrupt = status >> 8 == (SIGTRAP | PTRACE_EVENT_STOP << 8);
    enum pc_stop_place place = pc_examine_stop(thread, !is_interrupt);
    if (place == PC_IN_USER_CODE && is_interrupt && holding->sampler) {
        pc_sample_thread(holding->sampler, thread);
        holding->bursts++;
    }
    return place == PC_IN_TRANSFER;
}

void pc_handle_status(struct pc_holding *holding, pid_t tid, int status)
{
    struct pc_held_thread *thread = find(holding, tid);
    if (WIFSTOPPED(status)) {
        if (thread && handle_stop(holding, thread, status)) {
            ptrace(PTRACE_SYSCALL, tid, NULL, NULL);
            return;
        }
        /* A signal that came first is handed back, and a stop by job control goes on. */
        bool has_signal = status >> 16 == 0 && WSTOPSIG(status) != SYSTEM_CALL_STOP;
        ptrace(PTRACE_DETACH, tid, NULL, has_signal ? (long)WSTOPSIG(status) : 0L);
    }
    forget(holding, thread);
    if (!thread)
        forget_vanished(holding, tid);
}

void pc_cut_transfers(const struct pc_holding *holding)
{
    for (size_t i = 0; i < holding->count; i++)
        ptrace(PTRACE_INTERRUPT, holding->threads[i].id.tid, NULL, NULL);
}
