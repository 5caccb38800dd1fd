/* Reading all inputs of a job, on all workers, and adding them up in their order. */
#ifndef PC_JOB_GATHER_H
#define PC_JOB_GATHER_H

#include "job/job.h"

/* Each member is NULL if no input went there. Profiles are named for their first input. */
struct pc_gathered {
    struct profconv_unwinder *unwinder; /* has read the traces, and is not finished */
    struct profconv_profile *counts;    /* the unsymbolized profiles */
    struct profconv_profile *profile;   /* all others, raw heap profiles symbolized */

    /* Of the input, if there is just one. */
    const struct profconv_format *format;
    uint64_t file_size;
};

void pc_gathered_deinit(struct pc_gathered *gathered);

/* On success at least one member is set. */
struct profconv_error *pc_gather(const struct pc_job *job, struct pc_gathered *gathered);

/* Adds a profile to *sum, or makes it the sum if there is none. It may take *profile. */
struct profconv_error *pc_add_to_sum(const struct profconv_session *session,
                                     struct profconv_profile **sum,
                                     struct profconv_profile **profile, uint64_t weight);

#endif
