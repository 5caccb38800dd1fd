/* Finding the subprograms of every unit, when a binary is opened. */
#include "dwarf/entries.h"
#include "dwarf/units.h"
#include "support/base/workers.h"

struct scan {
    pc_intervals ranges; /* of the entry at hand */
    const struct pc_debug_info *info;
    struct pc_unit *unit;
    uint64_t root;
    bool has_declarations; /* a subprogram has a first line or a linkage name */
};

static void scan_deinit(struct scan *scan)
{
    free(scan->ranges.items);
}

static struct profconv_error *read_name(struct scan *scan, struct pc_debug_reader *reader,
                                        struct pc_attributes *attributes,
                                        struct pc_subprogram_range *range)
{
    struct pc_text *name = &range->name;
    struct pc_declaration declaration;
    PC_TRY(pc_read_declaration(reader, attributes, &declaration));
    scan->has_declarations |= declaration.line || declaration.linkage_name.length;
    range->has_linkage_name = declaration.linkage_name.length != 0;
    *name = pc_declared_name(&declaration);
    if (!scan->unit->split.source || name->length == 0)
        return NULL;
    return pc_arena_copy_text(&scan->unit->names, name->bytes, name->length, &name->bytes);
}

static struct profconv_error *add_subprogram(struct scan *scan, struct pc_entry_walk *walk)
{
    struct pc_attributes attributes;
    PC_TRY(pc_read_attributes(walk, &attributes));
    scan->ranges.count = 0;
    PC_TRY(pc_read_ranges(walk->reader, &walk->entry, &attributes, 0, &scan->ranges));
    struct pc_subprogram_range range = {.entry_offset = dwarf_dieoffset(&walk->entry)};
    bool is_live = false;
    for (size_t i = 0; i < scan->ranges.count; i++) {
        range.start = scan->ranges.items[i].start;
        range.end = scan->ranges.items[i].end;
        if (!pc_is_in_code(scan->info->input.binary, range.start))
            continue;
        if (!is_live) {
            range.first_start = range.start;
            PC_TRY(read_name(scan, walk->reader, &attributes, &range));
        }
        if (range.name.length == 0)
            return NULL;
        PC_TRY(pc_vector_append(&scan->unit->subprograms, &range, 1));
        is_live = true;
    }
    bool is_discarded = scan->ranges.count && !is_live;
    return is_discarded ? pc_vector_push(&scan->unit->discarded, range.entry_offset) : NULL;
}

static int compare_ranges(const void *a, const void *b, void *data)
{
    (void)data;
    const struct pc_subprogram_range *first = a;
    const struct pc_subprogram_range *second = b;
    return first->start != second->start ? PC_COMPARE(first->start, second->start)
                                         : PC_COMPARE(first->entry_offset, second->entry_offset);
}

static bool is_class(int tag)
{
    return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
           tag == DW_TAG_enumeration_type;
}

/* A quick walk passes over classes outside functions, and over inlined code. */
static struct profconv_error *collect_subprograms(struct scan *scan, struct pc_debug_reader *reader,
                                                  bool is_quick)
{
    struct pc_entry_walk walk;
    PC_TRY(pc_entry_walk_start(&walk, reader, scan->root));
    pc_subprogram_ranges *ranges = &scan->unit->subprograms;
    ranges->count = 0;
    scan->unit->discarded.count = 0;
    size_t function_depth = SIZE_MAX; /* of the outermost subprogram around the entry */
    for (bool descend = true;;) {
        PC_TRY(pc_entry_walk_on(&walk, descend));
        if (walk.depth == 0)
            break;
        if (walk.depth <= function_depth)
            function_depth = walk.tag == DW_TAG_subprogram ? walk.depth : SIZE_MAX;
        if (walk.tag == DW_TAG_subprogram && walk.may_have_code)
            PC_TRY(add_subprogram(scan, &walk));
        descend = !is_quick || (function_depth == SIZE_MAX ? !is_class(walk.tag)
                                                           : walk.tag != DW_TAG_inlined_subroutine);
    }
    pc_sort(ranges->items, ranges->count, sizeof *ranges->items, compare_ranges, NULL);
    return NULL;
}

/* Whether each function symbol in the unit's code has a range. Thunks (_ZT) never have one. */
static bool covers_its_symbols(const struct pc_debug_info *info, const struct pc_unit *unit)
{
    const struct pc_units *units = &info->units;
    const pc_symbols *symbols = info->input.symbols;
    for (size_t at = unit->first_interval; at < units->by_address.count;
         at = units->next_interval[at]) {
        struct pc_interval code = units->by_address.items[at];
        for (size_t i = pc_symbols_from(symbols->items, symbols->count, code.start);
             i < symbols->count && symbols->items[i].address < code.end; i++) {
            const struct pc_symbol *symbol = &symbols->items[i];
            const struct pc_subprogram_range *range =
                pc_nearest_range(&unit->subprograms, symbol->address);
            if (symbol->is_function && !pc_text_starts_with(symbol->name, "_ZT") &&
                (!range || range->end <= symbol->address))
                return false;
        }
    }
    return symbols->count != 0;
}

static bool has_live_code(const struct pc_debug_info *info, const struct pc_unit *unit)
{
    const struct pc_units *units = &info->units;
    size_t at = unit->first_interval;
    if (at < units->by_address.count && units->by_address.items[at].start == PC_EXTERNAL_ADDRESS)
        at = units->next_interval[at];
    return at < units->by_address.count;
}

/* Assembly and clang's runtime libraries describe no functions, however a program is built. */
static struct profconv_error *is_users_source(struct pc_entry_walk *root, bool *ret)
{
    Dwarf_Attribute language;
    struct pc_text source = {0};
    PC_TRY(pc_read_text(root->reader, &root->entry, DW_AT_name, &source));
    *ret = pc_attribute_number(dwarf_attr(&root->entry, DW_AT_language, &language)) !=
               DW_LANG_Mips_Assembler &&
           !pc_text_find(source, "compiler-rt/");
    return NULL;
}

static struct profconv_error *scan_entries(struct pc_debug_reader *reader, void *data)
{
    struct scan *scan = data;
    struct pc_entry_walk root;
    struct pc_text producer = {0};
    PC_TRY(pc_entry_walk_start(&root, reader, scan->root));
    PC_TRY(pc_read_text(reader, &root.entry, DW_AT_producer, &producer));
    scan->unit->gcc_release = pc_gcc_release_in(producer);
    scan->unit->is_from_gcc = pc_text_starts_with(producer, "GNU ");
    /* Only GCC records where an entry's children end, which makes passing over them free. */
    if (scan->unit->is_from_gcc) {
        PC_TRY(collect_subprograms(scan, reader, true));
        if (covers_its_symbols(scan->info, scan->unit))
            return NULL;
    }
    PC_TRY(collect_subprograms(scan, reader, false));
    bool is_bare = producer.length && !scan->unit->is_from_gcc && !scan->has_declarations &&
                   has_live_code(scan->info, scan->unit);
    return is_bare ? is_users_source(&root, &scan->unit->is_bare) : NULL;
}

static struct profconv_error *scan_unit(const struct pc_debug_info *info, struct pc_unit *unit)
{
    if (unit->skeleton) {
        struct pc_split_origin origin = pc_split_origin_of(info);
        PC_TRY(pc_split_unit_open(&origin, unit->skeleton, PC_KEEP_OPEN, &unit->split));
        unit->lacks_split_unit = !unit->split.source;
    }
    PC_CLEANUP(scan_deinit) struct scan scan = {.info = info, .unit = unit};
    PC_TRY(pc_with_reader(pc_unit_source(info, unit, &scan.root), scan_entries, &scan));
    if (!unit->skeleton || unit->split.source || info->input.symbols_stand_in)
        return NULL;
    return pc_error_in_file(
        pc_error(MISMATCH,
                 "the split debug information %s is missing or from another build; put it beside "
                 "the binary, or name a package with `binary.dwp`",
                 unit->skeleton->name),
        info->input.binary->path);
}

/* A split unit is closed again, since most are never sampled. */
static struct profconv_error *scan_nth_unit(void *data, unsigned worker, size_t item)
{
    (void)worker;
    const struct pc_debug_info *info = data;
    struct pc_unit *unit = &info->units.items[item];
    unit->fault = unit->has_code ? scan_unit(info, unit) : NULL;
    pc_split_unit_deinit(&unit->split);
    if (!unit->fault)
        return NULL;
    unit->subprograms.count = 0;
    unit->discarded.count = 0;
    enum profconv_error_code code = profconv_error_code(unit->fault);
    bool stops_all = code == PROFCONV_ERROR_MEMORY || code == PROFCONV_ERROR_CANCELLED;
    return stops_all ? pc_take(&unit->fault) : NULL;
}

struct profconv_error *pc_units_scan(struct pc_debug_info *info)
{
    PC_TRY(pc_for_each(info->input.session, info->units.count, scan_nth_unit, info));
    size_t missing = 0;
    for (size_t i = 0; i < info->units.count; i++) {
        const struct pc_unit *unit = &info->units.items[i];
        if (unit->lacks_split_unit)
            pc_detail(info->input.session, "DWO debug information for %s was not loaded.",
                      unit->skeleton->name);
        missing += unit->lacks_split_unit;
    }
    if (missing)
        pc_warn(info->input.session,
                "DWO debug information was not loaded for %zu modules. Please check the .o, .dwo "
                "or .dwp path.",
                missing);
    return NULL;
}
