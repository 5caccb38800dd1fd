/* The calls that run a whole job. */
#include "job/output.h"
#include "job/output_path.h"
#include "job/results.h"
#include "support/io/files.h"
#include "support/io/sink.h"

#include <sys/stat.h>

static struct profconv_error *write_to_path(struct pc_job *job, const char *path)
{
    job->writes = true;
    job->output_path = path;
    struct stat status;
    bool exists = strcmp(path, "-") != 0 && stat(path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode))
        return pc_job_write_folder(job);
    if (!exists && *path && !*pc_base_name(path))
        return pc_error_in_file(
            pc_error(IO, "there is no such folder; make it first, or name a file"), path);
    PC_TRY(pc_check_replaceable(job->session, path));

    /* Opened first, so that a wrong path is told before the work and not after it. */
    PC_OWNED(sink) struct profconv_sink *sink = NULL;
    PC_TRY(profconv_sink_open_file(path, &sink));
    PC_TRY(pc_job_write(job, sink));
    return profconv_sink_commit(sink);
}

struct profconv_error *profconv_convert(const struct profconv_session *session, const char *input,
                                        const char *output,
                                        const struct profconv_job_options *options)
{
    PC_OWNED(session) struct profconv_session *own_session = NULL;
    PC_OWNED(inputs) struct profconv_inputs *inputs = NULL;
    PC_CLEANUP(pc_job_deinit) struct pc_job job = {0};
    if (!session)
        PC_TRY(profconv_session_create(NULL, &own_session));
    PC_TRY(profconv_inputs_create(&inputs));
    PC_TRY(profconv_inputs_add(inputs, input, 1));
    PC_TRY(pc_job_init(&job, session ? session : own_session, inputs, options));
    job.extension_chooses = !job.write.text;
    job.write.text |= strcmp(output, "-") == 0;
    return write_to_path(&job, output);
}

struct profconv_error *profconv_merge(const struct profconv_session *session,
                                      const struct profconv_inputs *inputs, const char *output,
                                      const struct profconv_job_options *options)
{
    PC_CLEANUP(pc_job_deinit) struct pc_job job = {0};
    PC_TRY(pc_job_init(&job, session, inputs, options));
    return write_to_path(&job, output);
}

struct profconv_error *profconv_merge_to_sink(const struct profconv_session *session,
                                              const struct profconv_inputs *inputs,
                                              struct profconv_sink *sink,
                                              const struct profconv_job_options *options)
{
    PC_CLEANUP(pc_job_deinit) struct pc_job job = {.writes = true};
    PC_TRY(pc_job_init(&job, session, inputs, options));
    return pc_job_write(&job, sink);
}

struct profconv_error *profconv_load(const struct profconv_session *session,
                                     const struct profconv_inputs *inputs,
                                     const struct profconv_job_options *options,
                                     struct profconv_profile **ret)
{
    PC_CLEANUP(pc_job_deinit) struct pc_job job = {0};
    PC_CLEANUP(pc_results_deinit) struct pc_results results = {0};
    PC_TRY(pc_job_init(&job, session, inputs, options));
    PC_TRY(pc_make_results(&job, false, &results));
    *ret = pc_take(&results.profiles.items[0]);
    return NULL;
}
