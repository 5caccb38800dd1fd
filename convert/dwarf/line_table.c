#include "dwarf/line_table.h"

#include <dwarf.h>

enum { ROWS_PER_STRETCH = 64 };

/* The line number program's machine, just after it has made a row. */
struct machine {
    const uint8_t *next;
    uint64_t address;
    uint32_t line, column, discriminator, file;
    bool ends_sequence;
};

struct listed_path {
    const char *name;
    uint64_t folder; /* of a file: an index */
};
typedef PC_VECTOR(struct listed_path) path_list;

struct pc_line_table {
    struct pc_cursor program;
    uint16_t version;
    uint8_t offset_size, instruction_size, line_range, opcode_base;
    const uint8_t *operand_counts;
    struct special_opcode {
        uint32_t address_step, line_step; /* lines wrap around */
    } special[256];

    path_list folders, files;
    PC_VECTOR(struct machine) resumptions;
    pc_intervals stretches; /* owned by the resumption at their first row */
};

PC_DEFINE_OWNER(line_table, struct pc_line_table, pc_line_table_destroy);

/* The header */

static struct profconv_error *read_old_files(struct pc_line_table *table, struct pc_cursor *header)
{
    struct pc_text name = {0};
    /* Both count from 1. */
    PC_TRY(pc_vector_push(&table->folders, {.name = ""}));
    PC_TRY(pc_vector_push(&table->files, {.name = ""}));
    do {
        PC_TRY(pc_read_string(header, &name));
        PC_TRY(pc_vector_push(&table->folders, {.name = name.bytes}));
    } while (name.length);
    for (;;) {
        PC_TRY(pc_read_string(header, &name));
        if (name.length == 0)
            return NULL;
        uint64_t numbers[3]; /* its folder, time and size */
        for (size_t i = 0; i < PC_COUNT_OF(numbers); i++)
            PC_TRY(pc_read_uleb(header, &numbers[i]));
        PC_TRY(pc_vector_push(&table->files, {name.bytes, numbers[0]}));
    }
}

/* Sets *ret if the field is a string that is at hand, and *ret_number if it could be an index. */
static struct profconv_error *read_field(const struct pc_line_table *table,
                                         const struct pc_debug_source *source,
                                         struct pc_cursor *header, uint64_t form, const char **ret,
                                         uint64_t *ret_number)
{
    struct pc_text text = {0};
    uint64_t number = 0;
    switch (form) {
    case DW_FORM_string:
        PC_TRY(pc_read_string(header, &text));
        *ret = text.bytes;
        return NULL;
    case DW_FORM_line_strp:
    case DW_FORM_strp:
        PC_TRY(pc_read_uint(header, table->offset_size, &number));
        text = source->sections[form == DW_FORM_strp ? PC_DEBUG_STR : PC_DEBUG_LINE_STR];
        if (number < text.length)
            *ret = text.bytes + number;
        return NULL;
    case DW_FORM_udata:
        return pc_read_uleb(header, ret_number);
    case DW_FORM_block:
        PC_TRY(pc_read_uleb(header, &number));
        return pc_cursor_skip(header, number);
    case DW_FORM_data1:
        return pc_read_uint(header, 1, ret_number);
    case DW_FORM_data2:
        return pc_read_uint(header, 2, ret_number);
    case DW_FORM_data4:
        return pc_cursor_skip(header, 4);
    case DW_FORM_data8:
        return pc_cursor_skip(header, 8);
    case DW_FORM_data16:
        return pc_cursor_skip(header, 16);
    default:
        return pc_cursor_error(header, UNSUPPORTED, "a file name has the form %#" PRIx64, form);
    }
}

/* Reads DWARF 5's list of folders or of files. */
static struct profconv_error *read_paths(struct pc_line_table *table,
                                         const struct pc_debug_source *source,
                                         struct pc_cursor *header, path_list *paths)
{
    uint8_t field_count = 0;
    struct {
        uint64_t meaning, form;
    } fields[UINT8_MAX];
    PC_TRY(pc_read_u8(header, &field_count));
    for (size_t i = 0; i < field_count; i++) {
        PC_TRY(pc_read_uleb(header, &fields[i].meaning));
        PC_TRY(pc_read_uleb(header, &fields[i].form));
    }
    uint32_t count = 0;
    PC_TRY(pc_read_uleb_count(header, 1, &count));
    while (paths->count < count) {
        struct listed_path path = {.name = ""};
        struct listed_path other;
        for (size_t i = 0; i < field_count; i++)
            PC_TRY(read_field(table, source, header, fields[i].form,
                              fields[i].meaning == DW_LNCT_path ? &path.name : &other.name,
                              fields[i].meaning == DW_LNCT_directory_index ? &path.folder
                                                                           : &other.folder));
        PC_TRY(pc_vector_push(paths, path));
    }
    return NULL;
}

static struct profconv_error *read_opcode_rules(struct pc_line_table *table,
                                                struct pc_cursor *header)
{
    uint8_t line_base = 0;
    PC_TRY(pc_read_u8(header, &table->instruction_size));
    PC_TRY(pc_cursor_skip(header, table->version >= 4 ? 2 : 1)); /* for VLIW, and is_stmt */
    PC_TRY(pc_read_u8(header, &line_base));
    PC_TRY(pc_read_u8(header, &table->line_range));
    PC_TRY(pc_read_u8(header, &table->opcode_base));
    if (table->line_range == 0 || table->opcode_base == 0)
        return pc_cursor_error(header, MALFORMED, "its line range or opcode base is 0");
    for (int opcode = table->opcode_base; opcode <= UINT8_MAX; opcode++) {
        int step = opcode - table->opcode_base;
        table->special[opcode] = (struct special_opcode){
            (uint32_t)(step / table->line_range * table->instruction_size),
            (uint32_t)((int8_t)line_base + step % table->line_range),
        };
    }
    return pc_read_bytes(header, table->opcode_base - 1U, &table->operand_counts);
}

static struct profconv_error *read_header(struct pc_line_table *table,
                                          const struct pc_debug_source *source, uint64_t offset)
{
    struct pc_text lines = source->sections[PC_DEBUG_LINE];
    struct pc_cursor section = pc_cursor_over(NULL, lines.bytes, lines.length);
    uint64_t size = 0;
    PC_TRY(pc_cursor_skip(&section, offset));
    struct pc_cursor *program = &table->program;
    PC_TRY(pc_read_dwarf_table(&section, program, &table->offset_size));
    PC_TRY(pc_read_u16(program, &table->version));
    if (table->version < 2 || table->version > 5)
        return pc_cursor_error(program, UNSUPPORTED, "its version is %u, not 2 to 5",
                               table->version);
    PC_TRY(pc_cursor_skip(program, table->version == 5 ? 2 : 0)); /* the sizes of addresses */

    struct pc_cursor header = {0};
    PC_TRY(pc_read_uint(program, table->offset_size, &size));
    PC_TRY(pc_read_part(program, size, &header));
    PC_TRY(read_opcode_rules(table, &header));
    if (table->version < 5)
        return read_old_files(table, &header);
    PC_TRY(read_paths(table, source, &header, &table->folders));
    return read_paths(table, source, &header, &table->files);
}

/* The program */

static struct profconv_error *read_register(struct pc_cursor *program, uint32_t *ret)
{
    uint64_t value = 0;
    PC_TRY(pc_read_uleb(program, &value));
    *ret = (uint32_t)value;
    return NULL;
}

static struct profconv_error *run_extended(struct pc_cursor *program, struct machine *machine)
{
    uint64_t size = 0;
    uint8_t opcode = 0;
    struct pc_cursor operands = {0};
    PC_TRY(pc_read_uleb(program, &size));
    PC_TRY(pc_read_part(program, size, &operands));
    if (size)
        PC_TRY(pc_read_u8(&operands, &opcode));
    machine->ends_sequence = opcode == DW_LNE_end_sequence;
    if (opcode == DW_LNE_set_address)
        return pc_read_u64(&operands, &machine->address);
    return opcode == DW_LNE_set_discriminator ? read_register(&operands, &machine->discriminator)
                                              : NULL;
}

static inline struct profconv_error *run_standard(const struct pc_line_table *table,
                                                  struct pc_cursor *program, uint8_t opcode,
                                                  struct machine *machine)
{
    uint64_t number = 0;
    int64_t step = 0;
    switch (opcode) {
    case DW_LNS_advance_pc:
        PC_TRY(pc_read_uleb(program, &number));
        machine->address += number * table->instruction_size;
        return NULL;
    case DW_LNS_const_add_pc:
        machine->address += table->special[UINT8_MAX].address_step;
        return NULL;
    case DW_LNS_fixed_advance_pc:
        PC_TRY(pc_read_uint(program, 2, &number));
        machine->address += number;
        return NULL;
    case DW_LNS_advance_line:
        PC_TRY(pc_read_sleb(program, &step));
        machine->line += (uint32_t)step;
        return NULL;
    case DW_LNS_set_file:
        return read_register(program, &machine->file);
    case DW_LNS_set_column:
        return read_register(program, &machine->column);
    default:
        for (size_t i = 0; i < table->operand_counts[opcode - 1]; i++)
            PC_TRY(pc_read_uleb(program, &number));
        return NULL;
    }
}

/* Runs to the next row. The end of the program ends a sequence. */
static struct profconv_error *run_to_row(const struct pc_line_table *table, struct machine *machine)
{
    struct pc_cursor program = table->program;
    program.at = machine->next;
    if (machine->ends_sequence)
        *machine = (struct machine){.line = 1, .file = 1};
    machine->discriminator = 0;
    while (!machine->ends_sequence) {
        if (program.at == program.end) {
            machine->ends_sequence = true;
            break;
        }
        uint8_t opcode = *program.at++;
        if (opcode >= table->opcode_base) {
            machine->address += table->special[opcode].address_step;
            machine->line += table->special[opcode].line_step;
            break;
        }
        if (opcode == DW_LNS_copy)
            break;
        PC_TRY(opcode ? run_standard(table, &program, opcode, machine)
                      : run_extended(&program, machine));
    }
    machine->next = program.at;
    return NULL;
}

static struct profconv_error *add_stretch(struct pc_line_table *table, struct machine first,
                                          uint64_t end)
{
    if (first.address >= end)
        return NULL;
    PC_TRY(pc_vector_push(&table->stretches, {first.address, end, table->resumptions.count}));
    return pc_vector_push(&table->resumptions, first);
}

/* Runs from a sequence's first row to its end. */
static struct profconv_error *index_sequence(struct pc_line_table *table, bool is_live,
                                             struct machine *machine)
{
    while (!machine->ends_sequence) {
        struct machine first = *machine;
        for (int i = 0; i < ROWS_PER_STRETCH && !machine->ends_sequence; i++)
            PC_TRY(run_to_row(table, machine));
        if (is_live)
            PC_TRY(add_stretch(table, first, machine->address));
    }
    return NULL;
}

static struct profconv_error *index_table(struct pc_line_table *table,
                                          const struct pc_debug_source *source, uint64_t offset,
                                          const struct pc_object *code)
{
    PC_TRY(read_header(table, source, offset));
    struct machine machine = {.next = table->program.at, .ends_sequence = true};
    /* Of the discarded sequences at the external address, LLVM takes the one that ends first. */
    struct machine external = {.address = UINT64_MAX};
    uint64_t external_end = UINT64_MAX;
    while (machine.next < table->program.end) {
        PC_TRY(run_to_row(table, &machine));
        struct machine first = machine;
        PC_TRY(index_sequence(table, pc_is_in_code(code, first.address), &machine));
        if (pc_covers_external_address(first.address, machine.address) &&
            machine.address < external_end) {
            external = first;
            external_end = machine.address;
        }
    }
    PC_TRY(add_stretch(table, external, PC_EXTERNAL_ADDRESS + 1));
    return pc_intervals_flatten(&table->stretches, PC_FIRST_OWNER_WINS);
}

struct profconv_error *pc_line_table_create(const struct pc_debug_source *source, uint64_t offset,
                                            const struct pc_object *code,
                                            struct pc_line_table **ret)
{
    PC_OWNED(line_table) struct pc_line_table *table = NULL;
    PC_TRY(pc_new(&table, 1));
    struct profconv_error *error = index_table(table, source, offset, code);
    if (error)
        return pc_error_in_file(
            pc_error_prefix(error,
                            "cannot read the line table at %#" PRIx64 " of .debug_line: ", offset),
            source->file->path);
    *ret = pc_take(&table);
    return NULL;
}

void pc_line_table_destroy(struct pc_line_table *table)
{
    if (!table)
        return;
    free(table->folders.items);
    free(table->files.items);
    free(table->resumptions.items);
    free(table->stretches.items);
    free(table);
}

/* Of rows at one address only the last has any length. */
static struct profconv_error *add_rows(const struct pc_line_table *table, struct pc_interval part,
                                       pc_line_rows *rows)
{
    struct machine machine = table->resumptions.items[part.owner];
    while (part.start < part.end && !machine.ends_sequence) {
        struct machine row = machine;
        PC_TRY(run_to_row(table, &machine));
        uint64_t end = pc_min(machine.address, part.end);
        if (end <= part.start)
            continue;
        PC_TRY(pc_vector_push(
            rows, {part.start, end, row.line, row.column, row.discriminator, row.file}));
        part.start = end;
    }
    return NULL;
}

struct profconv_error *pc_line_table_rows(const struct pc_line_table *table, uint64_t start,
                                          uint64_t end, pc_line_rows *rows)
{
    const pc_intervals *stretches = &table->stretches;
    for (size_t i = pc_intervals_from(stretches, start);
         i < stretches->count && stretches->items[i].start < end; i++) {
        struct pc_interval part = stretches->items[i];
        part.start = pc_max(part.start, start);
        part.end = pc_min(part.end, end);
        PC_TRY(add_rows(table, part, rows));
    }
    return NULL;
}

const char *pc_line_table_file(const struct pc_line_table *table, uint32_t file)
{
    return file < table->files.count ? table->files.items[file].name : "";
}

struct pc_source_path pc_line_table_path(const struct pc_line_table *table, uint32_t file,
                                         const char *compiled_in)
{
    /* From DWARF 5 on, the first folder is that of the compilation. */
    bool has_root = table->version == 5 && table->folders.count;
    uint64_t folder = file < table->files.count ? table->files.items[file].folder : 0;
    return (struct pc_source_path){{
        has_root ? table->folders.items[0].name : compiled_in,
        folder && folder < table->folders.count ? table->folders.items[folder].name : "",
        pc_line_table_file(table, file),
    }};
}
