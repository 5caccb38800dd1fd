/* Running one instruction natively, on the copy of the registers.
 *
 * A stub loads the registers that the instruction uses, runs it, and stores them again. Its memory
 * operand is redirected to a buffer, so it can reach no other memory whatever the registers hold.
 * The x87 unit and MXCSR stay loaded for a whole burst. */
#ifndef PC_RECORD_X86_64_STUBS_H
#define PC_RECORD_X86_64_STUBS_H

#include "record/x86_64/registers.h"

#include <Zydis/Zydis.h>

enum { PC_LARGEST_OPERAND = 64, PC_LONGEST_STUB = 512 };

/* Stubs address all this relative to themselves. */
struct pc_stubs {
    struct pc_registers registers;
    _Alignas(64) uint8_t operand[PC_LARGEST_OPERAND];
    uint64_t saved[PC_GENERAL_REGISTERS]; /* of the calling function */
    struct pc_vector_layout layout;
    size_t code_used;
    _Alignas(4096) uint8_t code[4 << 20];
};

struct pc_decoded {
    const uint8_t *bytes;
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

typedef void pc_stub_fn(void);

/* Returns NULL unless the instruction is known to be harmless. There must be room for the longest
 * stub. *ret_memory is its memory operand, or NULL. */
pc_stub_fn *pc_make_stub(struct pc_stubs *stubs, const struct pc_decoded *decoded,
                         const ZydisDecodedOperand **ret_memory);

/* The number of a general register of any width. */
static inline uint8_t pc_general_number(ZydisRegister name)
{
    return (uint8_t)ZydisRegisterGetId(
        ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name));
}

#endif
