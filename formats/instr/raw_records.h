/* The functions of one module of a raw profile: their records, and the counters, bitmaps and values
 * that those point at. */
#ifndef PC_INSTR_RAW_RECORDS_H
#define PC_INSTR_RAW_RECORDS_H

#include "instr/raw.h"
#include "instr/raw_layout.h"

/* No program counts this far, so a larger counter was overwritten. */
#define PC_LARGEST_REAL_COUNT (UINT64_C(1) << 56)

/* The reading of one file, module by module. */
struct pc_raw_reading {
    const struct profconv_session *session;
    struct pc_raw_reader *reader;
    struct pc_counters *into;
    struct pc_raw_module module;
    const struct pc_counter_symbols *names;
    size_t next_name;    /* the one after that of the last record */
    uint64_t bytes_left; /* of counters and bitmaps that records may still claim */
    bool has_huge_count, lacks_values;
};

/* Adds the functions and vtables of `reading->module`. `file` is at its value data, and is left
 * after them. */
struct profconv_error *pc_raw_read_records(struct pc_raw_reading *reading, struct pc_cursor *file);

#endif
