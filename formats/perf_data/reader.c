/* Workers decode blocks of samples side by side, behind the survey. That goes through the whole of
 * a file, which is then read again, and through a stretch of a pipe at a time. */
#include "model/trace/events.h"
#include "perf_data/backlog.h"
#include "perf_data/perf_data.h"
#include "perf_data/records.h"

struct worker {
    struct pc_perf_block block;
    struct pc_draft draft;
    struct profconv_error *damage; /* the first that it met */
    char apart[PC_CACHE_LINE];
};

struct reader {
    const struct profconv_session *session;
    const struct profconv_trace_consumer *consumer;
    const char *file;
    struct pc_perf_survey survey;
    struct pc_events events;
    struct pc_perf_selection *selections; /* by the header's index */
    struct pc_perf_stream stream;         /* of the second reading */
    struct pc_perf_backlog backlog;       /* where there is none */
    struct worker *workers;
};

static void reader_deinit(struct reader *reader)
{
    for (unsigned i = 0; reader->workers && i < pc_worker_count(reader->session); i++) {
        pc_perf_block_deinit(&reader->workers[i].block);
        pc_draft_deinit(&reader->workers[i].draft);
        profconv_error_destroy(reader->workers[i].damage);
    }
    free(reader->workers);
    pc_perf_stream_deinit(&reader->stream);
    pc_perf_backlog_deinit(&reader->backlog);
    free(reader->selections);
    pc_events_deinit(&reader->events);
    pc_perf_survey_deinit(&reader->survey);
}

/* The code between two branch records has run straight through only if no branch was left out. */
static bool has_all_branches(const struct pc_perf_event *event)
{
    bool is_filtered =
        (event->branch_type & PC_PERF_BRANCH_CALL_STACK) ||
        ((event->branch_type & PC_PERF_BRANCH_KINDS) && !(event->branch_type & PC_PERF_BRANCH_ANY));
    return (event->sample_type & PC_PERF_HAS_BRANCH_STACK) && !is_filtered;
}

static struct profconv_error *select_events(struct reader *reader)
{
    const struct pc_perf_survey *survey = &reader->survey;
    const struct pc_perf_event *events = survey->header.events.items;
    const uint64_t *samples = survey->samples_of_event.items;
    size_t count = survey->header.events.count;
    pc_free_owned(&reader->selections);
    PC_TRY(pc_new(&reader->selections, count));
    for (size_t i = 0; i < count; i++) {
        /* The program may never have run on one kind of core. */
        if (samples[i] || pc_is_of_one_kind_of_core(events[i].name))
            PC_TRY(pc_events_add(&reader->events, events[i].name, has_all_branches(&events[i])));
    }
    for (size_t i = 0; i < count; i++) {
        reader->selections[i] = (struct pc_perf_selection){
            .samples = samples[i] && pc_events_take(&reader->events, events[i].name),
            .stacks = !events[i].lacks_user_stacks && !survey->records[PC_PERF_CALLCHAIN_DEFERRED],
            .branches = has_all_branches(&events[i]),
            .all_flags = reader->consumer->wants & PROFCONV_WANT_BRANCH_FLAGS,
        };
    }
    return NULL;
}

static void warn_of_unused_data(const struct reader *reader)
{
    const struct pc_perf_survey *survey = &reader->survey;
    bool is_filtered = false;
    bool loses_contexts = false;
    for (size_t i = 0; i < survey->header.events.count; i++) {
        struct pc_perf_selection selection = reader->selections[i];
        uint64_t type = selection.samples ? survey->header.events.items[i].sample_type : 0;
        is_filtered |= (type & PC_PERF_HAS_BRANCH_STACK) && !selection.branches;
        loses_contexts |= (type & PC_PERF_HAS_CALLCHAIN) && selection.branches && !selection.stacks;
    }
    if (is_filtered)
        pc_warn(reader->session,
                "%s: the branch records hold only some kinds of branch, and are not used; record "
                "with -b or -j any,u, and without --call-graph lbr",
                reader->file);
    if (loses_contexts)
        pc_warn(reader->session,
                "%s: the call stacks are not used, since the samples lack their user frames; "
                "record with --call-graph fp",
                reader->file);
    if (survey->records[PC_PERF_AUXTRACE] && !reader->events.any_has_branches)
        pc_warn(reader->session,
                "%s: the hardware trace is not used; turn it into branch records with `perf "
                "inject --itrace=i100usl --strip`",
                reader->file);
    if (survey->timeline.late_changes)
        pc_warn(reader->session,
                "%s: %" PRIu64 " mappings, forks and execs came too late for their samples; save "
                "the stream to a file, and give that",
                reader->file, survey->timeline.late_changes);
    if (survey->guest_samples)
        pc_warn(reader->session, "%s: %" PRIu64 " samples of virtual machines are left out",
                reader->file, survey->guest_samples);
}

static struct profconv_error *take_block(void *data, unsigned worker, bool *ret_taken)
{
    struct reader *reader = data;
    struct pc_perf_block *block = &reader->workers[worker].block;
    if (reader->survey.header.is_read_once) {
        pc_perf_backlog_take(&reader->backlog, block);
    } else {
        PC_TRY(pc_perf_stream_next(&reader->stream, block));
        pc_perf_stream_report_progress(&reader->stream);
    }
    *ret_taken = block->records.count != 0;
    return NULL;
}

static struct profconv_error *add_sample(const struct reader *reader,
                                         const struct pc_perf_record *record,
                                         uint64_t record_number, struct pc_draft *draft)
{
    const struct pc_perf_header *header = &reader->survey.header;
    size_t event = 0;
    PC_TRY(pc_perf_event_of_sample(header, record->body, &event));
    if (!reader->selections[event].samples)
        return NULL;
    PC_TRY(pc_perf_read_sample(&header->events.items[event], reader->selections[event],
                               record->body, draft));
    struct profconv_sample *sample = &draft->samples.items[draft->samples.count - 1];
    struct profconv_sample_details *details = &draft->details.items[draft->details.count - 1];
    struct pc_perf_moment moment = {details->time, record_number};
    sample->space = pc_perf_timeline_find(&reader->survey.timeline, sample->pid, moment);
    if (reader->survey.timeline.keeps_threads)
        pc_perf_timeline_describe(&reader->survey.timeline, sample->pid, moment, details);
    return NULL;
}

/* Under `force` a damaged sample is skipped, and the first is named at the end. */
static struct profconv_error *skip_if_forced(const struct reader *reader, struct worker *own,
                                             struct profconv_error *error)
{
    if (!error || !reader->session->options.force ||
        profconv_error_code(error) != PROFCONV_ERROR_MALFORMED)
        return error;
    own->draft.unreadable_samples++;
    if (own->damage)
        profconv_error_destroy(error);
    else
        own->damage = error;
    return NULL;
}

static struct profconv_error *consume_block(void *data, unsigned worker, size_t item)
{
    (void)item;
    const struct reader *reader = data;
    struct worker *own = &reader->workers[worker];
    pc_draft_clear(&own->draft);
    for (size_t i = 0; i < own->block.records.count; i++) {
        const struct pc_perf_record *record = &own->block.records.items[i];
        if (record->type == PC_PERF_SAMPLE && !pc_perf_is_of_guest(record))
            PC_TRY(skip_if_forced(
                reader, own, add_sample(reader, record, own->block.first_record + i, &own->draft)));
    }
    pc_draft_link(reader->session, &own->draft);
    return pc_consume(reader->consumer, worker, &own->draft);
}

static struct profconv_error *consume_block_in_order(void *data, unsigned worker, size_t item)
{
    (void)item;
    const struct reader *reader = data;
    return pc_consume_in_order(reader->consumer, worker, &reader->workers[worker].draft);
}

/* The survey's, or else that of the earliest sample. */
static struct profconv_error *take_damage(struct reader *reader)
{
    struct profconv_error **first = &reader->survey.header.damage;
    bool is_of_survey = *first != NULL;
    for (unsigned i = 0; !is_of_survey && i < pc_worker_count(reader->session); i++) {
        struct profconv_error **own = &reader->workers[i].damage;
        if (*own && (!*first || profconv_error_offset(*own) < profconv_error_offset(*first)))
            first = own;
    }
    return pc_take(first);
}

/* Surveys what is to be read next, and hands its mappings to the consumer. */
static struct profconv_error *look_ahead(struct reader *reader)
{
    struct pc_perf_survey *survey = &reader->survey;
    bool is_read_once = survey->header.is_read_once;
    PC_TRY(is_read_once ? pc_perf_backlog_refill(&reader->backlog, survey)
                        : pc_perf_survey_all(survey, &reader->workers[0].block));
    if (!reader->session->options.force)
        PC_TRY(take_damage(reader));
    PC_TRY(select_events(reader));

    PC_CLEANUP(pc_draft_deinit) struct pc_draft draft = {0};
    draft.lost_samples = survey->stream.has_ended ? pc_perf_lost_samples(survey) : 0;
    PC_TRY(pc_perf_timeline_advance(&survey->timeline, &survey->header,
                                    is_read_once ? reader->backlog.known_until : UINT64_MAX,
                                    &draft));
    return pc_draft_flush(reader->session, &draft, reader->consumer);
}

struct profconv_error *pc_perf_data_read(const struct profconv_session *session,
                                         struct profconv_source *source,
                                         const struct profconv_read_options *options,
                                         const struct profconv_trace_consumer *consumer)
{
    PC_CLEANUP(reader_deinit) struct reader reader = {
        .session = session,
        .consumer = consumer,
        .file = profconv_source_name(source),
        .events = {.session = session, .wanted = options->event},
        .stream = {.session = session, .header = &reader.survey.header},
    };
    PC_TRY(pc_new(&reader.workers, pc_worker_count(session)));
    reader.survey.timeline.keeps_threads = consumer->wants & PROFCONV_WANT_PROCESSES;
    PC_TRY(pc_perf_survey_start(&reader.survey, session, source));
    struct pc_pipeline pipeline = {
        .data = &reader,
        .take = take_block,
        .stages = {{.run = consume_block},
                   {.run = consumer->consume_in_order ? consume_block_in_order : NULL,
                    .in_order = true}},
    };
    PC_TRY(pc_consumer_begin(consumer, &reader.survey.timeline.tasks, pc_worker_count(session)));
    while (!reader.survey.stream.has_ended) {
        PC_TRY(look_ahead(&reader));
        PC_TRY(pc_pipeline_run(session, &pipeline));
    }
    PC_TRY(pc_unless_forced(session, take_damage(&reader)));
    warn_of_unused_data(&reader);
    PC_TRY(pc_events_finish(&reader.events, reader.file));
    return pc_consumer_end(consumer);
}
