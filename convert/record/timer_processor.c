/* Timer samples of a stopped thread on AArch64, for where perf events are refused. */
#include "record/processor.h"

#ifndef __x86_64__

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

enum { FRAME_POINTER = 29, SYSTEM_CALL_INSTRUCTION = (int)0xd4000001 };

/* Pointer authentication signs a return address in the bits above these. */
#define ADDRESS_MASK ((UINT64_C(1) << 48) - 1)

struct pc_sampler {
    bool call_stacks;
    struct pc_trace_out *out;
    struct pc_tick_totals *totals;
};

struct pc_sampler *pc_sampler_create(const struct profconv_record_options *options,
                                     struct pc_trace_out *out, struct pc_tick_totals *totals)
{
    struct pc_sampler *sampler = pc_map_zeros(sizeof *sampler);
    if (sampler)
        *sampler = (struct pc_sampler){options->call_stacks, out, totals};
    return sampler;
}

void pc_sample_thread(struct pc_sampler *sampler, const struct pc_held_thread *thread)
{
    struct pc_taken_sample sample = {.thread = thread->id, .ip = thread->registers.pc};
    uint64_t frame[2] = {thread->registers.regs[FRAME_POINTER], sample.ip};
    for (uint64_t lowest = thread->registers.sp;
         sampler->call_stacks && sample.stack_depth < PC_MAX_FRAMES;) {
        uint64_t next = frame[0];
        sample.stack[sample.stack_depth++] = frame[1] & ADDRESS_MASK;
        if (next < lowest || !pc_read_memory(thread->id.tid, next, frame, sizeof frame))
            break;
        lowest = next + sizeof frame;
    }
    sampler->totals->lost += !pc_send_sample(sampler->out, &sample);
}

/* The result of a call has replaced its first argument, so one that failed cannot be made again. */
enum pc_stop_place pc_examine_stop(struct pc_held_thread *thread, bool has_signal)
{
    (void)has_signal;
    int32_t code[2] = {0}; /* the kernel has stepped back to a call that it will restart */
    struct iovec registers = {&thread->registers, sizeof thread->registers};
    if (ptrace(PTRACE_GETREGSET, thread->id.tid, (long)NT_PRSTATUS, &registers) != 0 ||
        registers.iov_len != sizeof thread->registers)
        return PC_IN_SYSTEM_CALL;
    pc_read_memory(thread->id.tid, thread->registers.pc - sizeof *code, code, sizeof code);
    return code[0] == SYSTEM_CALL_INSTRUCTION || code[1] == SYSTEM_CALL_INSTRUCTION
               ? PC_IN_SYSTEM_CALL
               : PC_IN_USER_CODE;
}

bool pc_continue_transfer(struct pc_held_thread *thread, bool is_system_call_stop)
{
    (void)thread;
    (void)is_system_call_stop;
    return false;
}

#endif
