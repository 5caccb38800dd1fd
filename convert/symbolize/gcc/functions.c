#include "symbolize/gcc/functions.h"

/* GCC's DWARF has no linkage name for a local function of C++, but a profile must. */
static const struct pc_symbol *find_symbol(const struct profconv_binary *binary,
                                           const struct pc_function_range *range)
{
    size_t count = 0;
    const struct pc_symbol *symbols = pc_binary_symbols(binary, &count);
    const struct pc_symbol *mangled = NULL;
    for (size_t i = pc_symbols_from(symbols, count, range->start);
         i < count && symbols[i].address == range->start; i++) {
        if (pc_text_equal(pc_gcc_source_name(symbols[i].name), range->function->name))
            return &symbols[i];
        if (!mangled && symbols[i].is_function && pc_text_starts_with(symbols[i].name, "_Z"))
            mangled = &symbols[i];
    }
    return pc_text_starts_with(range->function->name, "_Z") ? NULL : mangled;
}

struct pc_gcc_function pc_gcc_function_of(const struct profconv_binary *binary,
                                          const struct pc_function_range *range)
{
    const struct pc_symbol *symbol = find_symbol(binary, range);
    if (!symbol)
        return (struct pc_gcc_function){range->function->name, range->is_entry};
    struct pc_text name = symbol->name;
    bool is_cold = pc_text_ends_with(name, ".cold");
    name.length -= is_cold ? strlen(".cold") : 0;
    /* A part is no copy: it runs the rest of a call that has been counted. */
    if (pc_text_find(name, ".part."))
        return (struct pc_gcc_function){pc_gcc_source_name(name), range->is_entry};
    return (struct pc_gcc_function){name, !is_cold};
}
