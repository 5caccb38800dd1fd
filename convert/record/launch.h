/* Starting the command with the caller's descriptors, environment and signal settings. */
#ifndef PC_RECORD_LAUNCH_H
#define PC_RECORD_LAUNCH_H

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

/* Like fork, but it runs no pthread_atfork handler, so the child must not call malloc. With an
 * `exit_signal` of 0, only a waitpid that asks for __WALL sees the child. */
pid_t pc_bare_fork(int exit_signal);

struct pc_launch {
    pid_t pid;
    int gate;
};

/* Forks a child that waits at the gate, and exits if that is closed instead. It also undoes an
 * ignored SIGCHLD, in the caller alone. Returns false with errno set. */
bool pc_launch_prepare(const char *const *command, const sigset_t *mask, struct pc_launch *ret);

/* Lets the child execute the command, and closes the gate. Returns false with errno set. */
bool pc_launch_finish(struct pc_launch launch);

#endif
