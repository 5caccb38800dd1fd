/* The summary of an instrumentation profile. */
#include "model/counters/counters.h"

#include "model/table_prefetch.h"

struct chosen_records {
    const struct pc_counter_records *records;
    enum pc_record_set set;
};

/* Counts wait here while their entries in the histogram are fetched. */
struct waiting_counts {
    struct pc_histogram *histogram;
    uint64_t items[64];
    size_t count;
};

static struct profconv_error *add_waiting(struct waiting_counts *waiting)
{
    struct pc_histogram *histogram = waiting->histogram;
    size_t count = waiting->count;
    waiting->count = 0;
    for (size_t i = 0; i < count; i++)
        pc_prefetch_entry(&histogram->large, pc_hash_u64(waiting->items[i]));
    for (size_t i = 0; i < count; i++)
        PC_TRY(pc_histogram_add(histogram, waiting->items[i], 1));
    return NULL;
}

static inline struct profconv_error *add_count(struct waiting_counts *waiting, uint64_t count)
{
    uint64_t *cell = pc_histogram_cell(waiting->histogram, count);
    if (cell) {
        ++*cell;
        return NULL;
    }
    if (waiting->count == PC_COUNT_OF(waiting->items))
        PC_TRY(add_waiting(waiting));
    pc_prefetch_slot(&waiting->histogram->large.slots, (uint32_t)pc_hash_u64(count));
    waiting->items[waiting->count++] = count;
    return NULL;
}

static struct profconv_error *add_record(struct waiting_counts *waiting,
                                         const struct pc_counter_record *record)
{
    struct pc_histogram *histogram = waiting->histogram;
    uint64_t internal_max = 0;
    for (size_t i = 1; i < record->count_count; i++)
        internal_max = pc_max(internal_max, record->counts[i]);
    pc_histogram_add_function(histogram, record->counts[0]);
    histogram->max_internal_count = pc_max(histogram->max_internal_count, internal_max);

    /* Most functions never ran. */
    size_t varied = internal_max ? record->count_count : 1;
    for (size_t i = 0; i < varied; i++)
        PC_TRY(add_count(waiting, record->counts[i]));
    return pc_histogram_add(histogram, 0, record->count_count - varied);
}

struct profconv_error *pc_histogram_add_records(struct pc_histogram *histogram,
                                                const struct pc_counter_record *records,
                                                size_t count, enum pc_record_set set)
{
    struct waiting_counts waiting = {.histogram = histogram};
    for (size_t i = 0; i < count; i++) {
        if (pc_record_is_in(set, &records[i]) && !pc_record_is_pseudo(&records[i]))
            PC_TRY(add_record(&waiting, &records[i]));
    }
    return add_waiting(&waiting);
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
