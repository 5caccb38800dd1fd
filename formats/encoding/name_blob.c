#include "encoding/name_blob.h"

#include "support/io/compression.h"

#define SEPARATOR '\x01'

static struct profconv_error *visit_names(struct pc_text names, pc_blob_name_fn *visit, void *data)
{
    for (const char *end = NULL; (end = memchr(names.bytes, SEPARATOR, names.length));) {
        struct pc_text name = pc_text_between(names.bytes, end);
        PC_TRY(visit(data, name));
        names = pc_text_from(names, name.length + 1);
    }
    return visit(data, names);
}

struct blob {
    uint64_t plain_size, packed_size; /* the latter is 0 if it is not compressed */
    struct pc_cursor bytes;
};

static struct profconv_error *take_blob(struct pc_cursor *blobs, struct blob *ret)
{
    PC_TRY(pc_read_uleb(blobs, &ret->plain_size));
    PC_TRY(pc_read_uleb(blobs, &ret->packed_size));
    PC_TRY(pc_read_part(blobs, ret->packed_size ? ret->packed_size : ret->plain_size, &ret->bytes));
    while (pc_cursor_left(blobs) && *blobs->at == 0)
        blobs->at++;
    return NULL;
}

struct profconv_error *pc_name_blobs_take(struct pc_cursor *blobs, size_t wanted,
                                          struct pc_cursor *ret)
{
    *ret = *blobs;
    for (struct blob blob; pc_cursor_left(blobs) && (size_t)(blobs->at - ret->at) < wanted;)
        PC_TRY(take_blob(blobs, &blob));
    ret->end = blobs->at;
    return NULL;
}

struct profconv_error *pc_name_blobs_read(struct pc_cursor blobs, pc_blob_name_fn *visit,
                                          void *data)
{
    while (pc_cursor_left(&blobs)) {
        struct blob blob;
        PC_FREED uint8_t *inflated = NULL;
        PC_TRY(take_blob(&blobs, &blob));
        if (blob.packed_size)
            PC_TRY(pc_read_zlib(&blob.bytes, blob.packed_size, blob.plain_size, &inflated));
        const uint8_t *plain = inflated ? inflated : blob.bytes.at;
        PC_TRY(visit_names((struct pc_text){(const char *)plain, blob.plain_size}, visit, data));
    }
    return NULL;
}

struct profconv_error *pc_name_blob_read(struct pc_cursor *cursor, pc_blob_name_fn *visit,
                                         void *data)
{
    uint64_t size = 0;
    struct pc_cursor blobs;
    PC_TRY(pc_read_u64(cursor, &size));
    PC_TRY(pc_read_part(cursor, size, &blobs));
    PC_TRY(pc_cursor_skip(cursor, pc_padding(size, 8)));
    return pc_name_blobs_read(blobs, visit, data);
}

static struct profconv_error *put_blob(const struct pc_text *names, size_t count,
                                       struct profconv_sink *blob)
{
    PC_BUFFER(plain);
    PC_BUFFER(packed);
    for (size_t i = 0; i < count; i++) {
        if (names[i].length && memchr(names[i].bytes, SEPARATOR, names[i].length))
            return pc_error(UNSUPPORTED,
                            "the name '%.*s' holds the byte 0x01, which separates names in an "
                            "indexed profile; rename it",
                            PC_QUOTE(names[i]));
        if (i > 0)
            pc_put_char(&plain, SEPARATOR);
        pc_put_text(&plain, names[i]);
    }
    PC_TRY(pc_sink_check(&plain));
    PC_TRY(pc_put_zlib(&packed, pc_buffer_text(&plain)));
    pc_put_uleb(blob, plain.used);
    pc_put_uleb(blob, packed.used);
    pc_put_buffer(blob, &packed);
    return NULL;
}

struct profconv_error *pc_name_blob_write(const struct pc_text *names, size_t count,
                                          struct profconv_sink *sink)
{
    PC_BUFFER(blob);
    if (count)
        PC_TRY(put_blob(names, count, &blob));
    pc_put_u64(sink, blob.used);
    pc_put_buffer(sink, &blob);
    pc_put_repeated(sink, 0, pc_padding(blob.used, 8));
    return NULL;
}
