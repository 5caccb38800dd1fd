#include "record/x86_64/instructions.h"

#ifdef __x86_64__

#include "support/base/table.h"

#include <sys/mman.h>

bool pc_instruction_cache_init(struct pc_instruction_cache *cache)
{
    ZydisDecoderInit(&cache->decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    cache->stubs.layout = pc_find_vector_layout();
    // NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec): stubs are added as others run
    return mprotect(cache->stubs.code, sizeof cache->stubs.code,
                    PROT_READ | PROT_WRITE | PROT_EXEC) == 0;
}

static uint8_t part_of_address(ZydisRegister name)
{
    if (name == ZYDIS_REGISTER_NONE)
        return PC_ZERO;
    return ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_IP ? PC_RIP : pc_general_number(name);
}

static void set_operand(struct pc_instruction_ahead *ahead, const struct pc_decoded *decoded,
                        const ZydisDecodedOperand *operand)
{
    ahead->size = (uint8_t)(operand->size / 8);
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        ahead->base = pc_general_number(operand->reg.value);
    } else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        ahead->base = operand->imm.is_relative ? PC_RIP : PC_ZERO;
        ahead->displacement = operand->imm.value.s;
    } else {
        ahead->in_memory = operand->mem.type == ZYDIS_MEMOP_TYPE_MEM;
        ahead->is_written = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
        ahead->has_short_address = decoded->instruction.address_width == 32;
        if (ahead->in_memory && operand->mem.segment == ZYDIS_REGISTER_FS)
            ahead->segment = PC_FS_BASE;
        if (ahead->in_memory && operand->mem.segment == ZYDIS_REGISTER_GS)
            ahead->segment = PC_GS_BASE;
        ahead->base = part_of_address(operand->mem.base);
        ahead->index = part_of_address(operand->mem.index);
        ahead->scale = operand->mem.scale;
        ahead->displacement = operand->mem.disp.value;
    }
}

static bool is_whole_register(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
           ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_GPR64;
}

/* For a push, jump or call, whose operand is a word. */
static enum pc_operation with_word(struct pc_instruction_ahead *ahead,
                                   const struct pc_decoded *decoded, enum pc_operation operation)
{
    const ZydisDecodedOperand *operand = decoded->operands;
    if (decoded->instruction.operand_width != 64 ||
        decoded->instruction.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
        !(is_whole_register(operand) || operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE ||
          operand->type == ZYDIS_OPERAND_TYPE_MEMORY))
        return PC_END_BURST;
    set_operand(ahead, decoded, operand);
    return operation;
}

static enum pc_operation conditional_jump(struct pc_instruction_ahead *ahead,
                                          const struct pc_decoded *decoded)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    uint8_t first = instruction->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT ? 0x70 : 0x80;
    if (instruction->mnemonic == ZYDIS_MNEMONIC_JRCXZ)
        return with_word(ahead, decoded, PC_JUMP_IF_NO_COUNT);
    if (instruction->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY ||
        (instruction->opcode & 0xf0) != first)
        return PC_END_BURST;
    ahead->condition = instruction->opcode & 0xf;
    return with_word(ahead, decoded, PC_JUMP_IF);
}

static enum pc_operation string_operation(struct pc_instruction_ahead *ahead,
                                          const ZydisDecodedInstruction *instruction)
{
    ZydisInstructionAttributes has = instruction->attributes;
    if (instruction->address_width != 64 ||
        (has & (ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS)))
        return PC_END_BURST;
    ahead->size = instruction->opcode & 1 ? instruction->operand_width / 8 : 1;
    if (has & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE))
        ahead->condition = has & ZYDIS_ATTRIB_HAS_REPNE ? PC_WHILE_UNEQUAL : PC_WHILE_EQUAL;
    switch (instruction->opcode & ~1) {
    case 0xa4:
        return PC_MOVE_STRING;
    case 0xa6:
        return PC_COMPARE_STRINGS;
    case 0xaa:
        return PC_STORE_STRING;
    case 0xac:
        return PC_LOAD_STRING;
    case 0xae:
        return PC_SCAN_STRING;
    default:
        return PC_END_BURST;
    }
}

static enum pc_operation by_category(struct pc_stubs *stubs, struct pc_instruction_ahead *ahead,
                                     const struct pc_decoded *decoded)
{
    const ZydisDecodedOperand *memory = NULL;
    switch (decoded->instruction.meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        return conditional_jump(ahead, decoded);
    case ZYDIS_CATEGORY_STRINGOP:
        return string_operation(ahead, &decoded->instruction);
    case ZYDIS_CATEGORY_PREFETCH:
        return PC_DO_NOTHING;
    default:
        ahead->stub = pc_make_stub(stubs, decoded, &memory);
        if (memory)
            set_operand(ahead, decoded, memory);
        return ahead->stub ? PC_RUN_STUB : PC_END_BURST;
    }
}

static enum pc_operation translate(struct pc_stubs *stubs, struct pc_instruction_ahead *ahead,
                                   const struct pc_decoded *decoded)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
    case ZYDIS_MNEMONIC_ENDBR64:
    case ZYDIS_MNEMONIC_LFENCE:
    case ZYDIS_MNEMONIC_MFENCE:
    case ZYDIS_MNEMONIC_SFENCE:
        return PC_DO_NOTHING;
    case ZYDIS_MNEMONIC_LEA:
        set_operand(ahead, decoded, &decoded->operands[1]);
        ahead->destination = pc_general_number(decoded->operands[0].reg.value);
        ahead->has_short_address |= instruction->operand_width == 32;
        return instruction->operand_width == 16 ? PC_END_BURST : PC_LOAD_ADDRESS;
    case ZYDIS_MNEMONIC_PUSH:
        return with_word(ahead, decoded, PC_PUSH);
    case ZYDIS_MNEMONIC_POP:
        return with_word(ahead, decoded, PC_POP);
    case ZYDIS_MNEMONIC_LEAVE:
        return instruction->operand_width == 64 ? PC_LEAVE : PC_END_BURST;
    case ZYDIS_MNEMONIC_JMP:
        return with_word(ahead, decoded, PC_JUMP);
    case ZYDIS_MNEMONIC_CALL:
        return with_word(ahead, decoded, PC_CALL);
    case ZYDIS_MNEMONIC_RET:
        return instruction->opcode == 0xc3 && instruction->operand_width == 64 ? PC_RETURN
                                                                               : PC_END_BURST;
    case ZYDIS_MNEMONIC_CLD:
    case ZYDIS_MNEMONIC_STD:
        ahead->condition = instruction->mnemonic == ZYDIS_MNEMONIC_STD;
        return PC_SET_DIRECTION;
    case ZYDIS_MNEMONIC_VZEROALL:
    case ZYDIS_MNEMONIC_VZEROUPPER:
        ahead->size = instruction->mnemonic == ZYDIS_MNEMONIC_VZEROUPPER ? 16 : 0;
        return PC_CLEAR_VECTORS;
    default:
        return by_category(stubs, ahead, decoded);
    }
}

const struct pc_instruction_ahead *pc_find_instruction(struct pc_instruction_cache *cache,
                                                       const struct pc_code_window *window)
{
    if (cache->count == PC_MOST_CACHED ||
        sizeof cache->stubs.code - cache->stubs.code_used < PC_LONGEST_STUB) {
        memset(cache->slots, 0, sizeof cache->slots);
        memset(cache->items, 0, sizeof cache->items);
        cache->count = cache->stubs.code_used = 0;
    }
    uint32_t *slot = NULL;
    for (size_t at = pc_hash_pair(pc_load_u64(window->bytes), pc_load_u64(window->bytes + 8));
         *(slot = &cache->slots[at % PC_COUNT_OF(cache->slots)]); at++) {
        if (PC_SAME_BYTES(cache->items[*slot].window, *window))
            return &cache->items[*slot];
    }

    *slot = (uint32_t)++cache->count;
    struct pc_instruction_ahead *ahead = &cache->items[*slot];
    struct pc_decoded decoded;
    decoded.bytes = window->bytes;
    *ahead = (struct pc_instruction_ahead){
        .window = *window, .segment = PC_ZERO, .base = PC_ZERO, .index = PC_ZERO};
    if (ZYAN_SUCCESS(ZydisDecoderDecodeFull(&cache->decoder, window->bytes, sizeof window->bytes,
                                            &decoded.instruction, decoded.operands))) {
        ahead->length = decoded.instruction.length;
        ahead->operation = (uint8_t)translate(&cache->stubs, ahead, &decoded);
    }
    return ahead;
}

#endif
