/* The list of a binary's units and the map from addresses to them, made when it is opened. */
#include "dwarf/entries.h"
#include "dwarf/units.h"
#include "object/companions.h"

struct listed_unit {
    uint64_t start, offset; /* of its header, and of its first entry */
    struct pc_skeleton *skeleton;
    bool has_ranges;
};

struct listing {
    PC_VECTOR(struct listed_unit) units;
    pc_intervals *ranges;
};

static void listing_deinit(struct listing *listing)
{
    free(listing->units.items);
}

static struct profconv_error *list_units(struct pc_debug_reader *reader, struct listing *listing)
{
    Dwarf_CU *unit = NULL;
    Dwarf_Die root;
    Dwarf_Half version = 0;
    uint8_t type = 0;
    int status = 0;
    /* Asked for a unit's second entry, libdw would go looking for .dwo files itself. */
    while (!(status = dwarf_get_units(reader->dwarf, unit, &unit, &version, &type, &root, NULL))) {
        if (version < 2 || version > 5)
            return pc_error_in_file(
                pc_error(UNSUPPORTED, "DWARF version %u is not 2 to 5", version),
                reader->source->file->path);
        /* libdw takes a DWARF 4 skeleton with children for the split unit. */
        bool is_skeleton = type == DW_UT_skeleton || type == DW_UT_split_compile;
        if (type != DW_UT_compile && !is_skeleton)
            continue;
        struct listed_unit listed = {.offset = dwarf_dieoffset(&root)};
        listed.start = listed.offset - dwarf_cuoffset(&root);
        uint64_t id = 0;
        if (is_skeleton && dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL) == 0)
            PC_TRY(pc_read_skeleton(reader, &root, id, &listed.skeleton));
        PC_TRY(pc_vector_push(&listing->units, listed));
    }
    return status < 0 ? pc_libdw_error(reader) : NULL;
}

static struct profconv_error *add_table(struct pc_cursor *section, struct listing *listing)
{
    uint64_t table_start = pc_cursor_offset(section);
    struct pc_cursor table;
    uint16_t version = 0;
    uint64_t unit_start = 0;
    uint8_t offset_size = 0;
    uint16_t address_size = 0; /* and above it the size of a segment, which must be 0 */
    PC_TRY(pc_read_dwarf_table(section, &table, &offset_size));
    PC_TRY(pc_read_u16(&table, &version));
    PC_TRY(pc_read_uint(&table, offset_size, &unit_start));
    PC_TRY(pc_read_u16(&table, &address_size));
    size_t unit = pc_count_below(listing->units.items, listing->units.count, unit_start);
    if (version != 2 || address_size != sizeof(uint64_t) || unit == listing->units.count ||
        listing->units.items[unit].start != unit_start)
        return NULL;
    /* The pairs are aligned to their size. */
    PC_TRY(pc_cursor_skip(&table, (table_start - pc_cursor_offset(&table)) % (2UL * address_size)));
    while (pc_cursor_left(&table)) {
        uint64_t start = 0;
        uint64_t size = 0;
        PC_TRY(pc_read_u64(&table, &start));
        PC_TRY(pc_read_u64(&table, &size));
        if (size == 0)
            continue;
        listing->units.items[unit].has_ranges = true;
        PC_TRY(pc_vector_push(listing->ranges, {start, start + size, unit}));
    }
    return NULL;
}

/* .debug_aranges saves reading the units' abbreviations. It is optional and may leave units out, so
 * a damaged one is passed over. dwarf_getaranges would leak when memory runs out. */
static struct profconv_error *add_tabulated_ranges(const struct pc_debug_source *source,
                                                   struct listing *listing)
{
    struct pc_text tables = source->sections[PC_DEBUG_ARANGES];
    struct pc_cursor section = pc_cursor_over(NULL, tables.bytes, tables.length);
    struct profconv_error *error = NULL;
    while (!error && pc_cursor_left(&section))
        error = add_table(&section, listing);
    if (!error || pc_is_out_of_memory(error))
        return error;
    profconv_error_destroy(error);
    listing->ranges->count = 0;
    for (size_t i = 0; i < listing->units.count; i++)
        listing->units.items[i].has_ranges = false;
    return NULL;
}

static struct profconv_error *read_listing(struct pc_debug_reader *reader, void *data)
{
    struct listing *listing = data;
    PC_TRY(list_units(reader, listing));
    PC_TRY(add_tabulated_ranges(reader->source, listing));
    for (size_t i = 0; i < listing->units.count; i++) {
        if (listing->units.items[i].has_ranges)
            continue;
        struct pc_entry_walk root;
        struct pc_attributes attributes;
        PC_TRY(pc_entry_walk_start(&root, reader, listing->units.items[i].offset));
        PC_TRY(pc_read_attributes(&root, &attributes));
        PC_TRY(pc_read_ranges(reader, &root.entry, &attributes, i, listing->ranges));
    }
    return NULL;
}

/* llvm-profgen looks the external address up like any other, and so lists calls from other files
 * in a function that the linker discarded. */
static bool takes_external_calls(const struct pc_debug_info *info, struct pc_interval discarded)
{
    return info->input.session->options.match_llvm &&
           pc_covers_external_address(discarded.start, discarded.end);
}

/* Units overlap where the linker kept one of several copies of a function. */
static struct profconv_error *map_addresses(struct pc_debug_info *info)
{
    struct pc_units *units = &info->units;
    pc_intervals *map = &units->by_address;
    size_t live = 0;
    for (size_t i = 0; i < map->count; i++) {
        struct pc_interval range = map->items[i];
        if (pc_is_in_code(info->input.binary, range.start))
            map->items[live++] = range;
        else if (takes_external_calls(info, range))
            map->items[live++] = pc_external_interval(range.owner);
    }
    map->count = live;
    for (size_t i = 0; i < live; i++)
        units->items[map->items[i].owner].has_code = true;
    PC_TRY(pc_intervals_flatten(map, PC_FIRST_OWNER_WINS));
    PC_TRY(pc_new(&units->next_interval, map->count));
    for (size_t i = 0; i < units->count; i++)
        units->items[i].first_interval = map->count;
    for (size_t i = map->count; i-- > 0;) {
        struct pc_unit *unit = &units->items[map->items[i].owner];
        units->next_interval[i] = unit->first_interval;
        unit->first_interval = i;
    }
    return pc_directory_create(map->items, map->count, sizeof *map->items, &units->directory);
}

static struct profconv_error *open_package(struct pc_debug_info *info)
{
    struct pc_object *file = NULL;
    PC_TRY(pc_find_package(info->input.binary, info->input.file, info->input.package_path, &file));
    return file ? pc_package_open(file, &info->units.package) : NULL;
}

struct profconv_error *pc_units_index(struct pc_debug_info *info)
{
    struct pc_units *units = &info->units;
    PC_CLEANUP(listing_deinit) struct listing listing = {.ranges = &units->by_address};
    PC_TRY(pc_with_reader(info->source, read_listing, &listing));
    PC_TRY(pc_new(&units->items, listing.units.count));
    bool has_skeletons = false;
    for (; units->count < listing.units.count; units->count++) {
        struct pc_unit *unit = &units->items[units->count];
        unit->offset = listing.units.items[units->count].offset;
        unit->skeleton = listing.units.items[units->count].skeleton;
        pthread_mutex_init(&unit->lock, NULL);
        has_skeletons |= unit->skeleton != NULL;
    }
    PC_TRY(map_addresses(info));
    return has_skeletons ? open_package(info) : NULL;
}

void pc_units_deinit(struct pc_units *units)
{
    for (size_t i = 0; i < units->count; i++) {
        struct pc_unit *unit = &units->items[i];
        for (size_t range = 0; range < unit->subprograms.count; range++)
            pc_lazy_deinit(&unit->subprograms.items[range].spans);
        free(unit->subprograms.items);
        free(unit->discarded.items);
        pc_lazy_deinit(&unit->external_spans);
        pc_arena_deinit(&unit->names);
        profconv_error_destroy(unit->fault);
        pc_split_unit_deinit(&unit->split);
        pc_line_table_destroy(unit->lines);
        pthread_mutex_destroy(&unit->lock);
    }
    free(units->items);
    free(units->by_address.items);
    free(units->next_interval);
    free(units->directory);
    pc_package_close(units->package);
}

struct pc_unit *pc_unit_at(const struct pc_debug_info *info, uint64_t address)
{
    const struct pc_units *units = &info->units;
    const struct pc_interval *map = units->by_address.items;
    size_t count = units->directory ? pc_look_up(units->directory, map, address) : 0;
    return count && address < map[count - 1].end ? &units->items[map[count - 1].owner] : NULL;
}
