/* The descriptor of perf.data, and the listing of a file's structure. */
#include "perf_data/perf_data.h"
#include "perf_data/survey.h"
#include "registry.h"
#include "support/io/sink.h"

static const char *const record_names[PC_PERF_COUNTED_TYPES] = {
    [PC_PERF_MMAP] = "MMAP",
    [PC_PERF_LOST] = "LOST",
    [PC_PERF_COMM] = "COMM",
    [PC_PERF_EXIT] = "EXIT",
    [PC_PERF_FORK] = "FORK",
    [PC_PERF_SAMPLE] = "SAMPLE",
    [PC_PERF_MMAP2] = "MMAP2",
    [PC_PERF_LOST_SAMPLES] = "LOST_SAMPLES",
    [PC_PERF_CALLCHAIN_DEFERRED] = "CALLCHAIN_DEFERRED",
    [PC_PERF_HEADER_ATTR] = "HEADER_ATTR",
    [PC_PERF_HEADER_TRACING_DATA] = "HEADER_TRACING_DATA",
    [PC_PERF_HEADER_BUILD_ID] = "HEADER_BUILD_ID",
    [PC_PERF_FINISHED_ROUND] = "FINISHED_ROUND",
    [PC_PERF_AUXTRACE] = "AUXTRACE",
    [PC_PERF_EVENT_UPDATE] = "EVENT_UPDATE",
    [PC_PERF_HEADER_FEATURE] = "HEADER_FEATURE",
    [PC_PERF_COMPRESSED] = "COMPRESSED",
    [PC_PERF_COMPRESSED2] = "COMPRESSED2",
};

static unsigned probe(const void *prefix, size_t size)
{
    return size >= sizeof(uint64_t) && pc_perf_is_magic(pc_load_u64(prefix)) ? 64 : 0;
}

static void put_sections(struct profconv_sink *sink, const struct pc_perf_header *header)
{
    pc_printf(sink, "\nSections (offset, size):\n%12" PRIu64 " %12" PRIu64 "  data\n",
              header->data.offset, header->data.size);
    for (size_t i = 0; i < header->features.count; i++) {
        struct pc_perf_feature_section entry = header->features.items[i];
        pc_printf(sink, "%12" PRIu64 " %12" PRIu64 "  feature %u\n", entry.section.offset,
                  entry.section.size, entry.feature);
    }
}

static void put_events(struct profconv_sink *sink, const struct pc_perf_survey *survey)
{
    pc_put_string(sink, "\nSamples by event:\n");
    for (size_t i = 0; i < survey->header.events.count; i++) {
        const struct pc_perf_event *event = &survey->header.events.items[i];
        pc_printf(sink, "%12" PRIu64 "  ", survey->samples_of_event.items[i]);
        pc_put_printable(sink, event->name.bytes, event->name.length);
        pc_printf(sink, "%s%s\n", event->sample_type & PC_PERF_HAS_CALLCHAIN ? ", call stacks" : "",
                  event->sample_type & PC_PERF_HAS_BRANCH_STACK ? ", branch records" : "");
    }
    if (pc_perf_lost_samples(survey))
        pc_printf(sink, "%12" PRIu64 "  lost\n", pc_perf_lost_samples(survey));
}

static void put_records(struct profconv_sink *sink, const struct pc_perf_survey *survey)
{
    uint64_t others = survey->records[PC_PERF_COUNTED_TYPES];
    pc_put_string(sink, "\nRecords:\n");
    for (size_t type = 0; type < PC_PERF_COUNTED_TYPES; type++) {
        if (!record_names[type])
            others += survey->records[type];
        else if (survey->records[type])
            pc_printf(sink, "%12" PRIu64 "  %s\n", survey->records[type], record_names[type]);
    }
    if (others)
        pc_printf(sink, "%12" PRIu64 "  others\n", others);
}

static void put_build_ids(struct profconv_sink *sink, const struct pc_perf_header *header)
{
    pc_put_string(sink, header->build_ids.count ? "\nBuild IDs:\n" : "");
    for (size_t i = 0; i < header->build_ids.count; i++) {
        const struct pc_perf_build_id *entry = &header->build_ids.items[i];
        pc_put_string(sink, entry->id.length ? "  " : "  several");
        pc_put_hex_bytes(sink, entry->id.bytes, entry->id.length);
        pc_put_string(sink, "  ");
        pc_put_printable(sink, entry->key.bytes, entry->key.length);
        pc_put_char(sink, '\n');
    }
}

static struct profconv_error *describe(const struct profconv_session *session,
                                       struct profconv_source *source, struct profconv_sink *sink)
{
    PC_CLEANUP(pc_perf_survey_deinit) struct pc_perf_survey survey = {0};
    PC_CLEANUP(pc_perf_block_deinit) struct pc_perf_block block = {0};
    PC_TRY(pc_source_spool(source));
    PC_TRY(pc_perf_survey_start(&survey, session, source));
    PC_TRY(pc_perf_survey_all(&survey, &block));
    PC_TRY(pc_unless_forced(session, pc_take(&survey.header.damage)));
    pc_printf(sink, "perf.data in %s form, %s-endian\n", survey.header.is_pipe ? "pipe" : "file",
              survey.header.big_endian ? "big" : "little");
    put_sections(sink, &survey.header);
    put_events(sink, &survey);
    put_records(sink, &survey);
    put_build_ids(sink, &survey.header);
    return pc_sink_check(sink);
}

const struct profconv_format pc_format_perfdata = {
    .size = sizeof(struct profconv_format),
    .name = "perfdata",
    .description = "the file or stream that `perf record` writes",
    .extensions = (const char *const[]){".data", NULL},
    .kinds = PROFCONV_TRACE,
    .flags = PROFCONV_FORMAT_RECORDED,
    .probe = probe,
    .read_trace = pc_perf_data_read,
    .open_trace_writer = pc_perf_open_writer,
    .close_trace_writer = pc_perf_close_writer,
    .describe = describe,
};
