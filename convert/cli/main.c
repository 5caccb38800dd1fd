/* The profconv command: a client of the library's public headers. */
#include "help.h"
#include "parse.h"
#include "run.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum exit_status { EXIT_DONE, EXIT_FAULT, EXIT_USAGE, EXIT_GATE_MISSED };

static struct profconv_error *tell_about_itself(struct run *run, const struct command *command)
{
    const struct settings *settings = &run->settings;
    bool lists_formats = !settings->help && !settings->version;
    if (lists_formats && settings->operands.count)
        return usage_error("formats takes no file; `profconv show FILE` tells a file's format");
    TRY(profconv_sink_open_file(lists_formats && settings->output ? settings->output : "-",
                                &run->printed));
    if (settings->help)
        print_help(command, settings->help == HELP_ALL, run->printed);
    else if (settings->version)
        profconv_sink_printf(run->printed, "profconv %s\n", profconv_version());
    else
        print_formats(run->session, run->printed);
    return NULL;
}

static struct profconv_error *carry_out(struct run *run, const struct command *command)
{
    struct settings *settings = &run->settings;
    settings->job.binary_paths = settings->binaries.items;
    settings->job.binary_path_count = settings->binaries.count;
    TRY(profconv_session_create(&settings->session, &run->session));
    TRY(profconv_inputs_create(&run->inputs));
    switch (settings->help || settings->version ? FORMATS : command->id) {
    case CONVERT:
        return run_convert(run);
    case MERGE:
        return run_merge(run);
    case SHOW:
        return run_show(run);
    case OVERLAP:
        return run_overlap(run);
    default:
        return tell_about_itself(run, command);
    }
}

/* A report is wanted even when its gate is missed. */
static struct profconv_error *commit_printed(struct run *run, struct profconv_error *error)
{
    if (!run->printed || (error && !run->missed_gate))
        return error;
    struct profconv_error *failure = profconv_sink_commit(run->printed);
    if (!failure)
        return error;
    profconv_error_destroy(error);
    run->missed_gate = false;
    return failure;
}

static bool reader_has_left(void)
{
    struct pollfd output = {.fd = STDOUT_FILENO};
    return poll(&output, 1, 0) > 0 && (output.revents & POLLERR);
}

static enum exit_status report_error(struct run *run, const struct command *command,
                                     const struct profconv_error *error)
{
    enum profconv_error_code code = profconv_error_code(error);
    /* `profconv show | head` needs no comment. */
    if (code != PROFCONV_ERROR_IO || !run->printed || !reader_has_left())
        console_error(&run->console, profconv_error_message(error));
    if (code != PROFCONV_ERROR_USAGE)
        return run->missed_gate ? EXIT_GATE_MISSED : EXIT_FAULT;
    (void)fprintf(stderr, "See `profconv %s%s--help`.\n", command->name ? command->name : "",
                  command->name ? " " : "");
    return EXIT_USAGE;
}

static void run_deinit(struct run *run)
{
    for (size_t i = 0; i < COUNT_OF(run->profiles); i++)
        profconv_profile_destroy(run->profiles[i]);
    profconv_sink_close(run->printed);
    profconv_inputs_destroy(run->inputs);
    profconv_session_destroy(run->session);
    settings_deinit(&run->settings);
}

int main(int argc, char **argv)
{
    /* A closed pipe or a file size limit is then an I/O error like any other. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);

    struct run run = {0};
    const struct command *command = NULL;
    settings_init(&run.settings);
    struct profconv_error *error = parse_command_line(argc, argv, &run.settings, &command);
    console_init(&run.console, command, &run.settings);
    if (!error)
        error = carry_out(&run, command);
    console_clear(&run.console);
    error = commit_printed(&run, error);

    enum exit_status status = error ? report_error(&run, command, error) : EXIT_DONE;
    profconv_error_destroy(error);
    run_deinit(&run);
    return (int)status;
}
