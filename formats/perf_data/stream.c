#include "perf_data/stream.h"

#include "support/io/compression.h"

/* A block stays in a core's own cache. */
enum { BLOCK_SIZE = 256 << 10 };
_Static_assert(BLOCK_SIZE > 2 * PC_PERF_LONGEST_RECORD, "a block must hold any record");

void pc_perf_block_deinit(struct pc_perf_block *block)
{
    free(block->records.items);
    free(block->stored.items);
    free(block->inflated.items);
}

void pc_perf_stream_deinit(struct pc_perf_stream *stream)
{
    profconv_source_close(stream->thread_file);
    pc_decompressor_destroy(stream->decompressor);
    free(stream->packed.items);
    free(stream->partial_record.items);
}

/* The file that is being read. */
struct part {
    const struct profconv_source *source;
    const char *name; /* outlasts the source */
    struct pc_perf_section data;
};

static struct part part_of(const struct pc_perf_stream *stream)
{
    const struct pc_perf_header *header = stream->header;
    if (!stream->thread_file)
        return (struct part){header->source, profconv_source_name(header->source), header->data};
    return (struct part){stream->thread_file,
                         header->thread_files.items[stream->thread_files_opened - 1],
                         {0, pc_source_size(stream->thread_file)}};
}

void pc_perf_stream_report_progress(const struct pc_perf_stream *stream)
{
    struct part part = part_of(stream);
    pc_report_progress(stream->session, part.name, stream->position, part.data.size);
}

static struct profconv_error *open_next_file(struct pc_perf_stream *stream)
{
    const char *path = stream->header->thread_files.items[stream->thread_files_opened++];
    profconv_source_close(pc_take(&stream->thread_file));
    pc_decompressor_destroy(pc_take(&stream->decompressor));
    stream->position = 0;
    PC_TRY(profconv_source_open_file(stream->session, path, &stream->thread_file));
    return pc_source_size(stream->thread_file) ? pc_source_spool(stream->thread_file) : NULL;
}

static struct pc_cursor cursor_over(const struct pc_perf_stream *stream, const uint8_t *bytes,
                                    size_t size, uint64_t offset)
{
    struct pc_cursor cursor = pc_cursor_over(part_of(stream).name, bytes, size);
    cursor.start_offset = offset;
    cursor.big_endian = stream->header->big_endian;
    return cursor;
}

static bool holds_record(const struct pc_cursor *cursor)
{
    if (pc_cursor_left(cursor) < PC_PERF_RECORD_HEADER_SIZE)
        return false;
    uint16_t size = pc_load_u16(cursor->at + PC_PERF_RECORD_HEADER_SIZE - sizeof size);
    return (cursor->big_endian ? __builtin_bswap16(size) : size) <= pc_cursor_left(cursor);
}

/* Goes on with the present compressed record, until that ends or the block is full. */
static struct profconv_error *inflate_records(struct pc_perf_stream *stream,
                                              struct pc_perf_block *block)
{
    if (block->inflated.capacity == 0)
        PC_TRY(pc_vector_reserve(&block->inflated, BLOCK_SIZE));
    uint8_t *start = block->inflated.items + block->inflated.count;
    PC_TRY(pc_vector_append(&block->inflated, stream->partial_record.items,
                            stream->partial_record.count));
    while (stream->is_inflating && block->inflated.count < BLOCK_SIZE) {
        size_t size = 0;
        PC_TRY(pc_decompress(stream->decompressor, &stream->unread,
                             block->inflated.items + block->inflated.count,
                             BLOCK_SIZE - block->inflated.count, &size));
        block->inflated.count += size;
        stream->is_inflating = size || stream->unread.length;
    }

    size_t size = (size_t)(block->inflated.items + block->inflated.count - start);
    struct pc_cursor cursor = cursor_over(stream, start, size, stream->packed_offset);
    while (holds_record(&cursor)) {
        struct pc_perf_record record;
        cursor.start = cursor.at; /* messages point into the compressed record */
        PC_TRY(pc_perf_read_record(&cursor, &record));
        PC_TRY(pc_vector_append(&block->records, &record, 1));
    }
    stream->partial_record.count = 0;
    block->inflated.count -= pc_cursor_left(&cursor);
    return pc_vector_append(&stream->partial_record, cursor.at, pc_cursor_left(&cursor));
}

static struct profconv_error *start_inflating(struct pc_perf_stream *stream,
                                              struct pc_perf_record record)
{
    uint64_t size = pc_cursor_left(&record.body);
    const uint8_t *bytes = NULL;
    if (record.type == PC_PERF_COMPRESSED2)
        PC_TRY(pc_read_u64(&record.body, &size));
    stream->packed_offset = pc_cursor_offset(&record.body);
    PC_TRY(pc_read_bytes(&record.body, size, &bytes));
    if (!stream->decompressor)
        PC_TRY(pc_decompressor_create(PC_ZSTD, &stream->decompressor));
    stream->packed.count = 0;
    PC_TRY(pc_vector_append(&stream->packed, bytes, size));
    stream->unread = (struct pc_text){stream->packed.items, size};
    stream->is_inflating = size != 0;
    return NULL;
}

/* Two kinds of record are followed by bytes that their header does not count. */
static struct profconv_error *size_of_appendix(struct pc_perf_record record, uint64_t *ret)
{
    if (record.type == PC_PERF_AUXTRACE)
        return pc_read_u64(&record.body, ret);
    if (record.type == PC_PERF_HEADER_TRACING_DATA)
        return pc_read_uint(&record.body, sizeof(uint32_t), ret);
    return NULL;
}

static struct profconv_error *take_stored_record(struct pc_perf_stream *stream,
                                                 const struct part *part, struct pc_cursor *cursor,
                                                 struct pc_perf_block *block)
{
    struct pc_perf_record record;
    uint64_t appendix = 0;
    PC_TRY(pc_perf_read_record(cursor, &record));
    PC_TRY(size_of_appendix(record, &appendix));
    stream->position = pc_saturating_add(pc_cursor_offset(cursor) - part->data.offset, appendix);
    if (stream->position > part->data.size)
        return pc_perf_truncated(stream->header, part->source);
    PC_TRY(pc_cursor_skip(cursor, pc_min(appendix, pc_cursor_left(cursor))));
    PC_TRY(pc_vector_append(&block->records, &record, 1));
    if (record.type != PC_PERF_COMPRESSED && record.type != PC_PERF_COMPRESSED2)
        return NULL;
    PC_TRY(start_inflating(stream, record));
    return inflate_records(stream, block);
}

/* Reads from a source that cannot seek. What is read stays there, since a block takes whole records
 * only, and is stepped over on the way to the next `offset`. */
static struct profconv_error *read_onward(const struct pc_perf_header *header, uint64_t offset,
                                          void *buffer, size_t *ret_size)
{
    const void *bytes = NULL;
    for (uint64_t at = 0; (at = pc_source_position(header->source)) < offset;) {
        PC_TRY(profconv_source_read(header->source, buffer, pc_min(offset - at, BLOCK_SIZE),
                                    ret_size));
        if (*ret_size == 0)
            return pc_perf_truncated(header, header->source);
    }
    PC_TRY(profconv_source_peek(header->source, BLOCK_SIZE, &bytes, ret_size));
    memcpy(buffer, bytes, *ret_size);
    return NULL;
}

static struct profconv_error *fill(struct pc_perf_stream *stream, struct pc_perf_block *block)
{
    if (stream->is_inflating)
        PC_TRY(inflate_records(stream, block));
    if (stream->is_inflating)
        return NULL;

    struct part part = part_of(stream);
    uint64_t offset = part.data.offset + stream->position;
    size_t size = pc_min(BLOCK_SIZE, part.data.size - stream->position);
    PC_TRY(pc_vector_reserve(&block->stored, size));
    if (stream->header->is_read_once)
        PC_TRY(read_onward(stream->header, offset, block->stored.items, &size));
    else if (size)
        PC_TRY(pc_source_read_at(part.source, offset, block->stored.items, size, &size));
    struct pc_cursor cursor = cursor_over(stream, block->stored.items, size, offset);
    while (!stream->is_inflating && pc_cursor_left(&cursor) >= PC_PERF_RECORD_HEADER_SIZE) {
        if (pc_perf_is_magic(pc_load_u64(cursor.at)))
            return pc_perf_joined(part.name, pc_cursor_offset(&cursor));
        if (!holds_record(&cursor))
            break;
        PC_TRY(take_stored_record(stream, &part, &cursor, block));
    }

    if (block->records.count)
        return NULL;
    if (size || stream->partial_record.count)
        return pc_perf_truncated(stream->header, part.source);
    stream->has_ended = stream->thread_files_opened == stream->header->thread_files.count;
    return stream->has_ended ? NULL : open_next_file(stream);
}

struct profconv_error *pc_perf_stream_next(struct pc_perf_stream *stream,
                                           struct pc_perf_block *block)
{
    block->records.count = block->inflated.count = 0;
    block->first_record = stream->record_count;
    struct profconv_error *error = NULL;
    while (!stream->has_ended && block->records.count == 0) {
        error = fill(stream, block);
        stream->has_ended |= error != NULL;
    }
    stream->record_count += block->records.count;
    return pc_perf_note_damage(stream->header, error);
}
