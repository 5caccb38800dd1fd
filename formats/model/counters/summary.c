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
        PC_TRY(pc_histogram_add(histogram, record->counts[i]));
    *pc_histogram_cell(histogram, 0) += record->count_count - varied;
    return NULL;
}

struct profconv_error *pc_histogram_add_records(struct pc_histogram *histogram,
                                                const struct pc_counter_record *records,
                                                size_t count, enum pc_record_set set)
{
    for (size_t i = 0; i < count; i++) {
        if (pc_record_is_in(set, &records[i]) && !pc_record_is_pseudo(&records[i]))
            PC_TRY(add_record(histogram, &records[i]));
    }
    return NULL;
}

static struct profconv_error *add_records(const void *data, size_t first, size_t end,
                                          struct pc_histogram *histogram)
{
    const struct chosen_records *chosen = data;
    return pc_histogram_add_records(histogram, chosen->records->items + first, end - first,
                                    chosen->set);
}

struct streamed_histogram {
    struct pc_histogram *histogram;
    enum pc_record_set set;
};

static struct profconv_error *add_streamed(void *data, unsigned worker,
                                           const struct pc_counter_record *records, size_t count)
{
    (void)worker;
    const struct streamed_histogram *self = data;
    return pc_histogram_add_records(self->histogram, records, count, self->set);
}

struct profconv_error *pc_counters_summarize(const struct profconv_session *session,
                                             const struct pc_counters *counters,
                                             enum pc_record_set set, struct pc_summary *ret)
{
    PC_CLEANUP(pc_histogram_deinit) struct pc_histogram histogram = {0};
    const struct pc_record_visitor visitor = {&(struct streamed_histogram){&histogram, set},
                                              .take = add_streamed};
    PC_TRY(pc_counters_are_streamed(counters)
               ? pc_counters_visit(session, counters, &visitor)
               : pc_histogram_fill(&histogram, session, counters->records.count, add_records,
                                   &(struct chosen_records){&counters->records, set}));
    return pc_histogram_summarize(&histogram, ret);
}
