/* Opening a binary, and handing each question to the part that knows. */
#include "binary/binary.h"

#include "binary/parts.h"
#include "code/block_map.h"
#include "code/kernel_patches.h"
#include "object/companions.h"
#include "object/mapped_file.h"

static bool holds(const struct pc_object *file, const char *name)
{
    const struct pc_section *section = file ? pc_next_section(file, name, NULL) : NULL;
    while (section && !(section->has_bytes && section->size))
        section = pc_next_section(file, name, section);
    return section != NULL;
}

static bool has_section(const struct profconv_binary *binary, const char *name)
{
    return holds(binary->file, name) || holds(binary->debug_file, name);
}

static struct profconv_error *load_symbols(struct profconv_binary *binary)
{
    /* Stripping may leave some symbols behind, and the debug file has them all. */
    const struct pc_section *own = pc_object_section(binary->file, ".symtab");
    const struct pc_section *kept = pc_object_section(binary->debug_file, ".symtab");
    bool is_stripped = kept && (!own || own->size < kept->size);
    PC_TRY(pc_symbols_read(is_stripped ? binary->debug_file : binary->file, &binary->symbols));
    for (size_t i = 0; i < binary->symbols.count; i++)
        binary->layout.is_flow_sensitive |=
            pc_text_is(binary->symbols.items[i].name, "__llvm_fs_discriminator__");
    return NULL;
}

static struct profconv_error *plan_functions(struct profconv_binary *binary,
                                             const struct profconv_binary_options *options)
{
    binary->debug_input = (struct pc_debug_input){
        .session = &binary->session,
        .binary = binary->file,
        .symbols = &binary->symbols,
        .has_probes = binary->layout.uses_probes,
        .symbols_stand_in = options->no_debug_info ||
                            (binary->layout.uses_probes && !options->no_functions_from_symbols),
    };
    if (!options->no_debug_info)
        binary->debug_input.file = binary->debug_file ? binary->debug_file : binary->file;
    return options->dwp
               ? pc_arena_copy_text(&binary->file->arena, options->dwp, strlen(options->dwp),
                                    &binary->debug_input.package_path)
               : NULL;
}

static struct profconv_error *read_functions(struct profconv_binary *binary)
{
    PC_TRY(pc_debug_info_open(&binary->debug_input, &binary->debug));
    binary->layout.has_debug_info = pc_debug_info_describes_code(binary->debug);
    return pc_functions_list(&binary->functions, binary->debug, &binary->debug_input);
}

struct profconv_error *pc_binary_load_functions(const struct profconv_binary *binary)
{
    struct profconv_binary *self = pc_unconst(binary);
    if (atomic_load_explicit(&self->has_functions, memory_order_acquire))
        return NULL;
    pthread_mutex_lock(&self->lock);
    if (!self->has_functions && !self->fault)
        self->fault = read_functions(self);
    self->has_functions = !self->fault;
    pthread_mutex_unlock(&self->lock);
    return self->fault ? pc_error_copy(self->fault) : NULL;
}

/* Takes the file. */
static struct profconv_error *open_object(const struct profconv_session *session,
                                          struct pc_object **file,
                                          const struct profconv_binary_options *options,
                                          struct profconv_binary **ret)
{
    struct profconv_binary_options chosen;
    PC_TRY(pc_copy_options(&chosen, options));
    if (chosen.no_debug_info && (chosen.debug_binary || chosen.dwp))
        return pc_error(USAGE, "no debug information is to be read; leave out `%s`",
                        chosen.dwp ? "binary.dwp" : "binary.debug_binary");
    PC_OWNED(binary) struct profconv_binary *binary = NULL;
    PC_TRY(pc_new(&binary, 1));
    pthread_mutex_init(&binary->lock, NULL);
    binary->session = *session;
    binary->file = pc_take(file);

    PC_TRY(pc_error_in_file(pc_describe_layout(binary->file, &binary->layout), binary->file->path));
    if (!chosen.no_debug_info)
        PC_TRY(pc_find_debug_file(session, binary->file, chosen.debug_binary, &binary->debug_file));
    binary->layout.uses_probes = !chosen.ignore_probes && has_section(binary, ".pseudo_probe") &&
                                 has_section(binary, ".pseudo_probe_desc");
    PC_TRY(load_symbols(binary));
    PC_TRY(plan_functions(binary, &chosen));
    PC_TRY(pc_code_map_init(&binary->code, binary->file, &binary->symbols));
    *ret = pc_take(&binary);
    return NULL;
}

struct profconv_error *pc_binary_open(const struct profconv_session *session, const char *path,
                                      const struct profconv_binary_options *options,
                                      struct profconv_binary **ret)
{
    PC_OWNED(object) struct pc_object *file = NULL;
    PC_TRY(pc_object_open(path, &file));
    return open_object(session, &file, options, ret);
}

struct profconv_error *profconv_binary_open(const struct profconv_session *session,
                                            const char *path,
                                            const struct profconv_binary_options *options,
                                            struct profconv_binary **ret)
{
    PC_OWNED(binary) struct profconv_binary *binary = NULL;
    PC_TRY(pc_binary_open(session, path, options, &binary));
    PC_TRY(pc_binary_load_functions(binary));
    *ret = pc_take(&binary);
    return NULL;
}

struct profconv_error *pc_binary_open_mapped(const struct profconv_session *session,
                                             const struct profconv_mapped_file *file,
                                             const char *trace_path,
                                             const struct profconv_binary_options *options,
                                             struct profconv_binary **ret)
{
    PC_OWNED(object) struct pc_object *found = NULL;
    PC_TRY(pc_find_mapped_file(file, trace_path, &found));
    return open_object(session, &found, options, ret);
}

void profconv_binary_close(struct profconv_binary *binary)
{
    if (!binary)
        return;
    pc_functions_deinit(&binary->functions);
    pc_debug_info_close(binary->debug);
    profconv_error_destroy(binary->fault);
    pthread_mutex_destroy(&binary->lock);
    pc_lazy_deinit(&binary->kernel_patches);
    pc_code_map_deinit(&binary->code);
    free(binary->symbols.items);
    pc_object_close(binary->debug_file);
    pc_object_close(binary->file);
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

const struct pc_object *pc_binary_file_with(const struct profconv_binary *binary,
                                            const char *section)
{
    bool is_elsewhere = !holds(binary->file, section) && holds(binary->debug_file, section);
    return is_elsewhere ? binary->debug_file : binary->file;
}

struct profconv_error *pc_binary_section(const struct profconv_binary *binary, const char *name,
                                         struct pc_cursor *ret)
{
    return pc_sections_cursor(pc_binary_file_with(binary, name), name, ret);
}

const struct pc_object *pc_binary_object(const struct profconv_binary *binary)
{
    return binary->file;
}

const struct pc_symbol *pc_binary_symbols(const struct profconv_binary *binary, size_t *ret_count)
{
    *ret_count = binary->symbols.count;
    return binary->symbols.items;
}

bool pc_binary_has_build_id(const struct profconv_binary *binary, const uint8_t *id, size_t size)
{
    return pc_has_recorded_id(binary->file, (struct pc_text){(const char *)id, size});
}

bool pc_binary_has_name(const struct profconv_binary *binary, const char *path,
                        const char *recorded)
{
    return pc_has_recorded_name(binary->file, path, recorded);
}

uint64_t pc_binary_mapped_offset(const struct profconv_binary *binary,
                                 const struct profconv_mapping *mapping)
{
    return pc_mapped_offset(binary->file, mapping);
}

struct profconv_error *pc_binary_require_code(const struct profconv_binary *binary)
{
    return pc_code_require_bytes(&binary->code);
}

struct profconv_error *pc_binary_code_from(const struct profconv_binary *binary, uint64_t address,
                                           const struct pc_code **ret)
{
    return pc_code_from(&binary->code, address, ret);
}

struct profconv_error *pc_binary_instruction_at(const struct profconv_binary *binary,
                                                uint64_t address, const struct pc_instruction **ret)
{
    return pc_instruction_at(&binary->code, address, ret);
}

struct profconv_error *pc_binary_instruction_before(const struct profconv_binary *binary,
                                                    uint64_t address,
                                                    const struct pc_instruction **ret)
{
    return pc_instruction_before(&binary->code, address, ret);
}

struct profconv_error *pc_binary_kernel_patches(const struct profconv_binary *binary,
                                                const struct pc_kernel_patches **ret)
{
    *ret = pc_lazy_get(&binary->kernel_patches);
    if (*ret)
        return NULL;
    struct pc_kernel_patches *patches = NULL;
    PC_TRY(pc_kernel_patches_read(binary->file, &binary->symbols, &patches));
    *ret = pc_lazy_set(&binary->kernel_patches, patches);
    return NULL;
}

struct profconv_error *pc_binary_block_map(const struct profconv_binary *binary,
                                           struct pc_block_map *ret)
{
    return pc_block_map_read(pc_binary_file_with(binary, PC_BLOCK_MAP_SECTION), ret);
}

struct profconv_error *pc_binary_range_at(const struct profconv_binary *binary, uint64_t address,
                                          const struct pc_function_range **ret)
{
    PC_TRY(pc_binary_load_functions(binary));
    *ret = pc_function_range_at(&binary->functions, address);
    /* The function may be unknown only because its unit could not be read. */
    return *ret ? NULL : pc_debug_info_check(binary->debug, address);
}

const struct pc_binary_function *const *pc_binary_functions(const struct profconv_binary *binary,
                                                            size_t *ret_count)
{
    *ret_count = binary->functions.by_name.count;
    return binary->functions.all;
}

struct profconv_error *pc_binary_span_at(const struct profconv_binary *binary, uint64_t address,
                                         struct pc_span *ret)
{
    PC_TRY(pc_binary_load_functions(binary));
    return pc_debug_info_span_at(binary->debug, address, ret);
}

struct pc_source_location pc_binary_location(const struct profconv_binary *binary, uint64_t address)
{
    return (struct pc_source_location){.info = binary->debug, .address = address};
}

struct profconv_error *pc_binary_unit_name(const struct profconv_binary *binary, uint64_t address,
                                           struct pc_text *ret)
{
    return pc_debug_info_unit_name(binary->debug, address, ret);
}

uint32_t pc_binary_gcc_release(const struct profconv_binary *binary)
{
    return pc_debug_info_gcc_release(binary->debug);
}

struct pc_discriminator pc_decode_discriminator(const struct profconv_session *session,
                                                const struct profconv_binary *binary,
                                                const struct pc_scope *scope, uint32_t raw)
{
    return pc_unpack_discriminator(session, scope, raw, binary->layout.is_flow_sensitive);
}

struct profconv_error *pc_binary_visit_names(const struct profconv_session *session,
                                             const struct profconv_binary *binary,
                                             pc_name_fn *visit, void *data)
{
    for (size_t i = 0; i < binary->symbols.count; i++) {
        if (binary->symbols.items[i].is_function)
            PC_TRY(visit(data, binary->symbols.items[i].name));
    }
    return pc_debug_info_visit_names(session, binary->debug, visit, data);
}
