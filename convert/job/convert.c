/* The calls that run a whole job. */
#include "correlate/records.h"
#include "job/gcc_output.h"
#include "job/output.h"
#include "job/results.h"
#include "job/route.h"
#include "registry.h"
#include "support/base/workers.h"
#include "support/io/source.h"

struct call {
    struct pc_job job;
    const struct profconv_inputs *inputs;
    const struct profconv_job_options *options;

    /* One of these, unless the job has an output path. */
    struct profconv_sink *sink;
    struct profconv_profile **loaded;
};

/* The binaries of coverage also describe raw profiles that hold counters alone. */
static struct profconv_error *correlate_with_binaries(struct pc_settings *settings,
                                                      struct profconv_correlator **ret)
{
    if (settings->read.correlator)
        return NULL;
    struct profconv_correlation_options options = {
        sizeof options, settings->job.binary_paths, settings->job.binary_path_count,
        settings->coverage.debug_folders, settings->coverage.debug_folder_count};
    PC_TRY(profconv_correlator_create(&options, ret));
    settings->read.correlator = *ret;
    return NULL;
}

/* Leaves *ret as it is for a pipe, which a look would spoil. */
static struct profconv_error *peek_at_kinds(const struct pc_job *job, const struct pc_input *input,
                                            unsigned *ret)
{
    PC_OWNED(source) struct profconv_source *opened = NULL;
    struct profconv_source *source = NULL;
    const struct profconv_format *format = NULL;
    struct stat status;
    bool is_file =
        input->source ? pc_source_is_seekable(input->source) : pc_input_can_reopen(input, &status);
    if (!is_file)
        return NULL;
    PC_TRY(pc_input_open(job->session, input, &opened, &source));
    PC_TRY(pc_input_detect(job->session, source, &job->settings.read, &format));
    /* The indexed format may hold two kinds, and its name tells which a file is about. */
    *ret = format == &pc_format_memprof ? PROFCONV_HEAP : format->kinds;
    return NULL;
}

static struct profconv_error *open_binaries(struct pc_job *job, struct profconv_correlator **ret)
{
    unsigned wanted = 0;
    PC_TRY(pc_requested_kinds(job, &wanted));
    for (const struct pc_step *const *step = job->steps; *step; step++) {
        if (!(*step)->opens_binaries || !((*step)->to & wanted))
            continue;
        /* Where the output holds other kinds too, as a page does, the input decides. */
        unsigned kinds = 0;
        for (size_t i = 0; (*step)->to != wanted && !kinds && i < job->inputs.count; i++) {
            PC_OWNED(error) struct profconv_error *error =
                peek_at_kinds(job, &job->inputs.items[i], &kinds);
            if (error && !pc_concerns_one_input(error))
                return pc_take(&error);
        }
        if ((*step)->to == wanted || (kinds & (*step)->from))
            return correlate_with_binaries(&job->settings, ret);
    }
    return pc_job_open_binaries(job);
}

static struct profconv_error *run_job(const struct call *call, struct pc_job *job)
{
    PC_TRY(pc_job_init(job, call->inputs, call->options));
    if (job->name_is_promise) {
        job->extension_chooses = !job->settings.write.text;
        job->settings.write.text |=
            !job->settings.write.format && strcmp(job->output_path, "-") == 0;
    }
    bool no_debug_info = false;
    PC_TRY(pc_needs_no_debug_info(job, &no_debug_info));
    /* A debug file that is named may hold the symbols. */
    struct profconv_binary_options *binary = &job->settings.binary;
    binary->no_debug_info |= no_debug_info && !binary->debug_binary && !binary->dwp;
    PC_OWNED(correlator) struct profconv_correlator *correlator = NULL;
    PC_TRY(open_binaries(job, &correlator));
    PC_TRY(pc_plan_gcc_output(job));

    if (job->writes)
        return call->sink ? pc_job_write(job, call->sink) : pc_job_write_path(job);
    PC_CLEANUP(pc_results_deinit) pc_results results = {0};
    PC_TRY(pc_make_results(job, false, &results));
    *call->loaded = pc_take(&results.items[0].profile);
    return NULL;
}

static struct profconv_error *run_call(void *data)
{
    struct call *call = data;
    struct profconv_error *error = run_job(call, &call->job);
    pc_job_deinit(&call->job);
    return error;
}

struct profconv_error *profconv_convert(const struct profconv_session *session, const char *input,
                                        const char *output,
                                        const struct profconv_job_options *options)
{
    PC_OWNED(session) struct profconv_session *own_session = NULL;
    PC_OWNED(inputs) struct profconv_inputs *inputs = NULL;
    if (!session)
        PC_TRY(profconv_session_create(NULL, &own_session));
    PC_TRY(profconv_inputs_create(&inputs));
    PC_TRY(profconv_inputs_add(inputs, input, 1));
    struct pc_job job = {.session = session ? session : own_session,
                         .writes = true,
                         .output_path = output,
                         .name_is_promise = true};
    return pc_with_deep_stack(run_call, &(struct call){job, inputs, .options = options});
}

struct profconv_error *profconv_merge(const struct profconv_session *session,
                                      const struct profconv_inputs *inputs, const char *output,
                                      const struct profconv_job_options *options)
{
    struct pc_job job = {.session = session, .writes = true, .output_path = output};
    return pc_with_deep_stack(run_call, &(struct call){job, inputs, .options = options});
}

struct profconv_error *profconv_merge_to_sink(const struct profconv_session *session,
                                              const struct profconv_inputs *inputs,
                                              struct profconv_sink *sink,
                                              const struct profconv_job_options *options)
{
    struct pc_job job = {.session = session, .writes = true};
    return pc_with_deep_stack(run_call, &(struct call){job, inputs, options, .sink = sink});
}

struct profconv_error *profconv_load(const struct profconv_session *session,
                                     const struct profconv_inputs *inputs,
                                     const struct profconv_job_options *options,
                                     struct profconv_profile **ret)
{
    struct pc_job job = {.session = session};
    return pc_with_deep_stack(run_call, &(struct call){job, inputs, options, .loaded = ret});
}
