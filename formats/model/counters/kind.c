/* The descriptor of instrumentation profiles. */
#include "model/counters/counters.h"

#include "support/text/name_filter.h"

static struct profconv_error *merge(const struct profconv_session *session,
                                    struct profconv_profile *into,
                                    const struct profconv_profile *from, uint64_t weight)
{
    return pc_counters_merge(session, into->counters, from->counters, weight);
}

static bool is_empty(const struct profconv_profile *profile)
{
    return profile->counters->records.count == 0 && !pc_counters_are_streamed(profile->counters);
}

static struct profconv_name name_of_record(const void *records, size_t index,
                                           struct profconv_sink *buffer)
{
    (void)buffer;
    const struct pc_counter_record *record = (const struct pc_counter_record *)records + index;
    return (struct profconv_name){record->name.bytes, record->name.length, record->key.guid};
}

static struct profconv_error *filter_records(const struct profconv_session *session,
                                             struct profconv_profile *profile,
                                             const struct pc_name_filter *filter)
{
    const struct pc_counter_records *records = &profile->counters->records;
    PC_FREED uint8_t *verdicts = NULL;
    PC_FREED bool *is_kept = NULL;
    PC_TRY(
        pc_filter_list(session, filter, records->count, name_of_record, records->items, &verdicts));
    PC_TRY(pc_new(&is_kept, records->count));
    for (size_t i = 0; i < records->count; i++)
        is_kept[i] = pc_passes(verdicts[i]);
    return pc_counters_retain(session, profile->counters, is_kept);
}

static struct profconv_error *rename_functions(const struct profconv_session *session,
                                               struct profconv_profile *profile,
                                               pc_rename_fn *rename, void *data)
{
    return pc_counters_rename(session, profile->counters, rename, data);
}

const struct pc_kind pc_kind_counters = {
    .name = "instrumentation profile",
    .shares_file_with = PROFCONV_HEAP,
    .merge = merge,
    .is_empty = is_empty,
    .filter = filter_records,
    .rename = rename_functions,
};
