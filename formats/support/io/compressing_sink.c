#include "support/io/compressing_sink.h"

#define ZLIB_CONST
#include <libdeflate.h>
#include <zlib.h>
#include <zstd.h>

enum { BUFFER_SIZE = 128 << 10, GZIP_MEMORY_LEVEL = 8 };

struct compressor {
    bool is_bypassed; /* a whole gzip member has been written, and nothing since */
    struct profconv_sink *into;
    ZSTD_CCtx *zstd; /* NULL: gzip */
    z_stream gzip;

    /* The libraries get whole buffers, so the output does not depend on how writes were cut. */
    size_t plain_size;
    uint8_t plain[BUFFER_SIZE], packed[BUFFER_SIZE];
};

enum pc_compression pc_take_compression_suffix(struct pc_text *name)
{
    static const char *const suffixes[] = {[PC_GZIP] = ".gz", [PC_ZSTD] = ".zst"};
    for (enum pc_compression compression = PC_GZIP; compression <= PC_ZSTD; compression++) {
        if (pc_text_ends_with(*name, suffixes[compression])) {
            name->length -= strlen(suffixes[compression]);
            return compression;
        }
    }
    return PC_UNCOMPRESSED;
}

static struct profconv_error *compress_zstd(struct compressor *self, bool is_last)
{
    ZSTD_inBuffer in = {self->plain, self->plain_size, 0};
    size_t unflushed = 0;
    do {
        ZSTD_outBuffer out = {self->packed, BUFFER_SIZE, 0};
        unflushed =
            ZSTD_compressStream2(self->zstd, &out, &in, is_last ? ZSTD_e_end : ZSTD_e_continue);
        if (ZSTD_isError(unflushed))
            return pc_out_of_memory();
        pc_put(self->into, self->packed, out.pos);
    } while (in.pos < in.size || (is_last && unflushed));
    return NULL;
}

static void compress_gzip(struct compressor *self, bool is_last)
{
    self->gzip.next_in = self->plain;
    self->gzip.avail_in = (uInt)self->plain_size;
    do {
        self->gzip.next_out = self->packed;
        self->gzip.avail_out = BUFFER_SIZE;
        (void)deflate(&self->gzip,
                      is_last ? Z_FINISH : Z_NO_FLUSH); /* a sound stream never fails */
        pc_put(self->into, self->packed, BUFFER_SIZE - self->gzip.avail_out);
    } while (self->gzip.avail_out == 0);
}

static struct profconv_error *compress_buffer(struct compressor *self, bool is_last)
{
    if (self->zstd)
        PC_TRY(compress_zstd(self, is_last));
    else
        compress_gzip(self, is_last);
    self->plain_size = 0;
    return pc_sink_check(self->into);
}

static struct profconv_error *write_plain(void *data, const void *bytes, size_t size)
{
    struct compressor *self = data;
    self->is_bypassed = false;
    for (size_t done = 0; done < size;) {
        size_t taken = pc_min(size - done, BUFFER_SIZE - self->plain_size);
        memcpy(self->plain + self->plain_size, (const char *)bytes + done, taken);
        self->plain_size += taken;
        done += taken;
        if (self->plain_size == BUFFER_SIZE)
            PC_TRY(compress_buffer(self, false));
    }
    return NULL;
}

static struct profconv_error *commit_compressor(void *data)
{
    struct compressor *self = data;
    if (!self->is_bypassed)
        PC_TRY(compress_buffer(self, true));
    return profconv_sink_commit(self->into);
}

static void close_compressor(void *data)
{
    struct compressor *self = data;
    profconv_sink_close(self->into);
    ZSTD_freeCCtx(self->zstd);
    if (self->gzip.state)
        deflateEnd(&self->gzip);
    free(self);
}

struct profconv_error *pc_sink_compress(struct profconv_sink **sink,
                                        enum pc_compression compression)
{
    if (compression == PC_UNCOMPRESSED)
        return NULL;
    PC_OWNED(sink) struct profconv_sink *front = NULL;
    struct compressor *self = NULL;
    PC_TRY(profconv_sink_open_callback((*sink)->name, write_plain, NULL, &front));
    PC_TRY(pc_new(&self, 1));
    front->data = self;
    front->commit = commit_compressor;
    front->close = close_compressor;
    if (compression == PC_ZSTD) {
        PC_TRY(pc_store_allocation(&self->zstd, ZSTD_createCCtx()));
        (void)ZSTD_CCtx_setParameter(self->zstd, ZSTD_c_checksumFlag, 1);
    } else if (deflateInit2(&self->gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, PC_GZIP_WINDOW_BITS,
                            GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK) {
        return pc_out_of_memory();
    }
    self->into = *sink;
    *sink = pc_take(&front);
    return NULL;
}

PC_DEFINE_OWNER(deflater, struct libdeflate_compressor, libdeflate_free_compressor);

struct profconv_error *pc_put_gzipped(struct profconv_sink *sink, struct pc_text plain)
{
    enum { FASTEST_LEVEL = 1 };
    if (sink->write == write_plain) {
        struct compressor *self = sink->data;
        if (self->zstd || pc_sink_position(sink)) {
            pc_put_text(sink, plain);
            return NULL;
        }
        /* Its own stream would be several times slower. */
        self->is_bypassed = true;
        sink = self->into;
    }
    PC_OWNED(deflater) struct libdeflate_compressor *deflater = NULL;
    PC_FREED char *packed = NULL;
    PC_TRY(pc_store_allocation(&deflater, libdeflate_alloc_compressor(FASTEST_LEVEL)));
    size_t bound = libdeflate_gzip_compress_bound(deflater, plain.length);
    PC_TRY(pc_store_allocation(&packed, malloc(bound)));
    pc_put(sink, packed,
           libdeflate_gzip_compress(deflater, plain.bytes, plain.length, packed, bound));
    return pc_sink_check(sink);
}
