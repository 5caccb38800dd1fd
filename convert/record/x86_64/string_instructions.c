#include "record/x86_64/string_instructions.h"

/* Those of CMP, for operands of `size` bytes. */
static uint16_t flags_of_comparison(uint64_t a, uint64_t b, unsigned size)
{
    enum { ADJUST = 1 << 12 };
    unsigned sign = 8 * size - 1;
    uint64_t difference = a - b;
    return (uint16_t)((a < b ? PC_CARRY : 0) | (a == b ? PC_ZERO_FLAG : 0) |
                      (difference >> sign & 1 ? PC_SIGN : 0) |
                      (((a ^ b) & (a ^ difference)) >> sign & 1 ? PC_OVERFLOW : 0) |
                      ((a ^ b ^ difference) & 0x10 ? ADJUST : 0) |
                      (__builtin_parity(difference & 0xff) ? 0 : PC_PARITY));
}

static bool run_element(const struct pc_instruction_ahead *instruction,
                        struct pc_registers *registers, struct pc_page_copies *memory)
{
    enum pc_operation operation = instruction->operation;
    uint64_t *general = registers->general;
    unsigned size = instruction->size;
    uint64_t step = registers->counts_down ? -(uint64_t)size : size;
    uint64_t value = 0;
    if (operation == PC_STORE_STRING || operation == PC_SCAN_STRING) {
        memcpy(&value, &general[PC_RAX], size);
    } else {
        if (!pc_load(memory, general[PC_RSI], &value, size))
            return false;
        general[PC_RSI] += step;
    }
    if (operation == PC_LOAD_STRING) {
        memcpy(&general[PC_RAX], &value, size == 4 ? sizeof value : size);
        return true;
    }
    uint64_t address = general[PC_RDI];
    general[PC_RDI] += step;
    if (operation == PC_MOVE_STRING || operation == PC_STORE_STRING)
        return pc_store(memory, address, &value, size);
    uint64_t other = 0;
    if (!pc_load(memory, address, &other, size))
        return false;
    registers->flags = flags_of_comparison(value, other, size);
    return true;
}

/* Moves or stores as many elements at once as lie in one page, and returns their number. */
static uint64_t run_in_bulk(const struct pc_instruction_ahead *instruction, uint64_t *general,
                            struct pc_page_copies *memory)
{
    bool moves = instruction->operation == PC_MOVE_STRING;
    size_t room = pc_left_in_page(general[PC_RDI]);
    /* A move to just ahead of its source repeats what it has written. */
    if (moves)
        room = pc_min(pc_min(room, pc_left_in_page(general[PC_RSI])),
                      general[PC_RDI] - general[PC_RSI]);
    size_t count = pc_min(general[PC_RCX], room / instruction->size);
    size_t size = count * instruction->size;
    uint8_t *to = pc_copy_of(memory, general[PC_RDI]);
    const uint8_t *from = moves ? pc_copy_of(memory, general[PC_RSI]) : to;
    if (!count || !to || !from)
        return 0;
    if (moves) {
        memmove(to, from, size);
        general[PC_RSI] += size;
    } else {
        memcpy(to, &general[PC_RAX], instruction->size);
        for (size_t done = instruction->size; done < size; done *= 2)
            memcpy(to + done, to, pc_min(done, size - done));
    }
    general[PC_RDI] += size;
    return count;
}

bool pc_run_string_instruction(const struct pc_instruction_ahead *instruction,
                               struct pc_registers *registers, struct pc_page_copies *memory)
{
    enum { MOST_STEPS = 1 << 14 };
    enum pc_operation operation = instruction->operation;
    bool writes = operation == PC_MOVE_STRING || operation == PC_STORE_STRING;
    bool compares = operation == PC_COMPARE_STRINGS || operation == PC_SCAN_STRING;
    uint64_t *count = &registers->general[PC_RCX];
    if (instruction->condition == PC_ONCE)
        return run_element(instruction, registers, memory);
    for (int steps = 0; *count; steps++) {
        uint64_t done = writes && !registers->counts_down
                            ? run_in_bulk(instruction, registers->general, memory)
                            : 0;
        if (steps == MOST_STEPS || (!done && !run_element(instruction, registers, memory)))
            return false;
        *count -= pc_max(done, 1);
        bool is_equal = registers->flags & PC_ZERO_FLAG;
        if (compares && is_equal != (instruction->condition == PC_WHILE_EQUAL))
            break;
    }
    return true;
}
