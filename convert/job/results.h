/* From a job's inputs to its finished profiles: gathering, steps, joining and transforms. */
#ifndef PC_JOB_RESULTS_H
#define PC_JOB_RESULTS_H

#include "job/job.h"

void pc_results_deinit(pc_results *results);

/* One profile, or with `per_binary` one for each binary that was sampled, named for it. Of each
 * result only the profile may be used afterwards. */
struct profconv_error *pc_make_results(const struct pc_job *job, bool per_binary,
                                       pc_results *results);

#endif
