/* AArch64 instructions. Each is one word, so only branches need telling apart. Their encodings are
 * matched here because Capstone 4 refuses those with pointer authentication, and all of SVE. */
#include "code/aarch64_listing.h"

enum { WORD = 4 };

static const struct branch_encoding {
    uint32_t mask, bits;
    enum pc_instruction_class class;
    uint8_t offset_shift, offset_width; /* of the field that holds the distance in words */
} branches[] = {
    {0xfc000000, 0x14000000, PC_DIRECT_JUMP, 0, 26},      /* b */
    {0xfc000000, 0x94000000, PC_CALL, 0, 26},             /* bl */
    {0xff000000, 0x54000000, PC_CONDITIONAL_JUMP, 5, 19}, /* b.cond, bc.cond */
    {0x7e000000, 0x34000000, PC_CONDITIONAL_JUMP, 5, 19}, /* cbz, cbnz */
    {0x7e000000, 0x36000000, PC_CONDITIONAL_JUMP, 5, 14}, /* tbz, tbnz */
    {0x7e000000, 0x74000000, PC_CONDITIONAL_JUMP, 5, 9},  /* cb<cond> */
    {0xfefff000, 0xd61f0000, PC_INDIRECT_JUMP, 0, 0},     /* br, braa, brab */
    {0xfefff000, 0xd63f0000, PC_CALL, 0, 0},              /* blr, blraa, blrab */
    {0xfffff000, 0xd65f0000, PC_RETURN, 0, 0},            /* ret, retaa, retab */
    {0xfffff000, 0xd69f0000, PC_RETURN, 0, 0},            /* eret, eretaa, eretab */
    {0xffc0001f, 0x5500001f, PC_RETURN, 0, 0},            /* retaasppc, retabsppc */
};

static struct pc_instruction classify(uint32_t word, uint64_t address)
{
    struct pc_instruction instruction = {.address = address, .size = WORD};
    for (size_t i = 0; i < PC_COUNT_OF(branches); i++) {
        const struct branch_encoding *branch = &branches[i];
        if ((word & branch->mask) != branch->bits)
            continue;
        instruction.class = (uint8_t)branch->class;
        instruction.is_direct = branch->offset_width != 0;
        if (instruction.is_direct) {
            uint32_t sign = 1U << (branch->offset_width - 1);
            uint32_t field = (word >> branch->offset_shift) & (2 * sign - 1);
            instruction.displacement = ((int32_t)(field ^ sign) - (int32_t)sign) * WORD;
        }
        break;
    }
    return instruction;
}

static struct profconv_error *decode(struct pc_text code, size_t size, uint64_t address,
                                     pc_instructions *instructions)
{
    for (size_t at = pc_padding(address, WORD); at < size && at + WORD <= code.length; at += WORD)
        PC_TRY(pc_vector_push(instructions, classify(pc_load_u32(code.bytes + at), address + at)));
    return NULL;
}

const struct pc_machine pc_aarch64 = {decode, pc_print_aarch64};
