/* Execution counts from instruction pointers alone.
 *
 * Samples without branch records are counted as ranges of one instruction, so that the counts of
 * many recordings add up exactly. They are spread over their blocks only on the way to a profile.
 */
#ifndef PC_UNWIND_COUNTING_ESTIMATE_H
#define PC_UNWIND_COUNTING_ESTIMATE_H

#include "binary/binary.h"
#include "model/address_counts/address_counts.h"

/* From counts of the form PC_POINTERS, makes a range for each basic block that seems to have run
 * and a branch for each direct call in it. `base` is what both have subtracted from their
 * addresses. */
struct profconv_error *pc_estimate_counts(const struct profconv_session *session,
                                          const struct profconv_binary *binary,
                                          const struct pc_address_counts *sampled, uint64_t base,
                                          struct pc_address_counts **ret);

#endif
