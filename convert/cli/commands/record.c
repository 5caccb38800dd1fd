/* profconv record. */
#include "job.h"
#include "options/groups.h"
#include "signals.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

struct record_settings {
    struct profconv_record_options record;
};

#define OWN(...) OWN_OPTION(struct record_settings, __VA_ARGS__)

// clang-format off
static const struct option_group recorder_options = {.title = "Recording", .options = OPTIONS(
    OWN("call-stacks", FLAG, record.call_stacks, NULL,
        "take call stacks too, of a program built with frame pointers", .alias = "g"),
    OWN("pid", U32, record.pid, "PID",
        "record this running process", .alias = "p"),
    OWN("duration", REAL, record.duration, "SECONDS",
        "end the recording after this time; the program goes on"),
    OWN("frequency", U32, record.frequency, "N",
        "ticks in a second of running time; by default 100, or fewer if costly", .alias = "F"),
    OWN("burst-length", U32, record.burst_length, "N",
        "taken branches to follow after each tick (default: 1000)"),
    OWN("timer", FLAG, record.timer_only, NULL,
        "take timer samples and no branch records, 1000 a second by default"),
    OWN("perf-events", NO_FLAG, record.no_perf_events, NULL,
        "take the ticks from perf events where the kernel allows it (default: on)", RARE))};
// clang-format on

static const struct option_group recorded_format_options = {
    .title = "Output", .declared_for_kinds = PROFCONV_SAMPLES | PROFCONV_STACKS};

static const int passed_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

static struct profconv_recorder *_Atomic active_recorder;

static void forward_signal(int number)
{
    profconv_recorder_forward(active_recorder, number);
}

static void stop_recording(int number)
{
    (void)number;
    profconv_recorder_stop(active_recorder);
}

static void handle_signals(void (*handler)(int))
{
    for (size_t i = 0; i < COUNT_OF(passed_signals); i++)
        catch_unless_ignored(passed_signals[i], handler);
}

/* The format of a recording, or NULL if OUT is to be a profile. */
static const char *recording_format(const struct run *run, const char *output)
{
    const struct settings *settings = &run->settings;
    const struct profconv_format *format = NULL;
    if (settings->write.format) {
        format = profconv_format_find(run->session, settings->write.format);
        return !format || format->open_trace_writer ? settings->write.format : NULL;
    }
    if (names_format(settings) || has_extension(output, EXTENSIONS(".prof", ".afdo", ".profdata")))
        return NULL;
    for (size_t i = 0; (format = profconv_format_at(run->session, i)); i++) {
        if (has_extension(output, format->extensions))
            return format->open_trace_writer ? format->name : NULL;
    }
    return "perfdata";
}

/* An extension is a promise, and perf's own names are perf.data, perf.data.old and perf.data.2. */
static struct profconv_error *check_recording_name(const char *output, const char *format)
{
    const char *name = strrchr(output, '/') ? strrchr(output, '/') : output;
    const char *extension = strrchr(name, '.');
    if (strcmp(format, "perfdata") != 0 || !extension || strstr(name, ".data") ||
        strstr(name, ".perf") || !extension[strspn(extension, ".0123456789")])
        return NULL;
    return usage_error("%s: the extension stands for no format; end the name in .data for a "
                       "recording, or in .prof for a profile",
                       output);
}

static struct profconv_error *refuse_conversion_options(const struct run *run)
{
    FOR_EACH_ROW (row, &run->options) {
        if (is_given(row) && strcmp(row->option.name, "format") != 0 &&
            has_group(GROUPS(&format_options, &recorded_format_options, &binary_options,
                             &debug_info_options),
                      row->group))
            return usage_error(
                "--%s has no effect on a recording; leave it out, or end OUT in .prof",
                row->option.name);
    }
    return NULL;
}

static struct profconv_error *write_recording(struct run *run, const char *path, const char *format)
{
    struct profconv_sink *sink = NULL;
    TRY(profconv_output_open(run->session, path, NULL, &sink));
    struct profconv_error *error = profconv_recorder_write(active_recorder, format, sink);
    if (!error)
        error = profconv_sink_commit(sink);
    profconv_sink_close(sink);
    return error;
}

/* The recording is a file until the profile is complete, so that a failure does not lose it. */
static struct profconv_error *write_profile(struct run *run, const char *output)
{
    char path[PATH_MAX];
    struct stat status;
    bool exists = stat(output, &status) == 0;
    bool is_stream = strcmp(output, "-") == 0 || (exists && !S_ISREG(status.st_mode));
    (void)snprintf(path, sizeof path, "%s.%d.data", is_stream ? "profconv" : output, getpid());
    if (!is_stream) {
        struct profconv_sink *trial = NULL;
        TRY(profconv_output_open(run->session, output, NULL, &trial));
        profconv_sink_close(trial);
    }
    TRY(write_recording(run, path, NULL));

    run->settings.job.flags = STRICT_JOB;
    struct profconv_error *error = profconv_inputs_add(run->inputs, path, 1);
    if (!error)
        error = run_job(run, &(struct job){.output = output, .input = path});
    if (error)
        profconv_session_tell(run->session, PROFCONV_WARNING,
                              "there is no profile, so the recording is kept in %s", path);
    else
        unlink(path);
    return error;
}

/* Shells tell a command that a signal has ended from one that exits with its number. */
static void end_by_signal(int number)
{
    sigset_t own;
    sigemptyset(&own);
    sigaddset(&own, number);
    prctl(PR_SET_DUMPABLE, 0); /* the only core file is to be the program's */
    (void)signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &own, NULL);
    (void)raise(number);
}

static struct profconv_error *end_like_program(struct run *run, struct profconv_error *error)
{
    int status = 0;
    struct profconv_error *waiting = profconv_recorder_wait(active_recorder, &status);
    if (!error)
        error = waiting;
    else
        profconv_error_destroy(waiting);
    if (WIFSIGNALED(status)) {
        if (error)
            console_error(&run->console, profconv_error_message(error));
        end_by_signal(WTERMSIG(status));
    }
    run->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    return error;
}

static struct profconv_error *run_record(struct run *run)
{
    struct profconv_record_options *options = &((struct record_settings *)run->own)->record;
    const char *output = run->settings.output ? run->settings.output : "perf.data";
    const char *format = recording_format(run, output);
    /* The options that follow the program's name would be taken for profconv's. */
    if (run->operands_before_dashes)
        return usage_error("put -- before the program, as in `profconv record -o app.data -- %s`",
                           run->operands.items[0]);
    if (run->operands.count && strcmp(output, "-") == 0)
        return usage_error("standard output is the program's; name a file with -o");
    if (format)
        TRY(refuse_conversion_options(run));
    if (format && !run->settings.write.format)
        TRY(check_recording_name(output, format));
    if (run->operands.count) {
        TRY(add_word(&run->operands, NULL));
        options->command = run->operands.items;
    }
    options->size = sizeof *options;

    struct profconv_recorder *recorder = NULL;
    TRY(profconv_recorder_create(run->session, options, &recorder));
    active_recorder = recorder;
    /* A shell starts its background jobs with this one ignored, and no program would inherit it. */
    if (!options->command)
        (void)signal(SIGINT, SIG_DFL);
    handle_signals(options->command ? forward_signal : stop_recording);
    struct profconv_error *error = end_like_program(
        run, format ? write_recording(run, output, format) : write_profile(run, output));
    handle_signals(SIG_DFL);
    profconv_recorder_destroy(recorder);
    return error;
}

const struct command record_command = {
    .name = "record",
    .operands = "-- PROGRAM ARGUMENTS...",
    .summary = "record a program, without perf or branch hardware",
    .description =
        "OUT is a perf.data file, by default of that name. One that is named like a profile, as "
        "app.prof is, gets the profile instead. The program's threads and children are recorded "
        "too, and its standard streams, signals and exit status pass through.",
    .examples = EXAMPLES(
        {"profconv record -o app.data -- ./app input", "a recording"},
        {"profconv record -g -o app.prof -- ./app input", "a profile with calling contexts"},
        {"profconv record -p 4711 --duration=30 -o server.data",
         "half a minute of a running server"}),
    .groups = GROUPS(&recorder_options, &output_options, &format_options, &recorded_format_options,
                     &binary_options, &debug_info_options, &session_options, &general_options),
    .own_size = sizeof(struct record_settings),
    .run = run_record,
};
