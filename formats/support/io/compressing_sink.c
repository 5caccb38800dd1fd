#include "support/io/compressing_sink.h"

#include "support/base/workers.h"

#define ZLIB_CONST
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zlib.h>
#include <zstd.h>

enum { BUFFER_SIZE = 128 << 10, GZIP_MEMORY_LEVEL = 8 };

/* To zlib, the largest window with gzip's header and trailer. */
enum { GZIP_WINDOW_BITS = 15 + 16 };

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
    } else if (deflateInit2(&self->gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
                            GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK) {
        return pc_out_of_memory();
    }
    self->into = *sink;
    *sink = pc_take(&front);
    return NULL;
}

/* Each block is deflated on its own and ends at a whole byte, so that they join to one stream. */
enum { BLOCK_SIZE = 192 << 10, BLOCK_LEVEL = 2, DICTIONARY_SIZE = 8, PACKED_ROOM = 128 << 10 };

struct block {
    struct profconv_sink plain, packed;
    struct deflater {
        struct isal_zstream stream;
        uint8_t tables[ISAL_DEF_LVL2_SMALL];
    } *deflater;
};

struct gzip_file {
    pc_produce_fn *produce;
    void *data;
    struct profconv_sink *sink;
    uint32_t checksum, size;
    size_t block_count;
    struct block *blocks; /* by worker */
};

static void gzip_file_deinit(struct gzip_file *self)
{
    for (size_t i = 0; self->blocks && i < self->block_count; i++) {
        pc_buffer_deinit(&self->blocks[i].plain);
        pc_buffer_deinit(&self->blocks[i].packed);
        free(self->blocks[i].deflater);
    }
    free(self->blocks);
}

static struct profconv_error *produce_block(void *data, unsigned worker, bool *ret_taken)
{
    struct gzip_file *self = data;
    struct profconv_sink *plain = &self->blocks[worker].plain;
    plain->used = 0;
    PC_TRY(self->produce(self->data, BLOCK_SIZE, plain));
    *ret_taken = plain->used > 0;
    return pc_sink_check(plain);
}

/* Without a dictionary, ISA-L 2.30 hashes its stream's address with the first bytes, and its output
 * varies from run to run. So those bytes are stored as they are, and serve as one. */
static size_t store_dictionary(struct block *block)
{
    uint16_t size = (uint16_t)pc_min(block->plain.used, DICTIONARY_SIZE);
    pc_put_char(&block->packed, 0);
    pc_put_u16(&block->packed, size);
    pc_put_u16(&block->packed, (uint16_t)~size);
    pc_put(&block->packed, block->plain.bytes, size);
    return size;
}

static struct profconv_error *deflate_block(void *data, unsigned worker, size_t item)
{
    (void)item;
    struct block *block = &((struct gzip_file *)data)->blocks[worker];
    uint8_t *plain = (uint8_t *)block->plain.bytes;
    if (block->plain.used > UINT32_MAX)
        return pc_error(LIMIT, "an entry of %zu bytes is too large to compress", block->plain.used);
    if (!block->deflater)
        PC_TRY(pc_new(&block->deflater, 1));
    block->packed.used = 0;
    size_t stored = store_dictionary(block);

    struct isal_zstream *stream = &block->deflater->stream;
    isal_deflate_init(stream);
    stream->level = BLOCK_LEVEL;
    stream->level_buf = block->deflater->tables;
    stream->level_buf_size = sizeof block->deflater->tables;
    stream->flush = SYNC_FLUSH;
    stream->next_in = plain + stored;
    stream->avail_in = (uint32_t)(block->plain.used - stored);
    (void)isal_deflate_set_dict(stream, plain, (uint32_t)stored); /* a sound stream never fails */
    do {
        stream->next_out = (uint8_t *)pc_sink_reserve(&block->packed, PACKED_ROOM);
        stream->avail_out = PACKED_ROOM;
        PC_TRY(pc_sink_check(&block->packed));
        (void)isal_deflate(stream);
        block->packed.used += PACKED_ROOM - stream->avail_out;
    } while (stream->avail_in || stream->internal_state.state != ZSTATE_NEW_HDR);
    return NULL;
}

static struct profconv_error *append_block(void *data, unsigned worker, size_t item)
{
    (void)item;
    struct gzip_file *self = data;
    const struct block *block = &self->blocks[worker];
    self->checksum =
        crc32_gzip_refl(self->checksum, (const uint8_t *)block->plain.bytes, block->plain.used);
    self->size += (uint32_t)block->plain.used;
    pc_put_buffer(self->sink, &block->packed);
    return pc_sink_check(self->sink);
}

struct profconv_error *pc_put_gzipped(const struct profconv_session *session,
                                      pc_produce_fn *produce, void *data,
                                      struct profconv_sink *sink)
{
    /* No name, no time, and an unknown system. */
    static const uint8_t header[] = {0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff};
    static const uint8_t empty_last_block[] = {3, 0};
    if (sink->write == write_plain) {
        struct compressor *self = sink->data;
        if (self->zstd || pc_sink_position(sink))
            return produce(data, SIZE_MAX, sink);
        /* Its own stream would be several times slower. */
        self->is_bypassed = true;
        sink = self->into;
    }
    PC_CLEANUP(gzip_file_deinit) struct gzip_file file = {produce, data, sink,
                                                          .block_count = pc_worker_count(session)};
    PC_TRY(pc_new(&file.blocks, file.block_count));
    pc_put(sink, header, sizeof header);
    PC_TRY(pc_pipeline_run(
        session, &(struct pc_pipeline){&file, produce_block,
                                       .stages = {{.run = deflate_block}, {append_block, true}}}));
    pc_put(sink, empty_last_block, sizeof empty_last_block);
    pc_put_u32(sink, file.checksum);
    pc_put_u32(sink, file.size);
    return pc_sink_check(sink);
}
