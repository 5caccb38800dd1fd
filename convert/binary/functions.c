#include "binary/functions.h"

#include "support/text/canonical_name.h"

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

struct listing {
    struct pc_functions *functions;
    const struct pc_debug_input *input;
};

/* Whether the symbol is that function, or a copy that the optimizer made of it. */
static bool goes_by(struct pc_text symbol, struct pc_text name)
{
    if (symbol.length < name.length || memcmp(symbol.bytes, name.bytes, name.length) != 0)
        return false;
    struct pc_text suffix = pc_text_from(symbol, name.length);
    return suffix.length == 0 || (*suffix.bytes == '.' && !pc_text_starts_with(suffix, ".__uniq."));
}

/* With -gline-tables-only a subprogram has only its short name, which overloads, methods and
 * instances of a template share. LLVM makes one function of them, and sends all their calls to the
 * first. Their symbols tell them apart. */
static struct pc_text distinct_name(const struct pc_debug_input *input,
                                    const struct pc_subprogram_range *range)
{
    if (range->has_linkage_name || !input->symbols_stand_in || input->session->options.match_llvm)
        return range->name;
    const pc_symbols *symbols = input->symbols;
    const struct pc_symbol *first = NULL;
    for (size_t i = pc_symbols_from(symbols->items, symbols->count, range->first_start);
         i < symbols->count && symbols->items[i].address == range->first_start; i++) {
        const struct pc_symbol *symbol = &symbols->items[i];
        if (goes_by(symbol->name, range->name))
            return range->name;
        if (!first && symbol->is_function)
            first = symbol;
    }
    return first ? pc_symbol_function_name(first->name) : range->name;
}

static struct profconv_error *add_subprogram_range(void *data,
                                                   const struct pc_subprogram_range *found)
{
    const struct listing *listing = data;
    struct pc_functions *functions = listing->functions;
    /* Without symbols to say where a function is entered, its first range is taken. */
    bool is_entry = found->start == found->first_start && listing->input->symbols->count == 0;
    struct pc_text name = distinct_name(listing->input, found);
    PC_TRY(add_range(functions, name,
                     (struct pc_function_range){
                         .start = found->start, .end = found->end, .is_entry = is_entry}));
    function_of(functions, &functions->ranges.items[functions->ranges.count - 1])->is_mismatched |=
        name.bytes != found->name.bytes;
    return NULL;
}

static struct profconv_error *add_from_symbols(struct pc_functions *functions,
                                               const pc_symbols *symbols)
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
static void mark_entries(const struct pc_functions *functions, const pc_symbols *symbols)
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
    PC_FREED size_t *next_slot = NULL;
    PC_TRY(pc_new(&next_slot, functions->by_name.count));
    PC_TRY(pc_new(&functions->all, functions->by_name.count));
    PC_TRY(pc_new(&functions->grouped, functions->ranges.count));
    size_t slot = 0;
    for (size_t i = 0; i < functions->by_name.count; i++) {
        struct pc_binary_function *function = &functions->by_name.items[i].function;
        functions->all[i] = function;
        function->ranges = functions->grouped + slot;
        next_slot[i] = slot;
        slot += function->range_count;
    }
    for (size_t i = 0; i < functions->ranges.count; i++) {
        struct pc_listed_range *listed = &functions->ranges.items[i];
        listed->range.function = function_of(functions, listed);
        functions->grouped[next_slot[listed->function]++] = &listed->range;
    }
    return NULL;
}

struct profconv_error *pc_functions_list(struct pc_functions *functions,
                                         const struct pc_debug_info *debug,
                                         const struct pc_debug_input *input)
{
    struct listing listing = {functions, input};
    PC_TRY(pc_debug_info_visit_ranges(debug, add_subprogram_range, &listing));
    PC_TRY(index_by_start(functions));
    if (input->symbols_stand_in)
        PC_TRY(add_from_symbols(functions, input->symbols));
    mark_entries(functions, input->symbols);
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

const struct pc_function_range *pc_function_range_at(const struct pc_functions *functions,
                                                     uint64_t address)
{
    const struct pc_listed_range *listed = listed_at(functions, address);
    return listed ? &listed->range : NULL;
}
