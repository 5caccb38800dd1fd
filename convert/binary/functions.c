#include "binary/functions.h"

#include "binary/parts.h"

static struct profconv_error *add_range(struct pc_functions *functions, struct pc_text name,
                                        struct pc_function_range range)
{
    struct pc_named_function *named = NULL;
    PC_TRY(pc_functions_by_name_insert(&functions->by_name, name, &named));
    named->function.name = name;
    named->function.range_count++;
    PC_TRY(pc_vector_push(&functions->by_start, {range.start, functions->ranges.count}));
    return pc_vector_push(&functions->ranges, {range, (size_t)(named - functions->by_name.items)});
}

static struct pc_binary_function *function_of(const struct pc_functions *functions,
                                              const struct pc_listed_range *listed)
{
    return &functions->by_name.items[listed->function].function;
}

/* Of ranges that start together, as folded functions do, the first owns the addresses. */
static struct profconv_error *index_by_start(struct pc_functions *functions)
{
    struct pc_keyed *starts = functions->by_start.items;
    PC_TRY(pc_sort_keyed(starts, functions->by_start.count));
    size_t kept = 0;
    for (size_t i = 0; i < functions->by_start.count; i++) {
        if (kept == 0 || starts[i].key != starts[kept - 1].key)
            starts[kept++] = starts[i];
    }
    functions->by_start.count = kept;
    pc_free_owned(&functions->directory);
    return pc_directory_create(starts, kept, sizeof *starts, &functions->directory);
}

static struct pc_listed_range *listed_at(const struct pc_functions *functions, uint64_t address)
{
    size_t count = pc_look_up(functions->directory, functions->by_start.items, address);
    struct pc_listed_range *nearest =
        count ? &functions->ranges.items[functions->by_start.items[count - 1].value] : NULL;
    return nearest && address < nearest->range.end ? nearest : NULL;
}

/* Without symbols to say where a function is entered, its first range is taken. */
static struct profconv_error *add_from_units(struct pc_functions *functions,
                                             const struct pc_units *units, bool has_symbols)
{
    for (size_t i = 0; i < units->count; i++) {
        const pc_pieces *pieces = &units->items[i].pieces;
        for (size_t at = 0; at < pieces->count; at++) {
            const struct pc_piece *piece = &pieces->items[at];
            struct pc_function_range range = {.start = piece->start,
                                              .end = piece->end,
                                              .is_entry = piece->is_first && !has_symbols};
            PC_TRY(add_range(functions, piece->name, range));
        }
    }
    return index_by_start(functions);
}

static struct profconv_error *add_from_symbols(struct pc_functions *functions,
                                               const struct pc_symbols *symbols)
{
    uint64_t added_end = 0; /* of the last range, if it is a symbol's; those are not indexed yet */
    for (size_t i = 0; i < symbols->count; i++) {
        const struct pc_symbol *symbol = &symbols->items[i];
        if (!symbol->is_function || symbol->size == 0)
            continue;
        struct pc_text name = pc_symbol_function_name(symbol->name);
        const struct pc_listed_range *holder = listed_at(functions, symbol->address);
        if (!holder && symbol->address >= added_end) {
            added_end = pc_saturating_add(symbol->address, symbol->size);
            PC_TRY(
                add_range(functions, name,
                          (struct pc_function_range){.start = symbol->address, .end = added_end}));
        }
        struct pc_binary_function *function = function_of(
            functions, holder ? holder : &functions->ranges.items[functions->ranges.count - 1]);
        function->is_from_symbols |= !holder;
        function->is_mismatched |= !pc_text_equal(function->name, name);
    }
    return index_by_start(functions);
}

/* Where a function has several ranges, a symbol of its name tells the entry from the cold parts. */
static void mark_entries(const struct pc_functions *functions, const struct pc_symbols *symbols)
{
    for (size_t i = 0; i < symbols->count; i++) {
        struct pc_listed_range *listed = listed_at(functions, symbols->items[i].address);
        if (!listed || listed->range.is_entry)
            continue;
        const struct pc_binary_function *function = function_of(functions, listed);
        listed->range.is_entry =
            function->range_count == 1 || function->is_from_symbols || function->is_mismatched ||
            pc_text_equal(pc_canonical_name(symbols->items[i].name), function->name);
    }
}

/* Points functions and ranges at each other, now that neither moves. */
static struct profconv_error *link_ranges(struct pc_functions *functions)
{
    PC_FREED size_t *next_place = NULL;
    PC_TRY(pc_new(&next_place, functions->by_name.count));
    PC_TRY(pc_new(&functions->all, functions->by_name.count));
    PC_TRY(pc_new(&functions->grouped, functions->ranges.count));
    size_t place = 0;
    for (size_t i = 0; i < functions->by_name.count; i++) {
        struct pc_binary_function *function = &functions->by_name.items[i].function;
        functions->all[i] = function;
        function->ranges = functions->grouped + place;
        next_place[i] = place;
        place += function->range_count;
    }
    for (size_t i = 0; i < functions->ranges.count; i++) {
        struct pc_listed_range *listed = &functions->ranges.items[i];
        listed->range.function = function_of(functions, listed);
        functions->grouped[next_place[listed->function]++] = &listed->range;
    }
    return NULL;
}

struct profconv_error *pc_functions_list(struct profconv_binary *binary)
{
    struct pc_functions *functions = &binary->functions;
    PC_TRY(add_from_units(functions, &binary->units, binary->symbols.count != 0));
    if (binary->takes_functions_from_symbols)
        PC_TRY(add_from_symbols(functions, &binary->symbols));
    mark_entries(functions, &binary->symbols);
    return link_ranges(functions);
}

void pc_functions_deinit(struct pc_functions *functions)
{
    pc_functions_by_name_deinit(&functions->by_name);
    free(functions->ranges.items);
    free(functions->by_start.items);
    free(functions->directory);
    free(functions->all);
    free(functions->grouped);
}

struct profconv_error *pc_binary_range_at(const struct profconv_binary *binary, uint64_t address,
                                          const struct pc_function_range **ret)
{
    const struct pc_listed_range *listed = listed_at(&binary->functions, address);
    *ret = listed ? &listed->range : NULL;
    /* The function may be unknown only because its unit could not be read. */
    struct pc_unit *unit = listed ? NULL : pc_unit_at(binary, address);
    return unit && unit->fault ? pc_unit_open(binary, unit) : NULL;
}

const struct pc_binary_function *const *pc_binary_functions(const struct profconv_binary *binary,
                                                            size_t *ret_count)
{
    *ret_count = binary->functions.by_name.count;
    return binary->functions.all;
}
