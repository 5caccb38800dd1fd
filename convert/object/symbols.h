/* The symbol table. */
#ifndef PC_OBJECT_SYMBOLS_H
#define PC_OBJECT_SYMBOLS_H

#include "object/elf_file.h"

/* Zeroed it is empty, and free(items) releases it. */
struct pc_symbols {
    struct pc_symbol *items; /* by address, and then as in the file */
    size_t count;
    bool defines_flow_sensitive_marker;
};

/* Reads the file's .symtab, if it has one. */
struct profconv_error *pc_symbols_read(struct pc_symbols *symbols, const struct pc_elf_file *file);

#endif
