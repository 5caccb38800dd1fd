/* Numbers and untrusted text, printed to a sink. */
#include "support/io/sink.h"

static const char hex_digits[] = "0123456789abcdef";

/* The eight digits of a number below 10^8, one to a byte, in the order in which they are written.
 * Each step divides all lanes at once, by 10000, 100 and 10. */
static uint64_t eight_digits(uint64_t value)
{
    uint64_t quads = value / 10000 | (value % 10000) << 32;
    uint64_t hundreds = (quads * 10486 >> 20) & UINT64_C(0x7f0000007f);
    uint64_t pairs = hundreds | (quads - hundreds * 100) << 16;
    uint64_t tens = (pairs * 103 >> 10) & UINT64_C(0x000f000f000f000f);
    return tens | (pairs - tens * 10) << 8;
}

/* Profiles are mostly numbers of unpredictable length, so no branch here depends on it. */
void pc_put_long_decimal(struct profconv_sink *sink, uint64_t value)
{
    enum { GROUP = 100000000 };
    uint64_t digits = eight_digits(value % GROUP);
    unsigned leading_zeros = 0;
    if (value >= GROUP)
        pc_put_long_decimal(sink, value / GROUP);
    else
        leading_zeros = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    char *room = pc_sink_reserve(sink, sizeof digits);
    if (!room)
        return;
    digits = (digits | UINT64_C(0x3030303030303030)) >> 8 * leading_zeros;
    memcpy(room, &digits, sizeof digits);
    sink->used += sizeof digits - leading_zeros;
}

void pc_put_hex(struct profconv_sink *sink, uint64_t value)
{
    size_t length = (size_t)(67 - __builtin_clzll(value | 1)) / 4;
    char *room = pc_sink_reserve(sink, length);
    if (!room)
        return;
    sink->used += length;
    for (; length; value >>= 4)
        room[--length] = hex_digits[value & 15];
}

void pc_put_hex_bytes(struct profconv_sink *sink, const void *bytes, size_t size)
{
    const uint8_t *values = bytes;
    for (size_t i = 0; i < size; i++) {
        pc_put_char(sink, hex_digits[values[i] >> 4]);
        pc_put_char(sink, hex_digits[values[i] & 15]);
    }
}

void pc_put_printable(struct profconv_sink *sink, const char *text, size_t length)
{
    char *room = pc_sink_reserve(sink, pc_escape(text, length, NULL));
    if (room)
        sink->used += pc_escape(text, length, room);
}

void profconv_sink_write_printable(struct profconv_sink *sink, const char *text)
{
    pc_put_printable(sink, text, strlen(text));
}

void pc_vprintf(struct profconv_sink *sink, const char *format, va_list arguments)
{
    for (size_t needed = 1; pc_sink_reserve(sink, needed);) {
        size_t room = sink->capacity - sink->used;
        int length = pc_vformat(sink->bytes + sink->used, room, format, arguments);
        sink->failed |= length < 0;
        needed = length < 0 ? 0 : (size_t)length;
        if (needed < room) {
            sink->used += needed;
            break;
        }
    }
}

void profconv_sink_printf(struct profconv_sink *sink, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pc_vprintf(sink, format, arguments);
    va_end(arguments);
}
