/* Opening a binary: its files, its layout, and the sections that every question needs. */
#include "binary/parts.h"
#include "object/companions.h"

enum { PAGE_SIZE = 4096 };

static const struct pc_machine *machine_of(const struct pc_elf_file *file)
{
    if (file->machine == EM_X86_64)
        return &pc_x86_64;
    return file->machine == EM_AARCH64 ? &pc_aarch64 : NULL;
}

static struct profconv_error *describe_layout(const struct pc_elf_file *file,
                                              struct pc_layout *layout)
{
    if (!machine_of(file))
        return pc_error(UNSUPPORTED,
                        "built for ELF machine %u; only x86-64 and AArch64 are supported",
                        file->machine);
    if (file->type != ET_EXEC && file->type != ET_DYN)
        return pc_error(UNSUPPORTED, "%s; name the linked executable or shared library that ran",
                        file->type == ET_REL ? "an object file" : "not a program");
    layout->segments = file->segments;
    layout->segment_count = file->segment_count;
    layout->is_position_independent = file->type == ET_DYN;
    bool is_executable = false;
    for (size_t i = file->segment_count; i-- > 0;) {
        uint64_t page = file->segments[i].address & -(uint64_t)PAGE_SIZE;
        if (page)
            layout->loadable_base = page;
        if (file->segments[i].executable)
            layout->preferred_base = page;
        is_executable |= file->segments[i].executable;
    }
    return is_executable ? NULL : pc_error(UNSUPPORTED, "no executable segment found");
}

/* The binary itself if it has that section, else its debug file, which may be NULL. */
static const struct pc_elf_file *file_with(const struct profconv_binary *binary,
                                           const char *section)
{
    return pc_elf_section(binary->file, section) ? binary->file : binary->debug_file;
}

static bool has_section(const struct profconv_binary *binary, const char *name)
{
    return pc_elf_section(file_with(binary, name), name) != NULL;
}

static struct profconv_error *load_debug_sources(struct profconv_binary *binary, const char *given)
{
    PC_TRY(pc_find_debug_file(&binary->session, binary->file, given, &binary->debug_file));
    const struct pc_elf_file *file = binary->debug_file ? binary->debug_file : binary->file;
    if (!pc_elf_section(file, ".debug_info"))
        return NULL;
    PC_TRY(pc_find_supplement(file, &binary->supplement_file));
    PC_TRY(pc_debug_source_load(&binary->session, file, PC_LINKED_FILE, &binary->debug));
    if (binary->supplement_file)
        PC_TRY(pc_debug_source_load(&binary->session, binary->supplement_file, PC_LINKED_FILE,
                                    &binary->supplement));
    binary->debug->supplement = binary->supplement;
    return NULL;
}

static struct profconv_error *load_symbols(struct profconv_binary *binary)
{
    /* Stripping may leave some symbols behind, and the debug file has them all. */
    const struct pc_section *own = pc_elf_section(binary->file, ".symtab");
    const struct pc_section *kept = pc_elf_section(binary->debug_file, ".symtab");
    bool is_stripped = kept && (!own || own->header.sh_size < kept->header.sh_size);
    PC_TRY(pc_symbols_read(&binary->symbols, is_stripped ? binary->debug_file : binary->file));
    binary->layout.is_flow_sensitive = binary->symbols.defines_flow_sensitive_marker;
    return pc_code_map_init(&binary->code, binary->file, machine_of(binary->file),
                            &binary->symbols);
}

struct profconv_error *profconv_binary_open(const struct profconv_session *session,
                                            const char *path,
                                            const struct profconv_binary_options *options,
                                            struct profconv_binary **ret)
{
    struct profconv_binary_options chosen;
    PC_TRY(pc_copy_options(&chosen, options));
    PC_OWNED(binary) struct profconv_binary *binary = NULL;
    PC_TRY(pc_new(&binary, 1));
    binary->session = *session;

    struct pc_layout *layout = &binary->layout;
    PC_TRY(pc_elf_open(path, &binary->file));
    PC_TRY(pc_error_in_file(describe_layout(binary->file, layout), path));
    PC_TRY(load_debug_sources(binary, chosen.debug_binary));
    layout->uses_probes = !chosen.ignore_probes && has_section(binary, ".pseudo_probe") &&
                          has_section(binary, ".pseudo_probe_desc");
    binary->takes_functions_from_symbols = layout->uses_probes && !chosen.no_functions_from_symbols;

    PC_TRY(load_symbols(binary));
    if (binary->debug)
        PC_TRY(pc_units_index(binary, chosen.dwp));
    PC_TRY(pc_units_scan(binary));
    PC_TRY(pc_functions_list(binary));
    layout->has_debug_info = binary->units.by_address.count != 0;
    *ret = pc_take(&binary);
    return NULL;
}

void profconv_binary_close(struct profconv_binary *binary)
{
    if (!binary)
        return;
    pc_functions_deinit(&binary->functions);
    pc_units_deinit(&binary->units);
    pc_code_map_deinit(&binary->code);
    free(binary->symbols.items);
    pc_debug_source_destroy(binary->debug);
    pc_debug_source_destroy(binary->supplement);
    pc_elf_close(binary->supplement_file);
    pc_elf_close(binary->debug_file);
    pc_elf_close(binary->file);
    free(binary);
}

const char *profconv_binary_path(const struct profconv_binary *binary)
{
    return binary->file->path;
}

const uint8_t *profconv_binary_build_id(const struct profconv_binary *binary, size_t *ret_size)
{
    *ret_size = binary->file->build_id.length;
    return (const uint8_t *)binary->file->build_id.bytes;
}

const struct pc_layout *pc_binary_layout(const struct profconv_binary *binary)
{
    return &binary->layout;
}

struct profconv_error *pc_binary_section(const struct profconv_binary *binary, const char *name,
                                         struct pc_cursor *ret)
{
    const struct pc_elf_file *file = file_with(binary, name);
    const struct pc_section *section = pc_elf_section(file, name);
    struct pc_text content = {0};
    PC_TRY(pc_elf_content(file, section, &content));
    *ret = pc_cursor_over((section ? file : binary->file)->path, content.bytes, content.length);
    if (section && !pc_section_is_compressed(section))
        ret->start_offset = section->header.sh_offset;
    return NULL;
}

const struct pc_symbol *pc_binary_symbols(const struct profconv_binary *binary, size_t *ret_count)
{
    *ret_count = binary->symbols.count;
    return binary->symbols.items;
}
