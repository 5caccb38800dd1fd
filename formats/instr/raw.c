/* The raw profile is a dump of an instrumented program's memory. */
#include "instr/raw.h"

#include "encoding/counter_parts.h"
#include "registry.h"
#include "support/base/limits.h"
#include "support/io/source.h"

void pc_raw_reader_deinit(struct pc_raw_reader *reader)
{
    free(reader->file.items);
    pc_raw_names_deinit(&reader->names);
    pc_raw_addresses_deinit(&reader->addresses);
    free(reader->first_calls.items);
    free(reader->unnamed.items);
}

static struct profconv_error *take_flags(struct pc_raw_reading *reading,
                                         const struct pc_cursor *file)
{
    struct pc_counters *into = reading->into;
    const struct pc_raw_module *module = &reading->module;
    if (into->records.count == 0) {
        into->origin.version = module->version_word;
        into->flags = module->flags;
    } else if (pc_cursor_left(&module->records) || module->lacks_records) {
        struct profconv_error *error =
            pc_counters_check_flags(reading->session, into->flags, module->flags);
        if (error && profconv_error_code(error) == PROFCONV_ERROR_MISMATCH)
            error = pc_error_prefix(error,
                                    "a module's profile cannot be merged with the one before it: ");
        PC_TRY(pc_cursor_locate(file, error));
        into->flags |= module->flags;
    }
    return NULL;
}

static struct profconv_error *read_module(struct pc_raw_reading *reading, struct pc_cursor *file)
{
    struct pc_counters *into = reading->into;
    struct pc_cursor start = *file;
    PC_TRY(pc_raw_module_locate(file, &reading->module));
    PC_TRY(take_flags(reading, &start));
    pc_releases_widen(&into->makers, reading->module.makers);
    PC_TRY(pc_binary_ids_read(reading->module.binary_ids, into));
    PC_TRY(pc_raw_read_records(reading, file));
    if (reading->module.has_uniform_counters)
        pc_warn(reading->session, "%s: the uniformity counters of GPU code were left out",
                file->file);
    return NULL;
}

static int by_time(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct pc_map_entry *first = a;
    const struct pc_map_entry *second = b;
    int order = PC_COMPARE(first->key, second->key);
    return order ? order : PC_COMPARE(first->value, second->value);
}

static struct profconv_error *make_trace(struct pc_raw_reader *reader,
                                         struct pc_temporal_traces *traces)
{
    if (reader->first_calls.count == 0)
        return NULL;
    pc_sort(reader->first_calls.items, reader->first_calls.count, sizeof *reader->first_calls.items,
            by_time, NULL);
    struct pc_temporal_trace *trace = NULL;
    PC_TRY(pc_temporal_traces_add(traces, 1, &trace));
    traces->seen = 1;
    for (size_t i = 0; i < reader->first_calls.count; i++)
        PC_TRY(pc_vector_push(&trace->guids, reader->first_calls.items[i].value));
    return NULL;
}

/* The reader's own buffer can be changed, and is not mapped anew for each file. */
static struct profconv_error *load_file(struct pc_raw_reader *reader,
                                        struct profconv_source *source)
{
    reader->file.count = 0;
    if (pc_source_is_seekable(source) && pc_source_size(source) <= PC_MAX_HELD_SIZE) {
        PC_TRY(pc_vector_reserve(&reader->file, pc_source_size(source) + 1));
        return profconv_source_read(source, reader->file.items, pc_source_size(source),
                                    &reader->file.count);
    }
    const void *bytes = NULL;
    size_t size = 0;
    PC_TRY(profconv_source_read_all(source, &bytes, &size));
    return pc_vector_append(&reader->file, bytes, size);
}

static struct profconv_error *treat_huge_counts(const struct pc_raw_reading *reading,
                                                const char *file)
{
    if (!reading->reader->drops_overwritten)
        return pc_unless_forced(
            reading->session,
            pc_error_in_file(pc_error(MALFORMED, "a count is over 2^56, so the program's memory or "
                                                 "the file was overwritten; run the program again"),
                             file));
    PC_TRY(pc_raw_name_records(reading->session, reading->reader, NULL, reading->into));
    struct pc_counter_records *records = &reading->into->records;
    size_t kept = 0;
    for (size_t i = 0; i < records->count; i++) {
        if (pc_record_max(&records->items[i]) <= PC_LARGEST_REAL_COUNT)
            records->items[kept++] = records->items[i];
    }
    pc_warn(reading->session,
            "%s: %zu of %zu functions were left out for a count over 2^56, a sign of overwritten "
            "memory",
            file, records->count - kept, records->count);
    records->count = kept;
    return NULL;
}

struct profconv_error *pc_raw_read(const struct profconv_session *session,
                                   struct pc_raw_reader *reader, struct profconv_source *source,
                                   struct pc_counters *into)
{
    struct pc_raw_reading reading = {.session = session, .reader = reader, .into = into};
    PC_TRY(load_file(reader, source));
    struct pc_cursor file =
        pc_cursor_over(profconv_source_name(source), reader->file.items, reader->file.count);
    PC_TRY(pc_counters_set_origin(into, file.file));
    into->origin.is_raw = true;
    pc_raw_names_trim(&reader->names, pc_cursor_left(&file));
    reader->first_calls.count = reader->unnamed.count = 0;
    do {
        PC_TRY(pc_error_in_file(read_module(&reading, &file), file.file));
        while (pc_cursor_left(&file) && *file.at == 0)
            file.at++;
    } while (pc_cursor_left(&file));
    if (reading.has_huge_count)
        PC_TRY(treat_huge_counts(&reading, file.file));
    return make_trace(reader, &into->traces);
}

static struct profconv_error *read_profraw(const struct profconv_session *session,
                                           struct profconv_source *source,
                                           const struct profconv_read_options *options,
                                           struct profconv_profile *into)
{
    PC_TRY(pc_counters_create(&into->counters));
    PC_CLEANUP(pc_raw_reader_deinit) struct pc_raw_reader reader = {
        .drops_overwritten = options->flags & PROFCONV_READ_DROP_OVERWRITTEN,
        .correlator = options->correlator};
    PC_TRY(pc_raw_read(session, &reader, source, into->counters));
    pc_arena_adopt(&into->counters->arena, &reader.names.arena);
    for (size_t i = 0; i < into->counters->records.count; i++) {
        struct pc_counter_record *record = &into->counters->records.items[i];
        PC_TRY(pc_arena_copy(&into->counters->arena, &record->counts, record->counts,
                             record->count_count));
    }
    return pc_counters_settle(session, into->counters);
}

static unsigned probe(const void *prefix, size_t size)
{
    return pc_raw_has_magic(prefix, size) ? 64 : 0;
}

const struct profconv_format pc_format_profraw = {
    .size = sizeof(struct profconv_format),
    .name = "profraw",
    .description = "raw instrumentation profile, as a program writes it",
    .kinds = PROFCONV_COUNTERS,
    .flags = PROFCONV_FORMAT_RECORDED,
    .probe = probe,
    .read = read_profraw,
};
