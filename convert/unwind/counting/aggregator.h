/* One worker's counting of one binary's samples. Addresses are link-time addresses.
 *
 * A trace repeats few things very often, so each sample costs only look-ups and sums. Its branch
 * records become transitions, each checked against the instructions once (transitions.h). With a
 * call stack, that is first brought in line with the branches (callers.h), then replayed along them
 * (stacks.h), and only distinct results are named as contexts (contexts.h). All of it ends in a
 * pc_target_counts. Samples without branch records stay bare addresses until estimate.h. */
#ifndef PC_UNWIND_COUNTING_AGGREGATOR_H
#define PC_UNWIND_COUNTING_AGGREGATOR_H

#include "unwind/counting/transitions.h"

struct pc_aggregator {
    const struct profconv_session *session;
    const struct profconv_recording_options *options;
    struct pc_running_code code;

    struct pc_transitions transitions;
    struct pc_map leaves;           /* an enum pc_leaf for each address where a sample was taken */
    struct pc_map copies;           /* by transition, the entries that a processor recorded twice */
    struct pc_stack_replay *stacks; /* once a sample with a stack is unwound */
    struct pc_target_counts counted; /* complete after pc_aggregator_finish */
};

struct profconv_error *pc_aggregator_create(const struct profconv_session *session,
                                            const struct profconv_recording_options *options,
                                            const struct profconv_binary *binary,
                                            struct pc_aggregator **ret);
void pc_aggregator_destroy(struct pc_aggregator *aggregator);

enum pc_sample_fate { PC_SAMPLE_OUTSIDE, PC_SAMPLE_IN_PROLOG, PC_SAMPLE_USED };

/* `sample` has been through pc_link_sample, and may lose an entry. */
struct profconv_error *pc_count_branches(struct pc_aggregator *aggregator,
                                         struct profconv_sample *sample, enum pc_sample_fate *ret);

/* Whether a sample, not yet linked, is of one branch instruction, as those of Arm's SPE are. Only
 * its first entry is then to be linked, and given to pc_count_lone_branch. */
bool pc_is_lone_branch(const struct pc_aggregator *aggregator,
                       const struct profconv_sample *sample);
struct profconv_error *pc_count_lone_branch(struct pc_aggregator *aggregator,
                                            const struct profconv_sample *sample,
                                            enum pc_sample_fate *ret);

/* For a linked sample of just the branches that were mispredicted. */
struct profconv_error *pc_count_mispredictions(struct pc_aggregator *aggregator,
                                               const struct profconv_sample *sample);

/* For a sample without branch records. */
struct profconv_error *pc_count_pointer(struct pc_aggregator *aggregator, uint64_t address,
                                        uint64_t weight, enum pc_sample_fate *ret);

/* Completes `counted`. `with_contexts` must be set if any worker unwound a stack. */
struct profconv_error *pc_aggregator_finish(struct pc_aggregator *aggregator, bool with_contexts);

#endif
