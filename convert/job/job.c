#include "job/job.h"

#include "binary/binary.h"

static struct profconv_error *add_binary(struct pc_job *job, const char *path,
                                         const struct profconv_binary_options *options)
{
    PC_OWNED(binary) struct profconv_binary *binary = NULL;
    PC_TRY(profconv_binary_open(job->session, path, options, &binary));
    PC_TRY(pc_vector_push(&job->binaries, binary));
    binary = NULL;
    return NULL;
}

/* A debug file that was given must be that of one binary, and the others find their own. */
static struct profconv_error *open_binaries(struct pc_job *job)
{
    const struct profconv_job_options *options = &job->options;
    struct profconv_binary_options searching;
    PC_TRY(pc_copy_options(&searching, job->recording.binary));
    bool has_debug_file = searching.debug_binary != NULL;
    searching.debug_binary = NULL;

    PC_TRY(pc_vector_append(&job->binaries, options->binaries, options->binary_count));
    for (size_t i = 0, mismatchs = 0; i < options->binary_path_count; i++) {
        struct profconv_error *error =
            add_binary(job, options->binary_paths[i], job->recording.binary);
        if (error && has_debug_file && profconv_error_code(error) == PROFCONV_ERROR_MISMATCH &&
            ++mismatchs < options->binary_path_count) {
            profconv_error_destroy(error);
            error = add_binary(job, options->binary_paths[i], &searching);
        }
        PC_TRY(error);
    }
    return NULL;
}

struct profconv_error *pc_job_init(struct pc_job *job, const struct profconv_session *session,
                                   const struct profconv_inputs *inputs,
                                   const struct profconv_job_options *options)
{
    job->session = session;
    job->inputs = inputs;
    PC_TRY(pc_copy_options(&job->options, options));
    PC_TRY(pc_copy_options(&job->read, job->options.read));
    PC_TRY(pc_copy_options(&job->recording, job->options.recording));
    PC_TRY(pc_copy_options(&job->refine, job->options.refine));
    PC_TRY(pc_copy_options(&job->write, job->options.write));
    job->refine.recording = &job->recording;
    if (inputs->list.count == 0)
        return pc_error(USAGE, "there is no input");
    return open_binaries(job);
}

void pc_job_deinit(struct pc_job *job)
{
    for (size_t i = job->options.binary_count; i < job->binaries.count; i++)
        profconv_binary_close(pc_unconst(job->binaries.items[i]));
    free(job->binaries.items);
}
