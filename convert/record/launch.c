#include "record/launch.h"

#include "support/io/files.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/syscall.h>

pid_t pc_bare_fork(int exit_signal)
{
    return (pid_t)syscall(SYS_clone, (long)exit_signal, 0L, 0L, 0L, 0L);
}

static const struct sigaction default_action = {.sa_handler = SIG_DFL};

static _Noreturn void execute(const char *const *command, const sigset_t *mask, int gate)
{
    char go = 0;
    if (read(gate, &go, 1) != 1)
        _exit(1);
    /* The caller's handlers must not run in this copy of it. */
    for (int signal = 1; signal < NSIG; signal++) {
        struct sigaction action;
        if (sigaction(signal, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaction(signal, &default_action, NULL);
    }
    pthread_sigmask(SIG_SETMASK, mask, NULL);
    execvp(command[0], pc_unconst(command));
    (void)!write(gate, &errno, sizeof errno);
    _exit(1);
}

bool pc_launch_prepare(const char *const *command, const sigset_t *mask, struct pc_launch *ret)
{
    int ends[2];
    struct sigaction of_caller;
    sigaction(SIGCHLD, &default_action, &of_caller);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    *ret = (struct pc_launch){pc_bare_fork(SIGCHLD), ends[0]};
    if (ret->pid == 0) {
        close(ends[0]);
        sigaction(SIGCHLD, &of_caller, NULL);
        execute(command, mask, ends[1]);
    }
    return ret->pid > 0 && close(ends[1]) == 0;
}

bool pc_launch_finish(struct pc_launch launch)
{
    int cause = 0;
    if (send(launch.gate, "", 1, MSG_NOSIGNAL) == 1)
        (void)!read(launch.gate, &cause, sizeof cause);
    close(launch.gate);
    errno = cause;
    return cause == 0;
}
