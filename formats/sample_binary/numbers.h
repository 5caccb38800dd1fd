/* ULEB128 for the millions of numbers in a profile's functions. A location nearly always takes two
 * bytes, which a branch learns. The length of a count or an index cannot be foreseen, so those are
 * read as one 64-bit word, with no branch on their length. */
#ifndef PC_SAMPLE_BINARY_NUMBERS_H
#define PC_SAMPLE_BINARY_NUMBERS_H

#include "support/io/cursor.h"

#include <profconv/samples.h>

#define PC_ULEB_ROOM ((size_t)10)
#define PC_CONTINUATION_BITS UINT64_C(0x8080808080808080)

static inline struct profconv_error *pc_read_count(struct pc_cursor *cursor, uint64_t *ret)
{
    uint64_t word = pc_cursor_left(cursor) >= 8 ? pc_load_u64(cursor->at) : UINT64_MAX;
    uint64_t ends = ~word & PC_CONTINUATION_BITS;
    if (!ends)
        return pc_read_long_uleb(cursor, ret);
    cursor->at += __builtin_ctzll(ends) / 8 + 1;
    word &= ends ^ (ends - 1);
    word = (word & UINT64_C(0x007f007f007f007f)) | (word >> 1 & UINT64_C(0x3f803f803f803f80));
    word = (word & UINT64_C(0x00003fff00003fff)) | (word >> 2 & UINT64_C(0x0fffc0000fffc000));
    *ret = (word & UINT64_C(0x000000000fffffff)) | (word >> 4 & UINT64_C(0x00fffffff0000000));
    return NULL;
}

/* Of a table with `count` entries. */
static inline struct profconv_error *pc_read_index(struct pc_cursor *cursor, uint32_t count,
                                                   uint32_t *ret)
{
    uint64_t index = 0;
    PC_TRY(pc_read_count(cursor, &index));
    if (index >= count)
        return pc_cursor_error(cursor, MALFORMED,
                               "damaged: index %" PRIu64 " exceeds the table of %" PRIu32
                               " names or contexts; copy or make the file again",
                               index, count);
    *ret = (uint32_t)index;
    return NULL;
}

static inline struct profconv_error *pc_read_location(struct pc_cursor *cursor,
                                                      struct profconv_location *ret)
{
    const uint8_t *at = cursor->at;
    if (pc_cursor_left(cursor) >= 2 && (at[0] | at[1]) < 0x80) {
        *ret = (struct profconv_location){at[0], at[1]};
        cursor->at = at + 2;
        return NULL;
    }
    PC_TRY(pc_read_uleb32(cursor, &ret->line));
    return pc_read_uleb32(cursor, &ret->discriminator);
}

/* These need PC_ULEB_ROOM bytes for each number, and return where they end. */

static inline char *pc_store_uleb(char *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (char)(value | 0x80);
    *at++ = (char)value;
    return at;
}

static inline char *pc_store_location(char *at, struct profconv_location location)
{
    return pc_store_uleb(pc_store_uleb(at, location.line), location.discriminator);
}

#endif
