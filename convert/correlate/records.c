#include "correlate/records.h"

#include "dwarf/entries.h"
#include "instr/raw_names.h"

#define RECORDS_SECTION "__llvm_covdata"

/* <dwarf.h> does not name it. */
enum { TAG_LLVM_ANNOTATION = 0x6000 };

struct reading {
    const struct pc_raw_module *module;
    const struct pc_section *counters, *bitmap; /* the latter may be NULL */
    struct pc_arena *arena;
    pc_correlated_functions *functions;
    struct pc_map taken; /* the offsets of counters that have a function */
    uint64_t taken_size;
};

static void reading_deinit(struct reading *self)
{
    pc_map_deinit(&self->taken);
}

struct pc_counter_areas pc_counter_areas_of(const struct pc_object *file)
{
    const struct pc_section *counters = pc_next_section(file, "__llvm_prf_cnts", NULL);
    const struct pc_section *bitmap = pc_next_section(file, "__llvm_prf_bits", NULL);
    return (struct pc_counter_areas){counters ? counters->size : 0, bitmap ? bitmap->size : 0};
}

bool pc_may_hold_records(const struct pc_object *file)
{
    /* Only ELF has the records of binary correlation at addresses that need no fixing up. */
    if (file->container == PC_MACH_O)
        return pc_counter_areas_of(file).counters && pc_object_section(file, ".debug_info");
    return file->container == PC_ELF && pc_counter_areas_of(file).counters &&
           (pc_object_section(file, RECORDS_SECTION) || pc_object_section(file, ".debug_info"));
}

static bool lies_in(const struct pc_section *section, uint64_t offset, uint64_t size)
{
    return section && offset < section->size && size <= section->size - offset;
}

/* Its offsets arrive as addresses. The linker leaves the records of functions that it discards,
 * which point nowhere or at the counters of the copy that it keeps. */
static struct profconv_error *add_function(struct reading *self,
                                           struct pc_correlated_function function)
{
    uint64_t size = function.count_count * self->module->counter_size;
    function.counters_offset -= self->counters->address;
    function.bitmap_offset -= self->bitmap ? self->bitmap->address : 0;
    if (!lies_in(self->counters, function.counters_offset, 0) ||
        pc_map_find(&self->taken, function.counters_offset))
        return NULL;
    self->taken_size += size;
    if (size == 0 || !lies_in(self->counters, function.counters_offset, size) ||
        self->taken_size > self->counters->size ||
        (function.bitmap_size &&
         !lies_in(self->bitmap, function.bitmap_offset, function.bitmap_size)))
        return pc_error(MALFORMED, "damaged: the counters of %.*s do not fit their section",
                        PC_QUOTE(function.name));
    PC_TRY(pc_map_add(&self->taken, function.counters_offset, &(struct pc_map_entry *){NULL}));
    PC_TRY(pc_arena_copy_text(self->arena, function.name.bytes, function.name.length,
                              &function.name.bytes));
    return pc_vector_push(self->functions, function);
}

static struct profconv_error *read_field(struct pc_cursor record, size_t offset, size_t size,
                                         uint64_t *ret)
{
    PC_TRY(pc_cursor_skip(&record, offset));
    return pc_read_uint(&record, size, ret);
}

static struct profconv_error *read_record(struct reading *self, struct pc_cursor record,
                                          const struct pc_counter_symbols *names)
{
    const struct pc_raw_record_layout *layout = &self->module->record;
    size_t pointer_size = self->module->pointer_size;
    struct pc_correlated_function function = {0};
    uint64_t count_count = 0;
    uint64_t bitmap_size = 0;
    PC_TRY(read_field(record, PC_RAW_GUID, 8, &function.key.guid));
    PC_TRY(read_field(record, PC_RAW_HASH, 8, &function.key.hash));
    PC_TRY(read_field(record, PC_RAW_COUNTERS, pointer_size, &function.counters_offset));
    PC_TRY(read_field(record, layout->count_count, 4, &count_count));
    if (layout->bitmap) {
        PC_TRY(read_field(record, layout->bitmap, pointer_size, &function.bitmap_offset));
        PC_TRY(read_field(record, layout->bitmap_size, 4, &bitmap_size));
    }
    const struct pc_counter_symbol *symbol = pc_counter_symbols_find(names, function.key.guid);
    if (!symbol)
        return pc_cursor_error(&record, MALFORMED,
                               "damaged, or of another LLVM release than the profile runtime: no "
                               "name has the GUID of a function");
    function.name = symbol->name;
    function.count_count = (uint32_t)count_count;
    function.bitmap_size = (uint32_t)bitmap_size;
    return add_function(self, function);
}

static struct profconv_error *read_sections(const struct profconv_session *session,
                                            const struct pc_object *file, struct reading *self)
{
    PC_CLEANUP(pc_raw_names_deinit) struct pc_raw_names decoded = {0};
    const struct pc_counter_symbols *names = NULL;
    struct pc_cursor records;
    struct pc_cursor blobs;
    PC_TRY(pc_sections_cursor(file, RECORDS_SECTION, &records));
    PC_TRY(pc_sections_cursor(file, "__llvm_covnames", &blobs));
    PC_TRY(pc_raw_names_decode(session, &decoded, blobs, &names));
    for (struct pc_cursor record; pc_cursor_left(&records);) {
        PC_TRY(pc_read_part(&records, self->module->record.size, &record));
        PC_TRY(read_record(self, record, names));
    }
    return NULL;
}

/* 0 where the linker has left none. */
static uint64_t address_of(Dwarf_Die *variable)
{
    Dwarf_Attribute location;
    Dwarf_Attribute indexed;
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    Dwarf_Addr address = 0;
    if (!dwarf_attr(variable, DW_AT_location, &location) ||
        dwarf_getlocation(&location, &operations, &count) != 0 || count == 0)
        return 0;
    if (operations->atom == DW_OP_addr)
        return operations->number;
    bool is_found = operations->atom == DW_OP_addrx &&
                    dwarf_getlocation_attr(&location, operations, &indexed) == 0 &&
                    dwarf_formaddr(&indexed, &address) == 0;
    return is_found ? address : 0;
}

/* A function's counters are a variable, whose children say the rest. */
static struct profconv_error *read_variable(struct reading *self, struct pc_debug_reader *reader,
                                            Dwarf_Die *variable)
{
    struct pc_text name;
    PC_TRY(pc_read_text(reader, variable, DW_AT_name, &name));
    if (!pc_text_starts_with(name, "__profc_"))
        return NULL;
    struct pc_correlated_function function = {.counters_offset = address_of(variable)};
    Dwarf_Die child;
    int status = dwarf_child(variable, &child);
    for (; status == 0; status = dwarf_siblingof(&child, &child)) {
        Dwarf_Attribute value;
        if (dwarf_tag(&child) != TAG_LLVM_ANNOTATION ||
            !dwarf_attr(&child, DW_AT_const_value, &value))
            continue;
        PC_TRY(pc_read_text(reader, &child, DW_AT_name, &name));
        if (pc_text_is(name, "Function Name"))
            PC_TRY(pc_attribute_text(reader, &value, &function.name));
        else if (pc_text_is(name, "CFG Hash"))
            function.key.hash = pc_attribute_number(&value);
        else if (pc_text_is(name, "Num Counters"))
            function.count_count = (uint32_t)pc_attribute_number(&value);
    }
    if (status < 0)
        return pc_libdw_error(reader);
    if (function.name.length == 0)
        return NULL;
    function.key.guid = profconv_guid(function.name.bytes, function.name.length);
    return add_function(self, function);
}

static struct profconv_error *read_units(struct pc_debug_reader *reader, void *data)
{
    for (Dwarf_Off offset = 0, next = 0;; offset = next) {
        size_t header_size = 0;
        int status = dwarf_nextcu(reader->dwarf, offset, &next, &header_size, NULL, NULL, NULL);
        if (status != 0)
            return status < 0 ? pc_libdw_error(reader) : NULL;
        struct pc_entry_walk walk;
        PC_TRY(pc_entry_walk_start(&walk, reader, offset + header_size));
        do {
            if (walk.tag == DW_TAG_variable && walk.abbreviation->has_children) {
                PC_TRY(pc_entry_walk_fetch(&walk));
                PC_TRY(read_variable(data, reader, &walk.entry));
            }
            PC_TRY(pc_entry_walk_on(&walk, true));
        } while (walk.depth);
    }
}

struct profconv_error *pc_read_counter_records(const struct profconv_session *session,
                                               const struct pc_object *file,
                                               const struct pc_raw_module *module,
                                               struct pc_arena *arena,
                                               pc_correlated_functions *functions)
{
    PC_CLEANUP(reading_deinit) struct reading self = {
        module, pc_next_section(file, "__llvm_prf_cnts", NULL),
        pc_next_section(file, "__llvm_prf_bits", NULL), arena, .functions = functions};
    if (file->container == PC_ELF && pc_object_section(file, RECORDS_SECTION)) {
        PC_TRY(read_sections(session, file, &self));
    } else {
        PC_OWNED(debug_source) struct pc_debug_source *source = NULL;
        PC_TRY(pc_debug_source_load(session, file, &source));
        PC_TRY(pc_with_reader(source, read_units, &self));
    }
    if (functions->count == 0)
        return pc_error(EMPTY, "it describes no counters; name the file that was built with "
                               "`-profile-correlate`, without split DWARF");
    /* Bytes are padded for the time that a temporal profile keeps before them. */
    bool is_padded = module->counter_size == 1 && (module->flags & PROFCONV_COUNTERS_TEMPORAL);
    if (self.taken_size < self.counters->size && !is_padded)
        pc_warn(session,
                "%s: %" PRIu64 " of its %" PRIu64 " counters belong to no function that it "
                "describes, and are left out",
                file->path, (self.counters->size - self.taken_size) / module->counter_size,
                self.counters->size / module->counter_size);
    return NULL;
}
