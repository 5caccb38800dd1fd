/* The virtual unwinder. It takes a sample's branches from newest to oldest and undoes what each did
 * to the call stack, so that every run of instructions is counted under the callers that it had. */
#ifndef PC_UNWIND_STACKS_H
#define PC_UNWIND_STACKS_H

#include "unwind/counter.h"

struct pc_stacks;

/* The counter's findings must have their counts, which is where the results go. */
struct profconv_error *pc_stacks_create(struct pc_counter *counter, struct pc_stacks **ret);
void pc_stacks_destroy(struct pc_stacks *stacks);

/* *ret_any tells whether any of its branches touches the binary's code. */
struct profconv_error *pc_stacks_unwind(struct pc_stacks *stacks,
                                        const struct profconv_sample *sample, bool leaf_is_code,
                                        bool *ret_any);

/* Takes on the count that a transition got from samples without a stack. */
struct profconv_error *pc_stacks_add_without_callers(struct pc_stacks *stacks,
                                                     const struct pc_transition *transition);

/* Moves all that has been unwound into the findings. */
struct profconv_error *pc_stacks_flush(struct pc_stacks *stacks);

#endif
