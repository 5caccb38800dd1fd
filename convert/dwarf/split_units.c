#include "dwarf/split_units.h"

#include "dwarf/entries.h"
#include "object/companions.h"
#include "support/io/files.h"

struct pc_package {
    struct pc_object *file;

    /* From .debug_cu_index. The tables have a row for each unit and a column for each section. */
    struct pc_map row_by_id;
    uint32_t version, column_count;
    const uint8_t *columns, *offsets, *sizes;
};

PC_DEFINE_OWNER(package, struct pc_package, pc_package_close);

/* DWARF 5 standardized what were GNU attributes in DWARF 4. */
static unsigned code_in(Dwarf_Die *unit, unsigned standard, unsigned gnu)
{
    return dwarf_hasattr(unit, standard) ? standard : gnu;
}

static uint64_t section_offset(Dwarf_Die *unit, unsigned code)
{
    Dwarf_Attribute attribute;
    return pc_attribute_offset(dwarf_attr(unit, code, &attribute));
}

struct profconv_error *pc_read_skeleton(struct pc_debug_reader *reader, Dwarf_Die *unit,
                                        uint64_t id, struct pc_skeleton **ret)
{
    struct pc_text name = {0};
    struct pc_text folder = {0};
    PC_TRY(pc_read_text(reader, unit, code_in(unit, DW_AT_dwo_name, DW_AT_GNU_dwo_name), &name));
    PC_TRY(pc_read_text(reader, unit, DW_AT_comp_dir, &folder));
    struct pc_skeleton skeleton = {
        .id = id,
        .name = name.bytes,
        .folder = folder.bytes,
        .addresses_offset =
            section_offset(unit, code_in(unit, DW_AT_addr_base, DW_AT_GNU_addr_base)),
        .ranges_offset = section_offset(unit, DW_AT_GNU_ranges_base),
    };
    Dwarf_Attribute low_pc;
    if (dwarf_attr(unit, DW_AT_low_pc, &low_pc) && dwarf_formaddr(&low_pc, &skeleton.base_address))
        return pc_libdw_error(reader);
    return pc_arena_copy(&reader->arena, ret, &skeleton, 1);
}

static struct profconv_error *read_index(struct pc_package *package, struct pc_cursor index)
{
    uint32_t row_count = 0;
    uint32_t slot_count = 0;
    PC_TRY(pc_read_u32(&index, &package->version));
    if (package->version != 2 && package->version != 5)
        return pc_error(UNSUPPORTED, "a package of version %" PRIu32 ", not 2 or 5",
                        package->version);
    PC_TRY(pc_read_u32(&index, &package->column_count));
    PC_TRY(pc_read_u32(&index, &row_count));
    PC_TRY(pc_read_u32(&index, &slot_count));
    const uint8_t *ids = NULL;
    const uint8_t *rows = NULL;
    uint64_t row_size = package->column_count * sizeof(uint32_t);
    PC_TRY(pc_read_bytes(&index, slot_count * sizeof(uint64_t), &ids));
    PC_TRY(pc_read_bytes(&index, slot_count * sizeof(uint32_t), &rows));
    PC_TRY(pc_read_bytes(&index, row_size, &package->columns));
    PC_TRY(pc_read_bytes(&index, pc_saturating_multiply(row_count, row_size), &package->offsets));
    PC_TRY(pc_read_bytes(&index, pc_saturating_multiply(row_count, row_size), &package->sizes));
    for (size_t slot = 0; slot < slot_count; slot++) {
        uint32_t row = pc_load_u32(rows + slot * sizeof row); /* from 1; 0 is a free slot */
        if (row == 0 || row > row_count)
            continue;
        struct pc_map_entry *entry = NULL;
        PC_TRY(
            pc_map_insert(&package->row_by_id, pc_load_u64(ids + slot * sizeof(uint64_t)), &entry));
        entry->value = row - 1;
    }
    return NULL;
}

struct profconv_error *pc_package_open(struct pc_object *file, struct pc_package **ret)
{
    PC_OWNED(object) struct pc_object *taken = file;
    PC_OWNED(package) struct pc_package *package = NULL;
    PC_TRY(pc_new(&package, 1));
    package->file = pc_take(&taken);
    struct pc_text index = {0};
    PC_TRY(pc_section_content(file, pc_object_section(file, ".debug_cu_index"), &index));
    if (index.length == 0)
        return pc_error_in_file(
            pc_error(UNSUPPORTED,
                     "not a DWARF package with units; make one with llvm-dwp -e BINARY"),
            file->path);
    PC_TRY(pc_error_in_file(read_index(package, pc_cursor_over(NULL, index.bytes, index.length)),
                            file->path));
    /* Cutting out an empty unit loads what all units share, which each worker would otherwise do.
     */
    PC_OWNED(debug_source) struct pc_debug_source *empty = NULL;
    PC_TRY(pc_debug_source_load_split(file, &(struct pc_contributions){0}, PC_KEEP_OPEN, &empty));
    *ret = pc_take(&package);
    return NULL;
}

void pc_package_close(struct pc_package *package)
{
    if (!package)
        return;
    pc_object_close(package->file);
    pc_map_deinit(&package->row_by_id);
    free(package);
}

/* PC_DEBUG_SECTION_COUNT for one that is not needed. */
static enum pc_debug_section section_of_column(const struct pc_package *package, size_t column)
{
    switch (pc_load_u32(package->columns + column * sizeof(uint32_t))) {
    case DW_SECT_INFO:
        return PC_DEBUG_INFO;
    case DW_SECT_ABBREV:
        return PC_DEBUG_ABBREV;
    case DW_SECT_STR_OFFSETS:
        return PC_DEBUG_STR_OFFSETS;
    case DW_SECT_RNGLISTS:
        return package->version == 5 ? PC_DEBUG_RNGLISTS : PC_DEBUG_SECTION_COUNT;
    default:
        return PC_DEBUG_SECTION_COUNT;
    }
}

static struct pc_contributions contributions_in(const struct pc_package *package, size_t row)
{
    struct pc_contributions shares = {0};
    for (size_t column = 0; column < package->column_count; column++) {
        enum pc_debug_section which = section_of_column(package, column);
        size_t cell = (row * package->column_count + column) * sizeof(uint32_t);
        if (which != PC_DEBUG_SECTION_COUNT)
            shares.of[which] = (struct pc_contribution){pc_load_u32(package->offsets + cell),
                                                        pc_load_u32(package->sizes + cell)};
    }
    return shares;
}

struct root_search {
    uint64_t id;
    uint64_t offset; /* 0: not found */
};

static struct profconv_error *find_root(struct pc_debug_reader *reader, void *data)
{
    struct root_search *search = data;
    Dwarf_CU *unit = NULL;
    Dwarf_Die root;
    uint8_t type = 0;
    int status = 0;
    while ((status = dwarf_get_units(reader->dwarf, unit, &unit, NULL, &type, &root, NULL)) == 0) {
        uint64_t id = 0;
        dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL);
        if (root.addr && type != DW_UT_split_type && id == search->id)
            search->offset = dwarf_dieoffset(&root);
    }
    return status < 0 ? pc_libdw_error(reader) : NULL;
}

static struct pc_text tail_of(struct pc_text section, uint64_t offset)
{
    return section.length ? pc_text_from(section, pc_min(offset, section.length)) : section;
}

/* Lends the unit its share of the binary's sections, and drops it if it has another ID. */
static struct profconv_error *join_skeleton(const struct pc_split_origin *origin,
                                            const struct pc_skeleton *skeleton,
                                            struct pc_split_unit *unit)
{
    const struct pc_text *linked = origin->skeletons->sections;
    struct pc_text *own = unit->source->sections;
    own[PC_DEBUG_ADDR] = tail_of(linked[PC_DEBUG_ADDR], skeleton->addresses_offset);
    own[PC_DEBUG_RANGES] = tail_of(linked[PC_DEBUG_RANGES], skeleton->ranges_offset);
    unit->source->base_address = skeleton->base_address;
    struct root_search search = {.id = skeleton->id};
    PC_TRY(pc_with_reader(unit->source, find_root, &search));
    unit->offset = search.offset;
    if (!search.offset)
        pc_split_unit_deinit(unit);
    return NULL;
}

struct profconv_error *pc_split_unit_open(const struct pc_split_origin *origin,
                                          const struct pc_skeleton *skeleton, enum pc_file_use use,
                                          struct pc_split_unit *unit)
{
    const struct pc_map_entry *row =
        origin->package ? pc_map_find(&origin->package->row_by_id, skeleton->id) : NULL;
    if (row) {
        struct pc_contributions shares = contributions_in(origin->package, row->value);
        PC_TRY(pc_debug_source_load_split(origin->package->file, &shares, PC_KEEP_OPEN,
                                          &unit->source));
        return join_skeleton(origin, skeleton, unit);
    }
    PC_CLEANUP(pc_paths_deinit) pc_paths paths = {0};
    PC_TRY(pc_split_unit_paths(origin->binary, skeleton->folder, skeleton->name, &paths));
    for (size_t i = 0; i < paths.count && !unit->source; i++) {
        if (access(paths.items[i], F_OK) != 0)
            continue;
        PC_TRY(pc_object_open(paths.items[i], &unit->file));
        PC_TRY(pc_debug_source_load_split(unit->file, NULL, use, &unit->source));
        if (use == PC_READ_AND_CLOSE)
            pc_close_fd(&unit->file->fd);
        PC_TRY(join_skeleton(origin, skeleton, unit));
    }
    return NULL;
}

void pc_split_unit_deinit(struct pc_split_unit *unit)
{
    pc_debug_source_destroy(unit->source);
    pc_object_close(unit->file);
    *unit = (struct pc_split_unit){0};
}
