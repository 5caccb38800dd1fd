/* Tallying counters for a summary, on all workers. */
#include "model/counters.h"

#include "support/workers.h"

/* Most counts are small, and those are tallied without hashing. */
enum { RECORDS_AT_ONCE = 4096, SMALL_COUNTS = 1024 };

struct share {
    struct pc_counter_tally tally;
    uint64_t small[SMALL_COUNTS];
};

struct tallying {
    const struct pc_counter_records *records;
    enum pc_record_set set;
    PC_VECTOR(struct share) shares; /* one for each worker */
};

void pc_counter_tally_deinit(struct pc_counter_tally *tally)
{
    pc_histogram_deinit(&tally->histogram);
}

static void tallying_deinit(struct tallying *tallying)
{
    for (size_t i = 0; i < tallying->shares.count; i++)
        pc_counter_tally_deinit(&tallying->shares.items[i].tally);
    free(tallying->shares.items);
}

static struct profconv_error *add_record(struct share *share,
                                         const struct pc_counter_record *record)
{
    uint64_t internal_max = 0;
    for (size_t i = 1; i < record->count_count; i++)
        internal_max = pc_max(internal_max, record->counts[i]);
    struct pc_summary *summary = &share->tally.summary;
    summary->function_count++;
    summary->max_function_count = pc_max(summary->max_function_count, record->counts[0]);
    summary->max_internal_count = pc_max(summary->max_internal_count, internal_max);

    size_t varied = internal_max ? record->count_count : 1;
    share->small[0] += record->count_count - varied;
    for (size_t i = 0; i < varied; i++) {
        if (record->counts[i] < SMALL_COUNTS)
            share->small[record->counts[i]]++;
        else
            PC_TRY(pc_histogram_add(&share->tally.histogram, record->counts[i], 1));
    }
    return NULL;
}

static struct profconv_error *add_records(void *data, unsigned worker, size_t item)
{
    const struct tallying *tallying = data;
    size_t end = pc_min((item + 1) * RECORDS_AT_ONCE, tallying->records->count);
    for (size_t i = item * RECORDS_AT_ONCE; i < end; i++) {
        const struct pc_counter_record *record = &tallying->records->items[i];
        if (pc_record_is_in(tallying->set, record) && !pc_record_is_pseudo(record))
            PC_TRY(add_record(&tallying->shares.items[worker], record));
    }
    return NULL;
}

static struct profconv_error *add_share(struct pc_counter_tally *sum, const struct share *share)
{
    const struct pc_summary *part = &share->tally.summary;
    sum->summary.function_count += part->function_count;
    sum->summary.max_function_count =
        pc_max(sum->summary.max_function_count, part->max_function_count);
    sum->summary.max_internal_count =
        pc_max(sum->summary.max_internal_count, part->max_internal_count);
    for (size_t count = 0; count < SMALL_COUNTS; count++) {
        if (share->small[count])
            PC_TRY(pc_histogram_add(&sum->histogram, count, share->small[count]));
    }
    const struct pc_map *large = &share->tally.histogram.occurrences;
    for (size_t i = 0; i < large->count; i++)
        PC_TRY(pc_histogram_add(&sum->histogram, large->items[i].key, large->items[i].value));
    return NULL;
}

struct profconv_error *pc_counter_tally_init(struct pc_counter_tally *tally,
                                             const struct profconv_session *session,
                                             const struct pc_counter_records *records,
                                             enum pc_record_set set)
{
    PC_CLEANUP(tallying_deinit) struct tallying tallying = {.records = records, .set = set};
    PC_TRY(pc_vector_append(&tallying.shares, NULL, pc_worker_count(session)));
    PC_TRY(pc_for_each(session, (records->count + RECORDS_AT_ONCE - 1) / RECORDS_AT_ONCE,
                       add_records, &tallying));
    tally->histogram = tallying.shares.items[0].tally.histogram;
    tallying.shares.items[0].tally.histogram = (struct pc_histogram){0};
    for (size_t i = 0; i < tallying.shares.count; i++)
        PC_TRY(add_share(tally, &tallying.shares.items[i]));
    return pc_histogram_summarize(&tally->histogram, &tally->summary);
}

struct profconv_error *pc_counters_summarize(const struct profconv_session *session,
                                             const struct pc_counters *counters,
                                             enum pc_record_set set, struct pc_summary *ret)
{
    PC_CLEANUP(pc_counter_tally_deinit) struct pc_counter_tally tally = {0};
    PC_TRY(pc_counter_tally_init(&tally, session, &counters->records, set));
    *ret = tally.summary;
    return NULL;
}
