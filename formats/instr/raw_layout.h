/* Where things lie in a raw profile, by its version, pointer size and byte order. */
#ifndef PC_INSTR_RAW_LAYOUT_H
#define PC_INSTR_RAW_LAYOUT_H

#include "model/releases.h"
#include "support/io/cursor.h"

/* A function's record starts with its GUID, its hash and the pointer to its counters. */
enum { PC_RAW_GUID = 0, PC_RAW_HASH = 8, PC_RAW_COUNTERS = 16 };

/* The offsets of its other fields. Those of the bitmap are 0 in a version without one. */
struct pc_raw_record_layout {
    size_t bitmap, function, count_count, site_counts, bitmap_size;
    size_t kind_count; /* of values */
    size_t size;
};

/* One module's profile. A file has one for the program and one for each shared library. */
struct pc_raw_module {
    uint64_t version_word;
    struct pc_releases makers;
    unsigned flags; /* a mask of enum profconv_counters_flag */
    size_t pointer_size, counter_size, vtable_size;
    struct pc_raw_record_layout record;

    struct pc_cursor binary_ids, records, counters, bitmap, names, vtables, vtable_names;
    /* Where each area lay in the memory of the program. Relative pointers count from their own
     * record, and then these count from the first. */
    bool has_relative_pointers;
    uint64_t counters_delta, bitmap_delta;
    bool has_uniform_counters;
    bool lacks_records; /* see correlation.h */
};

bool pc_raw_has_magic(const void *bytes, size_t size);

/* Reads a header and steps over the areas that it describes, up to the value data, whose size it
 * does not give. Sets the byte order of `file`. */
struct profconv_error *pc_raw_module_locate(struct pc_cursor *file, struct pc_raw_module *ret);

#endif
