/* One run of a command: what its command line said, and what it prints. */
#ifndef CLI_RUN_H
#define CLI_RUN_H

#include "command.h"
#include "console.h"
#include "printout.h"

enum { EXIT_FAULT = 1, EXIT_USAGE = 2, EXIT_GATE_MISSED = 3 };

/* The flags of a job that refuses every option which it cannot apply. */
#define STRICT_JOB (PROFCONV_JOB_STRICT_STEPS | PROFCONV_JOB_STRICT_OUTPUT)

/* main frees all that is here. */
struct run {
    const struct command *command;
    const char *tool; /* the entry of `stands_in_for` whose tool names the program, or NULL */
    struct table options;
    struct settings settings;
    void *own; /* the command's struct, which starts zeroed */
    struct words operands;
    size_t operands_before_dashes; /* the rest follow "--" */

    struct console console;
    struct profconv_session *session;
    struct profconv_inputs *inputs;

    struct printout printed; /* main commits it */
    /* An exit status that the command chooses. What it printed is kept, and with it an error is
     * only a message. */
    int status;
};

/* Adds to run->inputs, each with weight 1. */
struct profconv_error *add_inputs(struct run *run, const struct words *paths);

/* Loads one file or folder by itself. */
struct profconv_error *load_file(struct run *run, const char *path,
                                 const struct profconv_job_options *options,
                                 struct profconv_profile **ret);

/* Opens run->printed at a path that is none of run->inputs, or with NULL at standard output. */
struct profconv_error *open_printed(struct run *run, const char *path);

/* Whether the program has an LLVM tool's name, or got an option that only those have. */
bool is_llvms_command_line(const struct run *run);

/* For an option that will have no effect. Returns the error, unless LLVM would go on: then it
 * becomes a warning. */
struct profconv_error *refuse_unless_llvm(struct run *run, struct profconv_error *error);

/* Refuses so every option that is neither `mode` nor in one of the groups. */
struct profconv_error *refuse_beside(struct run *run, const char *mode,
                                     const struct option_group *const *groups);

#endif
