/* Writing bytes, numbers and text. A zeroed sink is a buffer in memory, so the same calls build
 * strings and file sections. No call fails: ask pc_sink_check once at the end. */
#ifndef PC_SUPPORT_IO_SINK_H
#define PC_SUPPORT_IO_SINK_H

#include "support/base/memory.h"
#include "support/base/text.h"

#include <profconv/io.h>

struct profconv_sink {
    char *bytes;
    size_t used, capacity;
    uint64_t flushed; /* bytes that have left `bytes` */
    bool failed;
    struct profconv_error *error; /* of `write`; NULL when memory ran out */

    profconv_write_fn *write; /* NULL: all stays in memory */
    void *data;
    char *name;
    /* For `data` that the sink owns; otherwise NULL. */
    struct profconv_error *(*commit)(void *data);
    void (*close)(void *data);
};

PC_DEFINE_OWNER(sink, struct profconv_sink, profconv_sink_close);

static inline void pc_buffer_deinit(struct profconv_sink *buffer)
{
    free(buffer->bytes);
    *buffer = (struct profconv_sink){0};
}

/* Declares a buffer that lasts as long as the scope. */
#define PC_BUFFER(name) PC_CLEANUP(pc_buffer_deinit) struct profconv_sink name = {0}

static inline struct pc_text pc_buffer_text(const struct profconv_sink *buffer)
{
    return (struct pc_text){buffer->bytes ? buffer->bytes : "", buffer->used};
}

/* A copy of the sink's first failure, or NULL. */
struct profconv_error *pc_sink_check(const struct profconv_sink *sink);

static inline uint64_t pc_sink_position(const struct profconv_sink *sink)
{
    return sink->flushed + sink->used;
}

bool pc_sink_make_room(struct profconv_sink *sink, size_t size);

/* Room for `size` bytes, or NULL after a failure. Add what was written to `used`. */
static inline char *pc_sink_reserve(struct profconv_sink *sink, size_t size)
{
    if (size >= sink->capacity - sink->used && !pc_sink_make_room(sink, size))
        return NULL;
    return sink->bytes + sink->used;
}

static inline void pc_put(struct profconv_sink *sink, const void *bytes, size_t size)
{
    if (size == 0 || size >= sink->capacity - sink->used) {
        profconv_sink_write(sink, bytes, size);
        return;
    }
    memcpy(sink->bytes + sink->used, bytes, size);
    sink->used += size;
}

/* Appends a buffer, or takes on its failure. */
void pc_put_buffer(struct profconv_sink *sink, const struct profconv_sink *buffer);

static inline void pc_put_char(struct profconv_sink *sink, char c)
{
    pc_put(sink, &c, 1);
}

static inline void pc_put_text(struct profconv_sink *sink, struct pc_text text)
{
    pc_put(sink, text.bytes, text.length);
}

static inline void pc_put_string(struct profconv_sink *sink, const char *string)
{
    pc_put(sink, string, strlen(string));
}

static inline void pc_put_repeated(struct profconv_sink *sink, char c, size_t count)
{
    char *room = pc_sink_reserve(sink, count);
    if (room) {
        memset(room, c, count);
        sink->used += count;
    }
}

void pc_put_long_decimal(struct profconv_sink *sink, uint64_t value);

/* Some fields nearly always have one digit, which a branch in each caller learns. */
static inline void pc_put_decimal(struct profconv_sink *sink, uint64_t value)
{
    if (value < 10)
        pc_put_char(sink, (char)('0' + value));
    else
        pc_put_long_decimal(sink, value);
}

/* Lower case, without "0x". */
void pc_put_hex(struct profconv_sink *sink, uint64_t value);

/* Two digits a byte, as build IDs are written. */
void pc_put_hex_bytes(struct profconv_sink *sink, const void *bytes, size_t size);

/* Text for a terminal: control characters and malformed UTF-8 become \xNN. */
void pc_put_printable(struct profconv_sink *sink, const char *text, size_t length);

#define pc_printf profconv_sink_printf
__attribute__((format(printf, 2, 0))) void pc_vprintf(struct profconv_sink *sink,
                                                      const char *format, va_list arguments);

/* Binary numbers are little-endian. */

static inline void pc_put_u16(struct profconv_sink *sink, uint16_t value)
{
    pc_put(sink, &value, sizeof value);
}

static inline void pc_put_u32(struct profconv_sink *sink, uint32_t value)
{
    pc_put(sink, &value, sizeof value);
}

static inline void pc_put_u64(struct profconv_sink *sink, uint64_t value)
{
    pc_put(sink, &value, sizeof value);
}

static inline void pc_put_uleb(struct profconv_sink *sink, uint64_t value)
{
    char *room = pc_sink_reserve(sink, 10);
    if (!room)
        return;
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        room[size++] = (char)(value | 0x80);
    room[size++] = (char)value;
    sink->used += size;
}

/* Overwrites bytes that were put into a buffer earlier, such as an offset in a header. */
static inline void pc_buffer_patch(struct profconv_sink *buffer, size_t position, const void *bytes,
                                   size_t size)
{
    if (!buffer->failed)
        memcpy(buffer->bytes + position, bytes, size);
}

static inline void pc_buffer_patch_u64(struct profconv_sink *buffer, size_t position,
                                       uint64_t value)
{
    pc_buffer_patch(buffer, position, &value, sizeof value);
}

#endif
