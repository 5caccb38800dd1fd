/* What depends on the processor: sampling a stopped thread, and hiding the stop from it. x86_64/
 * has all of it, and timer_processor.c what others can do. */
#ifndef PC_RECORD_PROCESSOR_H
#define PC_RECORD_PROCESSOR_H

#include "record/trace_out.h"

#include <profconv/record.h>
#include <sys/user.h>

#ifdef __x86_64__
enum { PC_CAN_RUN_AHEAD = true, PC_CAN_HIDE_STOPS = true };
#else
enum { PC_CAN_RUN_AHEAD = false, PC_CAN_HIDE_STOPS = false };
#endif

/* A thread between the tick that interrupts it and its release. */
struct pc_held_thread {
    struct pc_thread_id id;
    struct user_regs_struct registers; /* at the first stop */

    /* While a transfer that the stop cut short is being completed. */
    bool is_transferring, is_in_call;
    uint64_t transferred, step_size;
};

struct pc_sampler;

/* For the tracer alone, whose signal handlers it may set. Returns NULL with errno set. */
struct pc_sampler *pc_sampler_create(const struct profconv_record_options *options,
                                     struct pc_trace_out *out, struct pc_tick_totals *totals);

/* Samples a thread that has stopped in user code. */
void pc_sample_thread(struct pc_sampler *sampler, const struct pc_held_thread *thread);

enum pc_stop_place {
    PC_IN_USER_CODE,
    PC_IN_SYSTEM_CALL,
    PC_IN_TRANSFER, /* resume it with PTRACE_SYSCALL, and pass on its further stops */
};

/* At the first stop: reads the registers, and sees to it that a system call goes on as if there had
 * been no stop. With `has_signal`, one of the program's own has stopped it. */
enum pc_stop_place pc_examine_stop(struct pc_held_thread *thread, bool has_signal);

/* At a further stop. Returns false once the thread has its result, and can be released. */
bool pc_continue_transfer(struct pc_held_thread *thread, bool is_system_call_stop);

#endif
