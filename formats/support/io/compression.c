#include "support/io/compression.h"

#include "support/base/limits.h"

#define ZLIB_CONST
#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

/* The most that one compressed byte can stand for. */
enum { MAX_ZLIB_RATIO = 1032, MAX_ZSTD_RATIO = 32768 };

struct pc_decompressor {
    ZSTD_DStream *zstd; /* NULL: gzip */
    struct inflate_state gzip;
    struct isal_gzip_header header;
    bool is_past_header;
    bool is_complete;
};

enum pc_compression pc_compression_of(struct pc_text prefix)
{
    if (pc_text_starts_with(prefix, "\x1f\x8b\x08"))
        return PC_GZIP;
    uint32_t magic = prefix.length >= 4 ? pc_load_u32(prefix.bytes) : 0;
    bool is_skippable = (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
    return magic == ZSTD_MAGICNUMBER || is_skippable ? PC_ZSTD : PC_UNCOMPRESSED;
}

static void begin_gzip_member(struct pc_decompressor *self)
{
    isal_inflate_init(&self->gzip);
    isal_gzip_header_init(&self->header);
    self->gzip.crc_flag = ISAL_GZIP_NO_HDR_VER;
    self->is_past_header = false;
}

struct profconv_error *pc_decompressor_create(enum pc_compression compression,
                                              struct pc_decompressor **ret)
{
    PC_FREED struct pc_decompressor *self = NULL;
    PC_TRY(pc_new(&self, 1));
    if (compression == PC_ZSTD)
        PC_TRY(pc_store_allocation(&self->zstd, ZSTD_createDStream()));
    else
        begin_gzip_member(self);
    *ret = pc_take(&self);
    return NULL;
}

void pc_decompressor_destroy(struct pc_decompressor *decompressor)
{
    if (decompressor)
        ZSTD_freeDStream(decompressor->zstd);
    free(decompressor);
}

static struct profconv_error *decompress_zstd(struct pc_decompressor *self, struct pc_text *input,
                                              void *buffer, size_t capacity, size_t *ret_size)
{
    ZSTD_inBuffer in = {input->bytes, input->length, 0};
    ZSTD_outBuffer out = {buffer, capacity, 0};
    size_t status = ZSTD_decompressStream(self->zstd, &out, &in);
    if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation)
        return pc_out_of_memory();
    if (ZSTD_isError(status))
        return pc_error(MALFORMED,
                        "cannot undo its zstd compression: %s; unpack it with zstd first",
                        ZSTD_getErrorName(status));
    if (in.pos || out.pos)
        self->is_complete = status == 0;
    *input = pc_text_from(*input, in.pos);
    *ret_size = out.pos;
    return NULL;
}

static struct profconv_error *decompress_gzip(struct pc_decompressor *self, struct pc_text *input,
                                              void *buffer, size_t capacity, size_t *ret_size)
{
    struct inflate_state *stream = &self->gzip;
    if (self->is_complete && input->length)
        begin_gzip_member(self);
    stream->next_in = pc_unconst(input->bytes);
    stream->avail_in = (uint32_t)pc_min(input->length, UINT32_MAX);
    stream->next_out = buffer;
    stream->avail_out = (uint32_t)pc_min(capacity, UINT32_MAX);
    /* isal_inflate would read the header too, but forgets it between two pieces of input. */
    int status =
        self->is_past_header ? ISAL_DECOMP_OK : isal_read_gzip_header(stream, &self->header);
    self->is_past_header = status == ISAL_DECOMP_OK;
    if (self->is_past_header)
        status = isal_inflate(stream);
    if (status < 0)
        return pc_error(MALFORMED, "damaged gzip data%s; copy or make the file again",
                        status == ISAL_INCORRECT_CHECKSUM ? ": wrong checksum" : "");
    self->is_complete = stream->block_state == ISAL_BLOCK_FINISH;
    *input = pc_text_from(*input, (size_t)((const char *)stream->next_in - input->bytes));
    *ret_size = (size_t)(stream->next_out - (uint8_t *)buffer);
    return NULL;
}

struct profconv_error *pc_decompress(struct pc_decompressor *decompressor, struct pc_text *input,
                                     void *buffer, size_t capacity, size_t *ret_size)
{
    return (decompressor->zstd ? decompress_zstd : decompress_gzip)(decompressor, input, buffer,
                                                                    capacity, ret_size);
}

bool pc_decompressor_is_complete(const struct pc_decompressor *decompressor)
{
    return decompressor->is_complete;
}

struct profconv_error *pc_packed_check(const struct pc_packed *packed)
{
    size_t size = pc_cursor_left(&packed->bytes);
    if (packed->plain_size / (packed->is_zstd ? MAX_ZSTD_RATIO : MAX_ZLIB_RATIO) > size)
        return pc_cursor_error(&packed->bytes, MALFORMED,
                               "damaged: %zu compressed bytes cannot hold %" PRIu64, size,
                               packed->plain_size);
    if (packed->plain_size > PC_MAX_HELD_SIZE)
        return pc_cursor_error(&packed->bytes, LIMIT,
                               "a section of %" PRIu64 " bytes exceeds the limit of %" PRIu64
                               " GiB",
                               packed->plain_size, PC_MAX_HELD_SIZE >> 30);
    return NULL;
}

struct profconv_error *pc_unpack(const struct pc_packed *packed, void *plain)
{
    size_t size = pc_cursor_left(&packed->bytes);
    bool is_sound = false;
    if (packed->is_zstd) {
        size_t result = ZSTD_decompress(plain, packed->plain_size, packed->bytes.at, size);
        if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
            return pc_out_of_memory();
        is_sound = result == packed->plain_size;
    } else {
        struct libdeflate_decompressor *inflater = NULL;
        PC_TRY(pc_store_allocation(&inflater, libdeflate_alloc_decompressor()));
        is_sound = libdeflate_zlib_decompress(inflater, packed->bytes.at, size, plain,
                                              packed->plain_size, NULL) == LIBDEFLATE_SUCCESS;
        libdeflate_free_decompressor(inflater);
    }
    return is_sound ? NULL
                    : pc_cursor_error(&packed->bytes, MALFORMED,
                                      "damaged %s data; copy or make the file again",
                                      packed->is_zstd ? "zstd" : "zlib");
}

struct profconv_error *pc_read_zlib(struct pc_cursor *cursor, uint64_t packed_size,
                                    uint64_t plain_size, uint8_t **ret)
{
    struct pc_packed packed = {.plain_size = plain_size};
    PC_FREED uint8_t *plain = NULL;
    PC_TRY(pc_read_part(cursor, packed_size, &packed.bytes));
    PC_TRY(pc_packed_check(&packed));
    PC_TRY(pc_new(&plain, plain_size));
    PC_TRY(pc_unpack(&packed, plain));
    *ret = pc_take(&plain);
    return NULL;
}

struct profconv_error *pc_put_zlib(struct profconv_sink *sink, struct pc_text plain)
{
    uLongf size = compressBound(plain.length);
    char *room = pc_sink_reserve(sink, size);
    if (!room)
        return pc_sink_check(sink);
    if (compress2((Bytef *)room, &size, (const Bytef *)plain.bytes, plain.length,
                  Z_BEST_COMPRESSION) != Z_OK)
        return pc_out_of_memory();
    sink->used += size;
    return NULL;
}
