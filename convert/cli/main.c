/* From argv to a command's run, and from its result to the exit status. */
#include "choose.h"
#include "help.h"
#include "options/response_files.h"
#include "parse.h"
#include "signals.h"

#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The release whose results and command lines profconv follows. */
#define LLVM_VERSION "22.1.8"

/* The first file opened would get the number of a closed stream, and with it the messages. What
 * takes the number here fails every read and write, as the closed stream did, even when it is
 * opened again as /dev/stdout. */
static bool occupy_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/full", O_PATH | O_CLOEXEC) != stream)
            return false;
    }
    return true;
}

static struct profconv_error *read_command_line(struct run *run, char **argv,
                                                struct arguments *arguments)
{
    run->tool = tool_named(argv[0]);
    TRY(expand_arguments(argv, run->tool != NULL, arguments));
    char **words = arguments->words;
    if (!words[1])
        return usage_error(
            "give a file to read and a file to write, as in `profconv perf.data app.prof`");
    /* `help COMMAND` is `COMMAND --help`, unless a file named help is to be converted. */
    run->settings.help = strcmp(words[1], "help") == 0 && (!words[2] || access("help", F_OK) != 0);
    size_t skipped = run->settings.help;
    size_t used = 0;
    TRY(choose_command(run->tool, words + 1 + skipped, &run->command, &used));
    used += skipped;
    run->own = calloc(1, run->command->own_size + 1); /* which may be 0 */
    if (!run->own)
        return out_of_memory();
    TRY(table_add(&run->options, run->command->groups));
    return parse_options(run, (int)(arguments->count - used), words + used);
}

static struct profconv_error *carry_out(struct run *run)
{
    const struct settings *settings = &run->settings;
    TRY(profconv_session_create(&settings->session, &run->session));
    TRY(profconv_inputs_create(&run->inputs));
    if (settings->help || settings->help_hidden) {
        TRY(open_printed(run, NULL));
        print_help(run->printed.sink, run->command, &run->options, settings->help_hidden);
        return NULL;
    }
    if (settings->version) {
        TRY(open_printed(run, NULL));
        /* Build scripts look for LLVM's words. */
        profconv_sink_printf(run->printed.sink, "profconv %s%s\n", profconv_version(),
                             run->tool ? ", which stands in for LLVM version " LLVM_VERSION : "");
        return NULL;
    }
    TRY(check_options(run));
    return run->command->run(run);
}

static struct profconv_error *finish_printing(struct run *run, struct profconv_error *error)
{
    if (!run->printed.sink || (error && !run->status))
        return error;
    struct profconv_error *failure = printout_commit(&run->printed);
    if (!failure)
        return error;
    profconv_error_destroy(error);
    run->status = 0;
    return failure;
}

static bool reader_has_left(void)
{
    struct pollfd output = {.fd = STDOUT_FILENO};
    return poll(&output, 1, 0) > 0 && (output.revents & POLLERR);
}

static int report_error(struct run *run, const struct profconv_error *error)
{
    enum profconv_error_code code = profconv_error_code(error);
    /* `profconv show | head` needs no comment. */
    if (code != PROFCONV_ERROR_IO || !run->printed.sink || !reader_has_left())
        console_error(&run->console, profconv_error_message(error));
    if (code != PROFCONV_ERROR_USAGE)
        return run->status ? run->status : EXIT_FAULT;
    const char *name = run->command->name;
    (void)fprintf(stderr, "See `profconv %s%s--help`.\n", name, *name ? " " : "");
    return EXIT_USAGE;
}

static void run_deinit(struct run *run)
{
    printout_close(&run->printed);
    profconv_inputs_destroy(run->inputs);
    profconv_session_destroy(run->session);
    free_option_values(run);
    settings_deinit(&run->settings);
    table_deinit(&run->options);
    free(run->operands.items);
    free(run->own);
}

static void do_nothing(int signal)
{
    (void)signal;
}

/* Left to itself, glibc holds on to ever larger freed blocks, which adds a fifth to the peak. */
static void return_large_blocks(void)
{
#ifdef M_MMAP_THRESHOLD
    mallopt(M_MMAP_THRESHOLD, 256 << 10); // NOLINT(concurrency-mt-unsafe): one thread yet
#endif
}

int main(int argc, char **argv)
{
    return_large_blocks();
    if (argc < 1 || !occupy_closed_streams())
        return EXIT_FAULT;
    /* A closed pipe or a file size limit is then an I/O error like any other. */
    catch_unless_ignored(SIGPIPE, do_nothing);
    catch_unless_ignored(SIGXFSZ, do_nothing);

    struct run run = {.command = commands[0]};
    struct arguments arguments = {0};
    settings_init(&run.settings);
    struct profconv_error *error = read_command_line(&run, argv, &arguments);
    console_init(&run.console, &run.options, &run.settings);
    if (!error)
        error = carry_out(&run);
    console_clear(&run.console);
    error = finish_printing(&run, error);

    int status = error ? report_error(&run, error) : run.status;
    profconv_error_destroy(error);
    run_deinit(&run);
    arguments_deinit(&arguments);
    return status;
}
