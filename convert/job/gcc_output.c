#include "job/gcc_output.h"

#include "binary/binary.h"
#include "format_options.h"
#include "job/extension.h"
#include "model/samples/samples.h"
#include "registry.h"

static bool names_no_format(const struct pc_settings *settings)
{
    return !settings->write.format && !settings->job.sample_format && !settings->write.text;
}

/* Any option of a writer says which compiler is meant. */
static bool leaves_compiler_open(const struct pc_settings *settings)
{
    const struct profconv_write_options *write = &settings->write;
    return names_no_format(settings) && !(settings->job.flags & PROFCONV_JOB_FOR_LLVM) &&
           !write->for_llvm && !write->setting_count &&
           !pc_next_unused_member(&pc_format_gcov, write, &(size_t){0});
}

static bool has_gcc_setting(const struct profconv_write_options *write)
{
    for (size_t i = 0; i < write->setting_count; i++) {
        const char *name = write->settings[i].name;
        if (name && profconv_format_option_find(&pc_format_gcov, name))
            return true;
    }
    return false;
}

struct profconv_error *pc_plan_gcc_output(struct pc_job *job)
{
    struct pc_settings *settings = &job->settings;
    if (names_no_format(settings) && has_gcc_setting(&settings->write))
        settings->write.format = pc_format_gcov.name;
    const char *format =
        settings->write.format ? settings->write.format : settings->job.sample_format;
    settings->recording.for_gcc |= format && strcmp(format, pc_format_gcov.name) == 0;

    settings->follows_producer =
        leaves_compiler_open(settings) && pc_text_ends_with(pc_plain_output_path(job), ".afdo");
    /* Knowing it now spares the work on call stacks. */
    if (settings->follows_producer && settings->binaries.count == 1) {
        PC_TRY(pc_job_load_binaries(job));
        settings->recording.for_gcc |= pc_binary_gcc_release(settings->binaries.items[0]) != 0;
    }
    return NULL;
}

void pc_take_producer_from_binary(const struct pc_job *job, struct profconv_profile *profile)
{
    const struct pc_settings *settings = &job->settings;
    struct pc_samples *samples = profile->samples;
    if (!samples || samples->gcc_makers.newest || !settings->recording.for_gcc ||
        settings->binaries.count != 1)
        return;
    uint32_t release = pc_binary_gcc_release(settings->binaries.items[0]);
    samples->gcc_makers = (struct pc_releases){release, release};
}

const struct profconv_format *pc_format_for_its_compiler(const struct pc_job *job,
                                                         const struct profconv_profile *profile,
                                                         const struct profconv_format *routed)
{
    const struct pc_samples *samples = profile->samples;
    if (routed != &pc_format_extbinary || !leaves_compiler_open(&job->settings))
        return routed;
    bool follows_producer = job->settings.follows_producer;
    if (samples->is_from_gcc_file || (follows_producer && samples->gcc_makers.newest)) {
        pc_note(job->session, "the profile is for GCC, as its input is; for clang, give "
                              "`write.format`=extbinary");
        return &pc_format_gcov;
    }
    bool is_from_binary = profile->format && !(profile->format->kinds & PROFCONV_SAMPLES);
    if (follows_producer && !is_from_binary)
        pc_note(job->session,
                "the profile is for clang, and GCC cannot read it; for GCC, give `write.for-gcc`");
    return routed;
}
