/* Finding the subprograms of every unit, when a binary is opened. */
#include "binary/parts.h"
#include "dwarf/entries.h"
#include "support/base/workers.h"

struct scan {
    pc_intervals ranges; /* of the entry at hand */
    const struct profconv_binary *binary;
    struct pc_unit *unit;
    uint64_t root;
    bool has_declarations; /* a subprogram has a first line or a linkage name */
};

static void scan_deinit(struct scan *scan)
{
    free(scan->ranges.items);
}

static struct profconv_error *read_name(struct scan *scan, struct pc_debug_reader *reader,
                                        struct pc_attributes *attributes, struct pc_text *ret)
{
    struct pc_declaration declaration;
    PC_TRY(pc_read_declaration(reader, attributes, &declaration));
    scan->has_declarations |= declaration.line || declaration.linkage_name.length;
    *ret = pc_declared_name(&declaration);
    if (!scan->unit->split.source || ret->length == 0)
        return NULL;
    return pc_arena_copy_text(&scan->unit->names, ret->bytes, ret->length, &ret->bytes);
}

static struct profconv_error *add_subprogram(struct scan *scan, struct pc_entry_walk *walk)
{
    struct pc_attributes attributes;
    PC_TRY(pc_read_attributes(walk->reader, &walk->entry, &attributes));
    scan->ranges.count = 0;
    PC_TRY(pc_read_ranges(walk->reader, &walk->entry, &attributes, 0, &scan->ranges));
    struct pc_piece piece = {.entry_offset = dwarf_dieoffset(&walk->entry), .is_first = true};
    for (size_t i = 0; i < scan->ranges.count; i++) {
        piece.start = scan->ranges.items[i].start;
        piece.end = scan->ranges.items[i].end;
        if (!pc_is_in_code(&scan->binary->code, piece.start))
            continue;
        if (piece.is_first)
            PC_TRY(read_name(scan, walk->reader, &attributes, &piece.name));
        if (piece.name.length == 0)
            return NULL;
        PC_TRY(pc_vector_append(&scan->unit->pieces, &piece, 1));
        piece.is_first = false;
    }
    bool is_discarded = scan->ranges.count && piece.is_first;
    return is_discarded ? pc_vector_push(&scan->unit->discarded, piece.entry_offset) : NULL;
}

static int compare_pieces(const void *a, const void *b, void *data)
{
    (void)data;
    const struct pc_piece *first = a;
    const struct pc_piece *second = b;
    return first->start != second->start ? PC_COMPARE(first->start, second->start)
                                         : PC_COMPARE(first->entry_offset, second->entry_offset);
}

static bool is_class(int tag)
{
    return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
           tag == DW_TAG_enumeration_type;
}

/* A quick walk passes over classes outside functions, and over inlined code. */
static struct profconv_error *collect_pieces(struct scan *scan, struct pc_entry_walk walk,
                                             bool is_quick)
{
    pc_pieces *pieces = &scan->unit->pieces;
    pieces->count = 0;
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
    pc_sort(pieces->items, pieces->count, sizeof *pieces->items, compare_pieces, NULL);
    return NULL;
}

/* Whether each function symbol in the unit's code has a piece. Thunks (_ZT) never have one. */
static bool covers_its_symbols(const struct profconv_binary *binary, const struct pc_unit *unit)
{
    const struct pc_units *units = &binary->units;
    const struct pc_symbols *symbols = &binary->symbols;
    for (size_t at = unit->first_interval; at < units->by_address.count;
         at = units->next_interval[at]) {
        struct pc_interval code = units->by_address.items[at];
        for (size_t i = pc_symbols_from(symbols->items, symbols->count, code.start);
             i < symbols->count && symbols->items[i].address < code.end; i++) {
            const struct pc_symbol *symbol = &symbols->items[i];
            const struct pc_piece *piece = pc_nearest_piece(&unit->pieces, symbol->address);
            if (symbol->is_function && !pc_text_starts_with(symbol->name, "_ZT") &&
                (!piece || piece->end <= symbol->address))
                return false;
        }
    }
    return symbols->count != 0;
}

static bool has_live_code(const struct profconv_binary *binary, const struct pc_unit *unit)
{
    const struct pc_units *units = &binary->units;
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
    scan->unit->is_from_gcc = pc_text_starts_with(producer, "GNU ");
    /* Only GCC records where an entry's children end, which makes passing over them free. */
    if (scan->unit->is_from_gcc) {
        PC_TRY(collect_pieces(scan, root, true));
        if (covers_its_symbols(scan->binary, scan->unit))
            return NULL;
    }
    PC_TRY(collect_pieces(scan, root, false));
    bool is_bare = producer.length && !scan->unit->is_from_gcc && !scan->has_declarations &&
                   has_live_code(scan->binary, scan->unit);
    return is_bare ? is_users_source(&root, &scan->unit->is_bare) : NULL;
}

static struct profconv_error *scan_unit(const struct profconv_binary *binary, struct pc_unit *unit)
{
    if (unit->skeleton) {
        struct pc_split_origin origin = pc_split_origin_of(binary);
        PC_TRY(pc_split_unit_open(&origin, unit->skeleton, PC_SPLIT_FILE, &unit->split));
        unit->lacks_split_unit = !unit->split.source;
    }
    PC_CLEANUP(scan_deinit) struct scan scan = {.binary = binary, .unit = unit};
    PC_TRY(pc_with_reader(pc_unit_source(binary, unit, &scan.root), scan_entries, &scan));
    if (!unit->skeleton || unit->split.source || binary->takes_functions_from_symbols)
        return NULL;
    return pc_error_in_file(
        pc_error(MISMATCH,
                 "the split debug information %s is missing or from another build; put it beside "
                 "the binary, or name a package with --dwp",
                 unit->skeleton->name),
        binary->file->path);
}

/* A split unit is closed again, since most are never sampled. */
static struct profconv_error *scan_nth_unit(void *data, unsigned worker, size_t item)
{
    (void)worker;
    const struct profconv_binary *binary = data;
    struct pc_unit *unit = &binary->units.items[item];
    unit->fault = unit->has_code ? scan_unit(binary, unit) : NULL;
    pc_split_unit_deinit(&unit->split);
    if (!unit->fault)
        return NULL;
    unit->pieces.count = 0;
    unit->discarded.count = 0;
    enum profconv_error_code code = profconv_error_code(unit->fault);
    bool stops_all = code == PROFCONV_ERROR_MEMORY || code == PROFCONV_ERROR_CANCELLED;
    return stops_all ? pc_take(&unit->fault) : NULL;
}

struct profconv_error *pc_units_scan(const struct profconv_binary *binary)
{
    PC_TRY(pc_for_each(&binary->session, binary->units.count, scan_nth_unit, pc_unconst(binary)));
    size_t missing = 0;
    for (size_t i = 0; i < binary->units.count; i++) {
        const struct pc_unit *unit = &binary->units.items[i];
        if (unit->lacks_split_unit)
            pc_detail(&binary->session, "DWO debug information for %s was not loaded.",
                      unit->skeleton->name);
        missing += unit->lacks_split_unit;
    }
    if (missing)
        pc_warn(&binary->session,
                "DWO debug information was not loaded for %zu modules. Please check the .o, .dwo "
                "or .dwp path.",
                missing);
    return NULL;
}
