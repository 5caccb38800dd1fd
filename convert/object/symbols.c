#include "object/symbols.h"

#include "object/intervals.h"

struct pc_text pc_symbol_function_name(struct pc_text name)
{
    static const char *const parts[] = {".cleanup", ".destroy", ".resume", ".cold", ".warm"};
    static const char *const clones[] = {".llvm.", ".part.", ".isra.", ".constprop.", ".lto_priv."};
    for (size_t i = 0; i < PC_COUNT_OF(parts); i++)
        name.length -= pc_text_ends_with(name, parts[i]) ? strlen(parts[i]) : 0;
    for (size_t i = 0; i < PC_COUNT_OF(clones); i++)
        name = pc_without_numbered_suffix(name, clones[i]);
    return name;
}

size_t pc_symbols_from(const struct pc_symbol *symbols, size_t count, uint64_t address)
{
    return pc_count_below(symbols, count, address);
}

static int compare_symbols(const void *a, const void *b, void *data)
{
    (void)data;
    const struct pc_symbol *first = a;
    const struct pc_symbol *second = b;
    return first->address != second->address ? PC_COMPARE(first->address, second->address)
                                             : PC_COMPARE(first->index, second->index);
}

/* The values of other symbols are offsets, such as those that GCC's LTO leaves in .debug_info. */
static bool has_address(const struct pc_elf_file *file, const Elf64_Sym *symbol)
{
    if (symbol->st_shndx >= pc_min(file->section_count, SHN_LORESERVE))
        return symbol->st_shndx == SHN_XINDEX;
    return (file->sections[symbol->st_shndx].header.sh_flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC;
}

struct profconv_error *pc_symbols_read(struct pc_symbols *symbols, const struct pc_elf_file *file)
{
    const struct pc_section *section = pc_elf_section(file, ".symtab");
    if (!section)
        return NULL;
    if (section->header.sh_link >= file->section_count)
        return pc_error_in_file(pc_error(MALFORMED, "damaged ELF file: its symbols have no names"),
                                file->path);
    struct pc_text table = {0};
    struct pc_text names = {0};
    PC_TRY(pc_elf_content(file, section, &table));
    PC_TRY(pc_elf_content(file, &file->sections[section->header.sh_link], &names));
    size_t count = table.length / sizeof(Elf64_Sym);
    PC_TRY(pc_new(&symbols->items, count));
    for (size_t i = 0; i < count; i++) {
        Elf64_Sym stored;
        memcpy(&stored, table.bytes + i * sizeof stored, sizeof stored);
        if (!has_address(file, &stored))
            continue;
        struct pc_text name = pc_text_of(names.bytes + pc_min(stored.st_name, names.length));
        symbols->defines_flow_sensitive_marker |= pc_text_is(name, "__llvm_fs_discriminator__");
        symbols->items[symbols->count++] = (struct pc_symbol){
            .address = stored.st_value,
            .size = stored.st_size,
            .name = name,
            .index = (uint32_t)i,
            .is_function = ELF64_ST_TYPE(stored.st_info) == STT_FUNC,
        };
    }
    pc_sort(symbols->items, symbols->count, sizeof *symbols->items, compare_symbols, NULL);
    return NULL;
}
