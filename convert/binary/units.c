/* Reading one unit, when an address in it is first asked for. */
#include "binary/entries.h"
#include "binary/parts.h"

struct scan {
    pc_intervals ranges; /* of the entry at hand */
    const struct profconv_binary *binary;
    struct pc_unit *unit;
    uint64_t root;
    bool has_declarations; /* a subprogram has a first line or a linkage name */
};

static struct profconv_error *
run_once(struct pc_once *once, const struct profconv_binary *binary, struct pc_unit *unit,
         struct profconv_error *(*work)(const struct profconv_binary *binary, struct pc_unit *unit))
{
    if (atomic_load_explicit(&once->is_done, memory_order_acquire))
        return NULL;
    pthread_mutex_lock(&once->lock);
    struct profconv_error *error = once->is_done ? NULL : work(binary, unit);
    once->is_done = !error;
    pthread_mutex_unlock(&once->lock);
    return error;
}

const struct pc_debug_source *pc_unit_source(const struct profconv_binary *binary,
                                             const struct pc_unit *unit, uint64_t *ret_root)
{
    *ret_root = unit->split.source ? unit->split.offset : unit->offset;
    return unit->split.source ? unit->split.source : binary->debug;
}

static struct profconv_error *add_subprogram(struct scan *scan, struct pc_walk *walk)
{
    struct pc_attributes attributes;
    struct pc_declaration declaration = {0};
    PC_TRY(pc_read_attributes(walk->reader, &walk->entry, &attributes));
    scan->ranges.count = 0;
    PC_TRY(pc_read_ranges(walk->reader, &walk->entry, &attributes, 0, &scan->ranges));
    bool is_first = true;
    for (size_t i = 0; i < scan->ranges.count; i++) {
        struct pc_interval range = scan->ranges.items[i];
        if (!pc_is_in_code(&scan->binary->code, range.start))
            continue;
        if (is_first)
            PC_TRY(pc_read_declaration(walk->reader, &attributes, &declaration));
        scan->has_declarations |= declaration.line || declaration.linkage_name.length;
        struct pc_text name = pc_declared_name(&declaration);
        if (name.length == 0)
            break;
        PC_TRY(
            pc_vector_push(&scan->unit->pieces, {.range = {.start = range.start, .end = range.end},
                                                 .is_first = is_first,
                                                 .name = name,
                                                 .entry_offset = dwarf_dieoffset(&walk->entry)}));
        is_first = false;
    }
    if (scan->ranges.count && is_first)
        return pc_vector_push(&scan->unit->discarded, dwarf_dieoffset(&walk->entry));
    return NULL;
}

static int compare_pieces(const void *a, const void *b, __attribute__((unused)) void *data)
{
    const struct pc_piece *first = a;
    const struct pc_piece *second = b;
    return first->range.start != second->range.start
               ? PC_COMPARE(first->range.start, second->range.start)
               : PC_COMPARE(first->entry_offset, second->entry_offset);
}

static bool is_class(int tag)
{
    return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
           tag == DW_TAG_enumeration_type;
}

/* A quick walk passes over classes outside functions, and over inlined code. */
static struct profconv_error *collect_pieces(struct scan *scan, struct pc_walk walk, bool is_quick)
{
    pc_pieces *pieces = &scan->unit->pieces;
    pieces->count = 0;
    scan->unit->discarded.count = 0;
    size_t function_depth = SIZE_MAX; /* of the outermost subprogram around the entry */
    for (bool descend = true;;) {
        PC_TRY(pc_walk_on(&walk, descend));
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
                (!piece || piece->range.end <= symbol->address))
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

/* Plain -gline-tables-only leaves out most functions, and the first lines of the rest. */
static struct profconv_error *warn_of_bare_lines(const struct scan *scan, struct pc_walk *root)
{
    Dwarf_Attribute language;
    struct pc_text source = {0};
    PC_TRY(pc_read_text(root->reader, &root->entry, DW_AT_name, &source));
    bool is_assembly = pc_attribute_number(dwarf_attr(&root->entry, DW_AT_language, &language)) ==
                       DW_LANG_Mips_Assembler;
    bool is_runtime = pc_text_find(source, "compiler-rt/") != NULL;
    struct profconv_binary *binary = pc_unconst(scan->binary);
    if (!is_assembly && !is_runtime && !atomic_exchange(&binary->has_warned_of_bare_lines, true))
        pc_warn(&binary->session,
                "%s: some code has line tables but no description of its functions, so the "
                "compiler cannot match its counts; build with -fdebug-info-for-profiling",
                binary->file->path);
    return NULL;
}

static struct profconv_error *scan_entries(struct pc_debug_reader *reader, void *data)
{
    struct scan *scan = data;
    struct pc_walk root;
    struct pc_text producer = {0};
    PC_TRY(pc_walk_start(&root, reader, scan->root));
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
    return is_bare && !scan->binary->layout.uses_probes ? warn_of_bare_lines(scan, &root) : NULL;
}

static struct profconv_error *open_split_unit(const struct profconv_binary *binary,
                                              struct pc_unit *unit)
{
    struct pc_split_origin origin = pc_split_origin_of(binary);
    pc_split_unit_deinit(&unit->split);
    PC_TRY(pc_split_unit_open(&origin, unit->skeleton, &unit->split));
    if (unit->split.source || binary->takes_functions_from_symbols)
        return NULL;
    struct profconv_error *refusal =
        pc_error(MISMATCH,
                 "the split debug information %s is missing or from another build; put it beside "
                 "the binary, or name a package with --dwp",
                 unit->skeleton->name);
    return pc_unless_forced(&binary->session, pc_error_in_file(refusal, binary->file->path));
}

static struct profconv_error *scan_unit(const struct profconv_binary *binary, struct pc_unit *unit)
{
    if (unit->skeleton)
        PC_TRY(open_split_unit(binary, unit));
    PC_FREED struct scan scan = {.binary = binary, .unit = unit};
    PC_TRY(pc_with_reader(pc_unit_source(binary, unit, &scan.root), scan_entries, &scan));
    pc_pieces_by_name_clear(&unit->by_name);
    for (size_t i = unit->pieces.count; i-- > 0;) {
        struct pc_piece *piece = &unit->pieces.items[i];
        struct pc_named_pieces *named = NULL;
        PC_TRY(pc_pieces_by_name_insert(&unit->by_name, piece->name, &named));
        piece->next_namesake = named->first;
        named->first = piece;
    }
    return NULL;
}

struct profconv_error *pc_unit_scan(const struct profconv_binary *binary, struct pc_unit *unit)
{
    return run_once(&unit->scan, binary, unit, scan_unit);
}

static struct profconv_error *read_line_table(struct pc_debug_reader *reader, void *data)
{
    const struct scan *scan = data;
    struct pc_walk root;
    Dwarf_Attribute attribute;
    Dwarf_Word offset = 0;
    PC_TRY(pc_walk_start(&root, reader, scan->root));
    if (!dwarf_attr(&root.entry, DW_AT_stmt_list, &attribute))
        return NULL;
    if (dwarf_formudata(&attribute, &offset) != 0)
        return pc_libdw_error(reader);
    return pc_line_table_create(&reader->source->content, offset, &scan->binary->code,
                                &scan->unit->lines);
}

static struct profconv_error *read_lines(const struct profconv_binary *binary, struct pc_unit *unit)
{
    struct scan scan = {.binary = binary, .unit = unit, .root = unit->offset};
    return pc_with_reader(binary->debug, read_line_table, &scan);
}

struct profconv_error *pc_unit_read_lines(const struct profconv_binary *binary,
                                          struct pc_unit *unit)
{
    return run_once(&unit->lines_read, binary, unit, read_lines);
}
