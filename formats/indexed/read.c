/* Reading an indexed profile. */
#include "indexed/disk_table.h"
#include "indexed/indexed.h"
#include "indexed/name_blob.h"
#include "instr/encoding.h"
#include "memprof/section.h"
#include "support/source.h"

static struct profconv_error *read_header(struct pc_cursor *file, struct pc_indexed_header *header)
{
    struct pc_cursor start = *file;
    PC_TRY(pc_read_u64(&start, &header->magic));
    if (header->magic != PC_INDEXED_MAGIC)
        return pc_error(MALFORMED, "not an indexed profile; leave out --from to detect the format");
    PC_TRY(pc_read_u64(&start, &header->version));
    uint32_t version = (uint32_t)header->version;
    if (version < PC_INDEXED_OLDEST || version > PC_INDEXED_NEWEST)
        return pc_error(UNSUPPORTED,
                        "indexed version %u is not among those read, %d to %d (LLVM 12 to 22); "
                        "convert it to text with the llvm-profdata that wrote it",
                        version, PC_INDEXED_OLDEST, PC_INDEXED_NEWEST);
    const uint8_t *bytes = NULL;
    PC_TRY(pc_read_bytes(file, pc_indexed_header_size(version), &bytes));
    memcpy(header, bytes, pc_indexed_header_size(version));
    if (header->hash_type != 0)
        return pc_error(MALFORMED, "damaged: the hash type is %" PRIu64 ", not 0 for MD5",
                        header->hash_type);
    return NULL;
}

/* Summaries are computed anew from the records wherever one is needed. */
static struct profconv_error *skip_summary(struct pc_cursor *file)
{
    uint64_t field_count = 0;
    uint64_t cutoff_count = 0;
    PC_TRY(pc_read_u64_count(file, sizeof(uint64_t), &field_count));
    PC_TRY(pc_read_u64_count(file, 3 * sizeof(uint64_t), &cutoff_count));
    return pc_cursor_skip(file, (field_count + 3 * cutoff_count) * sizeof(uint64_t));
}

/* Lends a run of u64 words that follows its length. */
static struct profconv_error *read_words(struct pc_cursor *cursor, const uint8_t **ret,
                                         uint32_t *ret_count)
{
    uint64_t count = 0;
    PC_TRY(pc_read_u64_count(cursor, sizeof(uint64_t), &count));
    /* No file that can be held has 2^32 words. */
    *ret_count = (uint32_t)count;
    return pc_read_bytes(cursor, count * sizeof(uint64_t), ret);
}

static struct profconv_error *read_record(struct pc_cursor *data, uint32_t version,
                                          struct pc_arena *arena, struct pc_counter_record *record)
{
    const uint8_t *words = NULL;
    PC_TRY(pc_read_u64(data, &record->key.hash));
    PC_TRY(read_words(data, &words, &record->count_count));
    if (record->count_count == 0)
        return pc_cursor_error(data, MALFORMED, "damaged: %.*s has no counters",
                               PC_QUOTE(record->name));
    PC_TRY(pc_arena_copy(arena, &record->counts, words, record->count_count));
    if (version >= PC_INDEXED_BITMAPS)
        PC_TRY(read_words(data, &words, &record->bitmap_size));
    if (record->bitmap_size)
        PC_TRY(pc_arena_new(arena, &record->bitmap, record->bitmap_size));
    for (size_t i = 0; i < record->bitmap_size; i++)
        record->bitmap[i] = words[i * sizeof(uint64_t)];
    return pc_value_data_read(data, arena, record);
}

static struct profconv_error *read_table(struct pc_cursor payload,
                                         const struct pc_indexed_header *header,
                                         struct pc_counters *counters)
{
    struct pc_disk_table_reader table;
    PC_TRY(pc_disk_table_open(payload, header->table, PC_SIZED_KEYS, &table));
    PC_TRY(pc_vector_reserve(&counters->records, table.items_left));
    while (table.items_left) {
        struct pc_disk_item item;
        PC_TRY(pc_disk_table_next(&table, &item));
        struct pc_text name = {(const char *)item.key.at, pc_cursor_left(&item.key)};
        if (name.length == 0 || profconv_guid(name.bytes, name.length) != item.hash)
            return pc_cursor_error(&item.key, MALFORMED,
                                   "damaged: the name '%.*s' does not match its hash",
                                   PC_QUOTE(name));
        do {
            struct pc_counter_record record = {.key.guid = item.hash, .name = name};
            PC_TRY(read_record(&item.data, (uint32_t)header->version, &counters->arena, &record));
            PC_TRY(pc_vector_push(&counters->records, record));
        } while (pc_cursor_left(&item.data));
    }
    return NULL;
}

static struct profconv_error *read_binary_ids(struct pc_cursor file, struct pc_counters *counters)
{
    uint64_t size = 0;
    struct pc_cursor ids;
    PC_TRY(pc_read_u64(&file, &size));
    PC_TRY(pc_read_part(&file, size, &ids));
    return pc_binary_ids_read(ids, counters);
}

static struct profconv_error *read_traces(struct pc_cursor file, struct pc_temporal_traces *traces)
{
    uint64_t count = 0;
    PC_TRY(pc_read_u64(&file, &count));
    PC_TRY(pc_read_u64(&file, &traces->seen));
    for (size_t i = 0; i < count; i++) {
        uint64_t weight = 0;
        const uint8_t *guids = NULL;
        uint32_t length = 0;
        struct pc_temporal_trace *trace = NULL;
        PC_TRY(pc_read_u64(&file, &weight));
        PC_TRY(read_words(&file, &guids, &length));
        PC_TRY(pc_temporal_traces_add(traces, weight, &trace));
        PC_TRY(pc_vector_append(&trace->guids, guids, length));
    }
    return NULL;
}

static struct profconv_error *seek_section(struct pc_cursor *file, uint64_t offset,
                                           const struct pc_indexed_header *header)
{
    if (offset <= header->table)
        return pc_error(MALFORMED, "damaged: the header places a section before the function table");
    return pc_cursor_seek(file, offset);
}

static struct profconv_error *read_counters(struct pc_cursor file,
                                            const struct pc_indexed_header *header,
                                            struct pc_counters *counters)
{
    uint32_t version = (uint32_t)header->version;
    counters->origin.version = version;
    PC_TRY(pc_counters_set_origin(counters, file.file));
    PC_TRY(pc_flags_of_version_word(header->version, &counters->flags));
    PC_TRY(skip_summary(&file));
    if (counters->flags & PROFCONV_COUNTERS_CONTEXT_SENSITIVE)
        PC_TRY(skip_summary(&file));
    PC_TRY(read_table(file, header, counters));
    if (version >= PC_INDEXED_BINARY_IDS) {
        PC_TRY(seek_section(&file, header->binary_ids, header));
        PC_TRY(read_binary_ids(file, counters));
    }
    if (version >= PC_INDEXED_VTABLES) {
        PC_TRY(seek_section(&file, header->vtable_names, header));
        PC_TRY(pc_name_blob_read(&file, pc_counters_add_vtable_name, counters));
    }
    if (version >= PC_INDEXED_TRACES && counters->flags & PROFCONV_COUNTERS_TEMPORAL) {
        PC_TRY(seek_section(&file, header->traces, header));
        PC_TRY(read_traces(file, &counters->traces));
    }
    return NULL;
}

struct profconv_error *pc_indexed_read(const struct profconv_session *session,
                                       struct profconv_source *source,
                                       const struct profconv_read_options *options,
                                       struct profconv_profile *into)
{
    (void)options;
    struct pc_cursor file;
    struct pc_indexed_header header = {0};
    PC_OWNED(counters) struct pc_counters *counters = NULL;
    PC_TRY(pc_source_cursor(source, &file));
    PC_TRY(read_header(&file, &header));
    PC_TRY(pc_counters_create(&counters));
    PC_TRY(read_counters(file, &header, counters));
    PC_TRY(pc_counters_settle(session, counters));
    if (header.version & PC_VERSION_MEMPROF) {
        PC_TRY(seek_section(&file, header.memprof, &header));
        PC_TRY(pc_memprof_section_read(session, file, &into->heap));
    }
    if (counters->records.count || counters->traces.kept.count || !into->heap)
        into->counters = pc_take(&counters);
    return NULL;
}
