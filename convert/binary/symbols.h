/* The symbol table, by address and by the function that a symbol may belong to. */
#ifndef PC_BINARY_SYMBOLS_H
#define PC_BINARY_SYMBOLS_H

#include "binary/elf_file.h"
#include "support/table.h"

/* A symbol that may stand for code of some function, such as f.cold for f. */
struct pc_lead {
    uint32_t symbol;
    uint32_t next; /* for the same function: an index plus one, or 0 */
};

/* Zeroed it is empty. */
struct pc_symbols {
    struct pc_symbol *items; /* by address, and then as in the file */
    size_t count;
    bool defines_flow_sensitive_marker;

    PC_VECTOR(struct pc_lead) leads;
    struct pc_map first_lead_by_stem;
};

/* Reads the file's .symtab, if it has one. */
struct profconv_error *pc_symbols_read(struct pc_symbols *symbols, const struct pc_elf_file *file);
void pc_symbols_deinit(struct pc_symbols *symbols);

/* These walk the leads to the function `name`, and end with NULL. */
const struct pc_lead *pc_first_lead(const struct pc_symbols *symbols, struct pc_text name);

static inline const struct pc_lead *pc_next_lead(const struct pc_symbols *symbols,
                                                 const struct pc_lead *lead)
{
    return lead->next ? &symbols->leads.items[lead->next - 1] : NULL;
}

#endif
