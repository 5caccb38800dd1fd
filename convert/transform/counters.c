/* Cutting an instrumentation profile down: by name, to what ran, and to fewer traces. */
#include "model/counters.h"

#include "transform/kinds.h"

enum { DEFAULT_MAX_TRACE_LENGTH = 10000 };

static bool has_run(const struct pc_counter_record *record)
{
    for (size_t i = 0; i < record->bitmap_size; i++) {
        if (record->bitmap[i])
            return true;
    }
    return pc_record_max(record) > 0;
}

static size_t index_of_name(const struct pc_counters *counters, size_t record)
{
    uint64_t guid = counters->records.items[record].key.guid;
    return (size_t)(pc_counters_find_name(counters, guid) - counters->records.items);
}

/* A name keeps all of its records or none. */
static struct profconv_error *drop_records(const struct profconv_session *session,
                                           struct pc_counters *counters,
                                           const struct pc_name_filter *filter, bool keeps_unused)
{
    const struct pc_counter_records *records = &counters->records;
    PC_FREED bool *is_kept = NULL;
    PC_TRY(pc_new(&is_kept, records->count));
    for (size_t i = 0; i < records->count; i++) {
        if ((keeps_unused || has_run(&records->items[i])) &&
            pc_name_filter_keeps_text(filter, records->items[i].name))
            is_kept[index_of_name(counters, i)] = true;
    }
    for (size_t i = 0; i < records->count; i++)
        is_kept[i] = is_kept[i] || is_kept[index_of_name(counters, i)];
    return pc_counters_retain(session, counters, is_kept);
}

static struct profconv_error *limit_traces(const struct profconv_session *session,
                                           struct pc_temporal_traces *traces,
                                           const struct profconv_transform_options *options)
{
    if (options->max_traces.given && traces->kept.count > options->max_traces.value) {
        PC_CLEANUP(pc_temporal_traces_deinit) struct pc_temporal_traces all = *traces;
        *traces = (struct pc_temporal_traces){.limit = options->max_traces};
        PC_TRY(pc_temporal_traces_merge(traces, &all, 1));
    }
    if (traces->was_sampled)
        pc_note(session,
                "kept a sample of %zu of the %" PRIu64
                " temporal traces; --temporal-profile-trace-reservoir-size sets how many",
                traces->kept.count, traces->seen);

    uint64_t length = pc_number_or(options->max_trace_length, DEFAULT_MAX_TRACE_LENGTH);
    size_t cut = 0;
    for (size_t i = 0; i < traces->kept.count; i++) {
        size_t *count = &traces->kept.items[i].guids.count;
        cut += *count > length;
        *count = pc_min(*count, length);
    }
    if (cut)
        pc_note(session,
                "cut %zu of the temporal traces to %" PRIu64
                " functions; --temporal-profile-max-trace-length sets how many",
                cut, length);
    return NULL;
}

struct profconv_error *pc_transform_counters(const struct profconv_session *session,
                                             struct profconv_profile *profile,
                                             const struct profconv_transform_options *options,
                                             const struct pc_name_filter *filter)
{
    struct pc_counters *counters = profile->counters;
    if (pc_name_filter_is_set(filter) || options->sparse)
        PC_TRY(drop_records(session, counters, filter, !options->sparse));
    return limit_traces(session, &counters->traces, options);
}
