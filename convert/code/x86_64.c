/* x86-64 instructions, decoded by Zydis and delimited as LLVM does. */
#include "code/machine.h"

#include "support/io/sink.h"

#include <Zydis/Zydis.h>

enum { LOCK = 0xf0, XACQUIRE = 0xf2, XRELEASE = 0xf3, NOP = 0x90 };
enum { ESCAPE = 0x0f, REX = 0x40, EVEX = 0x62, OPERAND_SIZE = 0x66, VEX3 = 0xc4, REX2 = 0xd5 };

/* LLVM makes an instruction of a leading lock or lock elision prefix. */
static bool is_lone_prefix(struct pc_text code)
{
    uint8_t first = (uint8_t)code.bytes[0];
    if (first == LOCK)
        return true;
    if ((first != XACQUIRE && first != XRELEASE) || code.length < 2)
        return false;
    uint8_t next = (uint8_t)code.bytes[1];
    bool is_locked = next == LOCK || (next & 0xfe) == 0x86 || (next & 0xf8) == NOP; /* or xchg */
    if (first == XACQUIRE)
        return is_locked;
    bool is_store = (next & 0xfe) == 0x88 || (next & 0xfe) == 0xc6;
    bool is_pause = next == NOP;
    return (is_locked || is_store) && !is_pause;
}

static enum pc_instruction_class class_of(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
        return PC_CALL;
    case ZYDIS_MNEMONIC_RET:
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
        return PC_RETURN;
    case ZYDIS_MNEMONIC_JMP:
        return decoded->raw.imm[0].is_relative ? PC_DIRECT_JUMP : PC_INDIRECT_JUMP;
    default:
        return decoded->raw.imm[0].is_relative ? PC_CONDITIONAL_JUMP : PC_PLAIN;
    }
}

static size_t count_prefixes(struct pc_text code)
{
    static const char prefixes[] = "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3";
    size_t limit = pc_min(code.length, PC_MAX_INSTRUCTION_SIZE) - 1;
    size_t count = 0;
    while (count < limit && (memchr(prefixes, code.bytes[count], sizeof prefixes - 1) ||
                             (code.bytes[count] & 0xf0) == REX))
        count++;
    return count;
}

/* How far to skip what does not decode: over its prefixes and its opcode. */
static size_t undecodable_size(struct pc_text code)
{
    struct pc_text rest = pc_text_from(code, count_prefixes(code));
    size_t escapes = 0;
    if (pc_text_starts_with(rest, "\x0f"))
        escapes =
            pc_text_starts_with(rest, "\x0f\x38") || pc_text_starts_with(rest, "\x0f\x3a") ? 2 : 1;
    return code.length - rest.length + escapes + 1;
}

enum { ADD = 0x03, IMUL_IMM32 = 0x69, IMUL_IMM8 = 0x6b };

/* An old opcode that is followed by the same fields as a new one. */
struct stand_in {
    size_t replaced; /* bytes of the new opcode; 0: it has no stand-in */
    size_t size;
    uint8_t bytes[3];
};

/* Every VEX and EVEX opcode that Zydis may not know has a ModRM byte. */
static struct stand_in vector_stand_in(size_t replaced, unsigned map, uint8_t opcode,
                                       bool is_16_bit)
{
    enum { APX_MAP = 4 };
    static const char map_1_imm8[] = "\x70\x71\x72\x73\xc2\xc4\xc5\xc6";
    static const char apx_imm8[] = "\x24\x2c"; /* shld, shrd */
    static const char apx_as_before[] = "\x69\x6b\x80\x81\x83\xc0\xc1\xf6\xf7";
    uint8_t old = ADD;
    if (map == 3 || (map == 1 && memchr(map_1_imm8, opcode, sizeof map_1_imm8 - 1)) ||
        (map == APX_MAP && memchr(apx_imm8, opcode, sizeof apx_imm8 - 1)))
        old = IMUL_IMM8;
    else if (map == APX_MAP && memchr(apx_as_before, opcode, sizeof apx_as_before - 1))
        old = opcode;
    else if (map == 7)
        return (struct stand_in){replaced, 1, {IMUL_IMM32}};
    bool is_map = map >= 1 && map <= 6;
    return (struct stand_in){is_map ? replaced : 0, 2, {is_16_bit ? OPERAND_SIZE : REX, old}};
}

static struct stand_in stand_in_for(const uint8_t *at)
{
    switch (at[0]) {
    case ESCAPE:
        if (at[1] == 0x38)
            return (struct stand_in){3, 1, {ADD}};
        return (struct stand_in){at[1] == 0x01 ? 2 : 0, 1, {ADD}};
    case VEX3:
        return vector_stand_in(4, at[1] & 0x1f, at[3], false);
    case EVEX:
        return vector_stand_in(5, at[1] & 7, at[4], (at[2] & 0x83) == 1);
    case REX2:
        return (struct stand_in){2, at[1] & 0x80 ? 2 : 1, {REX | (at[1] & 0xf), ESCAPE}};
    default:
        return (struct stand_in){0};
    }
}

/* Extensions newer than Zydis, such as AVX10.2 and APX, must not shift the instructions after
 * them. Their sizes and branches come from decoding a stand-in. */
static bool decode_newer(const ZydisDecoder *decoder, struct pc_text code,
                         ZydisDecodedInstruction *ret)
{
    uint8_t bytes[2 * PC_MAX_INSTRUCTION_SIZE] = {0};
    memcpy(bytes, code.bytes, pc_min(code.length, PC_MAX_INSTRUCTION_SIZE));
    size_t prefixes = count_prefixes(code);
    struct stand_in old = stand_in_for(bytes + prefixes);
    if (old.replaced == 0)
        return false;
    size_t shorter_by = old.replaced - old.size;
    memmove(bytes + shorter_by, bytes, prefixes);
    memcpy(bytes + shorter_by + prefixes, old.bytes, old.size);
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(decoder, NULL, bytes + shorter_by,
                                                  PC_MAX_INSTRUCTION_SIZE - shorter_by, ret)))
        return false;
    ret->length = (uint8_t)(ret->length + shorter_by);
    return ret->length <= code.length;
}

static struct profconv_error *decode(struct pc_text code, size_t size, uint64_t address,
                                     pc_instructions *instructions)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    for (size_t at = 0; at < size;) {
        struct pc_text rest = pc_text_from(code, at);
        struct pc_instruction instruction = {.address = address + at, .size = 1};
        if (!is_lone_prefix(rest)) {
            ZydisDecodedInstruction decoded;
            if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, rest.bytes, rest.length,
                                                          &decoded)) &&
                !decode_newer(&decoder, rest, &decoded)) {
                at += undecodable_size(rest);
                continue;
            }
            instruction.size = decoded.length;
            instruction.class = (uint8_t)class_of(&decoded);
            instruction.is_trap =
                decoded.mnemonic == ZYDIS_MNEMONIC_UD2 || decoded.mnemonic == ZYDIS_MNEMONIC_HLT;
            instruction.is_direct = decoded.raw.imm[0].is_relative;
            if (instruction.is_direct)
                instruction.displacement = (int32_t)(decoded.length + decoded.raw.imm[0].value.s);
        }
        PC_TRY(pc_vector_push(instructions, instruction));
        at += instruction.size;
    }
    return NULL;
}

static void print_one(const ZydisDecoder *decoder, const ZydisFormatter *formatter,
                      struct pc_text bytes, uint64_t address, struct profconv_sink *sink)
{
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    char text[256];
    uint8_t first = (uint8_t)bytes.bytes[0];
    if (ZYAN_SUCCESS(
            ZydisDecoderDecodeFull(decoder, bytes.bytes, bytes.length, &decoded, operands)) &&
        ZYAN_SUCCESS(ZydisFormatterFormatInstruction(formatter, &decoded, operands,
                                                     decoded.operand_count_visible, text,
                                                     sizeof text, address, NULL))) {
        pc_put_string(sink, text);
    } else if (first == LOCK) {
        pc_put_string(sink, "lock");
    } else if (bytes.length == 1) {
        pc_put_string(sink, first == XACQUIRE ? "xacquire" : "xrelease");
    } else {
        pc_put_string(sink, ".inst\t");
        pc_put_hex_bytes(sink, bytes.bytes, bytes.length);
    }
    pc_put_char(sink, '\0');
}

static struct profconv_error *print(struct pc_text code, uint64_t address,
                                    const struct pc_instruction *instructions, size_t count,
                                    struct profconv_sink *sink)
{
    ZydisDecoder decoder;
    ZydisFormatter formatter;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                              ZYDIS_PADDING_DISABLED);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE);
    for (size_t i = 0; i < count; i++) {
        struct pc_text bytes = {code.bytes + (instructions[i].address - address),
                                instructions[i].size};
        print_one(&decoder, &formatter, bytes, instructions[i].address, sink);
    }
    return pc_sink_check(sink);
}

const struct pc_machine pc_x86_64 = {decode, print};
