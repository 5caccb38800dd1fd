/* The checked cursor under all binary parsing. Every read can fail, and says where. */
#ifndef PC_SUPPORT_IO_CURSOR_H
#define PC_SUPPORT_IO_CURSOR_H

#include "support/base/error.h"
#include "support/base/numbers.h"
#include "support/base/text.h"

struct pc_cursor {
    const uint8_t *at, *end;
    const uint8_t *start;
    uint64_t start_offset; /* of `start` in the file, for messages */
    const char *file;
    bool big_endian; /* of fixed-width numbers */
};

static inline struct pc_cursor pc_cursor_over(const char *file, const void *bytes, size_t size)
{
    const uint8_t *start = bytes ? bytes : "";
    return (struct pc_cursor){
        .at = start, .end = start + (bytes ? size : 0), .start = start, .file = file};
}

static inline size_t pc_cursor_left(const struct pc_cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

static inline uint64_t pc_cursor_offset(const struct pc_cursor *cursor)
{
    return cursor->start_offset + (uint64_t)(cursor->at - cursor->start);
}

/* pc_cursor_error(cursor, MALFORMED, "..."), at the cursor's position. */
#define pc_cursor_error(cursor, code, ...) pc_cursor_locate(cursor, pc_error(code, __VA_ARGS__))

/* Passes NULL through. */
static inline struct profconv_error *pc_cursor_locate(const struct pc_cursor *cursor,
                                                      struct profconv_error *error)
{
    return pc_error_at_offset(error, cursor->file, pc_cursor_offset(cursor));
}

__attribute__((returns_nonnull, cold)) struct profconv_error *
pc_cursor_truncated(const struct pc_cursor *cursor, uint64_t needed);

/* Fails unless `count` items of at least `item_size` bytes can follow. Call it before allocating
 * for a count that comes from the file. */
static inline struct profconv_error *pc_cursor_expect(const struct pc_cursor *cursor,
                                                      uint64_t count, size_t item_size)
{
    uint64_t needed = pc_saturating_multiply(count, item_size);
    return needed <= pc_cursor_left(cursor) ? NULL : pc_cursor_truncated(cursor, needed);
}

/* Lends the next `size` bytes. */
static inline struct profconv_error *pc_read_bytes(struct pc_cursor *cursor, uint64_t size,
                                                   const uint8_t **ret)
{
    PC_TRY(pc_cursor_expect(cursor, size, 1));
    *ret = cursor->at;
    cursor->at += size;
    return NULL;
}

static inline struct profconv_error *pc_cursor_skip(struct pc_cursor *cursor, uint64_t size)
{
    const uint8_t *skipped = NULL;
    return pc_read_bytes(cursor, size, &skipped);
}

/* Takes the next `size` bytes as a cursor of their own. */
static inline struct profconv_error *pc_read_part(struct pc_cursor *cursor, uint64_t size,
                                                  struct pc_cursor *ret)
{
    const uint8_t *at = NULL;
    PC_TRY(pc_read_bytes(cursor, size, &at));
    /* By members: a copy of the whole would wait for the store to `at`. */
    *ret = (struct pc_cursor){at,           at + size,         cursor->start, cursor->start_offset,
                              cursor->file, cursor->big_endian};
    return NULL;
}

/* Moves to a file offset, as pc_cursor_offset counts them. */
struct profconv_error *pc_cursor_seek(struct pc_cursor *cursor, uint64_t offset);

/* A number of 1 to 8 bytes. */
static inline struct profconv_error *pc_read_uint(struct pc_cursor *cursor, size_t size,
                                                  uint64_t *ret)
{
    const uint8_t *bytes = NULL;
    uint64_t value = 0;
    PC_TRY(pc_read_bytes(cursor, size, &bytes));
    memcpy(&value, bytes, size);
    *ret = cursor->big_endian ? __builtin_bswap64(value) >> (64 - 8 * size) : value;
    return NULL;
}

#define PC_DEFINE_READ(name, type)                                                                 \
    static inline struct profconv_error *name(struct pc_cursor *cursor, type *ret)                 \
    {                                                                                              \
        uint64_t value = 0;                                                                        \
        PC_TRY(pc_read_uint(cursor, sizeof *ret, &value));                                         \
        *ret = (type)value;                                                                        \
        return NULL;                                                                               \
    }                                                                                              \
    struct pc_semicolon
PC_DEFINE_READ(pc_read_u8, uint8_t);
PC_DEFINE_READ(pc_read_u16, uint16_t);
PC_DEFINE_READ(pc_read_u32, uint32_t);
PC_DEFINE_READ(pc_read_u64, uint64_t);

/* A u64 count of items that each take at least `item_size` bytes. */
static inline struct profconv_error *pc_read_u64_count(struct pc_cursor *cursor, size_t item_size,
                                                       uint64_t *ret)
{
    PC_TRY(pc_read_u64(cursor, ret));
    return pc_cursor_expect(cursor, *ret, item_size);
}

struct profconv_error *pc_read_long_uleb(struct pc_cursor *cursor, uint64_t *ret);

static inline struct profconv_error *pc_read_uleb(struct pc_cursor *cursor, uint64_t *ret)
{
    const uint8_t *at = cursor->at;
    if (at < cursor->end && at[0] < 0x80) {
        *ret = *cursor->at++;
    } else if (cursor->end - at >= 2 && at[1] < 0x80) {
        *ret = (at[0] & 0x7fU) | (uint64_t)at[1] << 7;
        cursor->at += 2;
    } else {
        return pc_read_long_uleb(cursor, ret);
    }
    return NULL;
}

static inline struct profconv_error *pc_read_uleb32(struct pc_cursor *cursor, uint32_t *ret)
{
    uint64_t value = 0;
    PC_TRY(pc_read_uleb(cursor, &value));
    if (value > UINT32_MAX)
        return pc_cursor_error(cursor, MALFORMED, "%" PRIu64 " does not fit a 32-bit field", value);
    *ret = (uint32_t)value;
    return NULL;
}

static inline struct profconv_error *pc_read_uleb_count(struct pc_cursor *cursor, size_t item_size,
                                                        uint32_t *ret)
{
    PC_TRY(pc_read_uleb32(cursor, ret));
    return pc_cursor_expect(cursor, *ret, item_size);
}

static inline struct profconv_error *pc_skip_ulebs(struct pc_cursor *cursor, uint64_t count)
{
    for (uint64_t skipped = 0; count > 0; count--)
        PC_TRY(pc_read_uleb(cursor, &skipped));
    return NULL;
}

struct profconv_error *pc_read_long_sleb(struct pc_cursor *cursor, int64_t *ret);

static inline struct profconv_error *pc_read_sleb(struct pc_cursor *cursor, int64_t *ret)
{
    if (cursor->at == cursor->end || *cursor->at >= 0x80)
        return pc_read_long_sleb(cursor, ret);
    *ret = (*cursor->at++ ^ 0x40) - 0x40;
    return NULL;
}

/* Takes text and the NUL that ends it. */
struct profconv_error *pc_read_string(struct pc_cursor *cursor, struct pc_text *ret);

#endif
