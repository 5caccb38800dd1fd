/* The summary of an instrumentation profile. */
#include "model/counters/counters.h"

struct chosen_records {
    const struct pc_counter_records *records;
    enum pc_record_set set;
};

static struct profconv_error *add_record(struct pc_histogram *histogram,
                                         const struct pc_counter_record *record)
{
    uint64_t internal_max = 0;
    for (size_t i = 1; i < record->count_count; i++)
        internal_max = pc_max(internal_max, record->counts[i]);
    pc_histogram_add_function(histogram, record->counts[0]);
    histogram->max_internal_count = pc_max(histogram->max_internal_count, internal_max);

    /* Most functions never ran. */
    size_t varied = internal_max ? record->count_count : 1;
    for (size_t i = 0; i < varied; i++)
        PC_TRY(pc_histogram_add(histogram, record->counts[i], 1));
    return pc_histogram_add(histogram, 0, record->count_count - varied);
}

static struct profconv_error *add_records(const void *data, size_t first, size_t end,
                                          struct pc_histogram *histogram)
{
    const struct chosen_records *chosen = data;
    for (size_t i = first; i < end; i++) {
        const struct pc_counter_record *record = &chosen->records->items[i];
        if (pc_record_is_in(chosen->set, record) && !pc_record_is_pseudo(record))
            PC_TRY(add_record(histogram, record));
    }
    return NULL;
}

struct profconv_error *pc_counters_histogram(const struct profconv_session *session,
                                             const struct pc_counter_records *records,
                                             enum pc_record_set set, struct pc_histogram *histogram)
{
    return pc_histogram_fill(histogram, session, records->count, add_records,
                             &(struct chosen_records){records, set});
}

struct profconv_error *pc_counters_summarize(const struct profconv_session *session,
                                             const struct pc_counters *counters,
                                             enum pc_record_set set, struct pc_summary *ret)
{
    PC_CLEANUP(pc_histogram_deinit) struct pc_histogram histogram = {0};
    PC_TRY(pc_counters_histogram(session, &counters->records, set, &histogram));
    return pc_histogram_summarize(&histogram, ret);
}
