/* The functions of one module of a raw profile: their records, and the counters, bitmaps and values
 * that those point at. */
#ifndef PC_INSTR_RAW_RECORDS_H
#define PC_INSTR_RAW_RECORDS_H

#include "instr/raw_addresses.h"
#include "instr/raw_layout.h"
#include "instr/raw_names.h"

/* No program counts this far, so a larger counter was overwritten. */
#define PC_LARGEST_REAL_COUNT (UINT64_C(1) << 56)

/* What is worth keeping between files. Zeroed it is ready. */
struct pc_raw_reader {
    bool drops_overwritten;                       /* see PROFCONV_READ_DROP_OVERWRITTEN */
    const struct profconv_correlator *correlator; /* may be NULL */
    /* Decoding names is most of the work, so it may be left to pc_raw_name_records. */
    bool defers_names;
    PC_VECTOR(struct pc_unnamed_module {
        struct pc_cursor names;
        size_t first_record;
        size_t record_end;
    })
    unnamed;
    PC_VECTOR(uint8_t) file;
    struct pc_raw_names names;
    struct pc_raw_addresses addresses;
    PC_VECTOR(struct pc_map_entry) first_calls; /* the time and the GUID */
};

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

/* Gives the records of the last file their names, if that was deferred. The file's own are decoded
 * only where `known`, which may be NULL, lacks one. */
struct profconv_error *pc_raw_name_records(const struct profconv_session *session,
                                           struct pc_raw_reader *reader,
                                           const struct pc_counters *known,
                                           struct pc_counters *into);

#endif
