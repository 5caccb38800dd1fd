/* What differs between processors. */
#ifndef PC_CODE_MACHINE_H
#define PC_CODE_MACHINE_H

#include "support/base/memory.h"
#include "support/base/text.h"

#include <profconv/io.h>

enum pc_instruction_class {
    PC_PLAIN,
    PC_CONDITIONAL_JUMP,
    PC_INDIRECT_JUMP,
    PC_DIRECT_JUMP, /* from here on, execution never simply runs on to the next instruction */
    PC_CALL,
    PC_RETURN,
};

struct pc_instruction {
    uint64_t address;
    int32_t displacement; /* from `address` to a direct branch's target */
    uint8_t size;
    uint8_t class; /* an enum pc_instruction_class */
    bool is_direct;
    bool is_trap; /* ud2 or hlt, which are of the class PC_PLAIN */
};

static inline uint64_t pc_direct_target(struct pc_instruction instruction)
{
    return instruction.address + (uint64_t)(int64_t)instruction.displacement;
}

typedef PC_VECTOR(struct pc_instruction) pc_instructions;

struct pc_machine {
    /* Appends the instructions that start in the first `size` bytes of `code`, which lies at
     * `address`. The last may reach into the bytes after them. */
    struct profconv_error *(*decode)(struct pc_text code, size_t size, uint64_t address,
                                     pc_instructions *instructions);
    /* Appends the assembly text of each instruction, and a NUL after it. `code` starts at
     * `address`. */
    struct profconv_error *(*print)(struct pc_text code, uint64_t address,
                                    const struct pc_instruction *instructions, size_t count,
                                    struct profconv_sink *sink);
};

#define PC_MAX_INSTRUCTION_SIZE 15

extern const struct pc_machine pc_x86_64, pc_aarch64;

#endif
