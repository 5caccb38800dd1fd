/* Instructions in the form in which they are run ahead.
 *
 * They are cached by their bytes and not by their address. So all processes of one program share
 * them, and code that is generated anew is never mistaken for the old. */
#ifndef PC_RECORD_X86_64_INSTRUCTIONS_H
#define PC_RECORD_X86_64_INSTRUCTIONS_H

#include "record/x86_64/stubs.h"

enum pc_operation {
    PC_END_BURST,
    PC_RUN_STUB,
    PC_DO_NOTHING,
    PC_LOAD_ADDRESS,
    PC_PUSH,
    PC_POP,
    PC_LEAVE,
    PC_JUMP,
    PC_JUMP_IF, /* on `condition` */
    PC_JUMP_IF_NO_COUNT,
    PC_CALL,
    PC_RETURN,
    PC_SET_DIRECTION, /* to `condition` */
    PC_CLEAR_VECTORS, /* from byte `size` on */
    PC_MOVE_STRING,
    PC_STORE_STRING,
    PC_LOAD_STRING,
    PC_COMPARE_STRINGS,
    PC_SCAN_STRING,
};

/* The `condition` of a string instruction. */
enum { PC_ONCE, PC_WHILE_EQUAL, PC_WHILE_UNEQUAL };

/* The longest instruction and what follows it, or zeros past the end of the code. */
struct pc_code_window {
    uint8_t bytes[16];
};

/* Its operand is segment + base + index * scale + displacement, each an enum pc_register, or with
 * `in_memory` what lies at that address. A register or a constant is such a sum too. */
struct pc_instruction_ahead {
    struct pc_code_window window;
    pc_stub_fn *stub;
    int64_t displacement;
    uint8_t segment, base, index, scale;
    bool in_memory, is_written, has_short_address;
    uint8_t operation; /* enum pc_operation */
    uint8_t length;
    uint8_t size; /* of the operand, or of a string's element */
    uint8_t destination, condition;
};

enum { PC_MOST_CACHED = 1 << 16 };

struct pc_instruction_cache {
    ZydisDecoder decoder;
    size_t count;
    uint32_t slots[2 * PC_MOST_CACHED]; /* indexes, from 1 */
    struct pc_instruction_ahead items[PC_MOST_CACHED + 2];
    struct pc_stubs stubs;
};

/* The cache is zeroed memory. Returns false with errno set. */
bool pc_instruction_cache_init(struct pc_instruction_cache *cache);

/* The result lasts until the next call. It is followed by another item, which is often the
 * instruction that runs next. */
const struct pc_instruction_ahead *pc_find_instruction(struct pc_instruction_cache *cache,
                                                       const struct pc_code_window *window);

#endif
