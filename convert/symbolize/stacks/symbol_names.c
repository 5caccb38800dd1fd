#include "symbolize/stacks/symbol_names.h"

#include "code/plt.h"

/* Of several names for one function, people know the exported one: malloc, not __libc_malloc. */
static size_t obscurity(const struct pc_symbol *symbol)
{
    size_t underscores = 0;
    while (underscores < symbol->name.length && symbol->name.bytes[underscores] == '_')
        underscores++;
    return (size_t)(symbol->size == 0) << 33 | (size_t)symbol->is_local << 32 | underscores;
}

struct profconv_error *pc_symbol_names_add(struct pc_symbol_names *names,
                                           const struct pc_symbol *symbols, size_t count)
{
    pc_symbols *kept = &names->functions;
    for (size_t i = 0; i < count; i++) {
        struct pc_symbol *last = kept->count ? &kept->items[kept->count - 1] : NULL;
        if (!symbols[i].is_function && !symbols[i].is_resolver)
            continue;
        if (!last || last->address != symbols[i].address)
            PC_TRY(pc_vector_push(kept, symbols[i]));
        else if (obscurity(&symbols[i]) < obscurity(last))
            *last = symbols[i];
    }
    return NULL;
}

/* Assembly code often states no size. It then reaches to the next symbol, within its section. */
static struct pc_text name_among(const struct pc_symbol_names *names, const pc_symbols *symbols,
                                 uint64_t address)
{
    size_t count = pc_count_up_to(symbols->items, symbols->count, address);
    if (count == 0)
        return pc_text_of("");
    const struct pc_symbol *symbol = &symbols->items[count - 1];
    bool holds = count < symbols->count;
    if (symbol->size)
        holds = address - symbol->address < symbol->size;
    else if (names->file)
        holds = pc_intervals_from(&names->file->code, symbol->address) ==
                pc_intervals_from(&names->file->code, address);
    return holds ? pc_symbol_function_name(symbol->name) : pc_text_of("");
}

static struct profconv_error *add_stub(void *data, struct pc_plt_stub stub)
{
    struct pc_symbol_names *names = data;
    struct pc_text target =
        stub.symbol.length ? stub.symbol : name_among(names, &names->functions, stub.resolver);
    if (names->stubs.count && names->stubs.items[names->stubs.count - 1].address >= stub.address)
        return NULL;
    PC_BUFFER(name);
    pc_put_text(&name, target);
    pc_put_string(&name, target.length ? "@plt" : "");
    PC_TRY(pc_sink_check(&name));
    struct pc_symbol symbol = {stub.address, .name = pc_buffer_text(&name)};
    PC_TRY(pc_arena_copy_text(&names->arena, symbol.name.bytes, name.used, &symbol.name.bytes));
    return pc_vector_push(&names->stubs, symbol);
}

struct profconv_error *pc_symbol_names_init(struct pc_symbol_names *names,
                                            const struct profconv_binary *binary)
{
    size_t count = 0;
    const struct pc_symbol *symbols = pc_binary_symbols(binary, &count);
    const struct pc_object *file = names->file = pc_binary_object(binary);
    PC_TRY(pc_symbol_names_add(names, symbols, count));
    PC_FREED pc_symbols exported = {0};
    if (names->functions.count == 0)
        PC_TRY(pc_dynamic_symbols_read(file, &exported));
    PC_TRY(pc_symbol_names_add(names, exported.items, exported.count));

    PC_CLEANUP(pc_plt_reader_deinit) struct pc_plt_reader reader = {.file = file};
    for (size_t i = 0; i < file->section_count; i++) {
        if (pc_is_plt(&file->sections[i]))
            PC_TRY(pc_plt_visit(&reader, &file->sections[i], add_stub, names));
    }
    return NULL;
}

void pc_symbol_names_deinit(struct pc_symbol_names *names)
{
    free(names->functions.items);
    free(names->stubs.items);
    pc_arena_deinit(&names->arena);
}

struct pc_text pc_symbol_name_at(const struct pc_symbol_names *names, uint64_t address)
{
    struct pc_text name = name_among(names, &names->functions, address);
    return name.length ? name : name_among(names, &names->stubs, address);
}
