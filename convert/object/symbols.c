/* The symbol table. */
#include "object/format.h"
#include "support/base/keyed.h"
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

/* `read` may be NULL. */
static struct profconv_error *
read_in_order(const struct pc_object *file,
              struct profconv_error *(*read)(const struct pc_object *file, pc_symbols *symbols),
              pc_symbols *ret)
{
    PC_FREED pc_symbols stored = {0};
    PC_FREED struct pc_keyed *order = NULL;
    if (read)
        PC_TRY(pc_error_in_file(read(file, &stored), file->path));
    PC_TRY(pc_new(&order, stored.count));
    for (size_t i = 0; i < stored.count; i++)
        order[i] = (struct pc_keyed){stored.items[i].address, i};
    PC_TRY(pc_sort_keyed(order, stored.count));
    PC_TRY(pc_vector_reserve(ret, stored.count));
    for (size_t i = 0; i < stored.count; i++)
        ret->items[ret->count++] = stored.items[order[i].value];
    return NULL;
}

struct profconv_error *pc_symbols_read(const struct pc_object *file, pc_symbols *ret)
{
    return read_in_order(file, file->format->read_symbols, ret);
}

struct profconv_error *pc_dynamic_symbols_read(const struct pc_object *file, pc_symbols *ret)
{
    return read_in_order(file, file->container == PC_ELF ? pc_elf_read_dynamic_symbols : NULL, ret);
}
