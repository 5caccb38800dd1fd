/* The function table: every name with all code that goes by it, from whichever unit. */
#ifndef PC_BINARY_FUNCTIONS_H
#define PC_BINARY_FUNCTIONS_H

#include "binary/binary.h"
#include "object/intervals.h"
#include "support/base/keyed.h"
#include "support/base/table.h"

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

/* Fills binary->functions from the scanned units and the symbols. */
struct profconv_error *pc_functions_list(struct profconv_binary *binary);
void pc_functions_deinit(struct pc_functions *functions);

#endif
