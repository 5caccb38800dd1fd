#include "cov_demangler.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static struct profconv_error *failed(const char *program, int number)
{
    // NOLINTNEXTLINE(concurrency-mt-unsafe): the texts of known errors are constants
    const char *reason = strerror(number);
    return profconv_error_create(PROFCONV_ERROR_IO, "cannot run the demangler %s: %s", program,
                                 reason);
}

static struct profconv_error *write_names(const struct profconv_session *session,
                                          const struct profconv_profile *coverage, int fd)
{
    char path[32];
    struct profconv_sink *sink = NULL;
    (void)snprintf(path, sizeof path, "/dev/fd/%d", fd);
    TRY(profconv_sink_open_file(path, &sink));
    struct profconv_error *error = profconv_coverage_names(session, coverage, sink);
    if (!error)
        error = profconv_sink_commit(sink);
    profconv_sink_close(sink);
    return error;
}

/* Returns an errno. */
static int run_between(const struct words *command, int input, int output, int *ret_status)
{
    char **argv = (char **)calloc(command->count + 1, sizeof *argv);
    posix_spawn_file_actions_t actions;
    int number = argv ? posix_spawn_file_actions_init(&actions) : ENOMEM;
    if (number) {
        free((void *)argv);
        return number;
    }
    memcpy((void *)argv, (const void *)command->items, command->count * sizeof *argv);
    pid_t child = 0;
    /* Where a parent has left this signal ignored, there would be no status to wait for. */
    (void)signal(SIGCHLD, SIG_DFL);
    number = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    if (!number)
        number = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (!number)
        number = posix_spawnp(&child, argv[0], &actions, NULL, argv, environ);
    if (!number && waitpid(child, ret_status, 0) < 0)
        number = errno;
    posix_spawn_file_actions_destroy(&actions);
    free((void *)argv);
    return number;
}

static struct profconv_error *demangle(const struct words *command, int input, int output,
                                       char **ret)
{
    const char *program = command->items[0];
    int status = 0;
    int number = lseek(input, 0, SEEK_SET) ? errno : run_between(command, input, output, &status);
    if (number)
        return failed(program, number);
    if (status != 0)
        return profconv_error_create(PROFCONV_ERROR_IO, "the demangler %s failed", program);
    off_t size = lseek(output, 0, SEEK_END);
    *ret = size < 0 ? NULL : calloc((size_t)size + 1, 1);
    return *ret && pread(output, *ret, (size_t)size, 0) == size ? NULL : failed(program, errno);
}

/* Files in memory, unlike pipes, cannot leave the two programs waiting for each other. */
struct profconv_error *run_demangler(const struct profconv_session *session,
                                     const struct profconv_profile *coverage,
                                     const struct words *command, char **ret)
{
    int input = memfd_create("mangled", MFD_CLOEXEC);
    int output = memfd_create("demangled", MFD_CLOEXEC);
    struct profconv_error *error = input < 0 || output < 0 ? failed(command->items[0], errno)
                                                           : write_names(session, coverage, input);
    if (!error)
        error = demangle(command, input, output, ret);
    if (input >= 0)
        close(input);
    if (output >= 0)
        close(output);
    return error;
}
