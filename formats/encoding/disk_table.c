#include "encoding/disk_table.h"

#include "encoding/disk_order.h"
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
    pc_put_u64(file, 0);
    pc_put_text(file, key);
    size_t data_position = file->used;
    table->put_data(table->data, item, file);
    pc_buffer_patch_u64(file, size_position, file->used - data_position);
}

static struct profconv_error *put_bucket(const struct pc_disk_table *table,
                                         const struct pc_disk_order *order, size_t bucket,
                                         struct profconv_sink *file)
{
    size_t length = order->starts[bucket + 1] - order->starts[bucket];
    if (length == 0)
        return NULL;
    if (length > UINT16_MAX)
        return pc_error(LIMIT,
                        "%zu GUIDs end in the same bits, more than an indexed profile can hold; "
                        "use real GUIDs, or numbers that differ in their low bits",
                        length);
    pc_put_u16(file, (uint16_t)length);
    pc_disk_order_sort_bucket(order, bucket);
    for (size_t i = 0; i < length; i++)
        put_item(table, order->items[order->starts[bucket] + i], file);
    return NULL;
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

struct writing {
    const struct pc_disk_table *table;
    const struct pc_disk_order *order;
    uint64_t *sizes; /* of the buckets */
};

static struct profconv_error *put_buckets(void *data, size_t first, size_t end,
                                          struct profconv_sink *buffer)
{
    const struct writing *writing = data;
    const struct pc_disk_order *order = writing->order;
    const struct pc_disk_table *table = writing->table;
    for (size_t bucket = first; bucket < end; bucket++) {
        size_t start = buffer->used;
        PC_TRY(put_bucket(table, order, bucket, buffer));
        writing->sizes[bucket] = buffer->used - start;
    }
    return NULL;
}

struct profconv_error *pc_disk_table_write(const struct profconv_session *session,
                                           const struct pc_disk_table *table, uint64_t offset,
                                           struct profconv_sink *file, uint64_t *ret_index_offset)
{
    PC_CLEANUP(pc_disk_order_deinit) struct pc_disk_order order = {
        .item_count = table->item_count, .hashes = table->hashes, .keys = table->keys};
    PC_FREED uint64_t *sizes = NULL;
    PC_TRY(pc_disk_order_init(&order));
    PC_TRY(pc_new(&sizes, order.bucket_count));
    uint64_t start = pc_sink_position(file);
    PC_TRY(pc_put_batches(session, order.bucket_count, put_buckets,
                          &(struct writing){table, &order, sizes}, file));
    uint64_t end = offset + pc_sink_position(file) - start;
    pc_put_repeated(file, 0, pc_padding(end, 8));
    *ret_index_offset = end + pc_padding(end, 8);
    pc_put_u64(file, order.bucket_count);
    pc_put_u64(file, table->item_count);
    for (size_t bucket = 0; bucket < order.bucket_count; bucket++) {
        pc_put_u64(file, sizes[bucket] ? offset : 0);
        offset += sizes[bucket];
    }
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
    PC_TRY(pc_read_bytes(&cursor, pc_saturating_multiply(ret->bucket_count, sizeof(uint64_t)),
                         &ret->bucket_offsets));
    ret->end = pc_cursor_offset(&cursor);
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
    payload.end = at_index.at;
    *ret = (struct pc_disk_table_reader){index.item_count, payload, key_form, 0, index.end};
    return NULL;
}

struct profconv_error *pc_disk_table_next(struct pc_disk_table_reader *reader,
                                          struct pc_disk_item *ret)
{
    struct pc_cursor *payload = &reader->payload;
    if (reader->left_in_bucket == 0)
        PC_TRY(pc_read_u16(payload, &reader->left_in_bucket));
    if (reader->left_in_bucket == 0)
        return pc_cursor_error(payload, MALFORMED, "damaged: a table's bucket has no items");
    uint64_t key_size = sizeof ret->hash;
    uint64_t data_size = 0;
    PC_TRY(pc_read_u64(payload, &ret->hash));
    if (reader->key_form == PC_SIZED_KEYS)
        PC_TRY(pc_read_u64(payload, &key_size));
    PC_TRY(pc_read_u64(payload, &data_size));
    PC_TRY(pc_read_part(payload, key_size, &ret->key));
    PC_TRY(pc_read_part(payload, data_size, &ret->data));
    reader->left_in_bucket--;
    reader->items_left--;
    if (reader->items_left == 0 && pc_disk_table_has_bytes(reader))
        return pc_cursor_error(payload, MALFORMED,
                               "damaged: a table has more items than it claims");
    return NULL;
}
