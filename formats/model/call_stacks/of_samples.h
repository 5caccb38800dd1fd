/* The stacks that a sample profile holds. Only with a locator do they have files and lines. */
#ifndef PC_MODEL_CALL_STACKS_OF_SAMPLES_H
#define PC_MODEL_CALL_STACKS_OF_SAMPLES_H

#include "model/call_stacks/call_stacks.h"

#include <profconv/samples.h>

/* A stack is a calling context and then inlinees, and weighs what its last frame has to itself. */
struct profconv_error *pc_call_stacks_of_samples(const struct pc_samples *samples,
                                                 struct pc_call_stacks **ret);

struct pc_sample_locator {
    /* Gives a frame, which has its function, the file and the lines of a location in that. */
    struct profconv_error *(*locate)(void *data, struct pc_call_stacks *stacks,
                                     struct profconv_location location,
                                     struct pc_call_frame *frame);
    void *data;
};

/* The same weights, with each shared out among its function's lines by their counts. */
struct profconv_error *pc_call_stacks_of_located_samples(const struct pc_samples *samples,
                                                         const struct pc_sample_locator *locator,
                                                         struct pc_call_stacks **ret);

#endif
