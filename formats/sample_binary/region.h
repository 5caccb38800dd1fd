/* Stretches of a binary profile that workers load as they need them, so that a file is not held
 * whole. */
#ifndef PC_SAMPLE_BINARY_REGION_H
#define PC_SAMPLE_BINARY_REGION_H

#include "sample_binary/layout.h"
#include "support/io/sink.h"
#include "support/io/source.h"

struct pc_region {
    const struct profconv_source *source;
    const uint8_t *bytes; /* NULL: they are still in the source */
    uint64_t offset, size;
};

/* All that is left of the source. A pipe or a compressed file is read into memory. */
struct profconv_error *pc_region_of_source(struct profconv_source *source, struct pc_region *ret);

/* What is left of a cursor over bytes that stay in memory. */
static inline struct pc_region pc_region_of_cursor(const struct profconv_source *source,
                                                   const struct pc_cursor *cursor)
{
    return (struct pc_region){source, cursor->at, pc_cursor_offset(cursor), pc_cursor_left(cursor)};
}

/* At most `size` bytes from `start`, which lies within the region. */
static inline struct pc_region pc_region_part(struct pc_region region, uint64_t start,
                                              uint64_t size)
{
    return (struct pc_region){region.source, region.bytes ? region.bytes + start : NULL,
                              region.offset + start, pc_min(size, region.size - start)};
}

/* Copies the region to `bytes`, and returns a cursor over those. */
struct profconv_error *pc_region_copy(struct pc_region region, void *bytes, struct pc_cursor *ret);

/* The cursor lasts until `buffer` is used again. */
struct profconv_error *pc_region_load(struct pc_region region, struct profconv_sink *buffer,
                                      struct pc_cursor *ret);

/* Fails unless the cursor has reached the end of `what`. */
struct profconv_error *pc_expect_end(const struct pc_cursor *cursor, const char *what);

#endif
