#include "job/gather.h"

#include "job/route.h"
#include "job/shortcuts.h"
#include "support/base/workers.h"
#include "support/io/source.h"
#include "unwind/reading.h"

#include <sys/resource.h>

/* Smaller files are read side by side, one to a worker. Larger ones and traces take turns, each on
 * all workers, so that only one of them is in memory. Raw counter profiles after the first always
 * go side by side, since all of their reading but that of names takes one thread. */
enum { SMALL_FILE_SIZE = 4 << 20 };

/* The input that a worker holds. */
struct reading {
    struct profconv_source *opened, *source;
    const struct profconv_format *format;
    struct profconv_read_options options;
    unsigned kinds; /* the format's at first, and then the profile's own */
    struct pc_route route;
    struct pc_work work;
    struct pc_result result; /* has no profile until it is read */
    bool is_reused;          /* it was read into the worker's `reused` instead */
    struct profconv_error *error;
};

struct worker {
    struct reading reading;
    struct pc_reused_counters reused;
};

struct gathering {
    const struct pc_job *job;
    struct pc_gathered *gathered;
    struct worker *workers;
    size_t skipped;
    size_t empty_files;
    struct profconv_error *first_empty_file;
};

static void drop_stream(struct pc_gathered *gathered)
{
    if (gathered->stream_state)
        gathered->stream->stream.destroy(pc_take(&gathered->stream_state));
    gathered->stream = NULL;
    gathered->work.figures = (struct pc_step_figures){0};
}

void pc_gathered_deinit(struct pc_gathered *gathered)
{
    drop_stream(gathered);
    for (size_t i = 0; i < gathered->sums.count; i++)
        profconv_profile_destroy(gathered->sums.items[i].profile);
    free(gathered->sums.items);
}

static void reading_deinit(struct reading *reading)
{
    profconv_source_close(reading->opened);
    profconv_profile_destroy(reading->result.profile);
    profconv_error_destroy(reading->error);
    *reading = (struct reading){0};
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
    pc_profile_drop(*sum, ~pc_current_kinds(*sum));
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

static struct profconv_error *read_profile(const struct pc_job *job,
                                           const struct profconv_session *session,
                                           struct reading *reading)
{
    struct pc_result result = {0};
    PC_TRY(profconv_profile_read(session, reading->source, &reading->options, &result.profile));
    reading->result = result;
    reading->kinds = profconv_profile_kinds(result.profile);
    PC_TRY(pc_route_input(job, result.profile->name, reading->kinds, &reading->route));

    struct pc_step_call call = {.session = session, .settings = &job->settings};
    for (const struct pc_step *step;
         (step = reading->route.first) && step->scope == PC_EACH_INPUT;) {
        pc_work_add_step(job, &reading->work, step);
        PC_TRY(pc_job_load_binaries(job));
        PC_TRY(step->run(&call, &reading->result));
        PC_TRY(pc_find_route(job, step->to, &reading->route));
    }
    return NULL;
}

static struct profconv_error *begin_reading(const struct pc_job *job, const struct pc_input *input,
                                            struct worker *worker)
{
    struct reading *reading = &worker->reading;
    const struct profconv_format *format = NULL;
    PC_TRY(pc_input_open(job->session, input, &reading->opened, &reading->source));
    PC_TRY(pc_input_detect(job->session, reading->source, &job->settings.read, &format));
    reading->format = format;
    reading->options = job->settings.read;
    reading->options.format = format->name;
    PC_TRY(pc_kinds_to_read(job, format, &reading->kinds));
    PC_TRY(pc_route_input(job, profconv_source_name(reading->source), reading->kinds,
                          &reading->route));
    if (job->inputs.count == 1) {
        PC_TRY(pc_check_options_early(job, reading->kinds));
        return pc_open_for_text(job, reading->source, format, &reading->route,
                                &reading->result.profile);
    }

    struct profconv_session alone = pc_single_threaded(job->session);
    bool is_small =
        pc_source_is_seekable(reading->source) && pc_source_size(reading->source) < SMALL_FILE_SIZE;
    bool is_raw = pc_can_reuse_counters(format);
    /* A large first file becomes the sum, which saves a copy of it. */
    reading->is_reused = is_raw && (is_small || input != job->inputs.items);
    if (reading->is_reused)
        return pc_read_reused_counters(&alone, &worker->reused, reading->source, &reading->options,
                                       !is_small);
    bool is_read_now = reading->kinds != PROFCONV_TRACE && is_small;
    return is_read_now ? read_profile(job, &alone, reading) : NULL;
}

static struct profconv_error *begin_input(void *data, unsigned worker, size_t item)
{
    struct gathering *self = data;
    struct reading *reading = &self->workers[worker].reading;
    reading_deinit(reading);
    reading->error =
        begin_reading(self->job, &self->job->inputs.items[item], &self->workers[worker]);
    return NULL;
}

static struct profconv_error *prefer_stacks(const struct pc_job *job, struct reading *reading)
{
    bool has_stacks = false;
    PC_TRY(pc_trace_has_stacks(job->session, reading->source, &reading->options, &has_stacks));
    if (has_stacks)
        reading->route.first = &pc_step_trace_to_stacks;
    return NULL;
}

static struct profconv_error *add_trace(const struct gathering *self, struct reading *reading,
                                        uint64_t weight)
{
    const struct pc_job *job = self->job;
    struct pc_gathered *gathered = self->gathered;
    if (!reading->route.first)
        return pc_error(USAGE, "a recording cannot be copied here; name a file to write");
    if (gathered->stream)
        reading->route.first = gathered->stream;
    else if (job->settings.job.flags & PROFCONV_JOB_PREFER_STACKS)
        PC_TRY(prefer_stacks(job, reading));
    PC_TRY(pc_observe_trace(job, reading->source));
    struct pc_step_call call = {job->session, &job->settings, .figures = &gathered->work.figures};
    for (struct pc_route rest = reading->route; rest.first;) {
        call.last_step = rest.first;
        PC_TRY(pc_find_route(job, rest.first->to, &rest));
    }
    gathered->stream = reading->route.first;
    pc_work_add_step(job, &reading->work, gathered->stream);
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): prefer_stacks leaves a first step
    return gathered->stream->stream.add(&call, &gathered->stream_state, reading->source,
                                        &reading->options, weight);
}

static struct profconv_error *find_sum(struct pc_gathered *gathered, const struct pc_step *next,
                                       struct profconv_profile ***ret)
{
    size_t i = 0;
    while (i < gathered->sums.count && gathered->sums.items[i].next != next)
        i++;
    if (i == gathered->sums.count)
        PC_TRY(pc_vector_push(&gathered->sums, {.next = next}));
    *ret = &gathered->sums.items[i].profile;
    return NULL;
}

/* A large input may go straight into a sum that exists, without being held. */
static struct profconv_error *try_streaming(const struct gathering *self, struct reading *reading)
{
    const struct pc_gathered *gathered = self->gathered;
    if (gathered->sums.count != 1 || !gathered->sums.items[0].profile ||
        gathered->sums.items[0].next)
        return NULL;
    PC_TRY(pc_open_for_sum(self->job, reading->source, &reading->options,
                           gathered->sums.items[0].profile, &reading->result.profile));
    if (!reading->result.profile)
        return NULL;
    reading->kinds = profconv_profile_kinds(reading->result.profile);
    return pc_find_route(self->job, reading->kinds, &reading->route);
}

static struct profconv_error *add_reading(const struct gathering *self, struct worker *worker,
                                          uint64_t weight)
{
    const struct pc_job *job = self->job;
    struct reading *reading = &worker->reading;
    struct profconv_profile **profile = &reading->result.profile;
    struct profconv_profile **sum = NULL;
    PC_TRY(pc_take(&reading->error));
    if (reading->kinds == PROFCONV_TRACE)
        return add_trace(self, reading, weight);

    struct profconv_session alone = pc_single_threaded(job->session);
    const struct profconv_session *session = *profile ? &alone : job->session;
    if (!*profile && !reading->is_reused)
        PC_TRY(try_streaming(self, reading));
    if (!*profile && !reading->is_reused)
        PC_TRY(read_profile(job, session, reading));
    PC_TRY(find_sum(self->gathered, reading->route.first, &sum));
    pc_bound_temporal_traces(&job->settings, *profile ? *profile : &worker->reused.profile);
    if (reading->is_reused) {
        PC_TRY(pc_complete_reused_counters(session, &worker->reused, *sum));
        return merge_into_sum(session, sum, &worker->reused.profile, weight);
    }
    struct profconv_error *error = pc_add_to_sum(session, sum, profile, weight);
    if (session != &alone)
        profconv_profile_destroy(pc_take(profile));
    return error;
}

static struct profconv_error *add_input(void *data, unsigned worker, size_t item)
{
    struct gathering *self = data;
    const struct pc_job *job = self->job;
    struct pc_gathered *gathered = self->gathered;
    struct reading *reading = &self->workers[worker].reading;
    PC_OWNED(error) struct profconv_error *error =
        add_reading(self, &self->workers[worker], job->inputs.items[item].weight);
    if (!error) {
        gathered->work.input_kinds |= reading->kinds;
        gathered->work.steps |= reading->work.steps;
    }
    if (!error && job->inputs.count == 1) {
        gathered->format = reading->format;
        gathered->file_size = pc_source_size(reading->source);
    }
    profconv_source_close(pc_take(&reading->opened));
    if (!error || !pc_concerns_one_input(error))
        return pc_take(&error);

    bool is_empty_file = !reading->format && profconv_error_code(error) == PROFCONV_ERROR_EMPTY;
    if (job->settings.job.skip_bad_inputs)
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
    struct pc_work *work = &self->gathered->work;
    if (self->empty_files && !pc_empty_files_are_usual(work->input_kinds))
        return pc_take(&self->first_empty_file);
    if (self->empty_files)
        pc_warn(self->job->session, "skipped %zu empty file%s, first %s", self->empty_files,
                self->empty_files == 1 ? "" : "s", profconv_error_file(self->first_empty_file));
    if (self->skipped == self->job->inputs.count)
        return pc_error(EMPTY, "every input was skipped, so there is nothing to write");
    work->skipped_inputs = self->skipped > self->empty_files;
    if (!(work->input_kinds & PROFCONV_TRACE))
        drop_stream(self->gathered);
    return NULL;
}

/* Each worker keeps an input open, and together they take at most a quarter of the descriptors. */
static struct profconv_session within_descriptor_limit(const struct profconv_session *session)
{
    struct profconv_session limited = *session;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        limited.options.threads =
            (uint32_t)pc_min(pc_worker_count(session), pc_max(limit.rlim_cur / 4, 1));
    return limited;
}

struct profconv_error *pc_gather(const struct pc_job *job, struct pc_gathered *gathered)
{
    PC_OWNED(profile) struct profconv_profile *unread = NULL;
    PC_TRY(pc_sum_counters_in_files(job, &unread));
    if (unread) {
        struct profconv_profile **sum = NULL;
        gathered->work.input_kinds = profconv_profile_kinds(unread);
        PC_TRY(find_sum(gathered, NULL, &sum));
        *sum = pc_take(&unread);
        return NULL;
    }
    struct profconv_session session = within_descriptor_limit(job->session);
    struct gathering self = {.job = job, .gathered = gathered};
    PC_TRY(pc_new(&self.workers, pc_worker_count(&session)));
    struct pc_pipeline pipeline = {
        .data = &self,
        .item_count = job->inputs.count,
        .stages = {{.run = begin_input}, {.run = add_input, .in_order = true}},
    };
    struct profconv_error *error = pc_pipeline_run(&session, &pipeline);
    if (!error)
        error = judge_skipped(&self);
    for (unsigned i = 0; i < pc_worker_count(&session); i++) {
        reading_deinit(&self.workers[i].reading);
        pc_reused_counters_deinit(&self.workers[i].reused);
    }
    free(self.workers);
    profconv_error_destroy(self.first_empty_file);
    return error;
}
