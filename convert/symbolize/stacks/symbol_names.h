/* The name of the function at an address, by symbols alone. */
#ifndef PC_SYMBOLIZE_STACKS_SYMBOL_NAMES_H
#define PC_SYMBOLIZE_STACKS_SYMBOL_NAMES_H

#include "binary/binary.h"

/* Zeroed it knows none. */
struct pc_symbol_names {
    const struct pc_object *file; /* may be NULL */
    pc_symbols functions;         /* by address, one for each */
    pc_symbols stubs;             /* of the PLT, by address */
    struct pc_arena arena;
};

/* A stripped binary still has the names that it exports. */
struct profconv_error *pc_symbol_names_init(struct pc_symbol_names *names,
                                            const struct profconv_binary *binary);
void pc_symbol_names_deinit(struct pc_symbol_names *names);

/* The symbols are in the order of their addresses, and follow any that were added before. */
struct profconv_error *pc_symbol_names_add(struct pc_symbol_names *names,
                                           const struct pc_symbol *symbols, size_t count);

/* Empty where there is none. */
struct pc_text pc_symbol_name_at(const struct pc_symbol_names *names, uint64_t address);

#endif
