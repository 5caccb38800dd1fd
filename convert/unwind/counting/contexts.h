/* Crediting runs and branches to calling contexts: lists of call addresses for a binary with
 * probes, and otherwise of functions and lines, inlined ones included. */
#ifndef PC_UNWIND_COUNTING_CONTEXTS_H
#define PC_UNWIND_COUNTING_CONTEXTS_H

#include "binary/binary.h"
#include "model/address_counts/address_counts.h"
#include "unwind/counting/transitions.h"

struct pc_context_counts;

/* Results go to `counts`, which has its form. Below, callers are ids in `lists`. */
struct profconv_error *pc_context_counts_create(const struct profconv_session *session,
                                                const struct profconv_recording_options *options,
                                                const struct profconv_binary *binary,
                                                const struct pc_call_lists *lists,
                                                const struct pc_transitions *transitions,
                                                struct pc_address_counts *counts,
                                                struct pc_context_counts **ret);
void pc_context_counts_destroy(struct pc_context_counts *self);

/* Sets the callers of what is credited next. It is far cheaper to visit each list only once. */
struct profconv_error *pc_context_counts_visit(struct pc_context_counts *self, uint32_t callers);

/* The run of the transition at `index`, which must be valid, and its branch, which must count. */
struct profconv_error *pc_credit_run(struct pc_context_counts *self, uint32_t index,
                                     uint64_t count);
struct profconv_error *pc_credit_branch(struct pc_context_counts *self, uint32_t index,
                                        uint64_t count);

/* For a transition that is to be credited soon. */
void pc_prefetch_transition(const struct pc_context_counts *self, uint32_t index);

/* Brings `counts` up to date. Afterwards `lists` may be emptied. */
struct profconv_error *pc_context_counts_flush(struct pc_context_counts *self);

#endif
