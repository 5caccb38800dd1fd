/* Writing an indexed profile. */
#include "indexed/disk_table.h"
#include "indexed/indexed.h"
#include "indexed/name_blob.h"
#include "instr/encoding.h"
#include "instr/losses.h"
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

static struct profconv_error *write_summary(const struct pc_counters *counters,
                                            const struct pc_indexed_plan *plan,
                                            bool context_sensitive, struct profconv_sink *file)
{
    PC_CLEANUP(pc_counter_tally_deinit) struct pc_counter_tally tally = {0};
    for (size_t i = 0; i < counters->records.count; i++) {
        const struct pc_counter_record *record = &counters->records.items[i];
        if ((pc_record_has_context_bit(record) && !plan->has_long_hashes) == context_sensitive)
            PC_TRY(pc_counter_tally_add(&tally, record));
    }
    PC_TRY(pc_histogram_summarize(&tally.histogram, &tally.summary));
    put_summary(&tally.summary, file);
    return NULL;
}

static void put_record(const struct pc_counter_record *record, uint32_t version,
                       struct profconv_sink *file)
{
    pc_put_u64(file, record->key.hash);
    pc_put_u64(file, record->count_count);
    pc_put(file, record->counts, record->count_count * sizeof *record->counts);
    if (version >= PC_INDEXED_BITMAPS) {
        pc_put_u64(file, record->bitmap_size);
        for (size_t i = 0; i < record->bitmap_size; i++)
            pc_put_u64(file, record->bitmap[i]);
    }
    pc_value_data_write(
        record, version >= PC_INDEXED_VTABLES ? PROFCONV_VALUE_KINDS : PROFCONV_VTABLES, file);
}

/* An item of the table holds all records of one name. */
struct items {
    uint32_t version;
    const struct pc_counter_record **records;
    const size_t *starts; /* each item's first record, and the end of the last */
};

static void put_item(void *data, size_t item, struct profconv_sink *file)
{
    const struct items *items = data;
    for (size_t i = items->starts[item]; i < items->starts[item + 1]; i++)
        put_record(items->records[i], items->version, file);
}

static struct profconv_error *write_table(const struct profconv_session *session,
                                          const struct pc_counters *counters, uint32_t version,
                                          struct profconv_sink *file, uint64_t *ret_offset)
{
    size_t record_count = counters->records.count;
    PC_FREED const struct pc_counter_record **records = NULL;
    PC_FREED size_t *starts = NULL;
    PC_FREED uint64_t *guids = NULL;
    PC_FREED struct pc_text *names = NULL;
    PC_TRY(pc_counters_by_name(session, counters, &records));
    PC_TRY(pc_new(&starts, record_count + 1));
    PC_TRY(pc_new(&guids, record_count));
    PC_TRY(pc_new(&names, record_count));
    size_t item_count = 0;
    for (size_t i = 0; i < record_count; i++) {
        if (item_count && guids[item_count - 1] == records[i]->key.guid)
            continue;
        starts[item_count] = i;
        guids[item_count] = records[i]->key.guid;
        names[item_count++] = records[i]->name;
    }
    starts[item_count] = record_count;
    struct pc_disk_table table = {
        .item_count = item_count,
        .hashes = guids,
        .keys = names,
        .put_data = put_item,
        .data = &(struct items){version, records, starts},
    };
    return pc_disk_table_write(&table, file, ret_offset);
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

struct profconv_error *pc_indexed_write(const struct profconv_session *session,
                                        const struct profconv_profile *from,
                                        const struct profconv_write_options *options,
                                        struct profconv_sink *sink)
{
    static const struct pc_counters no_counters;
    const struct pc_counters *counters = from->counters ? from->counters : &no_counters;
    struct pc_indexed_plan plan;
    PC_TRY(pc_indexed_plan(session, counters, from->heap != NULL, options, &plan));

    PC_BUFFER(file);
    struct pc_indexed_header header = {
        .magic = PC_INDEXED_MAGIC,
        .version = pc_version_word(plan.version, plan.flags),
    };
    pc_put_repeated(&file, 0, pc_indexed_header_size(plan.version));
    PC_TRY(write_summary(counters, &plan, false, &file));
    if (plan.flags & PROFCONV_COUNTERS_CONTEXT_SENSITIVE)
        PC_TRY(write_summary(counters, &plan, true, &file));
    PC_TRY(write_table(session, counters, plan.version, &file, &header.table));
    if (plan.has_heap) {
        header.version |= PC_VERSION_MEMPROF;
        header.memprof = file.used;
        PC_TRY(pc_memprof_section_write(session, from->heap, options, &file));
    }
    if (plan.version >= PC_INDEXED_BINARY_IDS) {
        header.binary_ids = file.used;
        PC_TRY(pc_binary_ids_write(&counters->binary_ids, &file));
    }
    if (plan.version >= PC_INDEXED_VTABLES) {
        header.vtable_names = file.used;
        PC_TRY(write_vtable_names(counters, pc_keeps_vtable_names(session, options), &file));
    }
    if (plan.flags & PROFCONV_COUNTERS_TEMPORAL) {
        header.traces = file.used;
        put_traces(&counters->traces, &file);
    }
    pc_buffer_patch(&file, 0, &header, pc_indexed_header_size(plan.version));
    pc_put_buffer(sink, &file);
    return NULL;
}
