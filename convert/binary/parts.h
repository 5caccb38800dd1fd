/* The inside of a binary, for the files of this folder. */
#ifndef PC_BINARY_PARTS_H
#define PC_BINARY_PARTS_H

#include "binary/functions.h"
#include "dwarf/units.h"

struct profconv_binary {
    struct profconv_session session; /* that opened it */
    struct pc_elf_file *file, *debug_file, *supplement_file;
    struct pc_debug_source *debug, *supplement; /* NULL where there is none */
    struct pc_layout layout;
    struct pc_symbols symbols;
    struct pc_code_map code;
    struct pc_units units;
    struct pc_functions functions;
    bool takes_functions_from_symbols;
    atomic_bool has_warned_of_bare_lines;
};

static inline struct pc_split_origin pc_split_origin_of(const struct profconv_binary *binary)
{
    return (struct pc_split_origin){pc_single_threaded(&binary->session), binary->file,
                                    &binary->debug->content, binary->units.package};
}

#endif
