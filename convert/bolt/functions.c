#include "bolt/functions.h"

#include "bolt/unwind_tables.h"
#include "code/plt.h"

/* From 1 and by address, among the local symbols of one name, and among those of one file too. */
struct pc_local_number {
    uint32_t of_name, in_file;
};

struct name_use {
    struct name_key {
        struct pc_text name;
        const char *file;
    } key;
    uint32_t value;
};

static uint64_t hash_name(struct name_key key)
{
    return pc_text_hash(key.name) + (*key.file ? pc_text_hash(pc_text_of(key.file)) : 0);
}

static bool is_same_name(struct name_key a, struct name_key b)
{
    return pc_text_equal(a.name, b.name) && strcmp(a.file, b.file) == 0;
}
PC_DEFINE_TABLE(name_uses, struct name_use, hash_name, is_same_name);

void pc_bolt_functions_deinit(struct pc_bolt_functions *functions)
{
    free(functions->list.items);
    free(functions->directory);
    free(functions->numbers);
}

static struct profconv_error *next_number(struct name_uses *uses, struct name_key key,
                                          uint32_t *ret)
{
    struct name_use *use = NULL;
    PC_TRY(name_uses_insert(uses, key, &use));
    *ret = ++use->value;
    return NULL;
}

static struct profconv_error *number_locals(struct pc_bolt_functions *functions)
{
    size_t count = 0;
    const struct pc_symbol *symbols = pc_binary_symbols(functions->binary, &count);
    PC_CLEANUP(name_uses_deinit) struct name_uses uses = {0};
    PC_TRY(pc_new(&functions->numbers, count));
    PC_TRY(pc_vector_reserve(&uses, count));
    for (size_t i = 0; i < count; i++) {
        if (!symbols[i].is_local || symbols[i].name.length == 0)
            continue;
        struct pc_local_number *number = &functions->numbers[i];
        PC_TRY(next_number(&uses, (struct name_key){symbols[i].name, ""}, &number->of_name));
        if (functions->is_rewritten && *symbols[i].source_file &&
            pc_is_in_code(pc_binary_object(functions->binary), symbols[i].address))
            PC_TRY(next_number(&uses, (struct name_key){symbols[i].name, symbols[i].source_file},
                               &number->in_file));
    }
    return NULL;
}

static bool is_typed(const struct pc_symbol *symbol)
{
    return symbol->is_function || symbol->is_resolver;
}

/* Of the symbols at one address, the first of the highest rank names the function. */
static int rank_of(const struct pc_symbol *symbol)
{
    return symbol->is_function ? 2 : symbol->is_resolver;
}

/* AArch64 marks where code and data begin with $x and $d. */
static bool can_name_code(const struct pc_symbol *symbol)
{
    return symbol->name.length && (is_typed(symbol) || symbol->name.bytes[0] != '$');
}

/* Assembly often leaves out types and sizes. A label then starts a function, unless it is a local
 * one after a function of unknown size. */
static struct profconv_error *add_symbol(pc_bolt_function_list *list, size_t first,
                                         const struct pc_symbol *symbol)
{
    struct pc_bolt_function *last = list->count > first ? &list->items[list->count - 1] : NULL;
    struct pc_bolt_function function = {
        .start = symbol->address, .size = symbol->size, .name = symbol->name, .symbol = symbol};
    if (last && last->start == symbol->address) {
        function.size = last->size = pc_max(last->size, symbol->size);
        if (rank_of(symbol) > rank_of(last->symbol))
            *last = function;
        return NULL;
    }
    bool is_within = last && (last->size ? symbol->address - last->start < last->size
                                         : symbol->is_local && !is_typed(symbol) && !symbol->size);
    return is_within ? NULL : pc_vector_push(list, function);
}

static struct profconv_error *add_symbols(struct pc_bolt_functions *functions,
                                          struct pc_interval section)
{
    size_t count = 0;
    size_t first = functions->list.count;
    const struct pc_symbol *symbols = pc_binary_symbols(functions->binary, &count);
    for (size_t i = pc_symbols_from(symbols, count, section.start);
         i < count && symbols[i].address < section.end; i++) {
        if (can_name_code(&symbols[i]))
            PC_TRY(add_symbol(&functions->list, first, &symbols[i]));
    }
    return NULL;
}

static struct profconv_error *add_stub(void *list, struct pc_plt_stub stub)
{
    return pc_vector_push((pc_bolt_function_list *)list,
                          {.start = stub.address,
                           .name = stub.symbol,
                           .resolver = stub.resolver,
                           .origin = stub.symbol.length ? PC_FROM_PLT_STUB : PC_FROM_IFUNC_STUB});
}

static struct profconv_error *add_plt(pc_bolt_function_list *list, struct pc_plt_reader *reader,
                                      const struct pc_section *section)
{
    size_t head = list->count;
    PC_TRY(pc_vector_push(list, {.start = section->address,
                                 .name = pc_text_of(section->name),
                                 .origin = PC_FROM_PLT_SECTION}));
    PC_TRY(pc_plt_visit(reader, section, add_stub, list));
    if (list->count > head + 1 && list->items[head + 1].start == section->address) {
        list->count--;
        memmove(&list->items[head], &list->items[head + 1],
                (list->count - head) * sizeof *list->items);
    }
    return NULL;
}

static int compare_starts(const void *left, const void *right, void *data)
{
    (void)data;
    return PC_COMPARE(((const struct pc_bolt_function *)left)->start,
                      ((const struct pc_bolt_function *)right)->start);
}

/* Sorts them, and sets their ends. Code after a function's declared end is unnamed code, but BOLT
 * takes it for padding where relocations were kept. */
static struct profconv_error *index_functions(struct pc_bolt_functions *functions)
{
    const struct pc_object *file = pc_binary_object(functions->binary);
    const pc_intervals *code = &file->code;
    bool has_relocations = pc_object_section(file, ".rela.text");
    struct pc_bolt_function *items = functions->list.items;
    size_t count = functions->list.count;
    pc_sort(items, count, sizeof *items, compare_starts, NULL);
    for (size_t i = 0; i < count; i++) {
        size_t section = pc_intervals_from(code, items[i].start);
        items[i].end = pc_min(section < code->count ? code->items[section].end : 0,
                              i + 1 < count ? items[i + 1].start : UINT64_MAX);
        if (items[i].size && !has_relocations)
            items[i].end = pc_min(items[i].end, pc_saturating_add(items[i].start, items[i].size));
    }
    pc_free_owned(&functions->directory);
    return pc_directory_create(items, count, sizeof *items, &functions->directory);
}

struct unwind_search {
    struct pc_bolt_functions *functions;
    pc_bolt_function_list unnamed;
};

/* Code whose symbol was stripped must not pass for the padding of the function before it. */
static struct profconv_error *add_unwind_entry(void *data, struct pc_unwind_entry entry)
{
    struct unwind_search *search = data;
    struct pc_bolt_function *known = pc_bolt_function_at(search->functions, entry.start);
    if (known && known->start == entry.start)
        known->exception_table = entry.exception_table;
    bool is_covered =
        known && (pc_is_plt_code(known) || entry.start - known->start < pc_max(known->size, 1));
    if (is_covered || !entry.size ||
        !pc_is_in_code(pc_binary_object(search->functions->binary), entry.start))
        return NULL;
    return pc_vector_push(&search->unnamed, {.start = entry.start,
                                             .size = entry.size,
                                             .exception_table = entry.exception_table,
                                             .origin = PC_FROM_UNWIND_ENTRY});
}

static struct profconv_error *add_unwind_entries(struct pc_bolt_functions *functions)
{
    struct unwind_search search = {.functions = functions};
    struct profconv_error *error =
        pc_unwind_entries_visit(pc_binary_object(functions->binary), add_unwind_entry, &search);
    PC_FREED pc_bolt_function_list unnamed = search.unnamed;
    PC_TRY(error);
    PC_TRY(pc_vector_append(&functions->list, unnamed.items, unnamed.count));
    return unnamed.count ? index_functions(functions) : NULL;
}

static bool is_cold_part(const struct pc_bolt_function *function, struct pc_text *ret_whole)
{
    const char *suffix = pc_text_find(function->name, ".cold");
    *ret_whole = suffix ? pc_text_between(function->name.bytes, suffix) : function->name;
    return suffix && function->symbol;
}

/* The cold part of a global function is local too, so its file alone does not tell whose it is. */
static struct profconv_error *link_parts(pc_bolt_function_list *list)
{
    PC_CLEANUP(name_uses_deinit) struct name_uses cold_parts = {0};
    struct pc_text whole;
    for (uint32_t i = 0; i < list->count; i++) {
        struct name_use *use = NULL;
        list->items[i].next_part = i;
        if (!is_cold_part(&list->items[i], &whole))
            continue;
        const char *files[] = {"", list->items[i].symbol->source_file};
        for (size_t k = 0; k < PC_COUNT_OF(files); k++) {
            PC_TRY(name_uses_insert(&cold_parts, (struct name_key){whole, files[k]}, &use));
            use->value = i;
        }
    }
    for (uint32_t i = 0; cold_parts.count && i < list->count; i++) {
        struct pc_bolt_function *hot = &list->items[i];
        if (!hot->symbol || is_cold_part(hot, &whole))
            continue;
        const struct name_use *use =
            name_uses_find(&cold_parts, (struct name_key){whole, hot->symbol->source_file});
        /* The linker makes a hidden function local, and may list it under no file or another. */
        use = use ? use : name_uses_find(&cold_parts, (struct name_key){whole, ""});
        if (use) {
            hot->next_part = list->items[use->value].next_part;
            list->items[use->value].next_part = i;
        }
    }
    return NULL;
}

struct profconv_error *pc_bolt_functions_init(struct pc_bolt_functions *functions,
                                              const struct profconv_binary *binary)
{
    const struct pc_object *file = pc_binary_object(binary);
    PC_CLEANUP(pc_plt_reader_deinit) struct pc_plt_reader plt = {.file = file};
    size_t symbol_count = 0;
    (void)pc_binary_symbols(binary, &symbol_count);
    functions->binary = binary;
    functions->is_rewritten =
        pc_object_section(file, ".note.bolt_bat") || pc_object_section(file, ".note.bolt_info");
    PC_TRY(pc_vector_reserve(&functions->list, symbol_count));
    for (size_t i = 0; i < file->code.count; i++) {
        const struct pc_section *section = &file->sections[file->code.items[i].owner];
        if (section->has_bytes)
            PC_TRY(pc_section_check(file, section));
        size_t earlier = functions->list.count;
        PC_TRY(add_symbols(functions, file->code.items[i]));
        /* Only mold gives the stubs symbols. */
        if (pc_is_plt(section) && functions->list.count <= earlier + 1) {
            functions->list.count = earlier;
            PC_TRY(add_plt(&functions->list, &plt, section));
        }
    }
    PC_TRY(index_functions(functions));
    PC_TRY(add_unwind_entries(functions));
    PC_TRY(link_parts(&functions->list));
    return number_locals(functions);
}

static void put_symbol(struct profconv_sink *buffer, const struct pc_bolt_functions *functions,
                       const struct pc_bolt_function *function, bool with_file)
{
    size_t count = 0;
    const struct pc_symbol *symbols = pc_binary_symbols(functions->binary, &count);
    for (size_t i = pc_symbols_from(symbols, count, function->start);
         with_file && i < count && symbols[i].address == function->start; i++) {
        if (functions->numbers[i].in_file && can_name_code(&symbols[i])) {
            pc_put_text(buffer, symbols[i].name);
            pc_printf(buffer, "/%s/%" PRIu32, symbols[i].source_file,
                      functions->numbers[i].in_file);
            return;
        }
    }
    pc_put_text(buffer, function->name);
    if (function->symbol->is_local)
        pc_printf(buffer, "/%" PRIu32, functions->numbers[function->symbol - symbols].of_name);
}

void pc_put_bolt_name(struct profconv_sink *buffer, const struct pc_bolt_functions *functions,
                      const struct pc_bolt_function *function)
{
    const struct pc_bolt_function *resolver = NULL;
    switch (function->origin) {
    case PC_FROM_SYMBOL:
        put_symbol(buffer, functions, function, functions->is_rewritten);
        break;
    case PC_FROM_IFUNC_STUB:
        resolver = pc_bolt_function_at(functions, function->resolver);
        if (resolver && resolver->symbol)
            put_symbol(buffer, functions, resolver, false);
        else
            pc_printf(buffer, "__BOLT_FDE_FUNCat%" PRIx64, function->resolver);
        pc_put_string(buffer, "@PLT");
        break;
    case PC_FROM_PLT_STUB:
        pc_put_text(buffer, function->name);
        pc_put_string(buffer, "@PLT");
        break;
    case PC_FROM_PLT_SECTION:
        pc_put_string(buffer, "__BOLT_PSEUDO_");
        pc_put_text(buffer, function->name);
        break;
    default:
        pc_printf(buffer, "__BOLT_FDE_FUNCat%" PRIx64, function->start);
    }
}
