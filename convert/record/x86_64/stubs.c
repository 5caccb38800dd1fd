#include "record/x86_64/stubs.h"

#include <string.h>

/* What compilers and libraries compute with. All that is not listed ends a burst, and so do the
 * listed instructions that have an operand of a kind that `add_operand` does not know. */
static bool only_computes(const ZydisDecodedInstruction *instruction)
{
    if (instruction->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED)
        return false;
    switch (instruction->meta.isa_ext) {
    case ZYDIS_ISA_EXT_BASE:
    case ZYDIS_ISA_EXT_LONGMODE:
        break;
    case ZYDIS_ISA_EXT_RTM: /* glibc's string functions ask whether they are in a transaction */
        return instruction->mnemonic == ZYDIS_MNEMONIC_XTEST;
    case ZYDIS_ISA_EXT_AVX512EVEX:
        /* These use more registers than they name. */
        return instruction->meta.category != ZYDIS_CATEGORY_AVX512_4FMAPS &&
               instruction->meta.category != ZYDIS_CATEGORY_AVX512_4VNNIW &&
               instruction->meta.category != ZYDIS_CATEGORY_AVX512_VP2INTERSECT;
    case ZYDIS_ISA_EXT_ADOX_ADCX:
    case ZYDIS_ISA_EXT_AES:
    case ZYDIS_ISA_EXT_AVX:
    case ZYDIS_ISA_EXT_AVX2:
    case ZYDIS_ISA_EXT_AVX512VEX:
    case ZYDIS_ISA_EXT_AVXAES:
    case ZYDIS_ISA_EXT_AVX_VNNI:
    case ZYDIS_ISA_EXT_BMI1:
    case ZYDIS_ISA_EXT_BMI2:
    case ZYDIS_ISA_EXT_F16C:
    case ZYDIS_ISA_EXT_FMA:
    case ZYDIS_ISA_EXT_GFNI:
    case ZYDIS_ISA_EXT_LZCNT:
    case ZYDIS_ISA_EXT_MOVBE:
    case ZYDIS_ISA_EXT_PCLMULQDQ:
    case ZYDIS_ISA_EXT_SHA:
    case ZYDIS_ISA_EXT_SSE:
    case ZYDIS_ISA_EXT_SSE2:
    case ZYDIS_ISA_EXT_SSE3:
    case ZYDIS_ISA_EXT_SSE4:
    case ZYDIS_ISA_EXT_SSE4A:
    case ZYDIS_ISA_EXT_SSSE3:
    case ZYDIS_ISA_EXT_VAES:
    case ZYDIS_ISA_EXT_VPCLMULQDQ:
    case ZYDIS_ISA_EXT_X87:
        return true;
    default:
        return false;
    }
    switch (instruction->meta.category) {
    case ZYDIS_CATEGORY_BINARY:
    case ZYDIS_CATEGORY_BITBYTE:
    case ZYDIS_CATEGORY_CMOV:
    case ZYDIS_CATEGORY_CONVERT:
    case ZYDIS_CATEGORY_DATAXFER:
    case ZYDIS_CATEGORY_LOGICAL:
    case ZYDIS_CATEGORY_ROTATE:
    case ZYDIS_CATEGORY_SEMAPHORE:
    case ZYDIS_CATEGORY_SETCC:
    case ZYDIS_CATEGORY_SHIFT:
        return true;
    default:
        return instruction->mnemonic == ZYDIS_MNEMONIC_CLC ||
               instruction->mnemonic == ZYDIS_MNEMONIC_STC ||
               instruction->mnemonic == ZYDIS_MNEMONIC_CMC ||
               instruction->mnemonic == ZYDIS_MNEMONIC_LAHF ||
               instruction->mnemonic == ZYDIS_MNEMONIC_SAHF;
    }
}

/* With its bit number in a register, a bit test reaches far beyond its operand. */
static bool reaches_past_operand(const struct pc_decoded *decoded)
{
    ZydisMnemonic name = decoded->instruction.mnemonic;
    return (name == ZYDIS_MNEMONIC_BT || name == ZYDIS_MNEMONIC_BTC || name == ZYDIS_MNEMONIC_BTR ||
            name == ZYDIS_MNEMONIC_BTS) &&
           decoded->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
}

/* Sets of registers, by their numbers. */
struct register_set {
    uint32_t general, vectors, masks;
};

struct uses {
    struct register_set all, written;
    bool flags;
    const ZydisDecodedOperand *memory;
};

static bool add_register(struct register_set *set, ZydisRegister name)
{
    switch (ZydisRegisterGetClass(name)) {
    case ZYDIS_REGCLASS_GPR8:
    case ZYDIS_REGCLASS_GPR16:
    case ZYDIS_REGCLASS_GPR32:
    case ZYDIS_REGCLASS_GPR64:
        set->general |= 1U << pc_general_number(name);
        return pc_general_number(name) < PC_GENERAL_REGISTERS;
    case ZYDIS_REGCLASS_XMM:
    case ZYDIS_REGCLASS_YMM:
    case ZYDIS_REGCLASS_ZMM:
        set->vectors |= 1U << ZydisRegisterGetId(name);
        return true;
    case ZYDIS_REGCLASS_MASK:
        set->masks |= 1U << ZydisRegisterGetId(name);
        return true;
    case ZYDIS_REGCLASS_FLAGS:
    case ZYDIS_REGCLASS_X87:
        return true;
    default:
        return name == ZYDIS_REGISTER_MXCSR || name == ZYDIS_REGISTER_X87CONTROL ||
               name == ZYDIS_REGISTER_X87STATUS || name == ZYDIS_REGISTER_X87TAG;
    }
}

static bool add_operand(struct uses *uses, const struct pc_decoded *decoded,
                        const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        uses->flags |= ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_FLAGS;
        if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            add_register(&uses->written, operand->reg.value);
        return add_register(&uses->all, operand->reg.value);
    }
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
        return operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    bool can_be_redirected = !uses->memory && operand->mem.type == ZYDIS_MEMOP_TYPE_MEM &&
                             operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM &&
                             operand->size >= 8 && operand->size <= 8 * PC_LARGEST_OPERAND;
    uses->memory = operand;
    return can_be_redirected && !reaches_past_operand(decoded);
}

static void put(struct pc_stubs *stubs, const void *bytes, size_t size)
{
    memcpy(stubs->code + stubs->code_used, bytes, size);
    stubs->code_used += size;
}

#define PUT(stubs, ...)                                                                            \
    put(stubs, (const uint8_t[]){__VA_ARGS__}, sizeof(const uint8_t[]){__VA_ARGS__})

/* The ModRM byte and displacement for [RIP + X], where `following` bytes end the instruction. */
static void put_operand(struct pc_stubs *stubs, unsigned number, const void *address,
                        size_t following)
{
    PUT(stubs, (uint8_t)((number & 7) << 3 | 5));
    uintptr_t end = (uintptr_t)(stubs->code + stubs->code_used) + sizeof(int32_t) + following;
    put(stubs, &(uint32_t){(uint32_t)((uintptr_t)address - end)}, sizeof(uint32_t));
}

enum direction { LOAD, STORE };

static void move_general(struct pc_stubs *stubs, enum direction direction, uint32_t set,
                         const uint64_t *values)
{
    for (; set; set &= set - 1) {
        unsigned number = (unsigned)__builtin_ctz(set);
        PUT(stubs, number & 8 ? 0x4c : 0x48, direction == LOAD ? 0x8b : 0x89); /* mov */
        put_operand(stubs, number, &values[number], 0);
    }
}

static void move_vectors(struct pc_stubs *stubs, enum direction direction, uint32_t set,
                         unsigned width)
{
    for (; set; set &= set - 1) {
        unsigned number = (unsigned)__builtin_ctz(set);
        unsigned bit_3 = number & 8 ? 0 : 0x80; /* VEX and EVEX invert them */
        unsigned bit_4 = number & 16 ? 0 : 0x10;
        if (width == 64 || number & 16)
            PUT(stubs, 0x62, (uint8_t)(bit_3 | bit_4 | 0x61), 0x7c, 0x48);
        else if (width == 32)
            PUT(stubs, 0xc5, (uint8_t)(bit_3 | 0x7c));
        else
            PUT(stubs, number & 8 ? 0x44 : 0x40, 0x0f);
        PUT(stubs, direction == LOAD ? 0x10 : 0x11); /* movups */
        put_operand(stubs, number, stubs->registers.vectors[number], 0);
    }
}

static void move_registers(struct pc_stubs *stubs, enum direction direction,
                           struct register_set set, unsigned vector_width)
{
    move_general(stubs, direction, set.general, stubs->registers.general);
    move_vectors(stubs, direction, set.vectors, vector_width);
    for (; set.masks; set.masks &= set.masks - 1) {
        unsigned number = (unsigned)__builtin_ctz(set.masks);
        PUT(stubs, 0xc4, 0xe1, 0xf8, direction == LOAD ? 0x90 : 0x91); /* kmovq */
        put_operand(stubs, number, &stubs->registers.masks[number], 0);
    }
}

static void put_redirected(struct pc_stubs *stubs, const struct pc_decoded *decoded)
{
    enum { FS = 0x64, GS = 0x65, ADDRESS_SIZE = 0x67, WITHOUT_EFFECT = 0x3e };
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    size_t modrm = instruction->raw.modrm.offset;
    for (size_t i = 0; i < modrm; i++) {
        uint8_t byte = decoded->bytes[i];
        bool changes_address =
            i < instruction->raw.prefix_count && (byte == FS || byte == GS || byte == ADDRESS_SIZE);
        PUT(stubs, changes_address ? WITHOUT_EFFECT : byte);
    }
    size_t rest = modrm + 1 + ((instruction->attributes & ZYDIS_ATTRIB_HAS_SIB) != 0) +
                  instruction->raw.disp.size / 8U;
    put_operand(stubs, instruction->raw.modrm.reg, stubs->operand, instruction->length - rest);
    put(stubs, decoded->bytes + rest, instruction->length - rest);
}

pc_stub_fn *pc_make_stub(struct pc_stubs *stubs, const struct pc_decoded *decoded,
                         const ZydisDecodedOperand **ret_memory)
{
    enum { CALLEE_SAVED = 1 << PC_RBX | 1 << PC_RSP | 1 << PC_RBP | 0xf << PC_R12 };
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    struct uses uses = {0};
    if (!only_computes(instruction))
        return NULL;
    for (size_t i = 0; i < instruction->operand_count; i++) {
        if (!add_operand(&uses, decoded, &decoded->operands[i]))
            return NULL;
    }
    /* SSE leaves the upper part of a register alone, and later encodings clear it. */
    bool is_wide = instruction->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY;
    unsigned width = is_wide ? stubs->layout.width : 16;

    const uint8_t *start = stubs->code + stubs->code_used;
    PUT(stubs, 0xf3, 0x0f, 0x1e, 0xfa); /* endbr64 */
    move_general(stubs, STORE, uses.all.general & CALLEE_SAVED, stubs->saved);
    if (uses.flags) {
        PUT(stubs, 0x0f, 0xb7); /* movzx eax, flags */
        put_operand(stubs, PC_RAX, &stubs->registers.flags, 0);
        PUT(stubs, 0x04, 0x7f, 0x9e); /* add al, 127; sahf */
    }
    move_registers(stubs, LOAD, uses.all, width);
    if (uses.memory)
        put_redirected(stubs, decoded);
    else
        put(stubs, decoded->bytes, instruction->length);
    move_registers(stubs, STORE, uses.written, width);
    if (uses.flags) {
        PUT(stubs, 0x9f, 0x0f, 0x90, 0xc0, 0x66, 0x89); /* lahf; seto al; mov flags, ax */
        put_operand(stubs, PC_RAX, &stubs->registers.flags, 0);
    }
    move_general(stubs, LOAD, uses.all.general & CALLEE_SAVED, stubs->saved);
    if (is_wide && uses.all.vectors)
        PUT(stubs, 0xc5, 0xf8, 0x77); /* vzeroupper */
    PUT(stubs, 0xc3);                 /* ret */

    pc_stub_fn *stub = NULL;
    memcpy((void *)&stub, (const void *)&start, sizeof stub);
    *ret_memory = uses.memory;
    return stub;
}
