/* What the tables for exceptions tell of the code: where functions lie, and their landing pads. The
 * Linux Standard Base describes .eh_frame, and GCC's unwind-c.c the tables that it points to. */
#ifndef PC_BOLT_UNWIND_TABLES_H
#define PC_BOLT_UNWIND_TABLES_H

#include "object/object.h"

struct pc_unwind_entry {
    uint64_t start, size;
    uint64_t exception_table; /* an address, or 0 */
};

struct profconv_error *
pc_unwind_entries_visit(const struct pc_object *file,
                        struct profconv_error *(*visit)(void *data, struct pc_unwind_entry entry),
                        void *data);

/* Hands `visit` the address of each landing pad in the function's table, with repeats. */
struct profconv_error *pc_landing_pads_visit(const struct pc_object *file,
                                             struct pc_unwind_entry function,
                                             void (*visit)(void *data, uint64_t address),
                                             void *data);

#endif
