#include "perf_data/survey.h"

#include "perf_data/records.h"

void pc_perf_survey_deinit(struct pc_perf_survey *survey)
{
    pc_perf_stream_deinit(&survey->stream);
    pc_perf_header_deinit(&survey->header);
    pc_perf_timeline_deinit(&survey->timeline);
    free(survey->samples_of_event.items);
}

static struct profconv_error *cover_all_events(struct pc_perf_survey *survey)
{
    return pc_vector_extend_to(&survey->samples_of_event, survey->header.events.count);
}

static struct profconv_error *count_sample(struct pc_perf_survey *survey,
                                           const struct pc_perf_record *record)
{
    size_t event = 0;
    PC_TRY(pc_perf_event_of_sample(&survey->header, record->body, &event));
    PC_TRY(cover_all_events(survey));
    if (pc_perf_is_of_guest(record))
        survey->guest_samples++;
    else
        survey->samples_of_event.items[event]++;
    uint64_t time = 0;
    if (survey->header.is_read_once)
        PC_TRY(pc_perf_time_of_sample(&survey->header.events.items[event], record->body, &time));
    survey->latest_time = pc_max(survey->latest_time, time);
    return NULL;
}

static struct profconv_error *count_loss(struct pc_perf_survey *survey,
                                         struct pc_perf_record record)
{
    uint64_t count = 0;
    if (record.type == PC_PERF_LOST)
        PC_TRY(pc_cursor_skip(&record.body, sizeof(uint64_t))); /* id */
    PC_TRY(pc_read_u64(&record.body, &count));
    if (record.type == PC_PERF_LOST)
        pc_add_count(&survey->lost_records, count);
    else if (!(record.misc & PC_PERF_LOST_TO_FILTER))
        pc_add_count(&survey->lost_samples, count);
    return NULL;
}

uint64_t pc_perf_lost_samples(const struct pc_perf_survey *survey)
{
    /* Where the kernel counts each event's losses, perf reports them once more as it finishes. */
    const struct pc_perf_header *header = &survey->header;
    if (header->events.count && (header->events.items[0].read_format & PC_PERF_READ_LOST))
        return pc_max(survey->lost_records, survey->lost_samples);
    return pc_saturating_add(survey->lost_records, survey->lost_samples);
}

static struct profconv_error *take_in(struct pc_perf_survey *survey,
                                      const struct pc_perf_record *record, uint64_t record_number)
{
    survey->records[pc_min(record->type, PC_PERF_COUNTED_TYPES)]++;
    if (record->type == PC_PERF_SAMPLE)
        return count_sample(survey, record);
    if (record->type == PC_PERF_LOST || record->type == PC_PERF_LOST_SAMPLES)
        return count_loss(survey, *record);
    if (!pc_perf_is_change(record))
        return pc_perf_header_update(&survey->header, *record);
    struct pc_perf_timed_change timed = {.moment.record = record_number};
    PC_TRY(pc_perf_read_change(&survey->header, *record, &timed.change, &timed.moment.time));
    return pc_perf_timeline_add(&survey->timeline, timed);
}

struct profconv_error *pc_perf_survey_start(struct pc_perf_survey *survey,
                                            const struct profconv_session *session,
                                            struct profconv_source *source)
{
    survey->stream = (struct pc_perf_stream){.session = session, .header = &survey->header};
    return pc_perf_header_read(source, &survey->header);
}

struct profconv_error *pc_perf_survey_next(struct pc_perf_survey *survey,
                                           struct pc_perf_block *block)
{
    PC_TRY(pc_perf_stream_next(&survey->stream, block));
    for (size_t i = 0; i < block->records.count; i++) {
        struct profconv_error *error =
            take_in(survey, &block->records.items[i], block->first_record + i);
        PC_TRY(pc_perf_note_damage(&survey->header, error));
    }
    return cover_all_events(survey);
}

struct profconv_error *pc_perf_survey_all(struct pc_perf_survey *survey,
                                          struct pc_perf_block *block)
{
    while (!survey->stream.has_ended)
        PC_TRY(pc_perf_survey_next(survey, block));
    return NULL;
}
