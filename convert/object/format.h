/* What differs between formats of object files. A new one is a file with such a row, and a line in
 * the list of object/open.c. */
#ifndef PC_OBJECT_FORMAT_H
#define PC_OBJECT_FORMAT_H

#include "object/object.h"
#include "support/io/compression.h"

struct pc_object_format {
    bool (*recognizes)(struct pc_text first_bytes);
    /* Fills in all that follows `size` in the struct, but `code`. */
    struct profconv_error *(*read_headers)(struct pc_object *file);
    /* Appends those that have an address, in any order. */
    struct profconv_error *(*read_symbols)(const struct pc_object *file, pc_symbols *symbols);
    /* Takes what precedes the stream from packed->bytes, and fills in the rest. */
    struct profconv_error *(*read_compression_header)(const struct pc_section *section,
                                                      struct pc_packed *packed);
};

extern const struct pc_object_format pc_elf_format;

#endif
