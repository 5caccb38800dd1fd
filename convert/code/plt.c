#include "code/plt.h"

#include <elf.h>

/* musl's elf.h lacks it. */
enum { AARCH64_IRELATIVE = 1032 };

bool pc_is_plt(const struct pc_section *section)
{
    struct pc_text name = pc_text_of(section->name);
    return pc_text_starts_with(name, ".plt") || pc_text_is(name, ".iplt");
}

static struct profconv_error *read_slots(struct pc_plt_reader *reader, const char *section_name,
                                         struct pc_text symbols, struct pc_text names)
{
    const struct pc_object *file = reader->file;
    bool is_x86 = file->processor == PC_X86_64;
    struct pc_text table = {0};
    PC_TRY(pc_section_content(file, pc_object_section(file, section_name), &table));
    for (size_t i = 0; i < table.length / sizeof(Elf64_Rela); i++) {
        Elf64_Rela relocation;
        memcpy(&relocation, table.bytes + i * sizeof relocation, sizeof relocation);
        uint64_t type = ELF64_R_TYPE(relocation.r_info);
        uint64_t index = ELF64_R_SYM(relocation.r_info);
        struct pc_plt_stub stub = {0};
        if (index && index < symbols.length / sizeof(Elf64_Sym)) {
            uint32_t name = pc_load_u32(symbols.bytes + index * sizeof(Elf64_Sym) +
                                        offsetof(Elf64_Sym, st_name));
            stub.symbol = pc_text_of(names.bytes + pc_min(name, names.length));
        } else if (type == (is_x86 ? R_X86_64_IRELATIVE : AARCH64_IRELATIVE)) {
            stub.resolver = (uint64_t)relocation.r_addend;
        } else {
            continue;
        }
        struct pc_plt_slot *slot = NULL;
        PC_TRY(pc_plt_slots_insert(&reader->slots, relocation.r_offset, &slot));
        slot->stub = stub;
    }
    return NULL;
}

static struct profconv_error *read_all_slots(struct pc_plt_reader *reader)
{
    static const char *const tables[] = {".rela.dyn", ".rela.plt"};
    const struct pc_object *file = reader->file;
    struct pc_text symbols = {0};
    struct pc_text names = {0};
    PC_TRY(pc_section_content(file, pc_object_section(file, ".dynsym"), &symbols));
    PC_TRY(pc_section_content(file, pc_object_section(file, ".dynstr"), &names));
    /* Of a static program BOLT reads only the first, and leaves the other stubs without names. */
    for (size_t i = 0; i < (pc_object_section(file, ".dynamic") ? PC_COUNT_OF(tables) : 1); i++)
        PC_TRY(read_slots(reader, tables[i], symbols, names));
    reader->has_slots = true;
    return NULL;
}

/* These take the start of a stub from the front of `code`, which lies at `address`. They return
 * the address of its slot, or 0 if it is no stub. */

/* [endbr64] [mov $index, %r11d] [bnd] jmp *slot(%rip) */
static uint64_t take_x86_stub(struct pc_text *code, uint64_t address)
{
    const char *start = code->bytes;
    (void)pc_take_prefix(code, "\xf3\x0f\x1e\xfa");
    if (pc_take_prefix(code, "\x41\xbb"))
        *code = pc_text_from(*code, pc_min(code->length, sizeof(uint32_t)));
    (void)pc_take_prefix(code, "\xf2");
    if (!pc_take_prefix(code, "\xff\x25") || code->length < sizeof(int32_t))
        return 0;
    int64_t distance = (int32_t)pc_load_u32(code->bytes);
    *code = pc_text_from(*code, sizeof(int32_t));
    return address + (uint64_t)(code->bytes - start + distance);
}

/* [bti c] adrp x16, slot; ldr x17, [x16, :lo12:slot] */
static uint64_t take_aarch64_stub(struct pc_text *code, uint64_t address)
{
    enum { WORD = 4, PAGE_BITS = 12 };
    if (pc_take_prefix(code, "\x5f\x24\x03\xd5"))
        address += WORD;
    if (code->length < 2 * WORD)
        return 0;
    uint32_t adrp = pc_load_u32(code->bytes);
    uint32_t ldr = pc_load_u32(code->bytes + WORD);
    if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
        return 0;
    *code = pc_text_from(*code, 2 * WORD);
    uint64_t sign = 1 << 20;
    uint64_t pages = (((adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3)) ^ sign) - sign;
    return (((address >> PAGE_BITS) + pages) << PAGE_BITS) + (ldr >> 10 & 0xfff) * sizeof(uint64_t);
}

/* Linkers differ in the size of a stub, so one is looked for wherever any of them could put it. */
struct profconv_error *
pc_plt_visit(struct pc_plt_reader *reader, const struct pc_section *section,
             struct profconv_error *(*visit)(void *data, struct pc_plt_stub stub), void *data)
{
    bool is_x86 = reader->file->processor == PC_X86_64;
    size_t alignment = is_x86 ? 8 : 4;
    struct pc_text content = {0};
    if (!section->has_bytes)
        return NULL;
    if (!reader->has_slots)
        PC_TRY(read_all_slots(reader));
    PC_TRY(pc_section_content(reader->file, section, &content));
    for (size_t at = 0; at < content.length;) {
        struct pc_text code = pc_text_from(content, at);
        uint64_t address = section->address + at;
        struct pc_plt_slot *slot = pc_plt_slots_find(
            &reader->slots, (is_x86 ? take_x86_stub : take_aarch64_stub)(&code, address));
        if (slot) {
            slot->stub.address = address;
            PC_TRY(visit(data, slot->stub));
        }
        at = slot ? content.length - code.length : at + 1;
        at += pc_padding(at, alignment);
    }
    return NULL;
}
