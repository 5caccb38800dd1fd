#include "job.h"

#include "flags.h"

#include <sys/stat.h>

struct running_job {
    struct run *run;
    const struct job *job;
    struct printout report;
};

/* As JSON for the report, or else in words for the console. */
static struct profconv_error *tell_outcome(struct running_job *running,
                                           const struct profconv_outcome *outcome, bool to_report)
{
    struct profconv_sink *sink = NULL;
    TRY(profconv_sink_open_memory(&sink));
    profconv_outcome_print(outcome, to_report, sink);
    profconv_sink_write(sink, "", 1);
    struct profconv_error *error = profconv_sink_commit(sink);
    size_t size = 0;
    const char *text = profconv_sink_bytes(sink, &size);
    if (!error && to_report) {
        put_with_flags(running->report.sink, &running->run->options, text);
        error = printout_commit(&running->report);
    } else if (!error) {
        console_print(&running->run->console, text);
    }
    profconv_sink_close(sink);
    return error;
}

static struct profconv_error *check_apart(const char *path, const char *option, const char *output)
{
    struct stat a;
    struct stat b;
    bool is_same = strcmp(path, output) == 0;
    if (stat(path, &a) == 0 && stat(output, &b) == 0)
        is_same = S_ISREG(a.st_mode) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
    return is_same ? usage_error("the profile and --%s both go to %s; give each its own file",
                                 option, output)
                   : NULL;
}

static struct profconv_error *check_density(struct running_job *running, double density)
{
    struct run *run = running->run;
    const struct settings *settings = &run->settings;
    struct profconv_number cutoff = settings->job.density_cutoff;
    if (running->job->prints_density)
        profconv_sink_printf(
            run->printed.sink,
            "Functions with density >= %.1f account for %.2f%% total sample counts.\n", density,
            cutoff.given ? (double)cutoff.value / 1e4 : 99.0);
    if (density >= settings->min_density)
        return NULL;
    run->status = EXIT_GATE_MISSED;
    return profconv_error_create(
        PROFCONV_ERROR_EMPTY, "the density, %.1f, is below --min-density=%g; record more samples",
        density, settings->min_density);
}

static struct profconv_error *on_outcome(void *data, const struct profconv_outcome *outcome)
{
    struct running_job *running = data;
    const struct settings *settings = &running->run->settings;
    /* A gate that cannot be checked must not pass in silence. */
    bool has_density = outcome->density >= 0;
    bool lacks_density = !has_density && !outcome->refusal;
    if ((settings->min_density > 0 && lacks_density) ||
        (settings->report && !has_density && !outcome->account))
        return usage_error(
            "--report and --min-density apply only when a recording becomes a profile");
    if (running->job->prints_density && lacks_density)
        TRY(refuse_unless_llvm(running->run, usage_error("--show-density applies only when a "
                                                         "recording becomes a profile")));
    if (!settings->quiet && !outcome->refusal)
        TRY(tell_outcome(running, outcome, false));
    if (settings->report) {
        TRY(tell_outcome(running, outcome, true));
        /* Two names of a new file show themselves to be one only now. */
        TRY(check_apart(settings->report, "report", running->job->output));
    }
    return has_density ? check_density(running, outcome->density) : NULL;
}

static void take_llvms_name_for_gcov(const char **format)
{
    if (*format && strcmp(*format, "gcc") == 0)
        *format = "gcov";
}

static struct profconv_error *choose_format(struct settings *settings)
{
    struct profconv_write_options *write = &settings->write;
    if (write->text && settings->job.sample_format)
        return usage_error("--text and --%s ask for different formats",
                           settings->job.sample_format);
    take_llvms_name_for_gcov(&write->format);
    take_llvms_name_for_gcov(&settings->job.sample_format);
    if (settings->skip_symbolization)
        write->format = "unsymbolized";
    return NULL;
}

static struct profconv_error *write_to_terminal(struct run *run, const struct job *job)
{
    struct settings *settings = &run->settings;
    settings->write.text |= !settings->write.format && !settings->job.sample_format;
    struct printout screen = {0};
    struct profconv_error *error = printout_open(&screen, run->session, job->output, NULL);
    if (!error)
        error = profconv_merge_to_sink(run->session, run->inputs, screen.sink, &settings->job);
    if (!error)
        error = printout_commit(&screen);
    printout_close(&screen);
    return error;
}

/* Both files come of one reading, and neither appears unless both could be written. */
static struct profconv_error *write_layout_files(struct run *run, const struct job *job)
{
    struct settings *settings = &run->settings;
    if (!settings->write.format || strcmp(settings->write.format, "propeller") != 0)
        return usage_error("--propeller_symorder needs --format=propeller");
    TRY(check_apart(job->symbol_order, "propeller_symorder", job->output));
    const char *paths[] = {job->output, job->symbol_order};
    const char *formats[] = {"propeller", "symbol-order"};
    struct profconv_sink *sinks[2] = {0};
    struct profconv_profile *layout = NULL;
    struct profconv_error *error = NULL;
    settings->job.result_kinds = PROFCONV_CODE_LAYOUT;
    for (size_t i = 0; i < 2 && !error; i++)
        error = profconv_output_open(run->session, paths[i], run->inputs, &sinks[i]);
    if (!error)
        error = profconv_load(run->session, run->inputs, &settings->job, &layout);
    for (size_t i = 0; i < 2 && !error; i++) {
        settings->write.format = formats[i];
        error = profconv_profile_write(run->session, layout, &settings->write, sinks[i]);
    }
    for (size_t i = 0; i < 2; i++) {
        if (!error && i)
            error = check_apart(job->symbol_order, "propeller_symorder", job->output);
        error = error ? error : profconv_sink_commit(sinks[i]);
        profconv_sink_close(sinks[i]);
    }
    profconv_profile_destroy(layout);
    return error;
}

static struct profconv_error *write_profile(struct running_job *running)
{
    struct run *run = running->run;
    const struct job *job = running->job;
    const struct settings *settings = &run->settings;
    if (settings->report) {
        TRY(check_apart(settings->report, "report", job->output));
        TRY(printout_open(&running->report, run->session, settings->report, run->inputs));
    }
    if (job->symbol_order)
        return write_layout_files(run, job);
    if (is_terminal(job->output))
        return write_to_terminal(run, job);
    if (job->input)
        return profconv_convert(run->session, job->input, job->output, &settings->job);
    return profconv_merge(run->session, run->inputs, job->output, &settings->job);
}

struct profconv_error *run_job(struct run *run, const struct job *job)
{
    struct settings *settings = &run->settings;
    if (!job->output || (!job->input && is_terminal(job->output))) {
        if (!settings->write.text && !settings->write.format && !settings->skip_symbolization)
            return usage_error("name the output file with -o, or print the profile with --text");
    }
    if (settings->skip_symbolization && settings->write.format &&
        strcmp(settings->write.format, "unsymbolized") != 0)
        TRY(refuse_unless_llvm(
            run, usage_error("--skip-symbolization replaces --format; give one of them")));
    TRY(choose_format(settings));
    if (is_llvms_command_line(run))
        settings->job.flags |= PROFCONV_JOB_FOR_LLVM;

    /* To llvm-profdata, heap profiles are instrumentation profiles too. */
    settings->job.expected_kinds =
        settings->kind | (settings->kind == PROFCONV_COUNTERS ? PROFCONV_HEAP : 0);
    settings->transform.merged_base_profiles = settings->refine.merged_base_profiles;
    settings->transform.match_mangled_only = run->tool || settings->session.match_llvm;

    struct job named = *job;
    named.output = job->output ? job->output : "-";
    struct running_job running = {.run = run, .job = &named};
    settings->job.on_outcome = on_outcome;
    settings->job.data = &running;
    struct profconv_error *error = write_profile(&running);
    settings->job.data = NULL;
    printout_close(&running.report);
    return error;
}
