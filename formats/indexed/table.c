#include "indexed/table.h"

#include "encoding/counter_parts.h"
#include "indexed/indexed.h"
#include "support/base/workers.h"
#include "support/io/source.h"

static struct profconv_error *read_at(const struct pc_indexed_table *table, uint64_t offset,
                                      size_t size, void *buffer, struct pc_cursor *ret)
{
    PC_TRY(pc_source_cursor_at(table->source, offset, buffer, size, ret));
    return pc_cursor_expect(ret, size, 1);
}

/* ---- The index */

/* Gives each group the least offset among its buckets, less 1, so an empty one has the most. */
static struct profconv_error *read_offsets(const struct pc_indexed_table *table)
{
    uint64_t offsets[256 * PC_BUCKET_GROUP];
    for (size_t first = 0; first < table->index.bucket_count; first += PC_COUNT_OF(offsets)) {
        size_t count = pc_min(table->index.bucket_count - first, PC_COUNT_OF(offsets));
        PC_TRY(read_at(table, table->end + (2 + first) * sizeof *offsets, count * sizeof *offsets,
                       offsets, &(struct pc_cursor){0}));
        for (size_t i = 0; i < count; i += PC_BUCKET_GROUP) {
            uint64_t least = UINT64_MAX;
            for (size_t at = i, end = pc_min(i + PC_BUCKET_GROUP, count); at < end; at++) {
                if (offsets[at] >= table->end)
                    return pc_error(MALFORMED, "damaged: bucket %zu lies outside the table",
                                    first + at);
                least = pc_min(least, offsets[at] - 1);
            }
            table->group_starts[(first + i) / PC_BUCKET_GROUP] = least;
        }
    }
    return NULL;
}

struct profconv_error *pc_indexed_read_index(struct pc_indexed_table *table, struct pc_arena *arena)
{
    uint64_t counts[2];
    struct pc_cursor cursor;
    PC_TRY(read_at(table, table->end, sizeof counts, counts, &cursor));
    PC_TRY(pc_disk_index_read(cursor, table->start, &table->index));
    if (table->index.end > pc_source_size(table->source))
        return pc_cursor_error(&cursor, MALFORMED,
                               "truncated or damaged: an index of %" PRIu64
                               " buckets does not fit in the file; copy or make the file again",
                               table->index.bucket_count);
    table->group_count =
        pc_max((table->index.bucket_count + PC_BUCKET_GROUP - 1) / PC_BUCKET_GROUP, 1);
    PC_TRY(pc_arena_new(arena, &table->group_starts, table->group_count + 1));
    PC_TRY(read_offsets(table));
    uint64_t *starts = table->group_starts;
    starts[table->group_count] = table->end;
    for (size_t group = table->group_count; --group > 0;)
        starts[group] = pc_max(pc_min(starts[group], starts[group + 1] - 1) + 1, table->start);
    starts[0] = table->start;
    return NULL;
}

/* ---- Buckets */

struct profconv_error *pc_indexed_read_words(struct pc_cursor *cursor, const uint8_t **ret,
                                             uint32_t *ret_count)
{
    uint64_t count = 0;
    PC_TRY(pc_read_u64_count(cursor, sizeof(uint64_t), &count));
    /* No data that can be held has 2^32 words. */
    *ret_count = (uint32_t)count;
    return pc_read_bytes(cursor, count * sizeof(uint64_t), ret);
}

static inline struct profconv_error *read_counts(struct pc_cursor *data, uint32_t version,
                                                 struct pc_arena *arena,
                                                 struct pc_counter_record *record)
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

static inline struct profconv_error *read_bitmaps(struct pc_bucket_reading *reading,
                                                  struct pc_cursor *data,
                                                  struct pc_counter_record *record)
{
    const uint8_t *stored = NULL;
    bool has_uniformity = reading->table->version >= PC_INDEXED_UNIFORMITY;
    size_t step = has_uniformity ? 1 : sizeof(uint64_t);
    PC_TRY(step == 1 ? read_padded_bytes(data, &stored, &record->bitmap_size)
                     : pc_indexed_read_words(data, &stored, &record->bitmap_size));
    if (record->bitmap_size)
        PC_TRY(pc_arena_new(&reading->into->arena, &record->bitmap, record->bitmap_size));
    for (size_t i = 0; i < record->bitmap_size; i++)
        record->bitmap[i] = stored[i * step];

    uint32_t uniformity_size = 0;
    if (has_uniformity)
        PC_TRY(read_padded_bytes(data, &stored, &uniformity_size));
    reading->tally.has_uniformity |= uniformity_size > 0;
    return NULL;
}

static inline struct profconv_error *read_record(struct pc_bucket_reading *reading,
                                                 struct pc_cursor *data,
                                                 struct pc_counter_record *record)
{
    uint32_t version = reading->table->version;
    PC_TRY(pc_read_u64(data, &record->key.hash));
    PC_TRY(read_counts(data, version, &reading->into->arena, record));
    if (version >= PC_INDEXED_BITMAPS)
        PC_TRY(read_bitmaps(reading, data, record));
    if (version < PC_INDEXED_VALUES)
        return NULL;
    if (pc_cursor_left(data) >= sizeof(uint64_t) && pc_load_u64(data->at) == PC_EMPTY_VALUE_DATA)
        return pc_cursor_skip(data, sizeof(uint64_t));
    return pc_value_data_read(data, &reading->into->arena, record);
}

/* A name that `known` has with that hash need not be hashed again. */
static bool has_hash(const struct pc_counters *known, struct pc_text name, uint64_t guid)
{
    const struct pc_counter_record *namesake = known ? pc_counters_find_name(known, guid) : NULL;
    return (namesake && pc_text_equal(namesake->name, name)) ||
           profconv_guid(name.bytes, name.length) == guid;
}

static inline struct profconv_error *read_item(struct pc_bucket_reading *reading,
                                               struct pc_disk_item *item)
{
    struct pc_counter_records *records = &reading->into->records;
    struct pc_text name = {(const char *)item->key.at, pc_cursor_left(&item->key)};
    if (name.length == 0 || (reading->checks_names && !has_hash(reading->known, name, item->hash)))
        return pc_cursor_error(&item->key, MALFORMED,
                               "damaged: the name '%.*s' does not match its hash", PC_QUOTE(name));
    if (reading->copies_names)
        PC_TRY(pc_arena_copy_text(&reading->into->arena, name.bytes, name.length, &name.bytes));
    do {
        PC_TRY(pc_vector_reserve(records, 1));
        struct pc_counter_record *record = &records->items[records->count];
        *record = (struct pc_counter_record){.key.guid = item->hash, .name = name};
        PC_TRY(read_record(reading, &item->data, record));
        records->count++;
    } while (pc_cursor_left(&item->data));
    /* The data that followed the name is no longer needed. */
    *(char *)pc_unconst(item->key.end) = '\0';
    return NULL;
}

struct profconv_error *pc_indexed_read_buckets(struct pc_bucket_reading *reading, uint64_t start,
                                               uint64_t end, uint8_t *buffer)
{
    struct pc_cursor buckets;
    PC_TRY(read_at(reading->table, start, end - start, buffer, &buckets));
    struct pc_disk_table_reader table = pc_disk_table_over_buckets(buckets, PC_SIZED_KEYS);
    while (pc_disk_table_has_bytes(&table)) {
        struct pc_disk_item item;
        PC_TRY(pc_disk_table_next(&table, &item));
        if ((item.hash & reading->mask) != reading->wanted)
            continue;
        reading->tally.item_count++;
        PC_TRY(read_item(reading, &item));
    }
    return NULL;
}

void pc_table_tally_add(struct pc_table_tally *into, struct pc_table_tally more)
{
    into->item_count += more.item_count;
    into->has_uniformity |= more.has_uniformity;
}

struct profconv_error *pc_table_tally_check(const struct profconv_session *session,
                                            const struct pc_indexed_table *table,
                                            struct pc_table_tally tally)
{
    const char *file = profconv_source_name(table->source);
    if (tally.item_count != table->index.item_count)
        return pc_error_at_offset(
            pc_error(MALFORMED, "damaged: the table has %" PRIu64 " names, but claims %" PRIu64,
                     tally.item_count, table->index.item_count),
            file, table->end);
    if (tally.has_uniformity)
        pc_warn(session, "%s: the uniformity bits of GPU code were left out", file);
    return NULL;
}

/* ---- A whole table, in chunks on all workers */

struct worker {
    uint64_t start, end;
    PC_VECTOR(uint8_t) bytes;
    struct pc_counters chunk;
    struct pc_table_tally tally;
    char apart[PC_CACHE_LINE];
};

struct reading {
    const struct pc_indexed_table *table;
    const struct pc_record_visitor *visitor;
    struct pc_arena *keeper; /* gets the names and arrays; NULL: they go with their chunk */
    size_t next_group;
    PC_VECTOR(struct worker) workers;
    struct pc_table_tally tally;
};

static void reading_deinit(struct reading *reading)
{
    for (size_t i = 0; i < reading->workers.count; i++) {
        free(reading->workers.items[i].bytes.items);
        if (reading->keeper)
            pc_arena_adopt(reading->keeper, &reading->workers.items[i].chunk.arena);
        pc_counters_deinit(&reading->workers.items[i].chunk);
    }
    free(reading->workers.items);
}

static struct profconv_error *take_chunk(void *data, unsigned worker_index, bool *ret_taken)
{
    struct reading *reading = data;
    const struct pc_indexed_table *table = reading->table;
    struct worker *worker = &reading->workers.items[worker_index];
    *ret_taken = reading->next_group < table->group_count;
    worker->start = worker->end = table->group_starts[reading->next_group];
    while (reading->next_group < table->group_count &&
           worker->end - worker->start < PC_TABLE_CHUNK_SIZE)
        worker->end = table->group_starts[++reading->next_group];
    return NULL;
}

static struct profconv_error *read_chunk(void *data, unsigned worker_index, size_t chunk)
{
    (void)chunk;
    const struct reading *reading = data;
    struct worker *worker = &reading->workers.items[worker_index];
    struct pc_counter_records *records = &worker->chunk.records;
    records->count = 0;
    if (!reading->keeper)
        pc_arena_clear(&worker->chunk.arena);
    struct pc_bucket_reading buckets = {.table = reading->table,
                                        .checks_names = reading->table->checks_names,
                                        .copies_names = reading->keeper,
                                        .into = &worker->chunk};
    PC_TRY(pc_vector_reserve(&worker->bytes, worker->end - worker->start));
    PC_TRY(pc_indexed_read_buckets(&buckets, worker->start, worker->end, worker->bytes.items));
    worker->tally = buckets.tally;
    const struct pc_record_visitor *visitor = reading->visitor;
    return visitor->prepare
               ? visitor->prepare(visitor->data, worker_index, records->items, records->count)
               : NULL;
}

static struct profconv_error *add_chunk(void *data, unsigned worker_index, size_t chunk)
{
    (void)chunk;
    struct reading *reading = data;
    const struct worker *worker = &reading->workers.items[worker_index];
    pc_table_tally_add(&reading->tally, worker->tally);
    return reading->visitor->take(reading->visitor->data, worker_index, worker->chunk.records.items,
                                  worker->chunk.records.count);
}

static struct profconv_error *read_table(const struct profconv_session *session,
                                         const struct pc_indexed_table *table,
                                         const struct pc_record_visitor *visitor,
                                         struct pc_arena *keeper)
{
    struct profconv_session alone = pc_single_threaded(session);
    session = table->end - table->start > PC_TABLE_CHUNK_SIZE ? session : &alone;
    PC_CLEANUP(reading_deinit) struct reading reading = {
        .table = table, .visitor = visitor, .keeper = keeper};
    PC_TRY(pc_vector_append(&reading.workers, NULL, pc_worker_count(session)));
    struct pc_pipeline pipeline = {
        .data = &reading,
        .take = take_chunk,
        .stages = {{.run = read_chunk}, {.run = add_chunk, .in_order = true}},
    };
    PC_TRY(pc_pipeline_run(session, &pipeline));
    return pc_table_tally_check(session, table, reading.tally);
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
    return pc_error_in_file(read_table(session, own, visitor, NULL),
                            profconv_source_name(own->source));
}
