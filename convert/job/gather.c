#include "job/gather.h"

#include "instr/raw.h"
#include "job/route.h"
#include "registry.h"
#include "support/base/workers.h"
#include "support/io/source.h"

#include <profconv/symbolize.h>

/* Smaller files are read side by side, one to a worker. Larger ones and traces take turns, each on
 * all workers, so that only one of them is in memory. Raw counter profiles always go side by side,
 * since most of their reading takes one thread. */
enum { SMALL_FILE_SIZE = 4 << 20 };

/* The input that a worker holds. */
struct reading {
    struct profconv_source *opened, *source;
    const struct profconv_format *format;
    struct profconv_read_options options;
    unsigned kinds;
    struct profconv_profile *profile; /* NULL until it is read */
    bool is_raw_counters;             /* it was read into the worker's `raw_counters` instead */
    struct profconv_error *error;
};

/* Raw counter profiles come by the thousand. A worker reads each into the same memory, with the
 * names that it knows from those before, and they are merged from there. */
struct worker {
    struct reading reading;
    struct pc_raw_reader raw_reader;
    struct pc_counters *raw_counters;
};

struct gathering {
    const struct pc_job *job;
    struct pc_gathered *gathered;
    struct worker *workers;
    struct profconv_number max_traces; /* bounds the sum while it grows */
    bool has_trace;
    size_t skipped;
    size_t empty_files;
    struct profconv_error *first_empty_file;
};

void pc_gathered_deinit(struct pc_gathered *gathered)
{
    profconv_unwinder_destroy(gathered->unwinder);
    profconv_profile_destroy(gathered->counts);
    profconv_profile_destroy(gathered->profile);
}

static void reading_deinit(struct reading *reading)
{
    profconv_source_close(reading->opened);
    profconv_profile_destroy(reading->profile);
    profconv_error_destroy(reading->error);
    *reading = (struct reading){0};
}

static void worker_deinit(struct worker *worker)
{
    reading_deinit(&worker->reading);
    pc_raw_reader_deinit(&worker->raw_reader);
    if (worker->raw_counters)
        pc_counters_destroy(worker->raw_counters);
}

static struct profconv_error *merge_into_sum(const struct profconv_session *session,
                                             struct profconv_profile **sum,
                                             const struct profconv_profile *profile,
                                             uint64_t weight)
{
    if (!*sum)
        PC_TRY(profconv_profile_create(profile->name, sum));
    /* What described the first file does not describe the sum. */
    (*sum)->format = NULL;
    (*sum)->file_size = 0;
    if ((*sum)->raw_heap)
        pc_raw_heap_destroy(pc_take(&(*sum)->raw_heap));
    return profconv_profile_merge(session, *sum, profile, weight);
}

struct profconv_error *pc_add_to_sum(const struct profconv_session *session,
                                     struct profconv_profile **sum,
                                     struct profconv_profile **profile, uint64_t weight)
{
    if (*sum || weight != 1)
        return merge_into_sum(session, sum, *profile, weight);
    *sum = pc_take(profile);
    return NULL;
}

static struct profconv_error *check_route(const struct pc_job *job, const struct reading *reading,
                                          unsigned kinds)
{
    struct pc_route route;
    return pc_error_in_file(pc_find_route(job, kinds, &route),
                            profconv_source_name(reading->source));
}

static struct profconv_error *read_profile(const struct pc_job *job,
                                           const struct profconv_session *session,
                                           struct reading *reading)
{
    struct profconv_profile *profile = NULL;
    PC_TRY(profconv_profile_read(session, reading->source, &reading->options, &profile));
    reading->profile = profile;
    PC_TRY(check_route(job, reading, profconv_profile_kinds(reading->profile)));
    if (!reading->profile->raw_heap)
        return NULL;
    return pc_error_in_file(profconv_symbolize_heap(session, job->binaries.items,
                                                    job->binaries.count, reading->profile),
                            reading->profile->name);
}

static struct profconv_error *read_raw_counters(const struct pc_job *job, struct worker *worker)
{
    if (!worker->raw_counters)
        PC_TRY(pc_counters_create(&worker->raw_counters));
    pc_counters_clear(worker->raw_counters);
    worker->reading.is_raw_counters = true;
    struct profconv_session alone = pc_single_threaded(job->session);
    return pc_raw_read(&alone, &worker->raw_reader, worker->reading.source, worker->raw_counters);
}

static struct profconv_error *refuse_foreign_file(struct profconv_source *source)
{
    const struct pc_foreign_file *foreign = NULL;
    PC_TRY(pc_identify_foreign_file(source, &foreign));
    if (!foreign)
        return NULL;
    return pc_error_in_file(
        pc_error(UNSUPPORTED, "%s, not a profile or recording; %s", foreign->what,
                 foreign->is_binary ? "name the profiled binary in `job.binary_paths`"
                                    : "unpack it first"),
        profconv_source_name(source));
}

static struct profconv_error *begin_reading(const struct pc_job *job, const struct pc_input *input,
                                            struct worker *worker)
{
    struct reading *reading = &worker->reading;
    const struct profconv_format *format = NULL;
    PC_TRY(pc_input_open(job->session, input, &reading->opened, &reading->source));
    PC_OWNED(error) struct profconv_error *unknown =
        profconv_format_detect(job->session, reading->source, &job->read, &format);
    if (unknown && profconv_error_code(unknown) == PROFCONV_ERROR_UNSUPPORTED)
        PC_TRY(refuse_foreign_file(reading->source));
    PC_TRY(pc_take(&unknown));
    reading->format = format;
    reading->options = job->read;
    reading->options.format = format->name;
    reading->kinds = format->read ? format->kinds & ~(unsigned)PROFCONV_TRACE : PROFCONV_TRACE;
    PC_TRY(check_route(job, reading, reading->kinds));

    if (job->inputs->list.count == 1)
        return NULL;
    if (format == &pc_format_profraw)
        return read_raw_counters(job, worker);
    bool is_small =
        pc_source_is_seekable(reading->source) && pc_source_size(reading->source) < SMALL_FILE_SIZE;
    if (!format->read || !is_small)
        return NULL;
    struct profconv_session alone = pc_single_threaded(job->session);
    return read_profile(job, &alone, reading);
}

static struct profconv_error *begin_input(void *data, unsigned worker, size_t item)
{
    struct gathering *self = data;
    struct reading *reading = &self->workers[worker].reading;
    reading_deinit(reading);
    reading->error =
        begin_reading(self->job, &self->job->inputs->list.items[item], &self->workers[worker]);
    return NULL;
}

static struct profconv_error *add_trace(const struct pc_job *job, struct reading *reading,
                                        uint64_t weight, struct profconv_unwinder **unwinder)
{
    if (job->options.observer) {
        PC_TRY(pc_source_spool(reading->source));
        PC_TRY(profconv_trace_read(job->session, reading->source, &reading->options,
                                   job->options.observer));
        pc_source_seek(reading->source, 0);
    }
    if (!*unwinder)
        PC_TRY(profconv_unwinder_create(job->session, job->binaries.items, job->binaries.count,
                                        &job->recording, unwinder));
    return profconv_unwinder_read(*unwinder, reading->source, &reading->options, weight);
}

static struct profconv_error *add_raw_counters(const struct gathering *self, struct worker *worker,
                                               uint64_t weight)
{
    struct profconv_profile lent = {
        .name = pc_unconst(worker->raw_counters->origin.name),
        .counters = worker->raw_counters,
    };
    lent.counters->traces.limit = self->max_traces;
    return merge_into_sum(self->job->session, &self->gathered->profile, &lent, weight);
}

static struct profconv_error *add_reading(const struct gathering *self, struct worker *worker,
                                          uint64_t weight)
{
    const struct pc_job *job = self->job;
    struct pc_gathered *gathered = self->gathered;
    struct reading *reading = &worker->reading;
    PC_TRY(pc_take(&reading->error));
    if (reading->is_raw_counters)
        return add_raw_counters(self, worker, weight);
    if (reading->kinds == PROFCONV_TRACE)
        return add_trace(job, reading, weight, &gathered->unwinder);

    struct profconv_session alone = pc_single_threaded(job->session);
    const struct profconv_session *session = reading->profile ? &alone : job->session;
    if (!reading->profile)
        PC_TRY(read_profile(job, session, reading));
    if (reading->profile->counters)
        reading->profile->counters->traces.limit = self->max_traces;
    bool is_counts = reading->profile->address_counts != NULL;
    struct profconv_error *error = pc_add_to_sum(
        session, is_counts ? &gathered->counts : &gathered->profile, &reading->profile, weight);
    if (session != &alone)
        profconv_profile_destroy(pc_take(&reading->profile));
    return error;
}

static struct profconv_error *add_input(void *data, unsigned worker, size_t item)
{
    struct gathering *self = data;
    const struct pc_job *job = self->job;
    struct reading *reading = &self->workers[worker].reading;
    PC_OWNED(error) struct profconv_error *error =
        add_reading(self, &self->workers[worker], job->inputs->list.items[item].weight);
    self->has_trace |= !error && reading->kinds == PROFCONV_TRACE;
    if (!error && job->inputs->list.count == 1) {
        self->gathered->format = reading->format;
        self->gathered->file_size = pc_source_size(reading->source);
    }
    profconv_source_close(pc_take(&reading->opened));
    if (!error || !pc_concerns_one_input(error))
        return pc_take(&error);

    bool is_empty_file = !reading->kinds && profconv_error_code(error) == PROFCONV_ERROR_EMPTY;
    if (job->options.skip_bad_inputs)
        pc_warn(job->session, "skipped %s", profconv_error_message(error));
    else if (!is_empty_file)
        return pc_take(&error);
    else if (self->empty_files++ == 0)
        self->first_empty_file = pc_take(&error);
    self->skipped++;
    return NULL;
}

static struct profconv_error *judge_skipped(struct gathering *self)
{
    const struct profconv_profile *profile = self->gathered->profile;
    /* An instrumented program leaves an empty file when it ends without running its exit handlers,
     * so among counter profiles those are no fault. */
    if (self->empty_files && !(profile && profile->counters))
        return pc_take(&self->first_empty_file);
    if (self->empty_files)
        pc_warn(self->job->session, "skipped %zu empty file%s, first %s", self->empty_files,
                self->empty_files == 1 ? "" : "s", profconv_error_file(self->first_empty_file));
    if (self->skipped == self->job->inputs->list.count)
        return pc_error(EMPTY, "every input was skipped, so there is nothing to write");
    if (!self->has_trace)
        profconv_unwinder_destroy(pc_take(&self->gathered->unwinder));
    return NULL;
}

struct profconv_error *pc_gather(const struct pc_job *job, struct pc_gathered *gathered)
{
    struct profconv_transform_options transform;
    PC_TRY(pc_copy_options(&transform, job->options.transform));
    struct gathering self = {.job = job, .gathered = gathered, .max_traces = transform.max_traces};
    PC_TRY(pc_new(&self.workers, pc_worker_count(job->session)));
    struct pc_pipeline pipeline = {
        .data = &self,
        .item_count = job->inputs->list.count,
        .stages = {{.run = begin_input}, {.run = add_input, .in_order = true}},
    };
    struct profconv_error *error = pc_pipeline_run(job->session, &pipeline);
    if (!error)
        error = judge_skipped(&self);
    for (unsigned i = 0; i < pc_worker_count(job->session); i++)
        worker_deinit(&self.workers[i]);
    free(self.workers);
    profconv_error_destroy(self.first_empty_file);
    return error;
}
