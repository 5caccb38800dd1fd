/* Cutting an instrumentation profile down: by name, to what ran, and to fewer traces. */
#include "model/counters/counters.h"

#include "support/base/batches.h"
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

struct sifting {
    const struct pc_counter_records *records;
    const struct pc_name_filter *filter;
    bool keeps_unused;
    PC_VECTOR(struct pc_name_filter) copies; /* by worker, since regexec takes a lock */
    bool *is_kept;
};

static void sifting_deinit(struct sifting *job)
{
    for (size_t i = 0; i < job->copies.count; i++)
        pc_name_filter_deinit(&job->copies.items[i]);
    free(job->copies.items);
    free(job->is_kept);
}

static struct profconv_error *sift_batch(void *data, unsigned worker, size_t first, size_t end)
{
    struct sifting *job = data;
    struct pc_name_filter *filter = &job->copies.items[worker];
    if (!pc_name_filter_is_set(filter))
        PC_TRY(pc_name_filter_init(filter, job->filter->keep.source, job->filter->drop.source));
    for (size_t i = first; i < end; i++) {
        const struct pc_counter_record *record = &job->records->items[i];
        job->is_kept[i] = (job->keeps_unused || has_run(record)) &&
                          pc_name_filter_keeps_text(filter, record->name);
    }
    return pc_name_filter_check(filter);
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

static struct profconv_error *drop_records(const struct profconv_session *session,
                                           struct pc_counters *counters,
                                           const struct pc_name_filter *filter, bool keeps_unused)
{
    PC_CLEANUP(sifting_deinit) struct sifting job = {
        .records = &counters->records, .filter = filter, .keeps_unused = keeps_unused};
    PC_TRY(pc_vector_extend_to(&job.copies, pc_worker_count(session)));
    PC_TRY(pc_new(&job.is_kept, counters->records.count));
    PC_TRY(pc_for_each_batch(session, counters->records.count, sift_batch, &job));
    if (counters->has_namesakes)
        spread_to_namesakes(counters, job.is_kept);
    return pc_counters_retain(session, counters, job.is_kept);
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
