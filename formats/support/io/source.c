#include "support/io/source.h"

#include "support/base/limits.h"
#include "support/base/session.h"
#include "support/io/compression.h"
#include "support/io/files.h"
#include "support/io/raw_input.h"

enum { MAGIC_SIZE = 4, READ_SIZE = 256 << 10 };

struct profconv_source {
    const struct profconv_session *session;
    char *name;
    bool name_is_path;
    struct pc_raw_input raw;

    struct pc_decompressor *decompressor; /* NULL: not compressed */
    char *packed_buffer;
    struct pc_text packed; /* what the decompressor has yet to take */

    PC_VECTOR(char) ahead; /* bytes that were peeked at */
    size_t ahead_start;    /* the first of them that is not consumed */
    uint64_t position;
};

static struct profconv_error *read_raw(struct profconv_source *source, void *buffer,
                                       size_t capacity, size_t *ret_size)
{
    PC_TRY(pc_check_cancelled(source->session));
    PC_TRY(pc_raw_input_read(&source->raw, buffer, capacity, ret_size));
    pc_report_progress(source->session, source->name, source->raw.position, source->raw.size);
    return NULL;
}

static struct profconv_error *read_decompressed(struct profconv_source *source, void *buffer,
                                                size_t capacity, size_t *ret_size)
{
    for (;;) {
        PC_TRY(pc_check_cancelled(source->session));
        PC_TRY(pc_decompress(source->decompressor, &source->packed, buffer, capacity, ret_size));
        if (*ret_size)
            return NULL;
        if (source->packed.length)
            continue;
        source->packed.bytes = source->packed_buffer;
        PC_TRY(read_raw(source, source->packed_buffer, READ_SIZE, &source->packed.length));
        if (source->packed.length)
            continue;
        if (pc_decompressor_is_complete(source->decompressor))
            return NULL;
        return pc_error(MALFORMED, "the compressed data is truncated; copy or make the file again");
    }
}

/* Reads what follows the bytes in `ahead`, until the buffer is full or the input ends. */
static struct profconv_error *fill(struct profconv_source *source, char *buffer, size_t capacity,
                                   size_t *ret_size)
{
    size_t got = 1;
    for (*ret_size = 0; got && *ret_size < capacity; *ret_size += got) {
        struct profconv_error *error = (source->decompressor ? read_decompressed : read_raw)(
            source, buffer + *ret_size, capacity - *ret_size, &got);
        PC_TRY(pc_error_in_file(error, source->name));
    }
    return NULL;
}

static size_t bytes_ahead(const struct profconv_source *source)
{
    return source->ahead.count - source->ahead_start;
}

static void consume_ahead(struct profconv_source *source, size_t size)
{
    source->ahead_start += size;
    source->position += size;
}

static void forget_ahead(struct profconv_source *source)
{
    source->ahead.count = source->ahead_start = 0;
}

struct profconv_error *profconv_source_peek(struct profconv_source *source, size_t wanted,
                                            const void **ret_bytes, size_t *ret_size)
{
    if (pc_source_is_seekable(source))
        wanted = pc_min(wanted, pc_saturating_subtract(source->raw.size, source->position));
    if (bytes_ahead(source) < wanted && source->ahead_start) {
        size_t kept = bytes_ahead(source);
        memmove(source->ahead.items, source->ahead.items + source->ahead_start, kept);
        source->ahead.count = kept;
        source->ahead_start = 0;
    }
    for (bool has_ended = false; !has_ended && bytes_ahead(source) < wanted;) {
        /* Of a stream, `wanted` may be far more than there is. */
        size_t step = wanted - bytes_ahead(source);
        if (!pc_source_is_seekable(source))
            step = pc_min(step, pc_max(source->ahead.count, READ_SIZE));
        size_t got = 0;
        PC_TRY(pc_vector_reserve(&source->ahead, step));
        PC_TRY(fill(source, source->ahead.items + source->ahead.count, step, &got));
        source->ahead.count += got;
        has_ended = got < step;
    }
    *ret_bytes = source->ahead.items ? source->ahead.items + source->ahead_start : "";
    *ret_size = pc_min(wanted, bytes_ahead(source));
    return NULL;
}

struct profconv_error *profconv_source_read(struct profconv_source *source, void *buffer,
                                            size_t capacity, size_t *ret_size)
{
    size_t peeked = pc_min(capacity, bytes_ahead(source));
    if (peeked)
        memcpy(buffer, source->ahead.items + source->ahead_start, peeked);
    consume_ahead(source, peeked);
    size_t fresh = 0;
    PC_TRY(fill(source, (char *)buffer + peeked, capacity - peeked, &fresh));
    source->position += fresh;
    *ret_size = peeked + fresh;
    return NULL;
}

struct profconv_error *profconv_source_read_all(struct profconv_source *source,
                                                const void **ret_bytes, size_t *ret_size)
{
    if (source->raw.memory && pc_source_is_seekable(source)) {
        size_t start = pc_min(source->position, source->raw.size);
        *ret_bytes = source->raw.memory + start;
        *ret_size = source->raw.size - start;
        pc_source_seek(source, source->raw.size);
        return NULL;
    }
    if (source->raw.size <= PC_MAX_HELD_SIZE) {
        PC_TRY(profconv_source_peek(source, PC_MAX_HELD_SIZE + 1, ret_bytes, ret_size));
        consume_ahead(source, *ret_size);
        if (*ret_size <= PC_MAX_HELD_SIZE)
            return NULL;
    }
    return pc_error_in_file(
        pc_error(LIMIT, "larger than the limit of %" PRIu64 " GiB", PC_MAX_HELD_SIZE >> 30),
        source->name);
}

struct profconv_error *pc_source_cursor(struct profconv_source *source, struct pc_cursor *ret)
{
    const void *bytes = NULL;
    size_t size = 0;
    uint64_t start = source->position;
    PC_TRY(profconv_source_read_all(source, &bytes, &size));
    *ret = pc_cursor_over(source->name, bytes, size);
    ret->start_offset = start;
    return NULL;
}

static struct profconv_error *peek_text(struct profconv_source *source, size_t wanted,
                                        struct pc_text *ret)
{
    const void *bytes = NULL;
    PC_TRY(profconv_source_peek(source, wanted, &bytes, &ret->length));
    ret->bytes = bytes;
    return NULL;
}

bool pc_can_start_file(struct pc_text text)
{
    return !pc_text_starts_with(text, PC_BYTE_ORDER_MARK) &&
           pc_compression_of(text) == PC_UNCOMPRESSED;
}

struct profconv_error *pc_source_skip_byte_order_mark(struct profconv_source *source)
{
    struct pc_text next;
    PC_TRY(peek_text(source, strlen(PC_BYTE_ORDER_MARK), &next));
    if (pc_text_is(next, PC_BYTE_ORDER_MARK))
        consume_ahead(source, next.length);
    return NULL;
}

static struct profconv_error *detect_compression(struct profconv_source *source)
{
    struct pc_text magic;
    PC_TRY(peek_text(source, MAGIC_SIZE, &magic));
    enum pc_compression compression = pc_compression_of(magic);
    if (compression == PC_UNCOMPRESSED)
        return NULL;
    PC_TRY(pc_new(&source->packed_buffer, READ_SIZE));
    memcpy(source->packed_buffer, magic.bytes, magic.length);
    source->packed = (struct pc_text){source->packed_buffer, magic.length};
    forget_ahead(source);
    return pc_decompressor_create(compression, &source->decompressor);
}

/* Opens `path` if there is one, and otherwise reads `raw`. */
static struct profconv_error *open_source(const struct profconv_session *session, const char *name,
                                          const char *path, struct pc_raw_input raw,
                                          struct profconv_source **ret)
{
    PC_OWNED(source) struct profconv_source *source = NULL;
    PC_TRY(pc_new(&source, 1));
    source->session = session;
    source->raw = raw;
    source->raw.fd = -1;
    source->name_is_path = path && strcmp(path, "-") != 0;
    PC_TRY(pc_copy_string(name, &source->name));
    if (path)
        PC_TRY(pc_error_in_file(pc_raw_input_open_file(path, &source->raw), name));
    PC_TRY(detect_compression(source));
    *ret = pc_take(&source);
    return NULL;
}

struct profconv_error *profconv_source_open_file(const struct profconv_session *session,
                                                 const char *path, struct profconv_source **ret)
{
    const char *name = strcmp(path, "-") == 0 ? "standard input" : path;
    return open_source(session, name, path, (struct pc_raw_input){0}, ret);
}

struct profconv_error *profconv_source_open_memory(const struct profconv_session *session,
                                                   const char *name, const void *bytes, size_t size,
                                                   struct profconv_source **ret)
{
    struct pc_raw_input raw = {.memory = size ? bytes : "", .size = size};
    return open_source(session, name, NULL, raw, ret);
}

struct profconv_error *profconv_source_open_callback(const struct profconv_session *session,
                                                     const char *name, profconv_read_fn *read,
                                                     void *data, struct profconv_source **ret)
{
    struct pc_raw_input raw = {.read = read, .data = data, .is_stream = true};
    return open_source(session, name, NULL, raw, ret);
}

void profconv_source_close(struct profconv_source *source)
{
    if (!source)
        return;
    pc_raw_input_close(&source->raw);
    pc_decompressor_destroy(source->decompressor);
    free(source->packed_buffer);
    free(source->ahead.items);
    free(source->name);
    free(source);
}

const char *profconv_source_name(const struct profconv_source *source)
{
    return source->name;
}

const char *pc_source_path(const struct profconv_source *source)
{
    return source->name_is_path ? source->name : NULL;
}

uint64_t pc_source_position(const struct profconv_source *source)
{
    return source->position;
}

bool pc_source_can_rewind(const struct profconv_source *source)
{
    return !source->raw.is_stream;
}

struct profconv_error *pc_source_rewind(struct profconv_source *source)
{
    pc_source_seek(source, 0);
    if (!source->decompressor)
        return NULL;
    pc_decompressor_destroy(pc_take(&source->decompressor));
    pc_free_owned(&source->packed_buffer);
    return detect_compression(source);
}

bool pc_source_is_seekable(const struct profconv_source *source)
{
    return !source->raw.is_stream && !source->decompressor;
}

struct profconv_error *pc_source_spool(struct profconv_source *source)
{
    if (pc_source_is_seekable(source))
        return NULL;
    const char *folder = pc_temporary_folder();
    PC_CLOSED int fd = -1;
    PC_FREED char *buffer = NULL;
    PC_TRY(pc_error_in_file(pc_open_unnamed_file(folder, &fd), folder));
    PC_TRY(pc_new(&buffer, READ_SIZE));
    for (size_t size = 1; size;) {
        PC_TRY(profconv_source_read(source, buffer, READ_SIZE, &size));
        PC_TRY(pc_error_in_file(pc_write_fully(fd, buffer, size), folder));
    }
    pc_decompressor_destroy(pc_take(&source->decompressor));
    pc_raw_input_close(&source->raw);
    source->raw = (struct pc_raw_input){.fd = fd, .size = source->position};
    fd = -1;
    pc_source_seek(source, 0);
    return NULL;
}

uint64_t pc_source_size(const struct profconv_source *source)
{
    return pc_source_is_seekable(source) ? source->raw.size : source->position;
}

void pc_source_seek(struct profconv_source *source, uint64_t position)
{
    forget_ahead(source);
    source->position = source->raw.position = position;
}

struct profconv_error *pc_source_read_at(const struct profconv_source *source, uint64_t offset,
                                         void *buffer, size_t capacity, size_t *ret_size)
{
    PC_TRY(pc_check_cancelled(source->session));
    return pc_error_in_file(pc_raw_input_read_at(&source->raw, offset, buffer, capacity, ret_size),
                            source->name);
}

struct profconv_error *pc_source_cursor_at(const struct profconv_source *source, uint64_t offset,
                                           void *buffer, size_t capacity, struct pc_cursor *ret)
{
    size_t size = 0;
    if (capacity)
        PC_TRY(pc_source_read_at(source, offset, buffer, capacity, &size));
    *ret = pc_cursor_over(source->name, buffer, size);
    ret->start_offset = offset;
    return NULL;
}
