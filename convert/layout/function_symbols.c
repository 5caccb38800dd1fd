#include "layout/function_symbols.h"

#define NO_SYMBOL SIZE_MAX

/* Most layouts need no debug information, so a job opens the binary without. */
static struct profconv_error *with_debug_info(struct pc_function_symbols *self,
                                              const struct profconv_binary **ret)
{
    if (!self->with_debug_info && !pc_binary_layout(self->binary)->has_debug_info)
        PC_TRY(profconv_binary_open(self->session, profconv_binary_path(self->binary), NULL,
                                    &self->with_debug_info));
    *ret = self->with_debug_info ? self->with_debug_info : self->binary;
    return NULL;
}

static struct profconv_error *list_functions(struct pc_function_symbols *self)
{
    size_t count = 0;
    const struct pc_symbol *symbols = pc_binary_symbols(self->binary, &count);
    for (size_t i = 0; i < count; i++) {
        if (!symbols[i].is_function || symbols[i].name.length == 0)
            continue;
        uint64_t end = pc_saturating_add(symbols[i].address, symbols[i].size);
        if (end > symbols[i].address)
            PC_TRY(pc_vector_push(&self->by_address, {symbols[i].address, end, self->list.count}));
        PC_TRY(pc_vector_push(&self->list, symbols[i]));
    }
    return pc_intervals_flatten(&self->by_address, PC_FIRST_OWNER_WINS);
}

struct profconv_error *pc_function_symbols_read(const struct profconv_session *session,
                                                const struct profconv_binary *binary,
                                                struct pc_function_symbols *ret)
{
    *ret = (struct pc_function_symbols){.session = session, .binary = binary};
    if (!pc_object_section(pc_binary_object(binary), ".symtab"))
        PC_TRY(with_debug_info(ret, &ret->binary));
    PC_TRY(list_functions(ret));
    if (ret->list.count)
        return NULL;
    return pc_error_in_file(
        pc_error(EMPTY, "has no symbols, by which a layout names functions; give the binary as it "
                        "was before `strip`, or link it without -s"),
        profconv_binary_path(binary));
}

void pc_function_symbols_deinit(struct pc_function_symbols *symbols)
{
    free(symbols->list.items);
    free(symbols->by_address.items);
    pc_namesake_table_deinit(&symbols->by_name);
    free(symbols->earlier_namesake);
    free(symbols->shares_module);
    profconv_binary_close(symbols->with_debug_info);
}

/* The first of the functions at that address, and their number. */
static size_t aliases_at(const struct pc_function_symbols *self, uint64_t address,
                         size_t *ret_count)
{
    size_t first = pc_symbols_from(self->list.items, self->list.count, address);
    *ret_count = pc_count_up_to(self->list.items, self->list.count, address) - first;
    return first;
}

struct profconv_error *pc_function_around(const struct pc_function_symbols *symbols,
                                          uint64_t address, struct pc_interval *ret)
{
    const struct pc_interval *interval = pc_interval_at(&symbols->by_address, address);
    if (interval) {
        const struct pc_symbol *symbol = &symbols->list.items[interval->owner];
        *ret = (struct pc_interval){symbol->address,
                                    .end = pc_saturating_add(symbol->address, symbol->size)};
        return NULL;
    }
    /* Assembly often gives no size, and then a function runs up to the next symbol. */
    const struct pc_code *code = NULL;
    size_t count = 0;
    PC_TRY(pc_binary_code_from(symbols->binary, address, &code));
    if (code && code->start <= address)
        (void)aliases_at(symbols, code->start, &count);
    if (count)
        *ret = (struct pc_interval){code->start, .end = code->end};
    return NULL;
}

static struct profconv_error *index_names(struct pc_function_symbols *self)
{
    PC_TRY(pc_new(&self->earlier_namesake, self->list.count));
    PC_TRY(pc_new(&self->shares_module, self->list.count));
    for (size_t i = 0; i < self->list.count; i++) {
        struct pc_namesakes *namesakes =
            pc_namesake_table_find(&self->by_name, self->list.items[i].name);
        self->earlier_namesake[i] = namesakes ? namesakes->last : NO_SYMBOL;
        if (!namesakes)
            PC_TRY(pc_namesake_table_add(&self->by_name, self->list.items[i].name, &namesakes));
        namesakes->last = i;
    }
    return NULL;
}

/* As clang compares it. Empty where it is not known, as with a missing .dwo file. */
static struct profconv_error *module_at(struct pc_function_symbols *self, uint64_t address,
                                        struct pc_text *ret)
{
    const struct profconv_binary *binary = NULL;
    *ret = pc_text_of("");
    PC_TRY(with_debug_info(self, &binary));
    PC_TRY(pc_unless_incidental(pc_binary_unit_name(binary, address, ret)));
    while (pc_take_prefix(ret, "./"))
        ;
    return NULL;
}

/* Finds which of those with one name its module does not tell from the others. */
static struct profconv_error *check_namesakes(struct pc_function_symbols *self,
                                              struct pc_namesakes *namesakes)
{
    PC_CLEANUP(pc_namesake_table_deinit) struct pc_namesake_table by_module = {0};
    namesakes->is_checked = true;
    for (size_t i = namesakes->last; i != NO_SYMBOL; i = self->earlier_namesake[i]) {
        struct pc_text module;
        PC_TRY(module_at(self, self->list.items[i].address, &module));
        self->shares_module[i] = module.length == 0;
        struct pc_namesakes *other = pc_namesake_table_find(&by_module, module);
        if (!other)
            PC_TRY(pc_namesake_table_add(&by_module, module, &other));
        else if (self->list.items[other->last].address != self->list.items[i].address)
            self->shares_module[i] = self->shares_module[other->last] = true;
        other->last = i;
    }
    return NULL;
}

static struct profconv_error *tell_apart(struct pc_function_symbols *self, size_t first,
                                         struct pc_arena *arena,
                                         struct profconv_ordered_function *function)
{
    uint64_t address = self->list.items[first].address;
    bool needs_module = false;
    if (!self->shares_module)
        PC_TRY(index_names(self));
    for (size_t i = first; i < first + function->name_count; i++) {
        struct pc_namesakes *namesakes =
            pc_namesake_table_find(&self->by_name, self->list.items[i].name);
        if (self->earlier_namesake[namesakes->last] == NO_SYMBOL)
            continue;
        if (!namesakes->is_checked)
            PC_TRY(check_namesakes(self, namesakes));
        if (self->shares_module[i]) {
            *function = (struct profconv_ordered_function){function->names,
                                                           .name_count = function->name_count};
            return NULL;
        }
        needs_module = true;
    }
    if (!needs_module)
        return NULL;
    struct pc_text module;
    PC_TRY(module_at(self, address, &module));
    return pc_arena_copy_text(arena, module.bytes, module.length, &function->module);
}

/* A cold part is named for the function itself, which the symbols do not tell from its aliases. */
static struct profconv_error *put_own_name_first(struct pc_function_symbols *self, uint64_t address,
                                                 const char **names,
                                                 struct profconv_ordered_function *function)
{
    const struct profconv_binary *binary = NULL;
    const struct pc_function_range *range = NULL;
    PC_TRY(with_debug_info(self, &binary));
    PC_TRY(pc_unless_incidental(pc_binary_range_at(binary, address, &range)));
    for (size_t i = 0; range && !range->function->is_from_symbols && i < function->name_count;
         i++) {
        const char *name = names[i];
        if (pc_text_is(range->function->name, name)) {
            names[i] = names[0];
            names[0] = name;
            return NULL;
        }
    }
    function->has_cold_part = false;
    return NULL;
}

struct profconv_error *pc_name_function(struct pc_function_symbols *symbols, uint64_t address,
                                        struct pc_arena *arena,
                                        struct profconv_ordered_function *function)
{
    const char **names = NULL;
    size_t first = aliases_at(symbols, address, &function->name_count);
    PC_TRY(pc_arena_new(arena, &names, function->name_count));
    function->names = names;
    for (size_t i = 0; i < function->name_count; i++) {
        struct pc_text name = symbols->list.items[first + i].name;
        PC_TRY(pc_arena_copy_text(arena, name.bytes, name.length, &names[i]));
    }
    if (function->block_count)
        PC_TRY(tell_apart(symbols, first, arena, function));
    return function->has_cold_part && function->name_count > 1
               ? put_own_name_first(symbols, address, names, function)
               : NULL;
}
