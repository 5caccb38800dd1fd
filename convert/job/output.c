#include "job/output.h"

#include "job/results.h"
#include "job/route.h"
#include "registry.h"
#include "support/io/files.h"
#include "support/io/sink.h"
#include "support/io/source.h"
#include "transform/size_limit.h"

static struct profconv_error *copy_trace(const struct pc_job *job, const struct pc_input *input,
                                         const struct profconv_trace_consumer *writer)
{
    PC_OWNED(source) struct profconv_source *opened = NULL;
    struct profconv_source *source = NULL;
    const struct profconv_format *format = NULL;
    struct pc_route route;
    if (input->weight != 1 || job->recording.pid.given || job->recording.ignore_stacks)
        return pc_error(
            USAGE,
            "a recording is copied as it is; leave out weights, --pid and --ignore-stack-samples");
    PC_TRY(pc_input_open(job->session, input, &opened, &source));
    PC_TRY(profconv_format_detect(job->session, source, &job->read, &format));
    PC_TRY(pc_error_in_file(pc_find_route(job, format->kinds, &route), input->name));
    return profconv_trace_read(job->session, source, &job->read, writer);
}

static struct profconv_error *copy_traces(const struct pc_job *job,
                                          const struct profconv_format *format,
                                          struct profconv_sink *sink)
{
    struct profconv_trace_consumer writer = {.size = sizeof writer};
    if (job->options.on_outcome)
        PC_TRY(
            job->options.on_outcome(job->options.data, &(struct profconv_outcome){.density = -1}));
    PC_TRY(format->open_trace_writer(job->session, sink, &writer));
    struct profconv_error *error = NULL;
    for (size_t i = 0; i < job->inputs->list.count && !error; i++)
        error = copy_trace(job, &job->inputs->list.items[i], &writer);
    PC_OWNED(error) struct profconv_error *closing = format->close_trace_writer(&writer, !error);
    return error ? error : pc_take(&closing);
}

static struct profconv_error *
write_result(const struct pc_job *job, struct profconv_profile *profile, struct profconv_sink *sink)
{
    struct pc_route route;
    PC_TRY(pc_error_in_file(pc_find_route(job, profconv_profile_kinds(profile), &route),
                            profile->name));
    struct profconv_write_options options = job->write;
    options.format = route.format->name;
    if ((options.md5_names || options.compress) && route.format != &pc_format_extbinary)
        pc_warn(job->session, "%s is ignored, since it applies to extbinary and the format is %s",
                options.md5_names ? "--use-md5" : "--compress-all-sections", options.format);
    if (profile->samples && job->options.size_limit)
        PC_TRY(pc_fit_size_limit(job->session, profile, &options, job->options.size_limit));
    else if (job->options.size_limit)
        pc_warn(job->session,
                "--output-size-limit is ignored, since it applies to sample profiles and the "
                "format is %s",
                options.format);
    return profconv_profile_write(job->session, profile, &options, sink);
}

struct profconv_error *pc_job_write(const struct pc_job *job, struct profconv_sink *sink)
{
    const struct profconv_format *format = NULL;
    PC_TRY(pc_requested_format(job, PROFCONV_TRACE, &format));
    if (format && format->open_trace_writer)
        return copy_traces(job, format, sink);

    PC_CLEANUP(pc_results_deinit) struct pc_results results = {0};
    PC_TRY(pc_make_results(job, false, &results));
    return write_result(job, results.profiles.items[0], sink);
}

/* FOLDER/BINARY.prof, or BINARY.2.prof for the second binary of that name. */
static struct profconv_error *
path_in_folder(const struct pc_job *job, const struct pc_results *results, size_t index, char **ret)
{
    const struct profconv_profile *profile = results->profiles.items[index];
    struct pc_route route;
    PC_TRY(pc_find_route(job, profconv_profile_kinds(profile), &route));
    const char *const *extensions = route.format->extensions;
    const char *extension = extensions && *extensions ? *extensions : ".prof";
    const char *name = pc_base_name(profile->name);
    size_t number = 1;
    for (size_t i = 0; i < index; i++)
        number += strcmp(pc_base_name(results->profiles.items[i]->name), name) == 0;
    return number == 1 ? pc_path(ret, "%s/%s%s", job->output_path, name, extension)
                       : pc_path(ret, "%s/%s.%zu%s", job->output_path, name, number, extension);
}

static struct profconv_error *write_each(const struct pc_job *job, const struct pc_results *results,
                                         struct profconv_sink **sinks)
{
    for (size_t i = 0; i < results->profiles.count; i++) {
        PC_FREED char *path = NULL;
        PC_TRY(path_in_folder(job, results, i, &path));
        PC_TRY(profconv_output_open(job->session, path, NULL, &sinks[i]));
        PC_TRY(write_result(job, results->profiles.items[i], sinks[i]));
    }
    for (size_t i = 0; i < results->profiles.count; i++) {
        PC_TRY(profconv_sink_commit(sinks[i]));
        pc_note(job->session, "wrote %s for %s", sinks[i]->name, results->profiles.items[i]->name);
    }
    return NULL;
}

struct profconv_error *pc_job_write_folder(const struct pc_job *job)
{
    PC_CLEANUP(pc_results_deinit) struct pc_results results = {0};
    PC_FREED struct profconv_sink **sinks = NULL;
    PC_TRY(pc_make_results(job, true, &results));
    PC_TRY(pc_new(&sinks, results.profiles.count));
    struct profconv_error *error = write_each(job, &results, sinks);
    for (size_t i = 0; i < results.profiles.count; i++)
        profconv_sink_close(sinks[i]);
    return error;
}
