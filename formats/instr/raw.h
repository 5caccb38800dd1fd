/* Instrumentation profiles have a text form (text.h), an indexed one (indexed/), and this raw one:
 * a dump of the program's records, counters and names, laid out by its release and target.
 * A merge reads thousands of runs of one program, so one reader serves file after file, keeps the
 * names that it has decoded, and lends counters where they lie (benchmark: "1,000 raw counter
 * files"). */
#ifndef PC_INSTR_RAW_H
#define PC_INSTR_RAW_H

#include "instr/raw_records.h"

void pc_raw_reader_deinit(struct pc_raw_reader *reader);

/* Fills empty counters and leaves them unsettled. Their names and counts lie in the reader, and
 * last until the next call. */
struct profconv_error *pc_raw_read(const struct profconv_session *session,
                                   struct pc_raw_reader *reader, struct profconv_source *source,
                                   struct pc_counters *into);

#endif
