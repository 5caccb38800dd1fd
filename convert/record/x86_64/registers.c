#include "record/x86_64/registers.h"

#ifdef __x86_64__

#include <cpuid.h>
#include <elf.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

/* The parts of the XSAVE area, by their bits in XCR0. */
enum { UPPER_YMM = 2, MASKS = 5, UPPER_ZMM = 6, FURTHER_ZMM = 7 };
enum { XSAVE_LEAF = 0xd, XMM_OFFSET = 160, EFLAGS_DIRECTION = 10, EFLAGS_OVERFLOW = 11 };

static unsigned offset_of(unsigned part, unsigned enabled)
{
    unsigned words[4] = {0};
    if (enabled >> part & 1)
        __get_cpuid_count(XSAVE_LEAF, part, &words[0], &words[1], &words[2], &words[3]);
    return words[0] + words[1] <= sizeof((struct pc_registers *)0)->extended ? words[1] : 0;
}

struct pc_vector_layout pc_find_vector_layout(void)
{
    unsigned words[4] = {0};
    unsigned enabled = 0;
    __get_cpuid(1, &words[0], &words[1], &words[2], &words[3]);
    if (words[2] & bit_OSXSAVE)
        __asm__("xgetbv" : "=a"(enabled) : "c"(0) : "edx");
    struct pc_vector_layout layout = {16, offset_of(UPPER_YMM, enabled), offset_of(MASKS, enabled),
                                      offset_of(UPPER_ZMM, enabled),
                                      offset_of(FURTHER_ZMM, enabled)};
    if (layout.upper_ymm)
        layout.width = layout.upper_zmm ? 64 : 32;
    return layout;
}

static bool read_vectors(pid_t tid, const struct pc_vector_layout *layout, struct pc_registers *ret)
{
    struct iovec area = {ret->extended, sizeof ret->extended};
    if (ptrace(PTRACE_GETREGSET, tid, (long)(layout->upper_ymm ? NT_X86_XSTATE : NT_PRFPREG),
               &area))
        return false;
    for (size_t i = 0; i < 16; i++) {
        memcpy(ret->vectors[i], ret->extended + XMM_OFFSET + 16 * i, 16);
        if (layout->upper_ymm)
            memcpy(ret->vectors[i] + 16, ret->extended + layout->upper_ymm + 16 * i, 16);
        if (layout->upper_zmm)
            memcpy(ret->vectors[i] + 32, ret->extended + layout->upper_zmm + 32 * i, 32);
    }
    if (layout->further_zmm)
        memcpy(&ret->vectors[16], ret->extended + layout->further_zmm, sizeof ret->vectors / 2);
    if (layout->masks)
        memcpy(ret->masks, ret->extended + layout->masks, sizeof ret->masks);
    return true;
}

bool pc_read_registers(pid_t tid, const struct user_regs_struct *general,
                       const struct pc_vector_layout *layout, struct pc_registers *ret)
{
    const struct user_regs_struct *r = general;
    const uint64_t ordered[PC_REGISTER_COUNT] = {
        r->rax, r->rcx, r->rdx, r->rbx, r->rsp, r->rbp, r->rsi, r->rdi,     r->r8,      r->r9,
        r->r10, r->r11, r->r12, r->r13, r->r14, r->r15, r->rip, r->fs_base, r->gs_base, 0};
    memcpy(ret->general, ordered, sizeof ordered);
    ret->flags = (uint16_t)((r->eflags & 0xff) << 8 | (r->eflags >> EFLAGS_OVERFLOW & 1));
    ret->counts_down = r->eflags >> EFLAGS_DIRECTION & 1;
    return read_vectors(tid, layout, ret);
}

#endif
