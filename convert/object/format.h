/* What differs between formats of object files. A new one is a file with such a row, and a line in
 * the list of object/open.c. */
#ifndef PC_OBJECT_FORMAT_H
#define PC_OBJECT_FORMAT_H

#include "object/object.h"
#include "support/io/compression.h"

struct pc_object_format {
    enum pc_container container;
    bool (*recognizes)(struct pc_text first_bytes);
    /* Fills in all that follows `container` in the struct, but `processor` and `code`. */
    struct profconv_error *(*read_headers)(struct pc_object *file);
    /* Appends those that have an address, in the order of the file. It may be NULL. */
    struct profconv_error *(*read_symbols)(const struct pc_object *file, pc_symbols *symbols);
    /* Takes what precedes the stream from packed->bytes, and fills in the rest. It is NULL where no
     * section is compressed. */
    struct profconv_error *(*read_compression_header)(const struct pc_object *file,
                                                      const struct pc_section *section,
                                                      struct pc_packed *packed);
};

extern const struct pc_object_format pc_elf_format, pc_mach_o_format, pc_coff_format,
    pc_wasm_format;

/* These two read bytes that lie in no section. `what` names them in an error. */

struct profconv_error *pc_object_copy(const struct pc_object *file, const char *what,
                                      uint64_t offset, void *buffer, size_t size);

/* A NUL follows the bytes. */
struct profconv_error *pc_object_load(const struct pc_object *file, const char *what,
                                      uint64_t offset, uint64_t size, struct pc_arena *arena,
                                      struct pc_cursor *ret);

/* A number of 1 to 8 bytes, in the object's byte order. */
static inline uint64_t pc_object_number(const struct pc_object *file, const void *bytes,
                                        size_t size)
{
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return file->is_big_endian ? __builtin_bswap64(value) >> (64 - 8 * size) : value;
}

struct profconv_error *pc_elf_read_dynamic_symbols(const struct pc_object *file,
                                                   pc_symbols *symbols);

#endif
