/* The symbol table. */
#include "object/format.h"
#include "support/text/canonical_name.h"

struct pc_text pc_symbol_function_name(struct pc_text name)
{
    static const char *const parts[] = {".cleanup", ".destroy", ".resume", ".cold", ".warm"};
    static const char *const clones[] = {".llvm.", ".part.", ".isra.", ".constprop.", ".lto_priv."};
    for (size_t i = 0; i < PC_COUNT_OF(parts); i++)
        name.length -= pc_text_ends_with(name, parts[i]) ? strlen(parts[i]) : 0;
    for (size_t i = 0; i < PC_COUNT_OF(clones); i++)
        name = pc_without_numbered_suffix(name, clones[i]);
    return name;
}

static int compare_symbols(const void *a, const void *b, void *data)
{
    (void)data;
    const struct pc_symbol *first = a;
    const struct pc_symbol *second = b;
    return first->address != second->address ? PC_COMPARE(first->address, second->address)
                                             : PC_COMPARE(first->index, second->index);
}

struct profconv_error *pc_symbols_read(const struct pc_object *file, pc_symbols *ret)
{
    if (!file->format->read_symbols)
        return NULL;
    PC_TRY(pc_error_in_file(file->format->read_symbols(file, ret), file->path));
    pc_sort(ret->items, ret->count, sizeof *ret->items, compare_symbols, NULL);
    return NULL;
}
