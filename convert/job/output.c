#include "job/output.h"

#include "format_options.h"
#include "job/extension.h"
#include "job/gcc_output.h"
#include "job/output_path.h"
#include "job/results.h"
#include "job/route.h"
#include "job/unused_options.h"
#include "support/io/files.h"
#include "support/io/sink.h"
#include "support/io/source.h"
#include "transform/size_limit.h"
#include "unwind/processes.h"

typedef PC_VECTOR(struct profconv_setting) setting_list;

static struct profconv_error *lacks_option(const struct pc_job *job,
                                           const struct profconv_format *format, const char *name)
{
    return pc_if_strict(job, PROFCONV_JOB_STRICT_OUTPUT,
                        pc_error(USAGE, "`write.%s` has no effect on the format %s; leave it out",
                                 name, format->name));
}

/* LLVM's command lines name formats that lose to another option, so only a strict job minds. */
static struct profconv_error *check_one_format(const struct pc_settings *settings,
                                               const struct profconv_format *format)
{
    const char *other = settings->job.sample_format;
    if (settings->write.text && settings->write.format && !pc_may_be_text(format))
        other = "text";
    if (!(settings->job.flags & PROFCONV_JOB_STRICT_OUTPUT) || !other ||
        strcmp(other, format->name) == 0)
        return NULL;
    return pc_error(USAGE, "%s was asked for, but the format is %s; leave that option out", other,
                    format->name);
}

/* Objects to the name and the options that do not fit the format, and keeps the other settings. */
static struct profconv_error *
fit_to_format(const struct pc_job *job, const struct profconv_format *format, setting_list *kept)
{
    const struct profconv_write_options *write = &job->settings.write;
    PC_TRY(pc_check_extension_fits(job, format));
    PC_TRY(check_one_format(&job->settings, format));
    for (size_t i = 0; i < write->setting_count; i++) {
        const struct profconv_setting *setting = &write->settings[i];
        bool is_lacking = setting->name && !profconv_format_option_find(format, setting->name);
        PC_TRY(is_lacking ? lacks_option(job, format, setting->name)
                          : pc_vector_push(kept, *setting));
    }
    size_t next = 0;
    for (const char *name; (name = pc_next_unused_member(format, write, &next));)
        PC_TRY(lacks_option(job, format, name));
    return NULL;
}

static struct profconv_error *copy_trace(const struct pc_job *job, const struct pc_input *input,
                                         const struct profconv_trace_consumer *writer)
{
    PC_OWNED(source) struct profconv_source *opened = NULL;
    struct profconv_source *source = NULL;
    const struct profconv_format *format = NULL;
    struct pc_route route;
    if (input->weight != 1 || (job->settings.job.flags & PROFCONV_JOB_NORMALIZE))
        return pc_error(USAGE, "a recording is copied as it is; leave out weights and normalizing");
    PC_TRY(pc_input_open(job->session, input, &opened, &source));
    PC_TRY(pc_input_detect(job->session, source, &job->settings.read, &format));
    PC_TRY(pc_route_input(job, input->name, format->kinds, &route));
    PC_TRY(pc_observe_trace(job, source));
    return profconv_trace_read(job->session, source, &job->settings.read, writer);
}

static struct profconv_error *check_copying(const struct pc_job *job,
                                            const struct profconv_format *format)
{
    /* A copy with more samples than were asked for would be wrong, however lenient the job is. */
    const struct profconv_recording_options *recording = &job->settings.recording;
    if (pc_chooses_processes(recording) || recording->ignore_stacks)
        return pc_error(USAGE, "a recording is copied as it is; leave out `recording.pids`, "
                               "`recording.commands` and `recording.ignore_stacks`");
    PC_FREED setting_list settings = {0};
    PC_TRY(fit_to_format(job, format, &settings));
    return pc_check_unused_options(
        job, &(struct pc_work){.input_kinds = PROFCONV_TRACE, .result_kinds = PROFCONV_TRACE});
}

static struct profconv_error *copy_traces(const struct pc_job *job,
                                          const struct profconv_format *format,
                                          struct profconv_sink *sink)
{
    const struct profconv_job_options *options = &job->settings.job;
    struct profconv_trace_consumer writer = {.size = sizeof writer};
    PC_TRY(check_copying(job, format));
    if (options->on_outcome)
        PC_TRY(options->on_outcome(options->data, &(struct profconv_outcome){.density = -1}));
    PC_TRY(format->open_trace_writer(job->session, sink, &writer));
    struct profconv_error *error = NULL;
    for (size_t i = 0; i < job->inputs.count && !error; i++)
        error = copy_trace(job, &job->inputs.items[i], &writer);
    PC_OWNED(error) struct profconv_error *closing = format->close_trace_writer(&writer, !error);
    return error ? error : pc_take(&closing);
}

static struct profconv_error *
write_result(const struct pc_job *job, struct profconv_profile *profile, struct profconv_sink *sink)
{
    struct pc_route route;
    PC_TRY(pc_error_in_file(pc_find_route(job, pc_current_kinds(profile), &route), profile->name));
    pc_take_producer_from_binary(job, profile);
    route.format = pc_format_for_its_compiler(job, profile, route.format);
    PC_FREED setting_list settings = {0};
    PC_TRY(fit_to_format(job, route.format, &settings));
    struct profconv_write_options options = job->settings.write;
    options.format = route.format->name;
    options.settings = settings.items;
    options.setting_count = settings.count;
    if (profile->samples && job->settings.job.size_limit)
        PC_TRY(pc_fit_size_limit(job->session, profile, &options, job->settings.job.size_limit));
    return profconv_profile_write(job->session, profile, &options, sink);
}

struct profconv_error *pc_job_write(const struct pc_job *job, struct profconv_sink *sink)
{
    const struct profconv_format *format = NULL;
    PC_TRY(pc_requested_format(job, PROFCONV_TRACE, &format));
    if (format && format->open_trace_writer)
        return copy_traces(job, format, sink);

    PC_CLEANUP(pc_results_deinit) pc_results results = {0};
    PC_TRY(pc_make_results(job, false, &results));
    return write_result(job, results.items[0].profile, sink);
}

/* FOLDER/BINARY.prof, or BINARY.2.prof for the second binary of that name. */
static struct profconv_error *path_in_folder(const struct pc_job *job, const pc_results *results,
                                             size_t index, char **ret)
{
    const struct profconv_profile *profile = results->items[index].profile;
    struct pc_route route;
    PC_TRY(pc_find_route(job, pc_current_kinds(profile), &route));
    const char *const *extensions = route.format->extensions;
    const char *extension = extensions && *extensions ? *extensions : ".prof";
    const char *name = pc_base_name(profile->name);
    size_t number = 1;
    for (size_t i = 0; i < index; i++)
        number += strcmp(pc_base_name(results->items[i].profile->name), name) == 0;
    return number == 1 ? pc_path(ret, "%s/%s%s", job->output_path, name, extension)
                       : pc_path(ret, "%s/%s.%zu%s", job->output_path, name, number, extension);
}

static struct profconv_error *write_each(const struct pc_job *job, const pc_results *results,
                                         struct profconv_sink **sinks)
{
    for (size_t i = 0; i < results->count; i++) {
        PC_FREED char *path = NULL;
        PC_TRY(path_in_folder(job, results, i, &path));
        PC_TRY(profconv_output_open(job->session, path, NULL, &sinks[i]));
        struct pc_job to_file = *job;
        to_file.output_path = path;
        PC_TRY(write_result(&to_file, results->items[i].profile, sinks[i]));
    }
    for (size_t i = 0; i < results->count; i++) {
        PC_TRY(profconv_sink_commit(sinks[i]));
        pc_note(job->session, "wrote %s for %s", sinks[i]->name, results->items[i].profile->name);
    }
    return NULL;
}

static struct profconv_error *write_folder(const struct pc_job *job)
{
    PC_CLEANUP(pc_results_deinit) pc_results results = {0};
    PC_FREED struct profconv_sink **sinks = NULL;
    PC_TRY(pc_make_results(job, true, &results));
    PC_TRY(pc_new(&sinks, results.count));
    struct profconv_error *error = write_each(job, &results, sinks);
    for (size_t i = 0; i < results.count; i++)
        profconv_sink_close(sinks[i]);
    return error;
}

/* Running a merge of a folder twice must not double its counts. An input that was named is meant,
 * as in a running total. */
static void skip_earlier_output(struct pc_job *job, const struct stat *output)
{
    if (job->session->options.match_llvm || job->inputs.count == 1)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < job->inputs.count; i++) {
        const struct pc_input *input = &job->inputs.items[i];
        if (input->is_from_folder && pc_input_is_file(input, output))
            pc_warn(job->session,
                    "skipped %s, which is the output; to add to it, name it as an input",
                    input->name);
        else
            job->inputs.items[kept++] = *input;
    }
    job->inputs.count = pc_max(kept, 1);
}

struct profconv_error *pc_job_write_path(struct pc_job *job)
{
    const char *path = job->output_path;
    struct stat status;
    bool exists = strcmp(path, "-") != 0 && stat(path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode))
        return write_folder(job);
    if (!exists && *path && !*pc_base_name(path))
        return pc_error_in_file(
            pc_error(IO, "there is no such folder; make it first, or name a file"), path);

    /* Opened first, so that a wrong path is told before the work and not after it. */
    PC_OWNED(sink) struct profconv_sink *sink = NULL;
    PC_TRY(pc_open_output(job->session, path, job->name_is_promise, &sink));
    PC_TRY(pc_check_extension_is_known(job));
    if (exists)
        skip_earlier_output(job, &status);
    PC_TRY(pc_job_write(job, sink));
    return profconv_sink_commit(sink);
}
