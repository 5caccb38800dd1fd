/* Writing an indexed profile. */
#include "encoding/counter_parts.h"
#include "encoding/disk_table.h"
#include "encoding/losses.h"
#include "encoding/name_blob.h"
#include "indexed/indexed.h"
#include "memprof/section.h"

static void put_summary(const struct pc_summary *summary, struct profconv_sink *file)
{
    const uint64_t fields[] = {
        summary->function_count, summary->count_count,        summary->max_function_count,
        summary->max_count,      summary->max_internal_count, summary->total,
    };
    pc_put_u64(file, PC_COUNT_OF(fields));
    pc_put_u64(file, PC_CUTOFF_COUNT);
    pc_put(file, fields, sizeof fields);
    for (size_t i = 0; i < PC_CUTOFF_COUNT; i++) {
        pc_put_u64(file, summary->cutoffs[i].cutoff);
        pc_put_u64(file, summary->cutoffs[i].min_count);
        pc_put_u64(file, summary->cutoffs[i].count_count);
    }
}

static struct profconv_error *write_summaries(const struct profconv_session *session,
                                              const struct pc_counters *counters,
                                              const struct pc_indexed_plan *plan,
                                              struct profconv_sink *file)
{
    struct pc_summary summary;
    PC_TRY(pc_counters_summarize(
        session, counters, plan->has_long_hashes ? PC_ALL_RECORDS : PC_PLAIN_RECORDS, &summary));
    put_summary(&summary, file);
    if (plan->flags & PROFCONV_COUNTERS_CONTEXT_SENSITIVE) {
        PC_TRY(pc_counters_summarize(session, counters, PC_CONTEXT_SENSITIVE_RECORDS, &summary));
        put_summary(&summary, file);
    }
    return NULL;
}

static unsigned value_kinds_of(uint32_t version)
{
    return version >= PC_INDEXED_VTABLES ? PROFCONV_VALUE_KINDS : PROFCONV_VTABLES;
}

static size_t record_size(const struct pc_counter_record *record, uint32_t version)
{
    size_t words = 2 + (size_t)record->count_count;
    if (version >= PC_INDEXED_UNIFORMITY)
        words += 2 + ((size_t)record->bitmap_size + 7) / 8;
    else if (version >= PC_INDEXED_BITMAPS)
        words += 1 + (size_t)record->bitmap_size;
    return words * sizeof(uint64_t) + pc_value_data_size(record, value_kinds_of(version));
}

static void put_record(const struct pc_counter_record *record, uint32_t version,
                       struct profconv_sink *file)
{
    pc_put_u64(file, record->key.hash);
    pc_put_u64(file, record->count_count);
    pc_put(file, record->counts, record->count_count * sizeof *record->counts);
    if (version >= PC_INDEXED_UNIFORMITY) {
        pc_put_u64(file, record->bitmap_size);
        pc_put(file, record->bitmap, record->bitmap_size);
        pc_put_repeated(file, 0, pc_padding(record->bitmap_size, 8));
        pc_put_u64(file, 0); /* bytes of uniformity */
    } else if (version >= PC_INDEXED_BITMAPS) {
        pc_put_u64(file, record->bitmap_size);
        for (size_t i = 0; i < record->bitmap_size; i++)
            pc_put_u64(file, record->bitmap[i]);
    }
    pc_value_data_write(record, value_kinds_of(version), file);
}

/* An item of the table holds all records of one name. */
struct items {
    uint32_t version;
    const struct pc_counter_record **records;
    size_t *starts; /* each item's first record, and the end of the last */
    uint64_t *guids;
    struct pc_text *names;
    size_t count;
    uint64_t size; /* of their names and records in the file */
};

static void items_deinit(struct items *items)
{
    free(items->records);
    free(items->starts);
    free(items->guids);
    free(items->names);
}

static struct profconv_error *list_items(const struct pc_counters *counters, struct items *items)
{
    size_t record_count = counters->records.count;
    PC_TRY(pc_counters_grouped(counters, &items->records));
    PC_TRY(pc_new(&items->starts, record_count + 1));
    PC_TRY(pc_new(&items->guids, record_count));
    PC_TRY(pc_new(&items->names, record_count));
    for (size_t i = 0; i < record_count; i++) {
        const struct pc_counter_record *record = items->records[i];
        items->size += record_size(record, items->version);
        if (items->count && items->guids[items->count - 1] == record->key.guid)
            continue;
        items->starts[items->count] = i;
        items->guids[items->count] = record->key.guid;
        items->names[items->count++] = record->name;
        items->size += record->name.length;
    }
    items->starts[items->count] = record_count;

    return NULL;
}

static void put_item(void *data, size_t item, struct profconv_sink *file)
{
    const struct items *items = data;
    for (size_t i = items->starts[item]; i < items->starts[item + 1]; i++)
        put_record(items->records[i], items->version, file);
}

static struct profconv_error *write_vtable_names(const struct pc_counters *counters, bool are_kept,
                                                 struct profconv_sink *file)
{
    PC_FREED PC_VECTOR(struct pc_text) names = {0};
    for (size_t i = 0; are_kept && i < counters->symbols.count; i++) {
        if (counters->symbols.items[i].is_vtable)
            PC_TRY(pc_vector_push(&names, counters->symbols.items[i].name));
    }
    pc_sort_texts(names.items, names.count);
    return pc_name_blob_write(names.items, names.count, file);
}

static void put_traces(const struct pc_temporal_traces *traces, struct profconv_sink *file)
{
    pc_put_u64(file, traces->kept.count);
    pc_put_u64(file, traces->seen);
    for (size_t i = 0; i < traces->kept.count; i++) {
        const struct pc_temporal_trace *trace = &traces->kept.items[i];
        pc_put_u64(file, trace->weight);
        pc_put_u64(file, trace->guids.count);
        pc_put(file, trace->guids.items, trace->guids.count * sizeof *trace->guids.items);
    }
}

static struct profconv_error *
write_sections(const struct profconv_session *session, const struct profconv_profile *from,
               const struct profconv_write_options *options, const struct pc_indexed_plan *plan,
               struct pc_indexed_header *header, struct profconv_sink *tail)
{
    const struct pc_counters *counters = pc_counters_of(from);
    if (plan->version >= PC_INDEXED_BINARY_IDS) {
        header->binary_ids = pc_sink_position(tail);
        PC_TRY(pc_binary_ids_write(&counters->binary_ids, tail));
    }
    if (plan->version >= PC_INDEXED_VTABLES) {
        header->vtable_names = pc_sink_position(tail);
        PC_TRY(write_vtable_names(counters, pc_keeps_vtable_names(session, options), tail));
    }
    if (plan->flags & PROFCONV_COUNTERS_TEMPORAL) {
        header->traces = pc_sink_position(tail);
        put_traces(&counters->traces, tail);
    }
    return pc_sink_check(tail);
}

/* The header gives the offsets of all parts. The table and the heap profile, which are most of the
 * file, are measured beforehand so that they need not be held, and the rest is buffered. */
struct profconv_error *pc_indexed_write(const struct profconv_session *session,
                                        const struct profconv_profile *from,
                                        const struct profconv_write_options *options,
                                        struct profconv_sink *sink)
{
    const struct pc_counters *counters = pc_counters_of(from);
    struct pc_indexed_plan plan;
    PC_TRY(pc_indexed_plan(session, from, options, &plan));
    PC_CLEANUP(items_deinit) struct items items = {.version = plan.version};
    PC_TRY(list_items(counters, &items));
    struct pc_disk_table table = {
        .item_count = items.count,
        .hashes = items.guids,
        .keys = items.names,
        .put_data = put_item,
        .data = &items,
    };
    struct pc_indexed_header header = {
        .magic = PC_INDEXED_MAGIC,
        .version = pc_version_word(plan.version, plan.flags),
    };
    size_t header_size = pc_indexed_header_size(plan.version);
    PC_BUFFER(summaries);
    PC_BUFFER(tail);
    PC_TRY(write_summaries(session, counters, &plan, &summaries));
    uint64_t start = header_size + summaries.used;
    PC_TRY(pc_disk_table_measure(&table, start, items.size, &header.table, &tail.flushed));
    PC_OWNED(memprof_section) struct pc_memprof_section *heap = NULL;
    if (plan.has_heap) {
        header.version |= PC_VERSION_MEMPROF;
        header.memprof = tail.flushed;
        PC_TRY(pc_memprof_section_lay_out(session, from->heap, options, plan.heap_release,
                                          &tail.flushed, &heap));
    }
    PC_TRY(write_sections(session, from, options, &plan, &header, &tail));

    pc_put(sink, &header, header_size);
    pc_put_buffer(sink, &summaries);
    PC_TRY(pc_disk_table_write(session, &table, start, sink, &header.table));
    if (heap)
        PC_TRY(pc_memprof_section_write(session, heap, sink));
    pc_put_buffer(sink, &tail);
    return NULL;
}
