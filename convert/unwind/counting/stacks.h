/* The virtual unwinder. It takes a sample's branches from newest to oldest and undoes what each did
 * to the call stack, so that every run of instructions is counted under the callers that it had. */
#ifndef PC_UNWIND_COUNTING_STACKS_H
#define PC_UNWIND_COUNTING_STACKS_H

#include "unwind/counting/callers.h"

struct pc_stack_replay;

/* The arguments must outlive it. Results go to `counted`, whose counts must have been started. */
struct profconv_error *pc_stack_replay_create(const struct profconv_session *session,
                                              const struct profconv_recording_options *options,
                                              const struct pc_running_code *code,
                                              struct pc_transitions *transitions,
                                              struct pc_target_counts *counted,
                                              struct pc_stack_replay **ret);
void pc_stack_replay_destroy(struct pc_stack_replay *stacks);

/* *ret_any tells whether any of its branches touches the binary's code. */
struct profconv_error *pc_stack_replay_unwind(struct pc_stack_replay *stacks,
                                              const struct profconv_sample *sample,
                                              enum pc_leaf leaf, bool *ret_any);

/* Takes on the count that a transition got from samples without a stack. */
struct profconv_error *pc_stack_replay_add_without_callers(struct pc_stack_replay *stacks,
                                                           const struct pc_transition *transition);

/* Moves all that has been unwound into the counts. */
struct profconv_error *pc_stack_replay_flush(struct pc_stack_replay *stacks);

#endif
