/* Instrumentation profiles have a text form (text.h), an indexed one (indexed/), and this raw one:
 * a dump of the program's records, counters and names, laid out by its release and target.
 * A merge reads thousands of runs of one program, so one reader serves file after file, keeps the
 * names that it has decoded, and lends counters where they lie (benchmark: "1,000 raw counter
 * files"). */
#ifndef PC_INSTR_RAW_H
#define PC_INSTR_RAW_H

#include "instr/raw_addresses.h"
#include "instr/raw_names.h"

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

void pc_raw_reader_deinit(struct pc_raw_reader *reader);

/* Fills empty counters and leaves them unsettled. Their names and counts lie in the reader, and
 * last until the next call. */
struct profconv_error *pc_raw_read(const struct profconv_session *session,
                                   struct pc_raw_reader *reader, struct profconv_source *source,
                                   struct pc_counters *into);

/* Gives the records of the last file their names, if that was deferred. The file's own are decoded
 * only where `known`, which may be NULL, lacks one. */
struct profconv_error *pc_raw_name_records(const struct profconv_session *session,
                                           struct pc_raw_reader *reader,
                                           const struct pc_counters *known,
                                           struct pc_counters *into);

#endif
