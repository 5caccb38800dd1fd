/* x86-64 instructions, decoded by Zydis and delimited as LLVM does. */
#include "binary/machine.h"

#include "support/sink.h"

#include <Zydis/Zydis.h>

enum { LOCK = 0xf0, XACQUIRE = 0xf2, XRELEASE = 0xf3, NOP = 0x90 };

/* LLVM makes an instruction of a leading lock or lock elision prefix. Returns its name, or NULL. */
static const char *lone_prefix(struct pc_text code)
{
    uint8_t first = (uint8_t)code.bytes[0];
    if (first == LOCK)
        return "lock";
    if ((first != XACQUIRE && first != XRELEASE) || code.length < 2)
        return NULL;
    uint8_t next = (uint8_t)code.bytes[1];
    bool is_locked = next == LOCK || (next & 0xfe) == 0x86 || (next & 0xf8) == NOP; /* or xchg */
    if (first == XACQUIRE)
        return is_locked ? "xacquire" : NULL;
    bool is_store = (next & 0xfe) == 0x88 || (next & 0xfe) == 0xc6;
    bool is_pause = next == NOP;
    return (is_locked || is_store) && !is_pause ? "xrelease" : NULL;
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

/* How far to skip what does not decode: over its prefixes and its opcode. */
static size_t undecodable_size(struct pc_text code)
{
    static const char prefixes[] = "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3";
    size_t limit = pc_min(code.length, PC_MAX_INSTRUCTION_SIZE) - 1;
    size_t at = 0;
    while (at < limit && (memchr(prefixes, code.bytes[at], sizeof prefixes - 1) ||
                          (code.bytes[at] & 0xf0) == 0x40))
        at++;
    if (at < limit && code.bytes[at] == 0x0f) {
        at++;
        at += at < limit && (code.bytes[at] == 0x38 || code.bytes[at] == 0x3a);
    }
    return at + 1;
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
        if (!lone_prefix(rest)) {
            ZydisDecodedInstruction decoded;
            if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, rest.bytes, rest.length,
                                                          &decoded))) {
                at += undecodable_size(rest);
                continue;
            }
            instruction.size = decoded.length;
            instruction.class = (uint8_t)class_of(&decoded);
            instruction.is_direct = decoded.raw.imm[0].is_relative;
            if (instruction.is_direct)
                instruction.displacement = (int32_t)(decoded.length + decoded.raw.imm[0].value.s);
        }
        PC_TRY(pc_vector_push(instructions, instruction));
        at += instruction.size;
    }
    return NULL;
}

static struct profconv_error *print(struct pc_text code, uint64_t address,
                                    struct profconv_sink *sink)
{
    ZydisDisassembledInstruction decoded;
    if (ZYAN_SUCCESS(ZydisDisassembleATT(ZYDIS_MACHINE_MODE_LONG_64, address, code.bytes,
                                         code.length, &decoded)))
        pc_put_string(sink, decoded.text);
    else
        pc_put_string(sink, lone_prefix(code) ? lone_prefix(code) : "<unknown>");
    return NULL;
}

const struct pc_machine pc_x86_64 = {decode, print};
