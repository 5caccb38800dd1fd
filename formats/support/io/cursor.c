#include "support/io/cursor.h"

struct profconv_error *pc_cursor_truncated(const struct pc_cursor *cursor, uint64_t needed)
{
    return pc_cursor_error(cursor, MALFORMED,
                           "truncated or damaged: %" PRIu64
                           " bytes should follow, but %zu do; copy or make the file again",
                           needed, pc_cursor_left(cursor));
}

struct profconv_error *pc_cursor_seek(struct pc_cursor *cursor, uint64_t offset)
{
    if (offset - cursor->start_offset > (uint64_t)(cursor->end - cursor->start))
        return pc_cursor_error(cursor, MALFORMED,
                               "truncated or damaged: offset 0x%" PRIx64
                               " lies outside the data; copy or make the file again",
                               offset);
    cursor->at = cursor->start + (offset - cursor->start_offset);
    return NULL;
}

/* The payload of a LEB128 number, and how many bits it has. */
static struct profconv_error *read_leb(struct pc_cursor *cursor, bool is_signed, uint64_t *ret,
                                       unsigned *ret_bits)
{
    uint64_t value = 0;
    const uint8_t *at = cursor->at;
    for (unsigned shift = 0; at < cursor->end; shift += 7) {
        uint8_t byte = *at++;
        if (shift == 63 && byte != 0 && byte != (is_signed ? 0x7f : 1))
            return pc_cursor_error(cursor, MALFORMED, "damaged: a number does not fit 64 bits");
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            cursor->at = at;
            *ret = value;
            *ret_bits = shift + 7;
            return NULL;
        }
    }
    return pc_cursor_truncated(cursor, pc_cursor_left(cursor) + 1);
}

struct profconv_error *pc_read_long_uleb(struct pc_cursor *cursor, uint64_t *ret)
{
    unsigned bits = 0;
    return read_leb(cursor, false, ret, &bits);
}

struct profconv_error *pc_read_long_sleb(struct pc_cursor *cursor, int64_t *ret)
{
    uint64_t value = 0;
    unsigned bits = 7;
    PC_TRY(read_leb(cursor, true, &value, &bits));
    if (bits < 64 && value >> (bits - 1))
        value |= UINT64_MAX << bits;
    *ret = (int64_t)value;
    return NULL;
}

struct profconv_error *pc_read_string(struct pc_cursor *cursor, struct pc_text *ret)
{
    const uint8_t *end = memchr(cursor->at, '\0', pc_cursor_left(cursor));
    if (!end)
        return pc_cursor_truncated(cursor, pc_cursor_left(cursor) + 1);
    *ret = pc_text_between((const char *)cursor->at, (const char *)end);
    cursor->at = end + 1;
    return NULL;
}
