/* The symbol table, by address and by the function that a symbol may belong to. */
#ifndef PC_BINARY_SYMBOLS_H
#define PC_BINARY_SYMBOLS_H

#include "binary/elf_file.h"
#include "support/table.h"

/* Zeroed it is empty. */
struct pc_symbols {
    struct pc_symbol *items; /* by address, and then as in the file */
    size_t count;
    bool defines_flow_sensitive_marker;

    /* Function symbols with the same stem form a chain. Links are indices plus one. */
    struct pc_map first_by_stem;
    uint32_t *next_with_stem;
};

/* Reads the file's .symtab, if it has one. */
struct profconv_error *pc_symbols_read(struct pc_symbols *symbols, const struct pc_elf_file *file);
void pc_symbols_deinit(struct pc_symbols *symbols);

/* These walk the symbols that may stand for code of the function `name`, such as name.cold, and
 * end with NULL. A few others may be among them. */
const struct pc_symbol *pc_first_symbol_for(const struct pc_symbols *symbols, struct pc_text name);
const struct pc_symbol *pc_next_symbol_for(const struct pc_symbols *symbols,
                                           const struct pc_symbol *symbol);

#endif
