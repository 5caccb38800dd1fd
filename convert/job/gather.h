/* Reading all inputs of a job, on all workers, and adding them up in their order. */
#ifndef PC_JOB_GATHER_H
#define PC_JOB_GATHER_H

#include "job/unused_options.h"

/* The inputs that take the same step next, or none. It is named for the first of them. */
struct pc_sum {
    const struct pc_step *next;
    struct profconv_profile *profile;
};

struct pc_gathered {
    PC_VECTOR(struct pc_sum) sums;

    /* The step that has read the traces and is not finished, or NULL. */
    const struct pc_step *stream;
    void *stream_state;

    struct pc_work work;

    /* Of the input, if there is just one. */
    const struct profconv_format *format;
    uint64_t file_size;
};

void pc_gathered_deinit(struct pc_gathered *gathered);

/* On success there is a sum or a stream. */
struct profconv_error *pc_gather(const struct pc_job *job, struct pc_gathered *gathered);

/* Adds a profile to *sum, or makes it the sum if there is none. It may take *profile. */
struct profconv_error *pc_add_to_sum(const struct profconv_session *session,
                                     struct profconv_profile **sum,
                                     struct profconv_profile **profile, uint64_t weight);

#endif
