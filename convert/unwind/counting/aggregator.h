/* One worker's counting of one binary's samples. Addresses are link-time addresses. */
#ifndef PC_UNWIND_COUNTING_AGGREGATOR_H
#define PC_UNWIND_COUNTING_AGGREGATOR_H

#include "unwind/counting/transitions.h"

struct pc_aggregator {
    const struct profconv_session *session;
    const struct profconv_recording_options *options;
    const struct profconv_binary *binary;

    struct pc_transitions transitions;
    struct pc_map leaves;           /* an enum pc_leaf for each address where a sample was taken */
    struct pc_stack_replay *stacks; /* once a sample with a stack is unwound */
    union {
        struct pc_target_counts counted; /* complete after pc_aggregator_finish */
        struct pc_target_counts findings;
    };
};

struct profconv_error *pc_aggregator_create(const struct profconv_session *session,
                                            const struct profconv_recording_options *options,
                                            const struct profconv_binary *binary,
                                            struct pc_aggregator **ret);
void pc_aggregator_destroy(struct pc_aggregator *aggregator);

/* A branch with no end in the code is passed over, which makes its neighbours adjacent. */
static inline bool pc_passes_over(struct pc_aggregator *aggregator,
                                  const struct pc_transition *transition, uint64_t weight)
{
    if (__builtin_expect(transition->is_internal, 1))
        return false;
    if (transition->is_stray)
        pc_target_counts_add(&aggregator->counted, PC_STRAY_BRANCHES, weight);
    return true;
}

enum pc_sample_fate { PC_SAMPLE_OUTSIDE, PC_SAMPLE_IN_PROLOG, PC_SAMPLE_USED };

/* `sample` has been through pc_link_sample. */
struct profconv_error *pc_count_branches(struct pc_aggregator *aggregator,
                                         const struct profconv_sample *sample,
                                         enum pc_sample_fate *ret);

/* For a sample without branch records. */
struct profconv_error *pc_count_pointer(struct pc_aggregator *aggregator, uint64_t address,
                                        uint64_t weight, enum pc_sample_fate *ret);

/* Completes `counted`. `with_contexts` must be set if any worker unwound a stack. */
struct profconv_error *pc_aggregator_finish(struct pc_aggregator *aggregator, bool with_contexts);

#endif
