/* The reasons not to make a profile. Each is a warning in a session that goes on regardless. */
#ifndef PC_UNWIND_REFUSALS_H
#define PC_UNWIND_REFUSALS_H

#include "unwind/account.h"

/* Refuses a finished trace that was not recorded from the binaries, or that they cannot explain. A
 * file is left out instead if it was only discovered, or if another file is that binary. */
struct profconv_error *pc_judge_trace(struct pc_trace_counts *trace);

/* Refuses a result without samples, and warns of the binaries and traces that have none. The
 * account must have been published. */
struct profconv_error *pc_judge_result(const struct pc_targets *targets,
                                       const struct pc_account *account);

#endif
