/* Functions: the pieces that share a name, gathered from the units that the symbols lead to. */
#include "binary/parts.h"
#include "support/workers.h"

typedef PC_VECTOR(struct pc_piece *) piece_list;

struct function_list {
    size_t count;
    const struct pc_binary_function *items[];
};

struct profconv_error *pc_list_symbol_pieces(struct profconv_binary *binary)
{
    pc_pieces *pieces = &binary->functions.from_symbols;
    for (size_t i = 0; i < binary->symbols.count; i++) {
        const struct pc_symbol *symbol = &binary->symbols.items[i];
        bool is_covered =
            pieces->count && symbol->address < pieces->items[pieces->count - 1].range.end;
        if (!symbol->is_function || symbol->size == 0 || is_covered)
            continue;
        uint64_t end = pc_saturating_add(symbol->address, symbol->size);
        PC_TRY(pc_vector_push(pieces, {.range = {.start = symbol->address, .end = end},
                                       .name = pc_symbol_function_name(symbol->name)}));
    }
    return NULL;
}

/* Of pieces that start together, the first owns the addresses. */
static struct pc_piece *owner_in(const pc_pieces *pieces, uint64_t address)
{
    struct pc_piece *piece = pc_nearest_piece(pieces, address);
    if (piece && piece != pieces->items && piece[-1].range.start == piece->range.start)
        piece = &pieces->items[pc_count_below(pieces->items, pieces->count, piece->range.start)];
    return piece && address < piece->range.end ? piece : NULL;
}

static struct profconv_error *dwarf_piece_at(const struct profconv_binary *binary, uint64_t address,
                                             struct pc_piece **ret)
{
    struct pc_unit *unit = pc_unit_at(binary, address);
    if (unit)
        PC_TRY(pc_unit_scan(binary, unit));
    *ret = unit ? owner_in(&unit->pieces, address) : NULL;
    return NULL;
}

static struct profconv_error *symbol_piece_at(const struct profconv_binary *binary,
                                              uint64_t address, struct pc_piece **ret)
{
    struct pc_piece *piece = owner_in(&binary->functions.from_symbols, address);
    struct pc_piece *described = NULL;
    if (piece)
        PC_TRY(dwarf_piece_at(binary, piece->range.start, &described));
    *ret = described ? NULL : piece;
    return NULL;
}

static struct profconv_error *add_namesakes(const struct pc_unit *unit, struct pc_text name,
                                            piece_list *pieces)
{
    const struct pc_named_pieces *named = pc_pieces_by_name_find(&unit->by_name, name);
    for (struct pc_piece *piece = named ? named->first : NULL; piece; piece = piece->next_namesake)
        PC_TRY(pc_vector_push(pieces, piece));
    return NULL;
}

static struct profconv_error *gather_by_symbols(const struct profconv_binary *binary,
                                                struct pc_text name, piece_list *pieces)
{
    PC_CLEANUP(pc_map_deinit) struct pc_map seen = {0}; /* units and symbols' pieces */
    struct pc_map_entry *entry = NULL;
    for (const struct pc_lead *lead = pc_first_lead(&binary->symbols, name); lead;
         lead = pc_next_lead(&binary->symbols, lead)) {
        const struct pc_symbol *symbol = &binary->symbols.items[lead->symbol];
        struct pc_unit *unit = pc_unit_at(binary, symbol->address);
        if (unit && !pc_map_find(&seen, (uintptr_t)unit)) {
            PC_TRY(pc_map_add(&seen, (uintptr_t)unit, &entry));
            PC_TRY(pc_unit_scan(binary, unit));
            PC_TRY(add_namesakes(unit, name, pieces));
        }
        struct pc_piece *piece = NULL;
        PC_TRY(symbol_piece_at(binary, symbol->address, &piece));
        if (piece && pc_text_equal(piece->name, name) && !pc_map_find(&seen, (uintptr_t)piece)) {
            PC_TRY(pc_map_add(&seen, (uintptr_t)piece, &entry));
            PC_TRY(pc_vector_push(pieces, piece));
        }
    }
    return NULL;
}

/* Every piece of a function gathers the same list, so the order of questions cannot show. */
static struct profconv_error *gather(const struct profconv_binary *binary, struct pc_piece *piece,
                                     piece_list *pieces)
{
    PC_TRY(gather_by_symbols(binary, piece->name, pieces));
    for (size_t i = 0; i < pieces->count; i++) {
        if (pieces->items[i] == piece)
            return NULL;
    }
    /* No symbol of that name is in its unit. */
    pieces->count = 0;
    if (!piece->entry_offset)
        return pc_vector_push(pieces, piece);
    return add_namesakes(pc_unit_at(binary, piece->range.start), piece->name, pieces);
}

struct symbol_evidence {
    bool has_any, has_same_name, has_other_name;
};

static struct symbol_evidence symbols_in(const struct pc_symbols *symbols,
                                         const struct pc_piece *piece)
{
    struct symbol_evidence evidence = {0};
    for (size_t i = pc_symbols_from(symbols->items, symbols->count, piece->range.start);
         i < symbols->count && symbols->items[i].address < piece->range.end; i++) {
        const struct pc_symbol *symbol = &symbols->items[i];
        evidence.has_any = true;
        evidence.has_same_name |= pc_text_equal(pc_canonical_name(symbol->name), piece->name);
        evidence.has_other_name |=
            symbol->is_function && symbol->size &&
            !pc_text_equal(pc_symbol_function_name(symbol->name), piece->name);
    }
    return evidence;
}

static bool is_entry(const struct pc_symbols *symbols, const struct pc_binary_function *function,
                     const struct pc_piece *piece)
{
    if (symbols->count == 0)
        return piece->is_first;
    struct symbol_evidence evidence = symbols_in(symbols, piece);
    bool any_will_do =
        function->range_count == 1 || function->is_from_symbols || function->is_mismatched;
    return any_will_do ? evidence.has_any : evidence.has_same_name;
}

static struct profconv_error *create_function(const struct profconv_binary *binary,
                                              struct pc_arena *arena, const piece_list *pieces)
{
    struct pc_binary_function *function = NULL;
    const struct pc_function_range **ranges = NULL;
    PC_TRY(pc_arena_new(arena, &function, 1));
    PC_TRY(pc_arena_new(arena, &ranges, pieces->count));
    function->ranges = ranges;
    function->range_count = pieces->count;
    for (size_t i = 0; i < pieces->count; i++) {
        const struct pc_piece *piece = pieces->items[i];
        ranges[i] = &piece->range;
        function->name = piece->name;
        function->is_from_symbols |= !piece->entry_offset;
        function->is_mismatched |= binary->takes_functions_from_symbols &&
                                   symbols_in(&binary->symbols, piece).has_other_name;
    }
    for (size_t i = 0; i < pieces->count; i++) {
        pieces->items[i]->range.function = function;
        pieces->items[i]->range.is_entry = is_entry(&binary->symbols, function, pieces->items[i]);
    }
    for (size_t i = 0; i < pieces->count; i++)
        atomic_store_explicit(&pieces->items[i]->has_function, true, memory_order_release);
    return NULL;
}

static struct profconv_error *complete(const struct profconv_binary *binary, struct pc_piece *piece)
{
    if (atomic_load_explicit(&piece->has_function, memory_order_acquire))
        return NULL;
    PC_FREED piece_list pieces = {0};
    PC_TRY(gather(binary, piece, &pieces));
    struct pc_functions *functions = pc_unconst(&binary->functions);
    pthread_mutex_lock(&functions->lock);
    struct profconv_error *error =
        piece->has_function ? NULL : create_function(binary, &functions->arena, &pieces);
    pthread_mutex_unlock(&functions->lock);
    return error;
}

struct profconv_error *pc_binary_range_at(const struct profconv_binary *binary, uint64_t address,
                                          const struct pc_function_range **ret)
{
    struct pc_piece *piece = NULL;
    PC_TRY(dwarf_piece_at(binary, address, &piece));
    if (!piece)
        PC_TRY(symbol_piece_at(binary, address, &piece));
    if (piece)
        PC_TRY(complete(binary, piece));
    *ret = piece ? &piece->range : NULL;
    return NULL;
}

static struct profconv_error *scan_nth_unit(void *data, __attribute__((unused)) unsigned worker,
                                            size_t item)
{
    const struct profconv_binary *binary = data;
    struct pc_unit *unit = &binary->units.items[item];
    bool has_code = unit->first_interval < binary->units.by_address.count;
    return has_code ? pc_unit_scan(binary, unit) : NULL;
}

static struct profconv_error *add_function_of(const struct profconv_binary *binary,
                                              struct pc_piece *piece, struct pc_map *found)
{
    struct pc_map_entry *entry = NULL;
    PC_TRY(complete(binary, piece));
    return pc_map_insert(found, (uintptr_t)piece->range.function, &entry);
}

static struct profconv_error *find_all(const struct profconv_binary *binary, struct pc_map *found)
{
    for (size_t i = 0; i < binary->units.count; i++) {
        struct pc_unit *unit = &binary->units.items[i];
        for (size_t at = 0; at < unit->pieces.count; at++) {
            struct pc_piece *piece = &unit->pieces.items[at];
            if (pc_unit_at(binary, piece->range.start) == unit)
                PC_TRY(add_function_of(binary, piece, found));
        }
    }
    const pc_pieces *from_symbols = &binary->functions.from_symbols;
    for (size_t i = 0; i < from_symbols->count; i++) {
        struct pc_piece *piece = NULL;
        PC_TRY(symbol_piece_at(binary, from_symbols->items[i].range.start, &piece));
        if (piece)
            PC_TRY(add_function_of(binary, piece, found));
    }
    return NULL;
}

struct profconv_error *pc_binary_functions(const struct profconv_session *session,
                                           const struct profconv_binary *binary,
                                           const struct pc_binary_function *const **ret,
                                           size_t *ret_count)
{
    struct function_list *all = pc_lazy_get(&binary->functions.all);
    if (!all) {
        PC_TRY(pc_for_each(session, binary->units.count, scan_nth_unit, pc_unconst(binary)));
        PC_CLEANUP(pc_map_deinit) struct pc_map found = {0};
        PC_TRY(find_all(binary, &found));
        PC_TRY(pc_store_allocation(&all, malloc(sizeof *all + found.count * sizeof *all->items)));
        all->count = found.count;
        for (size_t i = 0; i < found.count; i++)
            memcpy(&all->items[i], &found.items[i].key, sizeof all->items[i]);
        all = pc_lazy_set(&binary->functions.all, all);
    }
    *ret = all->items;
    *ret_count = all->count;
    return NULL;
}
