/* The stacks that a sample profile holds. They know functions, but neither files nor lines. */
#ifndef PC_MODEL_CALL_STACKS_OF_SAMPLES_H
#define PC_MODEL_CALL_STACKS_OF_SAMPLES_H

#include "model/call_stacks/call_stacks.h"

/* A stack is a calling context and then inlinees, and weighs what its last frame has to itself. */
struct profconv_error *pc_call_stacks_of_samples(const struct pc_samples *samples,
                                                 struct pc_call_stacks **ret);

#endif
