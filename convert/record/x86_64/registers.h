/* The copy of a thread's registers that running ahead works on. */
#ifndef PC_RECORD_X86_64_REGISTERS_H
#define PC_RECORD_X86_64_REGISTERS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* In the order of their encoding. Addresses are sums of these, so the list goes on with the other
 * things that they can hold. */
enum pc_register {
    PC_RAX,
    PC_RCX,
    PC_RDX,
    PC_RBX,
    PC_RSP,
    PC_RBP,
    PC_RSI,
    PC_RDI,
    PC_R8,
    PC_R9,
    PC_R10,
    PC_R11,
    PC_R12,
    PC_R13,
    PC_R14,
    PC_R15,
    PC_RIP,
    PC_FS_BASE,
    PC_GS_BASE,
    PC_ZERO,
    PC_REGISTER_COUNT,
};

/* Of `flags`, which is AX after LAHF and SETO AL. */
enum {
    PC_OVERFLOW = 1 << 0,
    PC_CARRY = 1 << 8,
    PC_PARITY = 1 << 10,
    PC_ZERO_FLAG = 1 << 14,
    PC_SIGN = 1 << 15,
};

enum { PC_GENERAL_REGISTERS = PC_RIP };
enum { PC_VECTOR_SIZE = 64, PC_VECTOR_REGISTERS = 32, PC_MASK_REGISTERS = 8 };

struct pc_registers {
    uint64_t general[PC_REGISTER_COUNT];
    uint16_t flags;
    bool counts_down; /* the direction flag */
    uint64_t masks[PC_MASK_REGISTERS];
    _Alignas(64) uint8_t vectors[PC_VECTOR_REGISTERS][PC_VECTOR_SIZE];
    _Alignas(64) uint8_t extended[4096]; /* as XSAVE wrote it, the x87 unit's state first */
};

/* This processor's vector registers. A part that it lacks has offset 0 in the XSAVE area. */
struct pc_vector_layout {
    unsigned width;
    unsigned upper_ymm, masks, upper_zmm, further_zmm;
};

struct pc_vector_layout pc_find_vector_layout(void);

struct user_regs_struct;

/* Of a thread that is stopped under ptrace. */
bool pc_read_registers(pid_t tid, const struct user_regs_struct *general,
                       const struct pc_vector_layout *layout, struct pc_registers *ret);

#endif
