#include "binary/symbols.h"

#include "binary/intervals.h"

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

/* The stem is what precedes a compiler's suffixes. Clang's unique suffix is part of it, as is the
 * ".." that stands for "::" in Rust. */
static uint64_t hash_stem(struct pc_text name)
{
    struct pc_text rest = name;
    for (const char *dot = NULL; (dot = memchr(rest.bytes, '.', rest.length));) {
        rest = pc_text_from(rest, (size_t)(dot - rest.bytes));
        if (!pc_take_prefix(&rest, "..") && !pc_take_prefix(&rest, ".__uniq."))
            return pc_text_hash(pc_text_between(name.bytes, dot));
    }
    return pc_text_hash(name);
}

/* GCC's DWARF knows a C++ function with internal linkage by its identifier alone: "f" for _ZL1fv
 * or _ZN12_GLOBAL__N_11fEv. Empty for other symbols. */
static struct pc_text internal_identifier(struct pc_text symbol)
{
    struct pc_text identifier = {0};
    bool is_nested = pc_take_prefix(&symbol, "_ZNK") || pc_take_prefix(&symbol, "_ZN");
    if (!is_nested && !pc_take_prefix(&symbol, "_Z"))
        return identifier;
    bool is_internal = false;
    do {
        uint64_t length = 0;
        is_internal |= pc_take_prefix(&symbol, "L");
        if (!pc_take_decimal(&symbol, &length) || length > symbol.length)
            break;
        identifier = (struct pc_text){symbol.bytes, length};
        is_internal |= pc_text_is(identifier, "_GLOBAL__N_1");
        symbol = pc_text_from(symbol, length);
    } while (is_nested);
    return is_internal ? identifier : (struct pc_text){0};
}

static struct profconv_error *add_lead(struct pc_symbols *symbols, struct pc_text name,
                                       size_t symbol)
{
    struct pc_map_entry *first = NULL;
    PC_TRY(pc_map_insert(&symbols->first_lead_by_stem, hash_stem(name), &first));
    PC_TRY(pc_vector_push(&symbols->leads, {(uint32_t)symbol, (uint32_t)first->value}));
    first->value = symbols->leads.count;
    return NULL;
}

static struct profconv_error *chain_by_stem(struct pc_symbols *symbols)
{
    for (size_t i = symbols->count; i-- > 0;) {
        if (!symbols->items[i].is_function)
            continue;
        PC_TRY(add_lead(symbols, symbols->items[i].name, i));
        struct pc_text identifier = internal_identifier(symbols->items[i].name);
        if (identifier.length)
            PC_TRY(add_lead(symbols, identifier, i));
    }
    return NULL;
}

const struct pc_lead *pc_first_lead(const struct pc_symbols *symbols, struct pc_text name)
{
    const struct pc_map_entry *first = pc_map_find(&symbols->first_lead_by_stem, hash_stem(name));
    return first ? &symbols->leads.items[first->value - 1] : NULL;
}

size_t pc_symbols_from(const struct pc_symbol *symbols, size_t count, uint64_t address)
{
    return pc_count_below(symbols, count, address);
}

static int compare_symbols(const void *a, const void *b, __attribute__((unused)) void *data)
{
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
    return chain_by_stem(symbols);
}

void pc_symbols_deinit(struct pc_symbols *symbols)
{
    free(symbols->items);
    free(symbols->leads.items);
    pc_map_deinit(&symbols->first_lead_by_stem);
}
