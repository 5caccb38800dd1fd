/* Reading raw instrumentation profiles, one after another. */
#ifndef PC_INSTR_RAW_H
#define PC_INSTR_RAW_H

#include "instr/raw_addresses.h"
#include "instr/raw_names.h"

/* What is worth keeping between files. Zeroed it is ready. */
struct pc_raw_reader {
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

#endif
