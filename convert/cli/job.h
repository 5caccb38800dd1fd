/* What the commands that write a profile share. */
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include "run.h"

struct job {
    const char *output;
    const char *input;        /* the one input, where the extension of `output` names the format */
    const char *symbol_order; /* a second file for a code layout, or NULL */
    bool prints_density;      /* to run->printed */
};

/* Turns run->inputs into the profile, with the account of the samples and its gate. */
struct profconv_error *run_job(struct run *run, const struct job *job);

#endif
