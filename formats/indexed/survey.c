#include "indexed/survey.h"

#include "encoding/counter_parts.h"
#include "indexed/indexed.h"
#include "support/base/workers.h"

void pc_indexed_surveys_deinit(pc_indexed_surveys *surveys)
{
    for (size_t i = 0; i < surveys->count; i++) {
        for (size_t set = 0; set < PC_ALL_RECORDS; set++)
            pc_histogram_deinit(&surveys->items[i].histograms[set]);
    }
    free(surveys->items);
}

/* Clang's front end packs up to ten statements into a hash, as codes from 1 to 32 in six bits each,
 * and takes 64 bits of MD5 for a larger function. It cuts that to 60 bits if the profile's version
 * is 13 or later, as it always does when it instruments since release 22. */
static bool is_packed(uint64_t hash)
{
    for (; hash; hash >>= 6) {
        if (hash % 64 < 1 || hash % 64 > 32)
            return false;
    }
    return true;
}

static void add_record(struct pc_indexed_survey *survey, unsigned flags,
                       const struct pc_counter_record *record)
{
    size_t value_size = PC_EMPTY_VALUE_DATA;
    if (record->sites) {
        value_size = pc_value_data_size(record, PROFCONV_VTABLES);
        if (record->site_counts[PROFCONV_VTABLES])
            survey->vtable_size += pc_value_data_size(record, PROFCONV_VALUE_KINDS) - value_size;
    }
    survey->plain_size += (2 + (size_t)record->count_count) * sizeof(uint64_t) + value_size;
    survey->bitmap_size += record->bitmap_size;
    survey->padded_bitmap_size += record->bitmap_size + pc_padding(record->bitmap_size, 8);
    if (flags & PROFCONV_COUNTERS_IR || pc_text_starts_with(record->name, "_R"))
        return;
    if (record->key.hash >> 60)
        survey->long_hashes++;
    else if (record->key.hash >> 32 && !is_packed(record->key.hash))
        survey->cut_hashes++;
}

struct profconv_error *pc_survey_records(struct pc_indexed_survey *survey, unsigned flags,
                                         const struct pc_counter_record *records, size_t count)
{
    survey->record_count += count;
    for (size_t i = 0; i < count; i++)
        add_record(survey, flags, &records[i]);
    for (enum pc_record_set set = 0; set < PC_ALL_RECORDS; set++)
        PC_TRY(pc_histogram_add_records(&survey->histograms[set], records, count, set));
    return NULL;
}

struct surveying {
    const struct pc_counters *counters;
    pc_indexed_surveys *surveys;
};

static struct profconv_error *survey_batch(void *data, unsigned worker, size_t first, size_t end)
{
    const struct surveying *self = data;
    return pc_survey_records(&self->surveys->items[worker], self->counters->flags,
                             self->counters->records.items + first, end - first);
}

struct profconv_error *pc_survey_counters(const struct profconv_session *session,
                                          const struct pc_counters *counters,
                                          pc_indexed_surveys *surveys)
{
    PC_TRY(pc_for_each_batch(session, counters->records.count, survey_batch,
                             &(struct surveying){counters, surveys}));
    return pc_join_surveys(surveys);
}

struct profconv_error *pc_join_surveys(pc_indexed_surveys *surveys)
{
    struct pc_indexed_survey *whole = surveys->items;
    for (const struct pc_indexed_survey *part = whole + 1; part < whole + surveys->count; part++) {
        for (size_t set = 0; set < PC_ALL_RECORDS; set++)
            PC_TRY(pc_histogram_merge(&whole->histograms[set], &part->histograms[set]));
        whole->record_count += part->record_count;
        whole->long_hashes += part->long_hashes;
        whole->cut_hashes += part->cut_hashes;
        whole->plain_size += part->plain_size;
        whole->bitmap_size += part->bitmap_size;
        whole->padded_bitmap_size += part->padded_bitmap_size;
        whole->vtable_size += part->vtable_size;
    }
    return NULL;
}

uint64_t pc_surveyed_size(const struct pc_indexed_survey *survey, uint32_t version)
{
    uint64_t size = survey->plain_size + (version >= PC_INDEXED_VTABLES ? survey->vtable_size : 0);
    if (version >= PC_INDEXED_UNIFORMITY)
        return size + 2 * survey->record_count * sizeof(uint64_t) + survey->padded_bitmap_size;
    if (version >= PC_INDEXED_BITMAPS)
        return size + (survey->record_count + survey->bitmap_size) * sizeof(uint64_t);
    return size;
}
