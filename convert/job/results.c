#include "job/results.h"

#include "job/gather.h"
#include "job/route.h"
#include "job/steps/density.h"
#include "transform/editing/editing.h"
#include "transform/emptiness.h"

#include <profconv/report.h>
#include <profconv/samples.h>
#include <profconv/stacks.h>
#include <profconv/symbolize.h>

struct run {
    const struct pc_job *job;
    struct pc_gathered gathered;
    struct pc_step_call call;
    pc_results *results;
};

void pc_results_deinit(pc_results *results)
{
    for (size_t i = 0; i < results->count; i++) {
        profconv_profile_destroy(results->items[i].profile);
        free(results->items[i].binary_name);
    }
    free(results->items);
}

static void run_init(struct run *self, const struct pc_job *job, pc_results *results)
{
    self->job = job;
    self->results = results;
    self->call = (struct pc_step_call){job->session, &job->settings,
                                       .figures = &self->gathered.work.figures};
}

static void run_deinit(struct run *self)
{
    pc_gathered_deinit(&self->gathered);
}

static const char *kind_name(const struct profconv_profile *profile)
{
    return profconv_kind_name(pc_first_kind(pc_current_kinds(profile)));
}

/* It joins what the traces gave, so that the next step sees all of a binary's counts. */
static struct profconv_error *add_sum_of_one_binary(struct run *self, struct profconv_profile **sum)
{
    const struct pc_settings *settings = &self->job->settings;
    pc_results *results = self->results;
    if (settings->binaries.count > 1 || results->count > 1)
        return pc_error_in_file(pc_error(USAGE,
                                         "this %s does not say which binary it is of; give one "
                                         "binary at a time in `job.binary_paths`",
                                         kind_name(*sum)),
                                (*sum)->name);
    if (results->count && pc_current_kinds(results->items[0].profile) == pc_current_kinds(*sum)) {
        PC_OWNED(profile) struct profconv_profile *added = pc_take(sum);
        return pc_add_to_sum(self->job->session, &results->items[0].profile, &added, 1);
    }
    PC_TRY(pc_vector_push(
        results, {*sum, .binary = settings->binaries.count ? settings->binaries.items[0] : NULL}));
    *sum = NULL;
    return NULL;
}

/* It goes first, so that the others are added to what was read. */
static struct profconv_error *add_other_sum(struct run *self, struct profconv_profile **sum)
{
    const struct pc_settings *settings = &self->job->settings;
    pc_results *results = self->results;
    PC_TRY(pc_vector_append(results, NULL, 1));
    memmove(results->items + 1, results->items, (results->count - 1) * sizeof *results->items);
    struct pc_result *result = results->items;
    *result = (struct pc_result){.profile = pc_take(sum)};

    for (size_t i = 0; i < settings->binaries.count && pc_profile_has_bare_guids(result->profile);
         i++)
        PC_TRY(profconv_recover_names(self->job->session, settings->binaries.items[i],
                                      result->profile));
    if (!settings->job.refine_samples)
        return NULL;
    pc_work_add_step(self->job, &self->gathered.work, &pc_step_refine);
    return pc_step_refine.run(&self->call, result);
}

static struct profconv_error *collect(struct run *self)
{
    struct pc_gathered *gathered = &self->gathered;
    if (gathered->stream)
        PC_TRY(gathered->stream->stream.finish(&self->call, gathered->stream_state, self->results));
    for (size_t i = 0; i < gathered->sums.count; i++) {
        struct profconv_profile **sum = &gathered->sums.items[i].profile;
        if (*sum && pc_is_of_one_binary(self->job, pc_current_kinds(*sum)))
            PC_TRY(add_sum_of_one_binary(self, sum));
    }
    self->call.result_count = self->results->count;
    for (size_t i = 0; i < gathered->sums.count; i++) {
        if (gathered->sums.items[i].profile)
            PC_TRY(add_other_sum(self, &gathered->sums.items[i].profile));
    }
    return NULL;
}

static bool lacks_binary(const struct pc_job *job, const struct pc_step *step,
                         const struct pc_result *result)
{
    return step->binary == PC_NEEDS_BINARY &&
           (step->scope == PC_EACH_BINARY ? !result->binary : !job->settings.binaries.count);
}

static struct profconv_error *take_steps(struct run *self, struct pc_result *result)
{
    const struct pc_job *job = self->job;
    bool may_stop_early = !job->writes && !job->settings.job.result_kinds;
    for (unsigned kinds = pc_current_kinds(result->profile); result->profile;) {
        struct pc_route route;
        PC_TRY(pc_find_route(job, kinds, &route));
        const struct pc_step *step = route.first;
        if (!step || (may_stop_early && lacks_binary(job, step, result)))
            return NULL;
        if (lacks_binary(job, step, result))
            return pc_error_in_file(pc_error(UNSUPPORTED,
                                             "this %s needs its binary; give `job.binary_paths`",
                                             kind_name(result->profile)),
                                    result->profile->name);
        pc_work_add_step(job, &self->gathered.work, step);
        PC_TRY(step->run(&self->call, result));
        kinds = step->to;
    }
    return NULL;
}

static void remove_left_out(pc_results *results)
{
    size_t kept = 0;
    for (size_t i = 0; i < results->count; i++) {
        if (results->items[i].profile)
            results->items[kept++] = results->items[i];
        else
            free(results->items[i].binary_name);
    }
    results->count = kept;
}

static struct profconv_error *rename_profile(struct profconv_profile *profile, const char *name)
{
    pc_free_owned(&profile->name);
    return pc_copy_string(name, &profile->name);
}

static struct profconv_error *name_for_binary(const struct pc_job *job, struct pc_result *result)
{
    if (!result->binary)
        return pc_error_in_file(
            pc_error(IO, "is a folder, which only recordings can be written to; name a file"),
            job->output_path);
    return rename_profile(result->profile, result->binary_name
                                               ? result->binary_name
                                               : profconv_binary_path(result->binary));
}

static struct profconv_error *add_to_first(struct run *self, struct pc_result *result)
{
    struct profconv_profile **sum = &self->results->items[0].profile;
    if (self->call.result_count > 1 && pc_is_of_one_binary(self->job, pc_current_kinds(*sum)))
        return pc_error(USAGE, "one %s holds one binary; write to a folder", kind_name(*sum));
    PC_OWNED(error) struct profconv_error *error =
        pc_add_to_sum(self->job->session, sum, &result->profile, 1);
    profconv_profile_destroy(pc_take(&result->profile));
    if (!error || self->call.result_count <= 1 ||
        profconv_error_code(error) != PROFCONV_ERROR_MISMATCH)
        return pc_take(&error);
    return pc_error_in_file(pc_error(MISMATCH,
                                     "%s; write to a folder, where each binary gets its own",
                                     profconv_error_cause(error)),
                            profconv_error_file(error));
}

static struct profconv_error *join(struct run *self)
{
    pc_results *results = self->results;
    for (size_t i = 1; i < results->count; i++)
        PC_TRY(add_to_first(self, &results->items[i]));
    remove_left_out(results);
    struct profconv_profile *sum = results->items[0].profile;
    sum->format = self->gathered.format;
    sum->file_size = self->gathered.file_size;
    return rename_profile(sum, self->job->inputs.items[0].name);
}

static struct profconv_error *make_profiles(struct run *self, bool per_binary)
{
    const struct pc_job *job = self->job;
    pc_results *results = self->results;
    PC_TRY(pc_gather(job, &self->gathered));
    PC_TRY(pc_job_load_binaries(job));
    PC_TRY(collect(self));
    for (size_t i = 0; i < results->count; i++)
        PC_TRY(take_steps(self, &results->items[i]));
    remove_left_out(results);
    if (results->count == 0)
        return pc_error(EMPTY, "no sample lies in code with debug information; build with -g");
    return per_binary ? NULL : join(self);
}

static struct profconv_error *choose_unit(const struct pc_job *job,
                                          struct profconv_profile *profile)
{
    const char *unit = job->settings.job.stack_unit;
    return unit && profile->call_stacks ? profconv_stacks_choose_unit(profile, unit) : NULL;
}

static struct profconv_error *check_profiles(struct run *self, bool per_binary)
{
    const struct pc_job *job = self->job;
    pc_results *results = self->results;
    for (size_t i = 0; i < results->count; i++) {
        struct profconv_profile *profile = results->items[i].profile;
        self->gathered.work.result_kinds |= pc_current_kinds(profile);
        self->gathered.work.result_traits |= profconv_samples_traits(profile);
        if (per_binary)
            PC_TRY(name_for_binary(job, &results->items[i]));
        /* Tracefiles take no step, which would have applied these options. */
        if ((self->gathered.work.input_kinds & PROFCONV_COVERAGE) && job->settings.job.coverage)
            PC_TRY(profconv_cover(job->session, job->settings.job.binary_paths,
                                  job->settings.job.binary_path_count, &job->settings.coverage,
                                  profile));
        PC_TRY(choose_unit(job, profile));
        if (job->writes)
            PC_TRY(pc_require_functions_to_write(job->session, profile));
    }
    return pc_check_unused_options(job, &self->gathered.work);
}

/* Returns `error`, which the outcome explains, or else the callback's own. */
static struct profconv_error *tell_outcome(const struct run *self, struct profconv_error *error)
{
    const struct profconv_job_options *options = &self->job->settings.job;
    const struct pc_step_figures *figures = &self->gathered.work.figures;
    if (!options->on_outcome || (error && !figures->account))
        return error;
    struct profconv_outcome outcome = {
        .account = figures->account,
        .refusal = error ? profconv_error_message(error) : NULL,
        .density = -1,
        .enough_density =
            options->enough_density > 0 ? options->enough_density : PROFCONV_ENOUGH_DENSITY,
        .is_estimate = figures->plain_samples,
    };
    if (!error)
        PC_TRY(pc_measure_density(&self->call, self->results, &outcome));
    PC_OWNED(error) struct profconv_error *objection = options->on_outcome(options->data, &outcome);
    return error ? error : pc_take(&objection);
}

static struct profconv_error *make(struct run *self, bool per_binary)
{
    PC_TRY(make_profiles(self, per_binary));
    return check_profiles(self, per_binary);
}

/* One input, as if the job had no other. A recording tells its own outcome. */
static struct profconv_error *make_alone(struct run *whole, struct pc_input input,
                                         struct profconv_profile **ret)
{
    struct pc_job job = *whole->job;
    input.weight = 1;
    job.inputs = (pc_input_list){.items = &input, .count = 1};
    /* An option may be meant for another input, which the whole job judges. */
    job.settings.job.flags &= ~(uint32_t)(PROFCONV_JOB_STRICT_STEPS | PROFCONV_JOB_STRICT_OUTPUT);
    job.settings.job.skip_bad_inputs = false;
    PC_CLEANUP(pc_results_deinit) pc_results results = {0};
    PC_CLEANUP(run_deinit) struct run self = {0};
    run_init(&self, &job, &results);
    PC_TRY(make_profiles(&self, false));
    struct profconv_profile *profile = results.items[0].profile;
    const struct pc_work *work = &self.gathered.work;
    if (work->figures.account && job.settings.binaries.count != 1 &&
        pc_is_of_one_binary(&job, pc_current_kinds(profile)))
        return pc_error(USAGE, "one %s holds one binary; name it in `job.binary_paths`",
                        kind_name(profile));
    PC_TRY(choose_unit(&job, profile));
    if (work->figures.account)
        PC_TRY(tell_outcome(&self, NULL));
    struct pc_work *all = &whole->gathered.work;
    all->input_kinds |= work->input_kinds;
    all->steps |= work->steps;
    all->figures.unwinds_contexts |= work->figures.unwinds_contexts;
    all->figures.refines_contexts |= work->figures.refines_contexts;
    *ret = pc_take(&results.items[0].profile);
    return NULL;
}

static struct profconv_error *add_normalized(struct run *self, struct pc_input input,
                                             struct pc_normalizer *normalizer)
{
    const struct profconv_session *session = self->job->session;
    struct profconv_profile **sum = &self->results->items[0].profile;
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    PC_TRY(make_alone(self, input, &profile));
    PC_TRY(pc_normalize_next(session, normalizer, *sum, profile));
    return pc_add_to_sum(session, sum, &profile, input.weight);
}

static struct profconv_error *make_normalized(struct run *self, bool per_binary)
{
    const struct pc_job *job = self->job;
    if (per_binary)
        return pc_error(USAGE, "normalized inputs make one profile; name a file to write");
    struct pc_normalizer normalizer = {0};
    for (size_t i = 0; i < job->inputs.count; i++)
        pc_add_count(&normalizer.weight_sum, job->inputs.items[i].weight);
    PC_TRY(pc_vector_append(self->results, NULL, 1));
    for (size_t i = 0; i < job->inputs.count; i++) {
        PC_OWNED(error) struct profconv_error *error =
            add_normalized(self, job->inputs.items[i], &normalizer);
        if (error && !(job->settings.job.skip_bad_inputs && pc_concerns_one_input(error)))
            return pc_take(&error);
        if (error)
            pc_warn(job->session, "skipped %s", profconv_error_message(error));
        self->gathered.work.skipped_inputs |= error != NULL;
    }
    if (!self->results->items[0].profile)
        return pc_error(EMPTY, "every input was skipped, so there is nothing to write");
    PC_TRY(pc_normalize_sum(job->session, &normalizer, self->results->items[0].profile));
    PC_TRY(check_profiles(self, false));
    return self->gathered.work.input_kinds & PROFCONV_TRACE ? NULL : tell_outcome(self, NULL);
}

struct profconv_error *pc_make_results(const struct pc_job *job, bool per_binary,
                                       pc_results *results)
{
    PC_CLEANUP(run_deinit) struct run self = {0};
    run_init(&self, job, results);
    if (job->settings.job.flags & PROFCONV_JOB_NORMALIZE)
        PC_TRY(make_normalized(&self, per_binary));
    else
        PC_TRY(tell_outcome(&self, make(&self, per_binary)));
    for (size_t i = 0; i < results->count; i++)
        PC_TRY(
            profconv_transform(job->session, results->items[i].profile, &job->settings.transform));
    return NULL;
}
