/* Workers parse chunks side by side, take turns to apply their mappings, and go on side by side to
 * the consumer. */
#include "model/trace/events.h"
#include "perf_script/boundary.h"
#include "perf_script/perf_script.h"
#include "perf_script/stack_offsets.h"

/* A chunk and what is parsed from it stay in a core's own cache. */
enum { CHUNK_SIZE = 256 << 10 };

struct worker {
    struct pc_chunk chunk;
    struct pc_parsed_chunk parsed;
    struct pc_rebaser rebaser;
    bool stacks_are_offsets;
    char apart[PC_CACHE_LINE];
};

struct reader {
    const struct profconv_session *session;
    const struct profconv_trace_consumer *consumer;
    const char *file;
    const struct pc_vector_parser *vector;
    struct pc_chunker chunker;
    struct worker *workers;

    /* Changed in trace order. */
    struct pc_tasks tasks;
    struct pc_events events;
    struct pc_offset_evidence offsets;
    bool has_named_branches;
    uint64_t unreadable_lines, first_unreadable_line;
    enum pc_script_ending ending;
    uint64_t last_line;
};

static void reader_deinit(struct reader *reader)
{
    for (unsigned i = 0; reader->workers && i < pc_worker_count(reader->session); i++) {
        pc_chunk_deinit(&reader->workers[i].chunk);
        pc_parsed_chunk_deinit(&reader->workers[i].parsed);
        pc_rebaser_deinit(&reader->workers[i].rebaser);
    }
    free(reader->workers);
    pc_chunker_deinit(&reader->chunker);
    pc_tasks_deinit(&reader->tasks);
    pc_events_deinit(&reader->events);
}

static struct profconv_error *take_chunk(void *data, unsigned worker, bool *ret_taken)
{
    struct reader *reader = data;
    struct pc_chunk *chunk = &reader->workers[worker].chunk;
    PC_TRY(pc_chunker_next(&reader->chunker, chunk));
    *ret_taken = chunk->text.length != 0;
    return NULL;
}

static struct profconv_error *parse_chunk(void *data, unsigned worker, size_t item)
{
    (void)item;
    struct reader *reader = data;
    struct worker *own = &reader->workers[worker];
    PC_TRY(pc_script_parse(&own->chunk, reader->vector,
                           reader->consumer->wants & PROFCONV_WANT_BRANCH_FLAGS, &own->parsed));
    pc_draft_link(reader->session, &own->parsed.draft);
    return NULL;
}

static void count_unreadable_lines(struct reader *reader, const struct pc_parsed_chunk *parsed)
{
    for (size_t i = 0; i < parsed->unreadable.count; i++) {
        const struct pc_unreadable_line *line = &parsed->unreadable.items[i];
        if (reader->unreadable_lines++ == 0)
            reader->first_unreadable_line = line->number;
        pc_detail(reader->session, "%s:%" PRIu64 ": cannot read all of: %.*s", reader->file,
                  line->number, PC_QUOTE(line->text));
    }
}

static bool starts_run_of_event(const struct pc_parsed_chunk *parsed, size_t sample)
{
    const struct pc_sample_label *labels = parsed->labels.items;
    return sample == 0 || !pc_text_equal(labels[sample].event, labels[sample - 1].event);
}

static struct profconv_error *learn_events(struct reader *reader,
                                           const struct pc_parsed_chunk *parsed)
{
    const struct profconv_sample *samples = parsed->draft.samples.items;
    for (size_t i = 0; i < parsed->labels.count; i++) {
        bool has_branches = samples[i].branch_count != 0;
        if (starts_run_of_event(parsed, i) || (has_branches && !samples[i - 1].branch_count))
            PC_TRY(pc_events_add(&reader->events, parsed->labels.items[i].event, has_branches));
    }
    return NULL;
}

static struct profconv_error *find_task(struct reader *reader, const struct pc_sample_label *label,
                                        struct profconv_sample *sample,
                                        struct profconv_sample_details *details)
{
    if (label->may_be_thread)
        sample->pid = pc_tasks_process_of(&reader->tasks, sample->pid);
    if (reader->consumer->wants & PROFCONV_WANT_PROCESSES) {
        PC_TRY(pc_threads_keep_name(&reader->tasks.threads, label->command, &details->command));
        pc_threads_describe(&reader->tasks.threads, sample->pid, details);
    }
    return pc_tasks_space(&reader->tasks, sample->pid, &sample->space);
}

/* Applies the changes, drops the samples of other events, and gives the rest their spaces. */
static struct profconv_error *resolve_samples(struct reader *reader, struct pc_parsed_chunk *parsed)
{
    struct pc_draft *draft = &parsed->draft;
    const struct pc_parsed_change *changes = parsed->changes.items;
    size_t kept = 0;
    const struct pc_event *event = NULL;
    for (size_t i = 0, next = 0;; i++) {
        for (; next < parsed->changes.count && changes[next].before_sample == i; next++)
            PC_TRY(pc_draft_apply(draft, &reader->tasks, &changes[next].change, kept));
        if (i == draft->samples.count)
            break;
        if (starts_run_of_event(parsed, i))
            event = pc_events_take(&reader->events, parsed->labels.items[i].event);
        if (!event)
            continue;
        draft->samples.items[kept] = draft->samples.items[i];
        draft->details.items[kept] = draft->details.items[i];
        draft->details.items[kept].event = event->key.length ? event->key.bytes : NULL;
        PC_TRY(find_task(reader, &parsed->labels.items[i], &draft->samples.items[kept],
                         &draft->details.items[kept]));
        kept++;
    }
    draft->samples.count = draft->details.count = kept;
    return NULL;
}

static struct profconv_error *resolve_chunk(void *data, unsigned worker, size_t item)
{
    (void)item;
    struct reader *reader = data;
    struct worker *own = &reader->workers[worker];
    count_unreadable_lines(reader, &own->parsed);
    reader->has_named_branches |= own->parsed.has_named_branches;
    reader->ending = own->parsed.ending;
    reader->last_line = own->parsed.last_line;
    PC_TRY(learn_events(reader, &own->parsed));
    PC_TRY(resolve_samples(reader, &own->parsed));
    PC_TRY(pc_rebaser_judge(&own->rebaser, &own->parsed.draft, &reader->offsets));
    own->stacks_are_offsets = reader->offsets.in_stacks;
    return NULL;
}

static struct profconv_error *consume_chunk(void *data, unsigned worker, size_t item)
{
    (void)item;
    struct reader *reader = data;
    struct worker *own = &reader->workers[worker];
    if (own->stacks_are_offsets)
        PC_TRY(pc_rebase_stacks(&own->rebaser, &own->parsed));
    return pc_consume(reader->consumer, worker, &own->parsed.draft);
}

static struct profconv_error *consume_chunk_in_order(void *data, unsigned worker, size_t item)
{
    (void)item;
    struct reader *reader = data;
    return pc_consume_in_order(reader->consumer, worker, &reader->workers[worker].parsed.draft);
}

static struct profconv_error *check_branches(const struct reader *reader)
{
    const char *form = NULL;
    if (reader->has_named_branches && !reader->events.any_has_branches)
        form = "symbols or instructions, as -F brstacksym and brstackinsn";
    else if (reader->offsets.in_branches > 0)
        form = "offsets into files, as -F brstackoff may";
    else
        return NULL;
    struct profconv_error *refusal =
        pc_error(UNSUPPORTED,
                 "its branch records are %s print them; run `perf script --show-mmap-events -F "
                 "ip,brstack`, or convert the perf.data",
                 form);
    return pc_unless_forced(reader->session, pc_error_in_file(refusal, reader->file));
}

/* A consumer that knows the code has settled the frames that matter to it. */
static void warn_of_guesses(const struct reader *reader)
{
    uint64_t frames = 0;
    for (unsigned i = 0; i < pc_worker_count(reader->session); i++)
        frames += reader->workers[i].rebaser.guessed_frames;
    if (frames && !reader->consumer->follows_call)
        pc_warn(reader->session,
                "%s: %" PRIu64
                " stack frames are offsets that fit several files, and the file was guessed; add "
                "-F +dso to perf script, or convert the perf.data",
                reader->file, frames);
}

static struct profconv_error *sum_up(const struct reader *reader)
{
    PC_TRY(check_branches(reader));
    warn_of_guesses(reader);
    if (reader->unreadable_lines)
        pc_warn(reader->session,
                "%s: %" PRIu64 " of %" PRIu64
                " lines could not be read, or only in part; the first "
                "is line %" PRIu64 ", and `session.details` lists them",
                reader->file, reader->unreadable_lines, reader->last_line,
                reader->first_unreadable_line);
    if (reader->ending == PC_ENDS_CUT ||
        (reader->ending == PC_ENDS_BEFORE_BRANCHES && reader->events.any_has_branches)) {
        struct profconv_error *refusal =
            pc_error(MALFORMED, "the trace is cut short in the middle of a record; run perf script "
                                "again, or use `session.force` to take what is there");
        PC_TRY(pc_unless_forced(reader->session,
                                pc_error_at_line(refusal, reader->file, reader->last_line, 0)));
    }
    return pc_events_finish(&reader->events, reader->file);
}

struct profconv_error *pc_script_read(const struct profconv_session *session,
                                      struct profconv_source *source,
                                      const struct profconv_read_options *options,
                                      const struct profconv_trace_consumer *consumer)
{
    PC_CLEANUP(reader_deinit) struct reader reader = {
        .session = session,
        .consumer = consumer,
        .file = profconv_source_name(source),
        .vector = pc_vector_parser(),
        .chunker = {.source = source,
                    .chunk_size = CHUNK_SIZE,
                    .last_boundary = pc_script_last_boundary},
        .events = {.session = session, .wanted = options->event},
    };
    PC_TRY(pc_new(&reader.workers, pc_worker_count(session)));
    for (unsigned i = 0; i < pc_worker_count(session); i++)
        reader.workers[i].rebaser = (struct pc_rebaser){.consumer = consumer, .worker = i};
    struct pc_pipeline pipeline = {
        .data = &reader,
        .take = take_chunk,
        .stages = {{.run = parse_chunk},
                   {.run = resolve_chunk, .in_order = true},
                   {.run = consume_chunk},
                   {.run = consumer->consume_in_order ? consume_chunk_in_order : NULL,
                    .in_order = true}},
    };
    PC_TRY(pc_consumer_begin(consumer, &reader.tasks, pc_worker_count(session)));
    PC_TRY(pc_pipeline_run(session, &pipeline));
    PC_TRY(sum_up(&reader));
    return pc_consumer_end(consumer);
}
