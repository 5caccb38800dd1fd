/* Opening a large indexed profile so that its records stay in the file. */
#ifndef PC_INDEXED_STREAM_H
#define PC_INDEXED_STREAM_H

#include <profconv/format.h>

/* A smaller file is read whole, which costs little and finds any damage before it is used. */
enum { PC_LEAST_STREAMED_SIZE = 4 << 20 };

/* *ret has streamed counters, which need `source` for as long as they live. It is NULL, and nothing
 * is consumed, unless the source is a large, seekable, indexed profile of counters alone. */
struct profconv_error *pc_indexed_open_stream(const struct profconv_session *session,
                                              struct profconv_source *source,
                                              const struct profconv_read_options *options,
                                              struct profconv_profile **ret);

#endif
