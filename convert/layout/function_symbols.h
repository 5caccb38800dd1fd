/* Functions as the linker knows them, by their symbols, and the names by which a compiler can tell
 * them apart. */
#ifndef PC_LAYOUT_FUNCTION_SYMBOLS_H
#define PC_LAYOUT_FUNCTION_SYMBOLS_H

#include "binary/binary.h"

#include <profconv/code_layout.h>

struct pc_namesakes {
    struct pc_text key;
    size_t last; /* the index of a symbol, from which `earlier_namesake` leads to the others */
    bool is_checked;
};
PC_DEFINE_TABLE(pc_namesake_table, struct pc_namesakes, pc_text_hash, pc_text_equal);

/* Zeroed it is empty. */
struct pc_function_symbols {
    const struct profconv_session *session;
    const struct profconv_binary *binary;    /* whose symbols these are */
    struct profconv_binary *with_debug_info; /* the same, where it had to be opened again */
    PC_VECTOR(struct pc_symbol) list;        /* by address */
    pc_intervals by_address;                 /* disjoint, and owned by indexes into `list` */

    /* Made when names are first told apart. The arrays run parallel to `list`. */
    struct pc_namesake_table by_name;
    size_t *earlier_namesake;
    bool *shares_module; /* with a namesake, or its module is not known */
};

/* Refuses a binary without symbols. *ret needs pc_function_symbols_deinit even after an error. */
struct profconv_error *pc_function_symbols_read(const struct profconv_session *session,
                                                const struct profconv_binary *binary,
                                                struct pc_function_symbols *ret);
void pc_function_symbols_deinit(struct pc_function_symbols *symbols);

/* The extent of the function around `address`. *ret is left as it is where there is none. */
struct profconv_error *pc_function_around(const struct pc_function_symbols *symbols,
                                          uint64_t address, struct pc_interval *ret);

/* Sets the names of the function that starts at `address`. If it has blocks, also sets its module,
 * takes the blocks away if nothing tells it from a namesake, and clears has_cold_part if it is not
 * known which name the cold part will get. */
struct profconv_error *pc_name_function(struct pc_function_symbols *symbols, uint64_t address,
                                        struct pc_arena *arena,
                                        struct profconv_ordered_function *function);

#endif
