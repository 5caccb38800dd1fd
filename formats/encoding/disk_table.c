#include "encoding/disk_table.h"

#include "support/io/batched_output.h"

enum { SMALLEST_ITEM = 24 };

static void put_item(const struct pc_disk_table *table, size_t item, struct profconv_sink *file)
{
    const uint64_t *hash = &table->hashes[item];
    struct pc_text key =
        table->keys ? table->keys[item] : (struct pc_text){(const char *)hash, sizeof *hash};
    pc_put_u64(file, *hash);
    if (table->key_form == PC_SIZED_KEYS)
        pc_put_u64(file, key.length);
    size_t size_position = file->used;
    pc_put_u64(file, table->data_size ? table->data_size(table->data, item) : 0);
    pc_put_text(file, key);
    size_t data_position = file->used;
    table->put_data(table->data, item, file);
    if (!table->data_size)
        pc_buffer_patch_u64(file, size_position, file->used - data_position);
}

struct profconv_error *pc_disk_table_measure(const struct pc_disk_table *table, uint64_t offset,
                                             uint64_t content_size, uint64_t *ret_index_offset,
                                             uint64_t *ret_end)
{
    size_t bucket_count = pc_disk_bucket_count(table->item_count);
    PC_FREED bool *is_used = NULL;
    PC_TRY(pc_new(&is_used, bucket_count));
    for (size_t item = 0; item < table->item_count; item++)
        is_used[table->hashes[item] & (bucket_count - 1)] = true;
    for (size_t bucket = 0; bucket < bucket_count; bucket++)
        offset += is_used[bucket] * sizeof(uint16_t);
    size_t words = table->key_form == PC_SIZED_KEYS ? 3 : 2;
    offset += table->item_count * words * sizeof(uint64_t) + content_size;
    *ret_index_offset = offset + pc_padding(offset, 8);
    *ret_end = *ret_index_offset + (2 + bucket_count) * sizeof(uint64_t);
    return NULL;
}

struct profconv_error *pc_disk_writer_init(struct pc_disk_writer *writer, struct pc_text *keys,
                                           size_t item_count)
{
    pc_disk_order_init(&writer->order, keys, item_count);
    return pc_new(&writer->sizes, writer->order.bucket_count);
}

/* The items of some buckets. */
struct buckets {
    const struct pc_disk_writer *writer;
    const struct pc_disk_table *table;
    size_t first;
    uint32_t *items;  /* by bucket */
    uint32_t *starts; /* of each bucket in `items`, and the end of the last */
};

static void buckets_deinit(struct buckets *buckets)
{
    free(buckets->items);
    free(buckets->starts);
}

static struct profconv_error *fill_buckets(struct buckets *buckets, size_t count)
{
    const struct pc_disk_table *table = buckets->table;
    PC_TRY(pc_new(&buckets->items, table->item_count));
    PC_TRY(pc_new(&buckets->starts, count + 1));
    for (size_t item = 0; item < table->item_count; item++)
        buckets->starts[table->hashes[item] & (count - 1)]++;
    for (size_t bucket = 0; bucket < count; bucket++)
        buckets->starts[bucket + 1] += buckets->starts[bucket];
    for (uint32_t item = (uint32_t)table->item_count; item-- > 0;)
        buckets->items[--buckets->starts[table->hashes[item] & (count - 1)]] = item;
    return NULL;
}

static struct profconv_error *put_buckets(void *data, size_t first, size_t end,
                                          struct profconv_sink *buffer)
{
    const struct buckets *buckets = data;
    const struct pc_disk_table *table = buckets->table;
    for (size_t bucket = first; bucket < end; bucket++) {
        uint32_t *items = buckets->items + buckets->starts[bucket];
        size_t length = buckets->starts[bucket + 1] - buckets->starts[bucket];
        if (length == 0)
            continue;
        if (length > UINT16_MAX)
            return pc_error(LIMIT,
                            "%zu GUIDs end in the same bits, more than an indexed profile can "
                            "hold; use real GUIDs, or numbers that differ in their low bits",
                            length);
        if (length > 1)
            pc_disk_order_sort(&buckets->writer->order, table->hashes, table->keys, items, length);
        uint64_t start = pc_sink_position(buffer);
        pc_put_u16(buffer, (uint16_t)length);
        for (size_t i = 0; i < length; i++)
            put_item(table, items[i], buffer);
        buckets->writer->sizes[buckets->first + bucket] = pc_sink_position(buffer) - start;
    }
    return NULL;
}

struct profconv_error *pc_disk_put_part(const struct pc_disk_writer *writer,
                                        const struct pc_disk_table *part, size_t first_bucket,
                                        size_t bucket_count, struct profconv_sink *buffer)
{
    PC_CLEANUP(buckets_deinit) struct buckets buckets = {writer, part, .first = first_bucket};
    PC_TRY(fill_buckets(&buckets, bucket_count));
    return put_buckets(&buckets, 0, bucket_count, buffer);
}

uint64_t pc_disk_put_index(const struct pc_disk_writer *writer, uint64_t offset,
                           struct profconv_sink *file)
{
    size_t bucket_count = writer->order.bucket_count;
    for (size_t bucket = 0; bucket < bucket_count; bucket++) {
        uint64_t size = writer->sizes[bucket];
        writer->sizes[bucket] = offset * (size != 0);
        offset += size;
    }
    pc_put_repeated(file, 0, pc_padding(offset, 8));
    pc_put_u64(file, bucket_count);
    pc_put_u64(file, writer->order.item_count);
    pc_put(file, writer->sizes, bucket_count * sizeof *writer->sizes);
    return offset + pc_padding(offset, 8);
}

static struct profconv_error *start_writing(const struct pc_disk_table *table,
                                            struct pc_disk_writer *writer)
{
    PC_FREED PC_VECTOR(struct pc_text) keys = {0};
    PC_TRY(pc_vector_append(&keys, table->keys, table->keys ? table->item_count : 0));
    return pc_disk_writer_init(writer, keys.items, table->item_count);
}

struct profconv_error *pc_disk_table_write(const struct profconv_session *session,
                                           const struct pc_disk_table *table, uint64_t offset,
                                           struct profconv_sink *file, uint64_t *ret_index_offset)
{
    PC_CLEANUP(pc_disk_writer_deinit) struct pc_disk_writer writer = {0};
    PC_CLEANUP(buckets_deinit) struct buckets buckets = {&writer, .table = table};
    PC_TRY(start_writing(table, &writer));
    PC_TRY(fill_buckets(&buckets, writer.order.bucket_count));
    PC_TRY(table->data_size
               ? put_buckets(&buckets, 0, writer.order.bucket_count, file)
               : pc_put_batches(session, writer.order.bucket_count, put_buckets, &buckets, file));
    *ret_index_offset = pc_disk_put_index(&writer, offset, file);
    return pc_sink_check(file);
}

struct profconv_error *pc_disk_index_read(struct pc_cursor cursor, uint64_t payload_offset,
                                          struct pc_disk_index *ret)
{
    uint64_t offset = pc_cursor_offset(&cursor);
    if (offset < payload_offset)
        return pc_cursor_error(&cursor, MALFORMED, "damaged: a table's index precedes its items");
    PC_TRY(pc_read_u64(&cursor, &ret->bucket_count));
    PC_TRY(pc_read_u64(&cursor, &ret->item_count));
    uint64_t most = (offset - payload_offset) / SMALLEST_ITEM;
    if (ret->item_count > most || (most && ret->item_count == 0))
        return pc_cursor_error(&cursor, MALFORMED,
                               "damaged: a table of %" PRIu64 " bytes cannot have %" PRIu64
                               " items",
                               offset - payload_offset, ret->item_count);
    ret->end = pc_saturating_add(pc_cursor_offset(&cursor),
                                 pc_saturating_multiply(ret->bucket_count, sizeof(uint64_t)));
    return NULL;
}

struct profconv_error *pc_disk_table_open(struct pc_cursor payload, uint64_t index_offset,
                                          enum pc_disk_keys key_form,
                                          struct pc_disk_table_reader *ret)
{
    struct pc_cursor at_index = payload;
    struct pc_disk_index index;
    PC_TRY(pc_cursor_seek(&at_index, index_offset));
    PC_TRY(pc_disk_index_read(at_index, pc_cursor_offset(&payload), &index));
    PC_TRY(pc_cursor_expect(&at_index, index.end - index_offset, 1));
    payload.end = at_index.at;
    *ret = (struct pc_disk_table_reader){index.item_count, payload, key_form, 0, index.end};
    return NULL;
}
