#include "job/shortcuts.h"

#include "indexed/stream.h"
#include "indexed/sum.h"
#include "job/unused_options.h"
#include "registry.h"
#include "sample_binary/packed.h"

void pc_reused_counters_deinit(struct pc_reused_counters *self)
{
    pc_raw_reader_deinit(&self->reader);
    pc_profile_drop(&self->profile, PROFCONV_COUNTERS);
}

bool pc_can_reuse_counters(const struct profconv_format *format)
{
    return format == &pc_format_profraw;
}

struct profconv_error *pc_read_reused_counters(const struct profconv_session *session,
                                               struct pc_reused_counters *self,
                                               struct profconv_source *source,
                                               const struct profconv_read_options *options,
                                               bool is_large)
{
    struct profconv_profile *profile = &self->profile;
    if (!profile->counters)
        PC_TRY(pc_counters_create(&profile->counters));
    pc_counters_clear(profile->counters);
    self->reader.drops_overwritten = options->flags & PROFCONV_READ_DROP_OVERWRITTEN;
    self->reader.defers_names = is_large;
    self->reader.correlator = options->correlator;
    PC_TRY(pc_raw_read(session, &self->reader, source, profile->counters));
    profile->name = pc_unconst(profile->counters->origin.name);
    return NULL;
}

struct profconv_error *pc_complete_reused_counters(const struct profconv_session *session,
                                                   struct pc_reused_counters *self,
                                                   const struct profconv_profile *sum)
{
    return pc_raw_name_records(session, &self->reader, sum ? sum->counters : NULL,
                               self->profile.counters);
}

void pc_bound_temporal_traces(const struct pc_settings *settings, struct profconv_profile *profile)
{
    if (profile->counters)
        profile->counters->traces.limit = settings->transform.max_traces;
}

/* An input that may have to be skipped is read whole, since what was added before its damage could
 * not be taken back. */
struct profconv_error *pc_open_for_sum(const struct pc_job *job, struct profconv_source *source,
                                       const struct profconv_read_options *options,
                                       struct profconv_profile *sum, struct profconv_profile **ret)
{
    if (job->settings.job.skip_bad_inputs)
        return NULL;
    if (sum->samples && strcmp(options->format, pc_format_extbinary.name) == 0)
        return pc_open_packed_samples(job->session, source, sum, ret);
    if (strcmp(options->format, pc_format_profdata.name) != 0)
        return NULL;
    struct pc_route route;
    PC_TRY(pc_route_input(job, profconv_source_name(source), PROFCONV_COUNTERS, &route));
    return route.first ? NULL : pc_indexed_open_stream(job->session, source, options, ret);
}

/* It is opened again if it turns out not to fit. */
static bool is_large_file(const struct pc_input *input)
{
    struct stat status;
    return pc_input_can_reopen(input, &status) && status.st_size >= PC_LEAST_STREAMED_SIZE;
}

/* Damage shows only while a profile is written, which is too late for a pipe, a device or a link
 * such as /dev/stdout. */
static bool appears_only_whole(const char *path)
{
    struct stat status;
    return path && strcmp(path, "-") != 0 && (lstat(path, &status) != 0 || S_ISREG(status.st_mode));
}

struct profconv_error *pc_open_for_text(const struct pc_job *job, struct profconv_source *source,
                                        const struct profconv_format *format,
                                        const struct pc_route *route, struct profconv_profile **ret)
{
    const struct pc_settings *settings = &job->settings;
    if (format != &pc_format_extbinary || route->first || route->format != &pc_format_text ||
        !appears_only_whole(job->output_path) || job->inputs.items->weight != 1 ||
        !is_large_file(job->inputs.items))
        return NULL;
    if (pc_transforms_samples(settings) || settings->binaries.count ||
        settings->job.refine_samples || settings->job.skip_bad_inputs ||
        settings->job.flags & PROFCONV_JOB_NORMALIZE)
        return NULL;
    return pc_open_packed_samples(job->session, source, NULL, ret);
}

static bool may_sum_in_files(const struct pc_job *job)
{
    const struct pc_settings *settings = &job->settings;
    if (job->inputs.count > PC_MAX_SLICED_FILES || settings->job.skip_bad_inputs ||
        settings->job.flags & PROFCONV_JOB_NORMALIZE || pc_transforms_counters(settings))
        return false;
    for (size_t i = 0; i < job->inputs.count; i++) {
        if (!is_large_file(&job->inputs.items[i]))
            return false;
    }
    struct pc_route route;
    PC_OWNED(error) struct profconv_error *error =
        pc_route_input(job, job->inputs.items[0].name, PROFCONV_COUNTERS, &route);
    return !error && route.format && route.format->write == pc_format_profdata.write;
}

struct profconv_error *pc_sum_counters_in_files(const struct pc_job *job,
                                                struct profconv_profile **ret)
{
    *ret = NULL;
    if (!may_sum_in_files(job))
        return NULL;
    PC_OWNED(indexed_sum) struct pc_indexed_sum *sum = NULL;
    PC_TRY(pc_new(&sum, 1));
    bool fits = true;
    for (size_t i = 0; fits && i < job->inputs.count; i++)
        PC_TRY(pc_indexed_sum_add(job->session, sum, job->inputs.items[i].name,
                                  job->inputs.items[i].weight, &job->settings.read, &fits));
    return fits ? pc_profile_of_sum(&sum, ret) : NULL;
}
