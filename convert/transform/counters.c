/* Cutting an instrumentation profile down: to what ran, and to fewer traces. */
#include "model/counters/counters.h"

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
static void spread_to_namesakes(const struct pc_counters *counters, bool *is_kept)
{
    for (size_t i = 0; i < counters->records.count; i++) {
        if (is_kept[i])
            is_kept[index_of_name(counters, i)] = true;
    }
    for (size_t i = 0; i < counters->records.count; i++)
        is_kept[i] = is_kept[i] || is_kept[index_of_name(counters, i)];
}

static struct profconv_error *drop_unused(const struct profconv_session *session,
                                          struct pc_counters *counters)
{
    PC_FREED bool *is_kept = NULL;
    PC_TRY(pc_new(&is_kept, counters->records.count));
    for (size_t i = 0; i < counters->records.count; i++)
        is_kept[i] = has_run(&counters->records.items[i]);
    if (counters->has_namesakes)
        spread_to_namesakes(counters, is_kept);
    return pc_counters_retain(session, counters, is_kept);
}

static struct profconv_error *limit_traces(const struct profconv_session *session,
                                           struct pc_temporal_traces *traces,
                                           const struct profconv_transform_options *options)
{
    /* A trace that is left empty does not count as seen. */
    if (pc_number_or(options->max_trace_length, 1) == 0)
        pc_temporal_traces_deinit(traces);
    if (options->max_traces.given && traces->kept.count > options->max_traces.value) {
        PC_CLEANUP(pc_temporal_traces_deinit) struct pc_temporal_traces all = *traces;
        *traces = (struct pc_temporal_traces){.limit = options->max_traces};
        PC_TRY(pc_temporal_traces_merge(traces, &all, 1));
    }
    if (traces->was_sampled)
        pc_note(session,
                "kept a sample of %zu of the %" PRIu64
                " temporal traces; `transform.max_traces` sets how many",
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
                " functions; `transform.max_trace_length` sets how many",
                cut, length);
    return NULL;
}

struct profconv_error *pc_cut_counters(const struct profconv_session *session,
                                       struct profconv_profile *profile,
                                       const struct profconv_transform_options *options)
{
    if (options->sparse)
        PC_TRY(drop_unused(session, profile->counters));
    return limit_traces(session, &profile->counters->traces, options);
}
