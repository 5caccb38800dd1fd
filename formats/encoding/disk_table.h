/* This folder holds what several formats spell alike, so that their folders need not
 * depend on each other for it.
 *
 * The on-disk chained hash table has items grouped by bucket, and then an index of the buckets. It
 * can be measured before it is written, so that a file's header goes out first, also to a pipe. */
#ifndef PC_ENCODING_DISK_TABLE_H
#define PC_ENCODING_DISK_TABLE_H

#include "encoding/disk_order.h"
#include "support/base/session.h"
#include "support/io/cursor.h"
#include "support/io/sink.h"

/* Whether items state the size of their key. Where they do not, it is 8. */
enum pc_disk_keys { PC_SIZED_KEYS, PC_UNSIZED_KEYS };

/* The file is as if LLVM had added the items by key, or without `keys` by index. */
struct pc_disk_table {
    size_t item_count; /* below 2^32 */
    const uint64_t *hashes;
    const struct pc_text *keys; /* NULL: each key is the 8 bytes of its hash */
    enum pc_disk_keys key_form;
    /* Appends the data of one item to a buffer. Runs on any worker. */
    void (*put_data)(void *data, size_t item, struct profconv_sink *buffer);
    void *data;
    /* Unless NULL, the size of that data. One thread then puts it straight into the file, which
     * suits items of megabytes. */
    uint64_t (*data_size)(void *data, size_t item);
};

/* Where the index and the end of a table will be, if it starts at `offset` and its keys and data
 * take `content_size` bytes. */
struct profconv_error *pc_disk_table_measure(const struct pc_disk_table *table, uint64_t offset,
                                             uint64_t content_size, uint64_t *ret_index_offset,
                                             uint64_t *ret_end);

/* `offset` is where in its file the table starts. */
struct profconv_error *pc_disk_table_write(const struct profconv_session *session,
                                           const struct pc_disk_table *table, uint64_t offset,
                                           struct profconv_sink *file, uint64_t *ret_index_offset);

/* For a table that is never held whole. It goes out in parts, and then its index does. */
struct pc_disk_writer {
    struct pc_disk_order order;
    uint64_t *sizes; /* of the buckets */
};

/* Takes the keys of all items, as pc_disk_order_init does. */
struct profconv_error *pc_disk_writer_init(struct pc_disk_writer *writer, struct pc_text *keys,
                                           size_t item_count);

static inline void pc_disk_writer_deinit(struct pc_disk_writer *writer)
{
    free(writer->sizes);
}

/* Appends `bucket_count` buckets, a power of two that divides `first_bucket`, of which `part` has
 * the items. Runs on any worker. */
struct profconv_error *pc_disk_put_part(const struct pc_disk_writer *writer,
                                        const struct pc_disk_table *part, size_t first_bucket,
                                        size_t bucket_count, struct profconv_sink *buffer);

/* Ends a table that started at `offset`, and returns the offset of its index. */
uint64_t pc_disk_put_index(const struct pc_disk_writer *writer, uint64_t offset,
                           struct profconv_sink *file);

/* The two counts are followed by each bucket's offset as a u64, which is 0 for an empty one. */
struct pc_disk_index {
    uint64_t bucket_count;
    uint64_t item_count; /* no more than the table can hold */
    uint64_t end;        /* its offset in the file */
};

/* Reads the counts at the cursor, of a table whose first bucket is at `payload_offset`. The end may
 * lie past that of the file. */
struct profconv_error *pc_disk_index_read(struct pc_cursor cursor, uint64_t payload_offset,
                                          struct pc_disk_index *ret);

struct pc_disk_table_reader {
    uint64_t items_left; /* no more than the file can hold */
    struct pc_cursor payload;
    enum pc_disk_keys key_form;
    uint16_t left_in_bucket;
    uint64_t end; /* of the index */
};

struct pc_disk_item {
    uint64_t hash;
    struct pc_cursor key, data;
};

/* `payload` spans the whole file, and stands at the table's first bucket. */
struct profconv_error *pc_disk_table_open(struct pc_cursor payload, uint64_t index_offset,
                                          enum pc_disk_keys key_form,
                                          struct pc_disk_table_reader *ret);

/* For some whole buckets of a table, whose items are not counted. Read while it has bytes. */
static inline struct pc_disk_table_reader pc_disk_table_over_buckets(struct pc_cursor buckets,
                                                                     enum pc_disk_keys key_form)
{
    return (struct pc_disk_table_reader){UINT64_MAX, buckets, key_form, 0, 0};
}

/* Whether more than padding is left. */
static inline bool pc_disk_table_has_bytes(const struct pc_disk_table_reader *reader)
{
    return pc_cursor_left(&reader->payload) >= sizeof(uint64_t);
}

/* Call it while `items_left` is not 0. */
__attribute__((always_inline)) static inline struct profconv_error *
pc_disk_table_next(struct pc_disk_table_reader *reader, struct pc_disk_item *ret)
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

#endif
