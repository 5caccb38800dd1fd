/* The inside of a binary, for the files of this folder. */
#ifndef PC_BINARY_PARTS_H
#define PC_BINARY_PARTS_H

#include "binary/functions.h"
#include "binary/layout.h"
#include "code/code.h"

struct profconv_binary {
    struct profconv_session session;     /* that opened it */
    struct pc_object *file, *debug_file; /* the latter may be NULL */
    struct pc_layout layout;
    pc_symbols symbols;
    struct pc_code_map code;
    struct pc_lazy kernel_patches;
    struct pc_debug_info *debug;
    struct pc_functions functions;
};

#endif
