/* The inside of a binary, for the files of this folder. */
#ifndef PC_BINARY_PARTS_H
#define PC_BINARY_PARTS_H

#include "binary/functions.h"
#include "binary/layout.h"
#include "code/code.h"

#include <pthread.h>

struct profconv_binary {
    struct profconv_session session;     /* that opened it */
    struct pc_object *file, *debug_file; /* the latter may be NULL */
    struct pc_layout layout;
    pc_symbols symbols;
    struct pc_code_map code;
    struct pc_lazy kernel_patches;

    /* pc_binary_load_functions fills in the last three. */
    struct pc_debug_input debug_input;
    pthread_mutex_t lock;
    atomic_bool has_functions;
    struct profconv_error *fault;
    struct pc_debug_info *debug;
    struct pc_functions functions;
};

/* The binary's own file, unless only its debug file holds that section. */
const struct pc_object *pc_binary_file_with(const struct profconv_binary *binary,
                                            const char *section);

#endif
