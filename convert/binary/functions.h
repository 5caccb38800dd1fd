/* The function table: every name with all code that goes by it, from whichever unit. */
#ifndef PC_BINARY_FUNCTIONS_H
#define PC_BINARY_FUNCTIONS_H

#include "dwarf/debug_info.h"
#include "support/base/keyed.h"
#include "support/base/table.h"

/* A name and all code that goes by it. */
struct pc_binary_function {
    struct pc_text name;
    const struct pc_function_range *const *ranges;
    size_t range_count;
    bool is_from_symbols; /* DWARF does not have it */
    bool is_mismatched;   /* a symbol in it has another name */
};

struct pc_function_range {
    uint64_t start, end;
    const struct pc_binary_function *function;
    bool is_entry; /* a branch to `start` is a call */
};

struct pc_named_function {
    struct pc_text key;
    struct pc_binary_function function;
};
PC_DEFINE_TABLE(pc_functions_by_name, struct pc_named_function, pc_text_hash, pc_text_equal);

struct pc_listed_range {
    struct pc_function_range range;
    size_t function; /* an index into by_name */
};

/* Zeroed it is empty. */
struct pc_functions {
    struct pc_functions_by_name by_name;
    PC_VECTOR(struct pc_listed_range) ranges;
    PC_VECTOR(struct pc_keyed) by_start; /* indexes into `ranges`, one for each start */
    struct pc_directory *directory;      /* of by_start */
    const struct pc_binary_function **all;
    const struct pc_function_range **grouped; /* by function; each has its share */
};

/* From the subprograms of `debug`, and the symbols that it was opened with. */
struct profconv_error *pc_functions_list(struct pc_functions *functions,
                                         const struct pc_debug_info *debug,
                                         const struct pc_debug_input *input);
void pc_functions_deinit(struct pc_functions *functions);

/* NULL where no function is. */
const struct pc_function_range *pc_function_range_at(const struct pc_functions *functions,
                                                     uint64_t address);

#endif
