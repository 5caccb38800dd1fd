/* pprof's files: the protocol buffer of profile.proto, and the older CPU profile of gperftools.
 *
 * A pprof file is read as a stack profile. A CPU profile that has addresses is also a recording
 * without branch records, which replay.c makes of that stack profile, so the rest of the library
 * needs no way of its own from stacks to a compiler's profile. A gperftools file has no names, and
 * is only ever a recording. */
#ifndef PC_PPROF_PPROF_H
#define PC_PPROF_PPROF_H

#include "model/profile.h"

/* The numbers of the fields, by message. */
enum {
    PC_PPROF_SAMPLE_TYPE = 1,
    PC_PPROF_SAMPLE = 2,
    PC_PPROF_MAPPING = 3,
    PC_PPROF_LOCATION = 4,
    PC_PPROF_FUNCTION = 5,
    PC_PPROF_STRING = 6,
    PC_PPROF_DROP_FRAMES = 7,
    PC_PPROF_KEEP_FRAMES = 8,
    PC_PPROF_TIME = 9,
    PC_PPROF_DURATION = 10,
    PC_PPROF_PERIOD_TYPE = 11,
    PC_PPROF_PERIOD = 12,
    PC_PPROF_COMMENT = 13,
    PC_PPROF_DEFAULT_TYPE = 14,
    PC_PPROF_LAST_FIELD = 15,
};
enum { PC_PPROF_ID = 1 }; /* of a mapping, a location or a function */
enum { PC_TYPE_NAME = 1, PC_TYPE_UNIT };
enum { PC_SAMPLE_LOCATIONS = 1, PC_SAMPLE_VALUES, PC_SAMPLE_LABEL };
enum { PC_LABEL_KEY = 1, PC_LABEL_TEXT, PC_LABEL_NUMBER, PC_LABEL_UNIT };
enum {
    PC_MAPPING_START = 2,
    PC_MAPPING_LIMIT,
    PC_MAPPING_OFFSET,
    PC_MAPPING_FILE,
    PC_MAPPING_BUILD_ID,
    PC_MAPPING_HAS_FUNCTIONS,
    PC_MAPPING_HAS_FILES,
    PC_MAPPING_HAS_LINES,
    PC_MAPPING_HAS_INLINE_FRAMES,
};
enum { PC_LOCATION_MAPPING = 2, PC_LOCATION_ADDRESS, PC_LOCATION_LINE };
enum { PC_LINE_FUNCTION = 1, PC_LINE_NUMBER };
enum { PC_FUNCTION_NAME = 2, PC_FUNCTION_LINKAGE_NAME, PC_FUNCTION_FILE, PC_FUNCTION_FIRST_LINE };

enum pc_wire_type { PC_VARINT = 0, PC_FIXED_64 = 1, PC_DELIMITED = 2, PC_FIXED_32 = 5 };

/* The comment by which a file is marked as an estimate, for people and for the reader. */
#define PC_PPROF_ESTIMATE_COMMENT "The values are estimated from samples without branch records."

unsigned pc_probe_pprof(const void *prefix, size_t size);

struct profconv_error *pc_read_pprof(const struct profconv_session *session,
                                     struct profconv_source *source,
                                     const struct profconv_read_options *options,
                                     struct profconv_profile *into);

struct profconv_error *pc_write_pprof(const struct profconv_session *session,
                                      const struct profconv_profile *from,
                                      const struct profconv_write_options *options,
                                      struct profconv_sink *sink);

/* Hands a CPU profile to the consumer as a trace. */
struct profconv_error *pc_replay_stacks(const struct profconv_session *session,
                                        const struct profconv_profile *profile,
                                        const struct profconv_trace_consumer *consumer);

PC_DEFINE_OWNER(feed, struct profconv_feed, profconv_feed_destroy);

#endif
