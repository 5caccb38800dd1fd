/* This folder turns address counts into code counts, as llvm-bolt expects them.
 *
 * llvm-bolt finds a count only under its own name for the function, and only on an edge of its own
 * flow graph. So this header divides the code into functions as it does, from symbols, PLT stubs
 * and unwind entries; blocks.h divides the sampled ones into blocks; and translation.h leads from
 * a binary that it has rewritten back to the original. No debug information is read. */
#ifndef PC_BOLT_FUNCTIONS_H
#define PC_BOLT_FUNCTIONS_H

#include "binary/binary.h"
#include "support/io/sink.h"

enum pc_bolt_origin {
    PC_FROM_SYMBOL,
    PC_FROM_PLT_STUB,    /* its name is that of the symbol that it leads to */
    PC_FROM_IFUNC_STUB,  /* it leads to what `resolver` chooses */
    PC_FROM_PLT_SECTION, /* the code before the first stub; its name is the section's */
    PC_FROM_UNWIND_ENTRY,
};

struct pc_bolt_function {
    uint64_t start;
    uint64_t end;  /* at the latest, the next function's start or the section's end */
    uint64_t size; /* as declared, or 0 */
    struct pc_text name;
    const struct pc_symbol *symbol; /* or NULL */
    uint64_t resolver;
    uint64_t exception_table; /* an address, or 0 */
    uint32_t next_part; /* in a ring of indexes through the parts that a compiler split it into */
    uint8_t origin;     /* an enum pc_bolt_origin */
};

typedef PC_VECTOR(struct pc_bolt_function) pc_bolt_function_list;

struct pc_bolt_functions {
    const struct profconv_binary *binary;
    pc_bolt_function_list list; /* by address */
    struct pc_directory *directory;
    struct pc_local_number *numbers; /* for each of the binary's symbols */
    bool is_rewritten;               /* by BOLT */
};

/* `functions` starts zeroed, and needs pc_bolt_functions_deinit even after an error. */
struct profconv_error *pc_bolt_functions_init(struct pc_bolt_functions *functions,
                                              const struct profconv_binary *binary);
void pc_bolt_functions_deinit(struct pc_bolt_functions *functions);

/* NULL where there is none. */
static inline struct pc_bolt_function *
pc_bolt_function_at(const struct pc_bolt_functions *functions, uint64_t address)
{
    size_t count = pc_look_up(functions->directory, functions->list.items, address);
    struct pc_bolt_function *function = count ? &functions->list.items[count - 1] : NULL;
    return function && address < function->end ? function : NULL;
}

static inline bool pc_is_plt_code(const struct pc_bolt_function *function)
{
    return function->origin != PC_FROM_SYMBOL && function->origin != PC_FROM_UNWIND_ENTRY;
}

/* Appends the name that BOLT gives it. The numbers of local symbols follow their addresses, which
 * rewriting changes, so a translated profile names their files too. */
void pc_put_bolt_name(struct profconv_sink *buffer, const struct pc_bolt_functions *functions,
                      const struct pc_bolt_function *function);

#endif
