/* Hiding a stop from a thread that entered a system call between the tick and the stop.
 *
 * The kernel restarts most calls by itself. Some waits fail with EINTR instead, and are restarted
 * here. A blocking transfer returns the part that is done, so the thread is sent back into the
 * kernel for the rest, and then given the sum. */
#include "record/processor.h"

#ifdef __x86_64__

#include "record/x86_64/run_ahead.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/major.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/xattr.h>

enum {
    RESTART = 512,                /* the kernel's ERESTARTSYS */
    RESTART_UNLESS_HANDLED = 514, /* the kernel's ERESTARTNOHAND */
    SYSCALL_LENGTH = 2,
    CLOSE_IN_32_BITS = 6,
    MOST_TRANSFERRED = 0x7ffff000, /* by one call */
};

static void note_flags(void *flags, char *line)
{
    if (strncmp(line, "flags:", strlen("flags:")) == 0)
        *(long *)flags = strtol(line + strlen("flags:"), NULL, 8);
}

/* Whether a short count from this call means that it was interrupted. */
static bool promises_whole_count(const struct pc_held_thread *thread)
{
    const struct user_regs_struct *call = &thread->registers;
    char path[64];
    struct stat file;
    long flags = O_NONBLOCK;
    if (call->orig_rax == SYS_getrandom)
        return true;
    (void)snprintf(path, sizeof path, "/proc/%d/fd/%d", thread->id.tid, (int)call->rdi);
    if (stat(path, &file) != 0)
        return false;
    /* Among reads, only those of devices such as /dev/zero and /dev/urandom do. */
    if (call->orig_rax == SYS_read || call->orig_rax == SYS_readv)
        return S_ISCHR(file.st_mode) && major(file.st_rdev) == MEM_MAJOR &&
               minor(file.st_rdev) < 10;
    if (S_ISREG(file.st_mode) || S_ISBLK(file.st_mode))
        return call->orig_rax == SYS_sendfile;
    (void)snprintf(path, sizeof path, "/proc/%d/fdinfo/%d", thread->id.tid, (int)call->rdi);
    pc_visit_fields(path, '\n', note_flags, &flags);
    return !(flags & O_NONBLOCK);
}

/* At the rest of the buffer in which `done` bytes end. Returns its size, or 0. */
static uint64_t aim_at_buffer(const struct pc_held_thread *thread, uint64_t buffers, uint64_t count,
                              uint64_t done, struct user_regs_struct *next)
{
    for (uint64_t i = 0; i < count && i < IOV_MAX; i++) {
        struct iovec buffer;
        if (!pc_read_memory(thread->id.tid, buffers + i * sizeof buffer, &buffer, sizeof buffer))
            return 0;
        if (done < buffer.iov_len) {
            next->rsi = (uintptr_t)buffer.iov_base + done;
            return next->rdx = buffer.iov_len - done;
        }
        done -= buffer.iov_len;
    }
    return 0;
}

static bool waits_for_all(const struct pc_held_thread *thread, uint64_t flags)
{
    char path[64];
    char protocol[16] = "";
    (void)snprintf(path, sizeof path, "/proc/%d/fd/%d", thread->id.tid, (int)thread->registers.rdi);
    /* On a socket of datagrams the flag means nothing, and a further call would take the next. */
    return (flags & (MSG_WAITALL | MSG_PEEK | MSG_DONTWAIT | MSG_OOB)) == MSG_WAITALL &&
           getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1) > 0 &&
           (strncmp(protocol, "TCP", 3) == 0 || strcmp(protocol, "UNIX-STREAM") == 0);
}

static uint64_t plan_message_step(const struct pc_held_thread *thread,
                                  struct user_regs_struct *next)
{
    struct msghdr message;
    bool receives = next->orig_rax == SYS_recvmsg;
    next->rax = receives ? SYS_recvfrom : SYS_sendto;
    next->r10 = next->rdx;
    next->r8 = next->r9 = 0;
    if (!pc_read_memory(thread->id.tid, next->rsi, &message, sizeof message))
        return 0;
    /* Control data may end a message early anyway, and a further call would discard what comes. */
    if (receives ? message.msg_control || !waits_for_all(thread, next->r10)
                 : next->r10 & MSG_DONTWAIT)
        return 0;
    return aim_at_buffer(thread, (uintptr_t)message.msg_iov, (uint32_t)message.msg_iovlen,
                         thread->transferred, next);
}

/* A stream may have taken part of the last message, whose length only the kernel could put right.
 */
static bool has_sent_whole_messages(const struct pc_held_thread *thread)
{
    struct mmsghdr last;
    uint64_t address = thread->registers.rsi + (thread->transferred - 1) * sizeof last;
    return pc_read_memory(thread->id.tid, address, &last, sizeof last) &&
           !aim_at_buffer(thread, (uintptr_t)last.msg_hdr.msg_iov,
                          (uint32_t)last.msg_hdr.msg_iovlen, last.msg_len,
                          &(struct user_regs_struct){0});
}

/* recvmmsg leaves the time that remains in its timeout. */
static bool waits_for_more_messages(const struct pc_held_thread *thread)
{
    const struct user_regs_struct *call = &thread->registers;
    struct timespec left = {.tv_sec = !call->r8};
    if (call->r8)
        pc_read_memory(thread->id.tid, call->r8, &left, sizeof left);
    return !(call->r10 & MSG_WAITFORONE) && (left.tv_sec || left.tv_nsec);
}

/* These calls count messages. recvmmsg may keep the error that ended it for the next call, so its
 * first step, which does not block, is there to take that away. */
static uint64_t plan_batch_step(const struct pc_held_thread *thread, struct user_regs_struct *next)
{
    bool receives = next->orig_rax == SYS_recvmmsg;
    uint64_t count = receives ? (uint32_t)next->rdx : pc_min((uint32_t)next->rdx, IOV_MAX);
    if (thread->transferred >= count || (next->r10 & MSG_DONTWAIT) ||
        !(receives ? waits_for_more_messages : has_sent_whole_messages)(thread))
        return 0;
    if (receives && !thread->is_transferring)
        next->r10 |= MSG_DONTWAIT;
    next->rsi += thread->transferred * sizeof(struct mmsghdr);
    return next->rdx = count - thread->transferred;
}

/* Turns the original call into the one for what is left, and returns its size, or 0. */
static uint64_t plan_step(const struct pc_held_thread *thread, struct user_regs_struct *next)
{
    uint64_t done = thread->transferred;
    next->rax = next->orig_rax;
    switch (next->orig_rax) {
    case SYS_getrandom:
        next->rdi += done;
        return next->rsi -= done;
    case SYS_sendfile:
        return next->r10 -= done;
    case SYS_readv:
    case SYS_writev:
        next->rax = next->orig_rax == SYS_readv ? SYS_read : SYS_write;
        return aim_at_buffer(thread, next->rsi, next->rdx, done, next);
    case SYS_recvmsg:
    case SYS_sendmsg:
        return plan_message_step(thread, next);
    case SYS_recvmmsg:
    case SYS_sendmmsg:
        return plan_batch_step(thread, next);
    case SYS_recvfrom:
        if (done >= next->rdx || !waits_for_all(thread, next->r10))
            return 0;
        break;
    case SYS_sendto:
        if (next->r10 & MSG_DONTWAIT)
            return 0;
        break;
    case SYS_read:
    case SYS_write:
        break;
    default:
        return 0;
    }
    next->rsi += done;
    return next->rdx -= done;
}

static bool start_step(struct pc_held_thread *thread)
{
    struct user_regs_struct next = thread->registers;
    thread->step_size = thread->transferred < MOST_TRANSFERRED ? plan_step(thread, &next) : 0;
    if (!thread->step_size || (!thread->is_transferring && !promises_whole_count(thread)))
        return false;
    next.rip -= SYSCALL_LENGTH;
    next.orig_rax = ~0ULL;
    thread->is_in_call = false;
    thread->is_transferring = true;
    return ptrace(PTRACE_SETREGS, thread->id.tid, NULL, &next) == 0;
}

enum pc_stop_place pc_examine_stop(struct pc_held_thread *thread, bool has_signal)
{
    struct user_regs_struct *call = &thread->registers;
    if (ptrace(PTRACE_GETREGS, thread->id.tid, NULL, call) != 0)
        return PC_IN_SYSTEM_CALL;
    if ((int64_t)call->orig_rax < 0)
        return PC_IN_USER_CODE;

    bool is_64_bit = call->cs == PC_64_BIT_CODE_SEGMENT;
    int64_t result = is_64_bit ? (int64_t)call->rax : (int32_t)call->rax;
    /* A descriptor is closed even if close fails. */
    if (result == -EINTR && call->orig_rax != (is_64_bit ? SYS_close : CLOSE_IN_32_BITS)) {
        call->rax = (uint64_t)-RESTART_UNLESS_HANDLED;
        ptrace(PTRACE_SETREGS, thread->id.tid, NULL, call);
    }
    /* SYSCALL leaves its return address in RCX. A call that the kernel has already set up to be
     * restarted is before that, and RAX then holds its number and no count. */
    bool has_returned = is_64_bit && call->rip == call->rcx;
    thread->transferred = (uint64_t)result;
    return result > 0 && has_returned && !has_signal && start_step(thread) ? PC_IN_TRANSFER
                                                                           : PC_IN_SYSTEM_CALL;
}

bool pc_continue_transfer(struct pc_held_thread *thread, bool is_system_call_stop)
{
    if (is_system_call_stop && !thread->is_in_call) {
        thread->is_in_call = true;
        return true;
    }
    struct user_regs_struct now;
    if (is_system_call_stop && ptrace(PTRACE_GETREGS, thread->id.tid, NULL, &now) == 0) {
        int64_t result = (int64_t)now.rax;
        bool has_yet_to_wait =
            now.orig_rax == SYS_recvmmsg && (now.r10 & MSG_DONTWAIT) &&
            (result > 0 || result == -EAGAIN || result == -EINTR || result == -RESTART);
        thread->transferred += result > 0 ? now.rax : 0;
        if ((now.rax == thread->step_size || has_yet_to_wait) && start_step(thread))
            return true;
    }
    thread->registers.rax = thread->transferred;
    ptrace(PTRACE_SETREGS, thread->id.tid, NULL, &thread->registers);
    return false;
}

#endif
