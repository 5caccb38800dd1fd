/* Writing an indexed profile. */
#include "encoding/counter_parts.h"
#include "encoding/disk_table.h"
#include "encoding/losses.h"
#include "encoding/name_blob.h"
#include "indexed/indexed.h"
#include "indexed/items.h"
#include "indexed/sum.h"
#include "memprof/section.h"
#include "support/base/workers.h"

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

static struct profconv_error *write_summaries(struct pc_indexed_survey *survey,
                                              const struct pc_indexed_plan *plan,
                                              struct profconv_sink *file)
{
    struct pc_histogram *plain = &survey->histograms[PC_PLAIN_RECORDS];
    const struct pc_histogram *sensitive = &survey->histograms[PC_CONTEXT_SENSITIVE_RECORDS];
    struct pc_summary summary;
    if (plan->has_long_hashes)
        PC_TRY(pc_histogram_merge(plain, sensitive));
    PC_TRY(pc_histogram_summarize(plain, &summary));
    put_summary(&summary, file);
    if (plan->flags & PROFCONV_COUNTERS_CONTEXT_SENSITIVE) {
        PC_TRY(pc_histogram_summarize(sensitive, &summary));
        put_summary(&summary, file);
    }
    return NULL;
}

/* The functions to write. */
struct functions {
    const struct pc_indexed_sum *sum; /* NULL: they are in memory, and listed in `items` */
    struct pc_indexed_items items;
    struct pc_sum_names names;
    struct pc_disk_table table; /* of a sum, it can only be measured */
    pc_indexed_surveys surveys;
};

static void functions_deinit(struct functions *functions)
{
    pc_indexed_items_deinit(&functions->items);
    pc_sum_names_deinit(&functions->names);
    pc_indexed_surveys_deinit(&functions->surveys);
}

static struct profconv_error *survey_functions(const struct profconv_session *session,
                                               const struct pc_counters *counters,
                                               struct functions *ret)
{
    PC_TRY(pc_vector_append(&ret->surveys, NULL, pc_worker_count(session)));
    ret->sum = pc_indexed_sum_of(counters);
    if (ret->sum) {
        PC_TRY(pc_survey_sum(session, ret->sum, &ret->surveys, &ret->names));
        ret->table = (struct pc_disk_table){ret->names.guids.count, ret->names.guids.items,
                                            .keys = ret->names.texts.items};
        return NULL;
    }
    PC_TRY(pc_indexed_items_list(&ret->items, counters));
    ret->table = pc_table_of_items(&ret->items);
    return pc_survey_counters(session, counters, &ret->surveys);
}

static uint64_t content_size(const struct functions *functions, uint32_t version)
{
    uint64_t size = pc_surveyed_size(functions->surveys.items, version);
    for (size_t i = 0; i < functions->table.item_count; i++)
        size += functions->table.keys[i].length;
    return size;
}

static struct profconv_error *write_table(const struct profconv_session *session,
                                          struct functions *functions, uint32_t version,
                                          uint64_t start, uint64_t index_offset,
                                          struct profconv_sink *sink)
{
    uint64_t found = 0;
    functions->items.version = version;
    if (!functions->sum)
        return pc_disk_table_write(session, &functions->table, start, sink, &found);
    PC_TRY(pc_write_sum_table(session, functions->sum, version, &functions->names, start, sink,
                              &found));
    return found == index_offset
               ? NULL
               : pc_error(IO, "an input changed while it was read; merge it once it is complete");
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
        PC_TRY(write_vtable_names(counters, pc_keeps_vtables(session, options), tail));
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
    PC_CLEANUP(functions_deinit) struct functions functions = {0};
    struct pc_indexed_plan plan;
    PC_TRY(survey_functions(session, counters, &functions));
    PC_TRY(pc_indexed_plan(session, from, functions.surveys.items, options, &plan));
    struct pc_indexed_header header = {
        .magic = PC_INDEXED_MAGIC,
        .version = pc_version_word(plan.version, plan.flags),
    };
    size_t header_size = pc_indexed_header_size(plan.version);
    PC_BUFFER(summaries);
    PC_BUFFER(tail);
    PC_TRY(write_summaries(functions.surveys.items, &plan, &summaries));
    uint64_t start = header_size + summaries.used;
    PC_TRY(pc_disk_table_measure(&functions.table, start, content_size(&functions, plan.version),
                                 &header.table, &tail.flushed));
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
    PC_TRY(write_table(session, &functions, plan.version, start, header.table, sink));
    if (heap)
        PC_TRY(pc_memprof_section_write(session, heap, sink));
    pc_put_buffer(sink, &tail);
    return NULL;
}
