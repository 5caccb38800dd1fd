/* The targets of a function's switch statements. A case that the recorded runs only fell into is
 * still a block to BOLT, which reads jump tables on x86-64 alone. */
#ifndef PC_BOLT_JUMP_TABLES_H
#define PC_BOLT_JUMP_TABLES_H

#include "bolt/functions.h"

/* Hands `visit` each entry of the tables that the function's instructions refer to. */
struct profconv_error *pc_jump_tables_visit(const struct pc_bolt_functions *functions,
                                            const struct pc_bolt_function *function,
                                            void (*visit)(void *data, uint64_t address),
                                            void *data);

#endif
