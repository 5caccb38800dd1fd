#include "job/job.h"

#include "binary/binary.h"
#include "support/io/source.h"

#define STEP_ADDRESS(name) &pc_step_##name,
static const struct pc_step *const built_in_steps[] = {PC_STEPS(STEP_ADDRESS) NULL};

static struct profconv_error *add_binary(struct pc_job *job, const char *path,
                                         const struct profconv_binary_options *options)
{
    PC_OWNED(binary) struct profconv_binary *binary = NULL;
    PC_TRY(pc_binary_open(job->session, path, options, &binary));
    PC_TRY(pc_vector_push(&job->settings.binaries, binary));
    binary = NULL;
    return NULL;
}

struct profconv_error *pc_job_open_binaries(struct pc_job *job)
{
    const struct profconv_job_options *options = &job->settings.job;
    PC_TRY(pc_vector_append(&job->settings.binaries, options->binaries, options->binary_count));
    for (size_t i = 0, mismatches = 0; i < options->binary_path_count; i++) {
        struct profconv_binary_options own = job->settings.binary;
        struct profconv_error *error = add_binary(job, options->binary_paths[i], &own);
        /* A debug file that was given must fit at least one. */
        if (mismatches + 1 < options->binary_path_count &&
            pc_drop_foreign_debug_file(&error, &own)) {
            mismatches++;
            error = add_binary(job, options->binary_paths[i], &own);
        }
        PC_TRY(error);
    }
    return NULL;
}

struct profconv_error *pc_job_load_binaries(const struct pc_job *job)
{
    for (size_t i = 0; i < job->settings.binaries.count; i++)
        PC_TRY(pc_binary_load_functions(job->settings.binaries.items[i]));
    return NULL;
}

static struct profconv_error *copy_settings(struct pc_settings *settings,
                                            const struct profconv_job_options *options)
{
    PC_TRY(pc_copy_options(&settings->job, options));
    PC_TRY(pc_copy_options(&settings->read, settings->job.read));
    PC_TRY(pc_copy_options(&settings->recording, settings->job.recording));
    PC_TRY(pc_copy_options(&settings->binary, settings->recording.binary));
    PC_TRY(pc_copy_options(&settings->refine, settings->job.refine));
    PC_TRY(pc_copy_options(&settings->transform, settings->job.transform));
    PC_TRY(pc_copy_options(&settings->thresholds, settings->transform.thresholds));
    PC_TRY(pc_copy_options(&settings->coverage, settings->job.coverage));
    PC_TRY(pc_copy_options(&settings->write, settings->job.write));
    if (settings->job.skip_bad_inputs)
        settings->read.flags |= PROFCONV_READ_DROP_OVERWRITTEN;
    settings->recording.binary = &settings->binary;
    settings->refine.recording = &settings->recording;
    return NULL;
}

struct profconv_error *pc_job_init(struct pc_job *job, const struct profconv_inputs *inputs,
                                   const struct profconv_job_options *options)
{
    job->steps = built_in_steps;
    PC_TRY(copy_settings(&job->settings, options));
    if (inputs->list.count == 0)
        return pc_error(USAGE, "there is no input");
    if (job->writes && job->settings.job.result_kinds)
        return pc_error(USAGE,
                        "only a job that loads takes the kinds of its result; give `write.format`");
    return pc_vector_append(&job->inputs, inputs->list.items, inputs->list.count);
}

void pc_job_deinit(struct pc_job *job)
{
    struct pc_settings *settings = &job->settings;
    for (size_t i = settings->job.binary_count; i < settings->binaries.count; i++)
        profconv_binary_close(pc_unconst(settings->binaries.items[i]));
    free(settings->binaries.items);
    free(job->inputs.items);
}

struct profconv_error *pc_if_strict(const struct pc_job *job, unsigned flag,
                                    struct profconv_error *objection)
{
    if (!objection || (job->settings.job.flags & flag) || pc_is_out_of_memory(objection))
        return objection;
    pc_warn(job->session, "%s", profconv_error_message(objection));
    profconv_error_destroy(objection);
    return NULL;
}

struct profconv_error *pc_observe_trace(const struct pc_job *job, struct profconv_source *source)
{
    const struct profconv_trace_consumer *observer = job->settings.job.observer;
    if (!observer)
        return NULL;
    PC_TRY(pc_source_spool(source));
    PC_TRY(profconv_trace_read(job->session, source, &job->settings.read, observer));
    pc_source_seek(source, 0);
    return NULL;
}
