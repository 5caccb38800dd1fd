#include "indexed/name_blob.h"

#include "support/compression.h"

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

static struct profconv_error *read_blob(struct pc_cursor *blobs, pc_blob_name_fn *visit, void *data)
{
    uint64_t plain_size = 0;
    uint64_t packed_size = 0;
    PC_TRY(pc_read_uleb(blobs, &plain_size));
    PC_TRY(pc_read_uleb(blobs, &packed_size));
    PC_FREED uint8_t *inflated = NULL;
    const uint8_t *plain = NULL;
    if (packed_size) {
        PC_TRY(pc_read_zlib(blobs, packed_size, plain_size, &inflated));
        plain = inflated;
    } else {
        PC_TRY(pc_read_bytes(blobs, plain_size, &plain));
    }
    return visit_names((struct pc_text){(const char *)plain, plain_size}, visit, data);
}

struct profconv_error *pc_name_blobs_read(struct pc_cursor blobs, pc_blob_name_fn *visit,
                                          void *data)
{
    while (pc_cursor_left(&blobs)) {
        PC_TRY(read_blob(&blobs, visit, data));
        while (pc_cursor_left(&blobs) && *blobs.at == 0)
            blobs.at++;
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
