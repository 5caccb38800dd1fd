/* WebAssembly modules. Their custom sections and their data segments count as sections. */
#include "object/format.h"

enum { CUSTOM_SECTION = 0, DATA_SECTION = 11, DATA_SEGMENT_NAMES = 9 };
enum { PASSIVE_SEGMENT = 1, SEGMENT_NAMES_MEMORY = 2 };
enum { OP_END = 0x0b, OP_GLOBAL_GET = 0x23, OP_I32_CONST = 0x41, OP_I64_CONST = 0x42 };

static const char magic[] = {0, 'a', 's', 'm', 1, 0, 0, 0};

struct module {
    struct pc_object *file;
    PC_VECTOR(struct pc_section) sections;
    size_t first_segment, segment_count; /* among the sections */
    struct pc_arena scratch;
};

static void module_deinit(struct module *module)
{
    free(module->sections.items);
    pc_arena_deinit(&module->scratch);
}

static bool recognizes(struct pc_text first_bytes)
{
    return first_bytes.length >= sizeof magic &&
           memcmp(first_bytes.bytes, magic, sizeof magic) == 0;
}

/* Takes a length and that many bytes. */
static struct profconv_error *read_vector(struct pc_cursor *cursor, struct pc_cursor *ret)
{
    uint32_t size = 0;
    PC_TRY(pc_read_uleb32(cursor, &size));
    return pc_read_part(cursor, size, ret);
}

static struct profconv_error *read_text(struct module *module, struct pc_cursor *cursor,
                                        struct pc_text *ret)
{
    struct pc_cursor text;
    PC_TRY(read_vector(cursor, &text));
    ret->length = pc_cursor_left(&text);
    return pc_arena_copy_text(&module->file->arena, (const char *)text.at, ret->length,
                              &ret->bytes);
}

/* A shared library adds a global to the constant, which is then the address within the library. */
static struct profconv_error *read_address(struct module *module, struct pc_cursor *data,
                                           uint64_t *ret)
{
    for (uint8_t operation = 0; operation != OP_END;) {
        int64_t operand = 0;
        PC_TRY(pc_read_u8(data, &operation));
        if (operation == OP_GLOBAL_GET || operation == OP_I32_CONST || operation == OP_I64_CONST)
            PC_TRY(pc_read_sleb(data, &operand));
        if (operation == OP_I32_CONST)
            *ret = (uint32_t)operand;
        if (operation == OP_I64_CONST) {
            *ret = (uint64_t)operand;
            module->file->address_size = 8;
        }
    }
    return NULL;
}

static struct profconv_error *read_segment(struct module *module, struct pc_cursor *data)
{
    uint32_t flags = 0;
    uint32_t memory = 0;
    struct pc_cursor bytes;
    PC_TRY(pc_read_uleb32(data, &flags));
    struct pc_section segment = {
        .name = "", .has_address = !(flags & PASSIVE_SEGMENT), .has_bytes = true};
    if (flags & SEGMENT_NAMES_MEMORY)
        PC_TRY(pc_read_uleb32(data, &memory));
    if (segment.has_address)
        PC_TRY(read_address(module, data, &segment.address));
    PC_TRY(read_vector(data, &bytes));
    segment.offset = pc_cursor_offset(&bytes);
    segment.size = pc_cursor_left(&bytes);
    return pc_vector_append(&module->sections, &segment, 1);
}

static struct profconv_error *read_segments(struct module *module, struct pc_cursor *data)
{
    uint32_t count = 0;
    PC_TRY(pc_read_uleb32(data, &count));
    module->first_segment = module->sections.count;
    module->segment_count = count;
    for (uint32_t i = 0; i < count; i++)
        PC_TRY(read_segment(module, data));
    return NULL;
}

static struct profconv_error *read_segment_names(struct module *module, struct pc_cursor *names)
{
    uint32_t count = 0;
    PC_TRY(pc_read_uleb32(names, &count));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = 0;
        struct pc_text name;
        PC_TRY(pc_read_uleb32(names, &index));
        PC_TRY(read_text(module, names, &name));
        if (index < module->segment_count)
            module->sections.items[module->first_segment + index].name = name.bytes;
    }
    return NULL;
}

static struct profconv_error *read_names(struct module *module, struct pc_cursor *section)
{
    while (pc_cursor_left(section)) {
        uint8_t id = 0;
        struct pc_cursor names;
        PC_TRY(pc_read_u8(section, &id));
        PC_TRY(read_vector(section, &names));
        if (id == DATA_SEGMENT_NAMES)
            PC_TRY(read_segment_names(module, &names));
    }
    return NULL;
}

static struct profconv_error *read_custom_section(struct module *module, struct pc_cursor *section)
{
    struct pc_text name;
    PC_TRY(read_text(module, section, &name));
    PC_TRY(pc_vector_push(&module->sections, {.name = name.bytes,
                                              .offset = pc_cursor_offset(section),
                                              .size = pc_cursor_left(section),
                                              .has_bytes = true}));
    if (pc_text_is(name, "linking"))
        module->file->type = PC_RELOCATABLE_OBJECT;
    if (pc_text_is(name, "build_id"))
        return read_text(module, section, &module->file->build_id);
    return pc_text_is(name, "name") ? read_names(module, section) : NULL;
}

/* A module has no table of contents, so all of it is read. */
static struct profconv_error *read_headers(struct pc_object *file)
{
    PC_CLEANUP(module_deinit) struct module module = {.file = file};
    struct pc_cursor rest;
    file->type = PC_FIXED_PROGRAM;
    file->address_size = 4;
    PC_TRY(pc_object_load(file, "the module", sizeof magic, file->size - sizeof magic,
                          &module.scratch, &rest));
    while (pc_cursor_left(&rest)) {
        uint8_t id = 0;
        struct pc_cursor section;
        PC_TRY(pc_read_u8(&rest, &id));
        PC_TRY(read_vector(&rest, &section));
        if (id == CUSTOM_SECTION)
            PC_TRY(read_custom_section(&module, &section));
        if (id == DATA_SECTION)
            PC_TRY(read_segments(&module, &section));
    }
    PC_TRY(
        pc_arena_copy(&file->arena, &file->sections, module.sections.items, module.sections.count));
    file->section_count = module.sections.count;
    return NULL;
}

const struct pc_object_format pc_wasm_format = {PC_WASM, recognizes, read_headers, NULL, NULL};
