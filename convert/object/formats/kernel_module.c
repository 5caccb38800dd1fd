#include "object/formats/kernel_module.h"

#include "object/format.h"

/* Any address would do that debug information does not take for that of discarded code. */
enum { BASE_ADDRESS = 1 << 20 };

struct linker {
    struct pc_object *file;
    Elf *elf;
    uint64_t next_address;
};

/* The bits that a relocation fills, and what it leaves out of them. */
struct relocation_type {
    uint16_t machine, type;
    uint8_t bits, shift;
    bool is_relative;
};

/* Those that debug information, branches and the tables of patched code use. */
static const struct relocation_type types[] = {
    {EM_X86_64, R_X86_64_64, 64, 0, false},      {EM_X86_64, R_X86_64_32, 32, 0, false},
    {EM_X86_64, R_X86_64_32S, 32, 0, false},     {EM_X86_64, R_X86_64_PC64, 64, 0, true},
    {EM_X86_64, R_X86_64_PC32, 32, 0, true},     {EM_X86_64, R_X86_64_PLT32, 32, 0, true},
    {EM_AARCH64, R_AARCH64_ABS64, 64, 0, false}, {EM_AARCH64, R_AARCH64_ABS32, 32, 0, false},
    {EM_AARCH64, R_AARCH64_PREL64, 64, 0, true}, {EM_AARCH64, R_AARCH64_PREL32, 32, 0, true},
    {EM_AARCH64, R_AARCH64_CALL26, 26, 2, true}, {EM_AARCH64, R_AARCH64_JUMP26, 26, 2, true},
};

static const struct relocation_type *type_of(const struct pc_object *file, uint64_t type)
{
    for (size_t i = 0; i < PC_COUNT_OF(types); i++) {
        if (types[i].machine == file->machine && types[i].type == type)
            return &types[i];
    }
    return NULL;
}

static const Elf64_Shdr *header_of(const struct linker *linker, size_t index)
{
    return elf64_getshdr(elf_getscn(linker->elf, index));
}

static void give_address(struct linker *linker, size_t index)
{
    struct pc_section *section = &linker->file->sections[index];
    uint64_t alignment = pc_max(header_of(linker, index)->sh_addralign, 1);
    section->address = linker->next_address + pc_padding(linker->next_address, alignment);
    linker->next_address = section->address + section->size;
}

/* The kernel puts code that only starts the module elsewhere, and frees it. */
static bool is_lasting_code(const struct pc_section *section)
{
    return section->is_code && !pc_text_starts_with(pc_text_of(section->name), ".init");
}

/* On AArch64 the kernel chooses the size of these, so the position of what follows is unknown. */
static bool is_resized(const struct pc_object *file, const struct pc_section *section)
{
    return file->machine == EM_AARCH64 && (strcmp(section->name, ".plt") == 0 ||
                                           strcmp(section->name, ".text.ftrace_trampoline") == 0);
}

/* A module's mapping starts with its lasting code, in the order of the sections. */
static struct profconv_error *lay_out(struct linker *linker)
{
    struct pc_object *file = linker->file;
    uint64_t size = 0;
    bool is_known = true;
    for (size_t i = 0; i < file->section_count; i++) {
        is_known &= !is_resized(file, &file->sections[i]);
        if (is_lasting_code(&file->sections[i]))
            give_address(linker, i);
        if (is_known)
            size = linker->next_address - BASE_ADDRESS;
    }
    if (size == 0 && !is_known)
        return pc_error(UNSUPPORTED,
                        "the code of this kernel module follows a table whose size only "
                        "the kernel knows; build the code into the kernel to profile it");
    for (size_t i = 0; i < file->section_count; i++) {
        if (file->sections[i].has_address && !is_lasting_code(&file->sections[i]))
            give_address(linker, i);
    }
    PC_TRY(pc_arena_new(&file->arena, &file->segments, 1));
    file->segments[0] = (struct pc_segment){BASE_ADDRESS, 0, size, size, size != 0};
    file->segment_count = 1;
    return NULL;
}

/* A symbol of the kernel or of another module stays at 0, outside this one. */
static uint64_t address_of(const struct pc_object *file, const Elf64_Sym *symbol)
{
    bool is_in_section = symbol->st_shndx < pc_min(file->section_count, SHN_LORESERVE);
    return symbol->st_value + (is_in_section ? file->sections[symbol->st_shndx].address : 0);
}

static int compare_relocations(const void *a, const void *b, void *data)
{
    (void)data;
    return PC_COMPARE(((const struct pc_relocation *)a)->offset,
                      ((const struct pc_relocation *)b)->offset);
}

static struct profconv_error *resolve(struct pc_object *file, const struct pc_section *table,
                                      struct pc_section *target)
{
    PC_FREED char *entries = NULL;
    struct pc_text symbols = {0};
    size_t size = 0;
    PC_TRY(pc_section_content(file, &file->sections[table->link], &symbols));
    PC_TRY(pc_section_load(file, table, &entries, &size));
    size_t count = size / sizeof(Elf64_Rela);
    PC_TRY(pc_arena_new(&file->arena, &target->relocations, count));
    for (size_t i = 0; i < count; i++) {
        Elf64_Rela entry;
        Elf64_Sym symbol;
        memcpy(&entry, entries + i * sizeof entry, sizeof entry);
        const struct relocation_type *type = type_of(file, ELF64_R_TYPE(entry.r_info));
        if (!type)
            continue;
        if (ELF64_R_SYM(entry.r_info) >= symbols.length / sizeof symbol)
            return pc_error(MALFORMED, "damaged kernel module: %s names a symbol that it lacks",
                            table->name);
        memcpy(&symbol, symbols.bytes + ELF64_R_SYM(entry.r_info) * sizeof symbol, sizeof symbol);
        uint64_t value = address_of(file, &symbol) + (uint64_t)entry.r_addend -
                         (type->is_relative ? target->address + entry.r_offset : 0);
        target->relocations[target->relocation_count++] =
            (struct pc_relocation){entry.r_offset, value >> type->shift, type->bits};
    }
    pc_sort(target->relocations, target->relocation_count, sizeof *target->relocations,
            compare_relocations, NULL);
    return NULL;
}

struct profconv_error *pc_link_kernel_module(struct pc_object *file, Elf *elf)
{
    if (file->type != PC_RELOCATABLE_OBJECT || file->address_size != 8 || file->is_big_endian ||
        (file->machine != EM_X86_64 && file->machine != EM_AARCH64) ||
        !pc_next_section(file, ".gnu.linkonce.this_module", NULL))
        return NULL;
    struct linker linker = {file, elf, BASE_ADDRESS};
    file->type = PC_KERNEL_MODULE;
    PC_TRY(lay_out(&linker));
    for (size_t i = 0; i < file->section_count; i++) {
        const Elf64_Shdr *header = header_of(&linker, i);
        if (header->sh_type != SHT_RELA)
            continue;
        if (header->sh_link >= file->section_count || header->sh_info >= file->section_count ||
            file->sections[header->sh_info].relocations)
            return pc_error(MALFORMED, "damaged kernel module: %s belongs to no section",
                            file->sections[i].name);
        PC_TRY(resolve(file, &file->sections[i], &file->sections[header->sh_info]));
    }
    return NULL;
}
