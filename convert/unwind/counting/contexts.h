/* Crediting runs and branches to calling contexts: lists of call addresses for a binary with
 * probes, and otherwise of functions and lines, inlined ones included. */
#ifndef PC_UNWIND_COUNTING_CONTEXTS_H
#define PC_UNWIND_COUNTING_CONTEXTS_H

#include "binary/binary.h"
#include "model/address_counts/address_counts.h"

struct pc_context_counts;

/* Results go to `counts`, which has its form. Below, `callers` is an id in `lists`. */
struct profconv_error *pc_context_counts_create(const struct profconv_session *session,
                                                const struct profconv_recording_options *options,
                                                const struct profconv_binary *binary,
                                                const struct pc_call_lists *lists,
                                                struct pc_address_counts *counts,
                                                struct pc_context_counts **ret);
void pc_context_counts_destroy(struct pc_context_counts *self);

/* Call it when `lists` has been emptied. */
void pc_context_counts_forget_lists(struct pc_context_counts *self);

/* `first` and `last` are instructions, and `from` may be PC_EXTERNAL_ADDRESS. */
struct profconv_error *pc_credit_run(struct pc_context_counts *self, uint32_t callers,
                                     uint64_t first, uint64_t last, uint64_t count);
struct profconv_error *pc_credit_branch(struct pc_context_counts *self, uint32_t callers,
                                        uint64_t from, uint64_t to, uint64_t count);

#endif
