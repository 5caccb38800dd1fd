/* Reading an indexed profile. */
#include "encoding/counter_parts.h"
#include "encoding/file_end.h"
#include "encoding/name_blob.h"
#include "indexed/indexed.h"
#include "indexed/stream.h"
#include "indexed/table.h"
#include "memprof/section.h"
#include "model/heap/heap.h"
#include "registry.h"
#include "support/io/source.h"

static struct profconv_error *read_header(struct pc_cursor *file, struct pc_indexed_header *header)
{
    struct pc_cursor start = *file;
    PC_TRY(pc_read_u64(&start, &header->magic));
    if (header->magic != PC_INDEXED_MAGIC)
        return pc_error(MALFORMED,
                        "not an indexed profile; leave out `read.format` to detect the format");
    PC_TRY(pc_read_u64(&start, &header->version));
    uint32_t version = (uint32_t)header->version;
    if (version < PC_INDEXED_OLDEST || version > PC_INDEXED_NEWEST)
        return pc_error(UNSUPPORTED,
                        "indexed version %u is not among those read, %d to %d (up to LLVM 23); "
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

/* One of another shape than today's is passed over, and clears *is_whole. */
static struct profconv_error *read_summary(struct pc_cursor *file, struct pc_summary *ret,
                                           bool *is_whole)
{
    uint64_t *fields[] = {&ret->function_count, &ret->count_count,        &ret->max_function_count,
                          &ret->max_count,      &ret->max_internal_count, &ret->total};
    uint64_t field_count = 0;
    uint64_t cutoff_count = 0;
    PC_TRY(pc_read_u64_count(file, sizeof(uint64_t), &field_count));
    PC_TRY(pc_read_u64_count(file, 3 * sizeof(uint64_t), &cutoff_count));
    if (field_count != PC_COUNT_OF(fields) || cutoff_count != PC_CUTOFF_COUNT) {
        *is_whole = false;
        return pc_cursor_skip(file, (field_count + 3 * cutoff_count) * sizeof(uint64_t));
    }
    for (size_t i = 0; i < PC_COUNT_OF(fields); i++)
        PC_TRY(pc_read_u64(file, fields[i]));
    for (struct pc_cutoff *entry = ret->cutoffs; entry < ret->cutoffs + PC_CUTOFF_COUNT; entry++) {
        uint64_t cutoff = 0;
        PC_TRY(pc_read_u64(file, &cutoff));
        entry->cutoff = (uint32_t)cutoff;
        PC_TRY(pc_read_u64(file, &entry->min_count));
        PC_TRY(pc_read_u64(file, &entry->count_count));
    }
    return NULL;
}

static struct profconv_error *read_summaries(struct pc_cursor *file, struct pc_counters *counters)
{
    struct pc_summary *summaries = NULL;
    PC_TRY(pc_arena_new(&counters->arena, &summaries, PC_ALL_RECORDS));
    bool are_whole = counters->origin.version >= PC_INDEXED_SUMMARY;
    if (are_whole)
        PC_TRY(read_summary(file, &summaries[PC_PLAIN_RECORDS], &are_whole));
    if (counters->flags & PROFCONV_COUNTERS_CONTEXT_SENSITIVE)
        PC_TRY(read_summary(file, &summaries[PC_CONTEXT_SENSITIVE_RECORDS], &are_whole));
    counters->origin.stated_summaries = are_whole ? summaries : NULL;
    return NULL;
}

static struct profconv_error *read_binary_ids(struct pc_cursor *file, struct pc_counters *counters)
{
    uint64_t size = 0;
    struct pc_cursor ids;
    PC_TRY(pc_read_u64(file, &size));
    PC_TRY(pc_read_part(file, size, &ids));
    return pc_binary_ids_read(ids, counters);
}

static struct profconv_error *read_traces(struct pc_cursor *file, struct pc_temporal_traces *traces)
{
    uint64_t count = 0;
    PC_TRY(pc_read_u64(file, &count));
    PC_TRY(pc_read_u64(file, &traces->seen));
    for (size_t i = 0; i < count; i++) {
        uint64_t weight = 0;
        const uint8_t *guids = NULL;
        uint32_t length = 0;
        struct pc_temporal_trace *trace = NULL;
        PC_TRY(pc_read_u64(file, &weight));
        PC_TRY(pc_indexed_read_words(file, &guids, &length));
        PC_TRY(pc_temporal_traces_add(traces, weight, &trace));
        PC_TRY(pc_vector_append(&trace->guids, guids, length));
    }
    return NULL;
}

/* Reads all that comes before the table, and tells where that starts. */
static struct profconv_error *read_head(struct profconv_source *source,
                                        struct pc_indexed_header *header,
                                        struct pc_counters *counters, uint64_t *ret_size)
{
    const void *bytes = NULL;
    size_t size = 0;
    PC_TRY(profconv_source_peek(source, PROFCONV_PROBE_SIZE, &bytes, &size));
    struct pc_cursor head = pc_cursor_over(profconv_source_name(source), bytes, size);
    PC_TRY(read_header(&head, header));
    counters->origin.version = (uint32_t)header->version;
    PC_TRY(pc_counters_set_origin(counters, head.file));
    PC_TRY(pc_flags_of_version_word(header->version, &counters->flags));
    uint32_t release = pc_indexed_first_release((uint32_t)header->version);
    counters->makers = (struct pc_releases){release, release};
    PC_TRY(read_summaries(&head, counters));
    *ret_size = pc_cursor_offset(&head);
    return header->table > pc_source_size(source)
               ? pc_error(MALFORMED,
                          "truncated or damaged: its table should end at offset 0x%" PRIx64
                          ", past the end of the file; copy or make the file again",
                          header->table)
               : NULL;
}

/* Raises *end to that of the last section. */
static struct profconv_error *read_sections(struct pc_cursor file,
                                            const struct pc_indexed_header *header,
                                            struct pc_counters *counters, uint64_t *end)
{
    uint32_t version = (uint32_t)header->version;
    if (version >= PC_INDEXED_BINARY_IDS) {
        PC_TRY(pc_cursor_seek(&file, header->binary_ids));
        PC_TRY(read_binary_ids(&file, counters));
        *end = pc_max(*end, pc_cursor_offset(&file));
    }
    if (version >= PC_INDEXED_VTABLES) {
        PC_TRY(pc_cursor_seek(&file, header->vtable_names));
        PC_TRY(pc_name_blob_read(&file, pc_counters_add_vtable_name, counters));
        *end = pc_max(*end, pc_cursor_offset(&file));
    }
    if (version >= PC_INDEXED_TRACES && counters->flags & PROFCONV_COUNTERS_TEMPORAL) {
        PC_TRY(pc_cursor_seek(&file, header->traces));
        PC_TRY(read_traces(&file, &counters->traces));
        *end = pc_max(*end, pc_cursor_offset(&file));
    }
    return NULL;
}

/* Zeros may pad a file, and hold nothing. */
static struct profconv_error *check_end(const struct profconv_session *session,
                                        struct pc_cursor file, uint64_t end)
{
    PC_TRY(pc_cursor_seek(&file, end));
    while (pc_cursor_left(&file) && *file.at == 0)
        file.at++;
    return pc_cursor_left(&file) ? pc_unless_forced(session, pc_joined_files(file.file, end))
                                 : NULL;
}

/* *ret_tail is all that follows it. */
static struct profconv_error *locate_table(struct profconv_source *source,
                                           const struct profconv_read_options *options,
                                           struct pc_indexed_header *header,
                                           struct pc_counters *counters,
                                           struct pc_indexed_table *ret, struct pc_cursor *ret_tail)
{
    PC_TRY(read_head(source, header, counters, &ret->start));
    ret->source = source;
    ret->version = (uint32_t)header->version;
    ret->checks_names = pc_switch_or(options->check_names, true);
    ret->end = header->table;
    PC_TRY(pc_indexed_read_index(ret, &counters->arena));
    pc_source_seek(source, ret->index.end);
    return pc_source_cursor(source, ret_tail);
}

static struct profconv_error *read_seekable(const struct profconv_session *session,
                                            struct profconv_source *source,
                                            const struct profconv_read_options *options,
                                            struct profconv_profile *into)
{
    struct pc_indexed_header header = {0};
    struct pc_indexed_table table = {0};
    PC_OWNED(counters) struct pc_counters *counters = NULL;
    PC_TRY(pc_counters_create(&counters));
    struct pc_cursor tail;
    PC_TRY(locate_table(source, options, &header, counters, &table, &tail));
    PC_TRY(pc_indexed_read_records(session, &table, counters));
    uint64_t end = table.index.end;
    PC_TRY(read_sections(tail, &header, counters, &end));
    PC_TRY(pc_counters_settle(session, counters));
    if (header.version & PC_VERSION_MEMPROF) {
        PC_TRY(pc_cursor_seek(&tail, header.memprof));
        PC_TRY(pc_memprof_section_read(session, tail, &into->heap, &end));
        /* The heap profiles of earlier versions are better brought up to date. */
        if (counters->origin.version >= PC_INDEXED_VTABLES)
            into->heap->makers = counters->makers;
    }
    PC_TRY(check_end(session, tail, end));
    if (counters->records.count || counters->traces.kept.count || !into->heap)
        into->counters = pc_take(&counters);
    return NULL;
}

static struct profconv_error *open_stream(const struct profconv_session *session,
                                          struct profconv_source *source,
                                          const struct profconv_read_options *options,
                                          struct pc_counters *counters)
{
    struct pc_indexed_header header = {0};
    struct pc_indexed_table *table = NULL;
    PC_TRY(pc_arena_new(&counters->arena, &table, 1));
    struct pc_cursor tail;
    PC_TRY(locate_table(source, options, &header, counters, table, &tail));
    counters->origin.stream = pc_indexed_stream_records;
    counters->origin.stream_data = table;
    uint64_t end = table->index.end;
    PC_TRY(read_sections(tail, &header, counters, &end));
    return check_end(session, tail, end);
}

struct profconv_error *pc_indexed_open_stream(const struct profconv_session *session,
                                              struct profconv_source *source,
                                              const struct profconv_read_options *options,
                                              struct profconv_profile **ret)
{
    *ret = NULL;
    if (!pc_source_is_seekable(source) || pc_source_size(source) < PC_LEAST_STREAMED_SIZE ||
        (options->format && strcmp(options->format, pc_format_profdata.name) != 0))
        return NULL;
    const void *prefix = NULL;
    size_t size = 0;
    PC_TRY(profconv_source_peek(source, PROFCONV_PROBE_SIZE, &prefix, &size));
    if (!pc_format_profdata.probe(prefix, size))
        return NULL;
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    PC_TRY(profconv_profile_create(profconv_source_name(source), &profile));
    PC_TRY(pc_counters_create(&profile->counters));
    PC_TRY(
        pc_error_in_file(open_stream(session, source, options, profile->counters), profile->name));
    profile->format = &pc_format_profdata;
    profile->file_size = pc_source_size(source);
    *ret = pc_take(&profile);
    return NULL;
}

struct profconv_error *pc_indexed_read(const struct profconv_session *session,
                                       struct profconv_source *source,
                                       const struct profconv_read_options *options,
                                       struct profconv_profile *into)
{
    if (pc_source_is_seekable(source))
        return read_seekable(session, source, options, into);
    const void *bytes = NULL;
    size_t size = 0;
    PC_OWNED(source) struct profconv_source *held = NULL;
    PC_TRY(profconv_source_read_all(source, &bytes, &size));
    PC_TRY(profconv_source_open_memory(session, profconv_source_name(source), bytes, size, &held));
    return read_seekable(session, held, options, into);
}
