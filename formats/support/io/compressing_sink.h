/* A sink that writes gzip or zstd into another. */
#ifndef PC_SUPPORT_IO_COMPRESSING_SINK_H
#define PC_SUPPORT_IO_COMPRESSING_SINK_H

#include "support/base/session.h"
#include "support/io/compression.h"

/* What a name that ends in ".gz" or ".zst" asks for. That ending is taken off the name. */
enum pc_compression pc_take_compression_suffix(struct pc_text *name);

/* Puts a compressor in front of *sink. Committing or closing the new sink does so to the old. */
struct profconv_error *pc_sink_compress(struct profconv_sink **sink,
                                        enum pc_compression compression);

/* Appends the next `wanted` bytes or so of a file to an empty buffer, and nothing at its end. */
typedef struct profconv_error *pc_produce_fn(void *data, size_t wanted,
                                             struct profconv_sink *buffer);

/* For a format whose files are always compressed: writes a whole file as gzip, unless the sink
 * compresses already. One worker at a time produces a block, while the others deflate theirs. */
struct profconv_error *pc_put_gzipped(const struct profconv_session *session,
                                      pc_produce_fn *produce, void *data,
                                      struct profconv_sink *sink);

#endif
