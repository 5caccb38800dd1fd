/* Reading the table of functions in chunks of buckets, on all workers. The table is most of a
 * file, and is never in memory whole. */
#include "encoding/counter_parts.h"
#include "encoding/disk_table.h"
#include "indexed/indexed.h"
#include "support/base/workers.h"
#include "support/io/source.h"

enum { CHUNK_SIZE = 256 << 10 };

struct worker {
    PC_VECTOR(uint8_t) bytes;
    struct pc_counter_records records; /* of the chunk in hand */
    size_t item_count;
    bool has_uniformity;
    struct pc_arena arena;
    char apart[PC_CACHE_LINE];
};

struct reading {
    const struct pc_indexed_table *table;
    const struct pc_record_visitor *visitor;
    struct pc_arena
        *keeper; /* gets the records' names and arrays; NULL: they go with their chunk */
    PC_VECTOR(uint64_t) cuts; /* where each chunk starts, and where the last ends */
    PC_VECTOR(struct worker) workers;
    uint64_t item_count;
    bool has_uniformity;
};

static void reading_deinit(struct reading *reading)
{
    for (size_t i = 0; i < reading->workers.count; i++) {
        free(reading->workers.items[i].bytes.items);
        free(reading->workers.items[i].records.items);
        if (reading->keeper)
            pc_arena_adopt(reading->keeper, &reading->workers.items[i].arena);
        pc_arena_deinit(&reading->workers.items[i].arena);
    }
    free(reading->workers.items);
    free(reading->cuts.items);
}

struct profconv_error *pc_indexed_read_words(struct pc_cursor *cursor, const uint8_t **ret,
                                             uint32_t *ret_count)
{
    uint64_t count = 0;
    PC_TRY(pc_read_u64_count(cursor, sizeof(uint64_t), &count));
    /* No data that can be held has 2^32 words. */
    *ret_count = (uint32_t)count;
    return pc_read_bytes(cursor, count * sizeof(uint64_t), ret);
}

static struct profconv_error *read_counts(struct pc_cursor *data, uint32_t version,
                                          struct pc_arena *arena, struct pc_counter_record *record)
{
    const uint8_t *words = NULL;
    if (version >= PC_INDEXED_NAMESAKES) {
        PC_TRY(pc_indexed_read_words(data, &words, &record->count_count));
    } else {
        record->count_count = (uint32_t)(pc_cursor_left(data) / sizeof(uint64_t));
        PC_TRY(pc_read_bytes(data, record->count_count * sizeof(uint64_t), &words));
    }
    if (record->count_count == 0)
        return pc_cursor_error(data, MALFORMED, "damaged: %.*s has no counters",
                               PC_QUOTE(record->name));
    return pc_arena_copy(arena, &record->counts, words, record->count_count);
}

/* Lends a run of bytes that follows its length, and steps over their padding. */
static struct profconv_error *read_padded_bytes(struct pc_cursor *data, const uint8_t **ret,
                                                uint32_t *ret_size)
{
    uint64_t size = 0;
    PC_TRY(pc_read_u64_count(data, 1, &size));
    *ret_size = (uint32_t)size;
    return pc_read_bytes(data, size + pc_padding(size, 8), ret);
}

static struct profconv_error *read_bitmaps(struct pc_cursor *data, uint32_t version,
                                           struct worker *worker, struct pc_counter_record *record)
{
    const uint8_t *stored = NULL;
    size_t step = version >= PC_INDEXED_UNIFORMITY ? 1 : sizeof(uint64_t);
    PC_TRY(step == 1 ? read_padded_bytes(data, &stored, &record->bitmap_size)
                     : pc_indexed_read_words(data, &stored, &record->bitmap_size));
    if (record->bitmap_size)
        PC_TRY(pc_arena_new(&worker->arena, &record->bitmap, record->bitmap_size));
    for (size_t i = 0; i < record->bitmap_size; i++)
        record->bitmap[i] = stored[i * step];

    uint32_t uniformity_size = 0;
    if (version >= PC_INDEXED_UNIFORMITY)
        PC_TRY(read_padded_bytes(data, &stored, &uniformity_size));
    worker->has_uniformity |= uniformity_size > 0;
    return NULL;
}

static struct profconv_error *read_record(struct pc_cursor *data, uint32_t version,
                                          struct worker *worker, struct pc_counter_record *record)
{
    PC_TRY(pc_read_u64(data, &record->key.hash));
    PC_TRY(read_counts(data, version, &worker->arena, record));
    if (version >= PC_INDEXED_BITMAPS)
        PC_TRY(read_bitmaps(data, version, worker, record));
    return version >= PC_INDEXED_VALUES ? pc_value_data_read(data, &worker->arena, record) : NULL;
}

static struct profconv_error *read_item(const struct reading *reading, struct worker *worker,
                                        struct pc_disk_item item)
{
    struct pc_text name = {(const char *)item.key.at, pc_cursor_left(&item.key)};
    if (name.length == 0 ||
        (reading->table->checks_names && profconv_guid(name.bytes, name.length) != item.hash))
        return pc_cursor_error(&item.key, MALFORMED,
                               "damaged: the name '%.*s' does not match its hash", PC_QUOTE(name));
    PC_TRY(pc_arena_copy_text(&worker->arena, name.bytes, name.length, &name.bytes));
    do {
        struct pc_counter_record record = {.key.guid = item.hash, .name = name};
        PC_TRY(read_record(&item.data, reading->table->version, worker, &record));
        PC_TRY(pc_vector_push(&worker->records, record));
    } while (pc_cursor_left(&item.data));
    return NULL;
}

static struct profconv_error *read_chunk(void *data, unsigned worker_index, size_t chunk)
{
    const struct reading *reading = data;
    struct worker *worker = &reading->workers.items[worker_index];
    uint64_t start = reading->cuts.items[chunk];
    uint64_t size = reading->cuts.items[chunk + 1] - start;
    size_t got = 0;
    PC_TRY(pc_vector_reserve(&worker->bytes, size));
    PC_TRY(pc_source_read_at(reading->table->source, start, worker->bytes.items, size, &got));
    struct pc_cursor buckets =
        pc_cursor_over(profconv_source_name(reading->table->source), worker->bytes.items, got);
    buckets.start_offset = start;
    PC_TRY(pc_cursor_expect(&buckets, size, 1));

    struct pc_disk_table_reader table = pc_disk_table_over_buckets(buckets, PC_SIZED_KEYS);
    worker->records.count = 0;
    if (!reading->keeper)
        pc_arena_deinit(&worker->arena);
    for (worker->item_count = 0; pc_disk_table_has_bytes(&table); worker->item_count++) {
        struct pc_disk_item item;
        PC_TRY(pc_disk_table_next(&table, &item));
        PC_TRY(read_item(reading, worker, item));
    }
    const struct pc_record_visitor *visitor = reading->visitor;
    return visitor->prepare ? visitor->prepare(visitor->data, worker_index, worker->records.items,
                                               worker->records.count)
                            : NULL;
}

static struct profconv_error *add_chunk(void *data, unsigned worker_index, size_t chunk)
{
    (void)chunk;
    struct reading *reading = data;
    const struct worker *worker = &reading->workers.items[worker_index];
    reading->item_count += worker->item_count;
    reading->has_uniformity |= worker->has_uniformity;
    return reading->visitor->take(reading->visitor->data, worker_index, worker->records.items,
                                  worker->records.count);
}

static struct profconv_error *cut_chunks(struct reading *reading, const struct pc_disk_index *index,
                                         uint64_t start, uint64_t end)
{
    PC_TRY(pc_vector_push(&reading->cuts, start));
    for (size_t bucket = 0; bucket < index->bucket_count; bucket++) {
        uint64_t offset = pc_load_u64(index->bucket_offsets + bucket * sizeof offset);
        if (offset >= end)
            return pc_error(MALFORMED, "damaged: bucket %zu lies outside the table", bucket);
        if (offset >= reading->cuts.items[reading->cuts.count - 1] + CHUNK_SIZE)
            PC_TRY(pc_vector_push(&reading->cuts, offset));
    }
    return pc_vector_push(&reading->cuts, end);
}

static struct profconv_error *read_table(const struct profconv_session *session,
                                         const struct pc_indexed_table *table,
                                         const struct pc_record_visitor *visitor,
                                         struct pc_arena *keeper)
{
    PC_CLEANUP(reading_deinit) struct reading reading = {
        .table = table, .visitor = visitor, .keeper = keeper};
    PC_TRY(cut_chunks(&reading, &table->index, table->start, pc_cursor_offset(&table->at_index)));
    PC_TRY(pc_vector_append(&reading.workers, NULL, pc_worker_count(session)));
    struct pc_pipeline pipeline = {
        .data = &reading,
        .item_count = reading.cuts.count - 1,
        .stages = {{.run = read_chunk}, {.run = add_chunk, .in_order = true}},
    };
    PC_TRY(pc_pipeline_run(session, &pipeline));
    if (reading.item_count != table->index.item_count)
        return pc_cursor_error(&table->at_index, MALFORMED,
                               "damaged: the table has %" PRIu64 " names, but claims %" PRIu64,
                               reading.item_count, table->index.item_count);
    if (reading.has_uniformity)
        pc_warn(session, "%s: the uniformity bits of GPU code were left out", table->at_index.file);
    return NULL;
}

static struct profconv_error *append_records(void *data, unsigned worker,
                                             const struct pc_counter_record *records, size_t count)
{
    (void)worker;
    struct pc_counter_records *into = data;
    return pc_vector_append(into, records, count);
}

struct profconv_error *pc_indexed_read_records(const struct profconv_session *session,
                                               const struct pc_indexed_table *table,
                                               struct pc_counters *into)
{
    PC_TRY(pc_vector_reserve(&into->records, table->index.item_count));
    struct pc_record_visitor visitor = {.data = &into->records, .take = append_records};
    return read_table(session, table, &visitor, &into->arena);
}

struct profconv_error *pc_indexed_stream_records(const struct profconv_session *session,
                                                 const void *table,
                                                 const struct pc_record_visitor *visitor)
{
    const struct pc_indexed_table *own = table;
    return pc_error_in_file(read_table(session, own, visitor, NULL), own->at_index.file);
}
