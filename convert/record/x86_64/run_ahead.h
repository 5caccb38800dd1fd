/* Finding the branches that a stopped thread is about to take, without letting it run.
 *
 * Its next instructions run here, on copies of its registers and pages. Branches and instructions
 * that use the stack or strings are interpreted, and those that only compute run natively
 * (stubs.h). Any other ends the burst, as do a fault and a page that cannot be read. Other threads
 * go on meanwhile, so where they write to the same memory the path is only a possible one. */
#ifndef PC_RECORD_X86_64_RUN_AHEAD_H
#define PC_RECORD_X86_64_RUN_AHEAD_H

#include "record/x86_64/instructions.h"
#include "record/x86_64/page_copies.h"

#include <profconv/trace.h>
#include <setjmp.h>

enum { PC_64_BIT_CODE_SEGMENT = 0x33 };

struct pc_runner {
    char signal_stack[64 << 10]; /* comes first, so that the handler finds the runner by it */
    sigjmp_buf recovery;
    bool is_running;
    struct pc_page_copies memory;
    struct pc_instruction_cache cache;
};

/* Takes over the process's handlers for faults. Returns NULL with errno set. */
struct pc_runner *pc_runner_create(void);

static inline struct pc_registers *pc_runner_registers(struct pc_runner *runner)
{
    return &runner->cache.stubs.registers;
}

struct pc_taken_branch {
    struct profconv_branch branch;
    enum pc_operation operation;
    uint64_t return_address;      /* of a call */
    unsigned instructions_before; /* since the last branch */
};

/* The runner's registers and memory are those just after the branch. */
typedef void pc_branch_fn(void *data, const struct pc_taken_branch *taken);

/* Visits up to `limit` taken branches of a thread that is stopped under ptrace. */
void pc_run_ahead(struct pc_runner *runner, pid_t tid, const struct user_regs_struct *registers,
                  unsigned limit, pc_branch_fn *visit, void *data);

#endif
