/* The extra work for a sample under the option keep_branch_records. */
#ifndef PC_UNWIND_BRANCH_RECORDS_H
#define PC_UNWIND_BRANCH_RECORDS_H

#include "unwind/counting/aggregator.h"
#include "unwind/locator.h"

typedef PC_VECTOR(struct profconv_branch) pc_branch_list;

/* Counts the mispredicted branches of a sample that is not yet linked. Then removes those into and
 * out of the kernel, so that an interrupt or a system call cuts no range. `flags` may be NULL, and
 * the sample's branches last as long as `scratch` is left alone. */
struct profconv_error *pc_prepare_branch_records(struct pc_locator *locator,
                                                 const struct pc_target *target,
                                                 struct pc_aggregator *aggregator,
                                                 const uint64_t *flags, pc_branch_list *scratch,
                                                 struct profconv_sample *sample);

#endif
