#include "symbolize/stacks/symbol_names.h"

/* Of several names for one function, people know the exported one: malloc, not __libc_malloc. */
static size_t obscurity(const struct pc_symbol *symbol)
{
    size_t underscores = 0;
    while (underscores < symbol->name.length && symbol->name.bytes[underscores] == '_')
        underscores++;
    return (size_t)(symbol->size == 0) << 33 | (size_t)symbol->is_local << 32 | underscores;
}

static struct profconv_error *keep_functions(const struct pc_symbol *symbols, size_t count,
                                             pc_symbols *kept)
{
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

struct profconv_error *pc_symbol_names_init(struct pc_symbol_names *names,
                                            const struct profconv_binary *binary)
{
    size_t count = 0;
    const struct pc_symbol *symbols = pc_binary_symbols(binary, &count);
    names->file = pc_binary_object(binary);
    PC_TRY(keep_functions(symbols, count, &names->functions));
    if (names->functions.count)
        return NULL;
    PC_FREED pc_symbols exported = {0};
    PC_TRY(pc_dynamic_symbols_read(names->file, &exported));
    return keep_functions(exported.items, exported.count, &names->functions);
}

void pc_symbol_names_deinit(struct pc_symbol_names *names)
{
    free(names->functions.items);
}

struct pc_text pc_symbol_name_at(const struct pc_symbol_names *names, uint64_t address)
{
    size_t count = pc_count_up_to(names->functions.items, names->functions.count, address);
    if (count == 0)
        return pc_text_of("");
    const struct pc_symbol *symbol = &names->functions.items[count - 1];
    /* Assembly code often states no size. It then reaches to the next, within its section. */
    const pc_intervals *sections = &names->file->code;
    bool holds = symbol->size ? address - symbol->address < symbol->size
                              : pc_intervals_from(sections, symbol->address) ==
                                    pc_intervals_from(sections, address);
    return holds ? pc_symbol_function_name(symbol->name) : pc_text_of("");
}
