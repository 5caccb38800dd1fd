/* Whether a job that names no format writes for GCC or for clang. Neither reads the other's file,
 * and the users of both name theirs .afdo, so the input decides. */
#ifndef PC_JOB_GCC_OUTPUT_H
#define PC_JOB_GCC_OUTPUT_H

#include "job/job.h"

/* Before any input is read, once the job's binaries are open: settles what the options, the
 * output's name and those binaries can. */
struct profconv_error *pc_plan_gcc_output(struct pc_job *job);

/* A sample profile that does not say which GCC made it is taken to be of the job's one binary. */
void pc_take_producer_from_binary(const struct pc_job *job, struct profconv_profile *profile);

/* The format for a result that is on its way to `routed`. */
const struct profconv_format *pc_format_for_its_compiler(const struct pc_job *job,
                                                         const struct profconv_profile *profile,
                                                         const struct profconv_format *routed);

#endif
