/* From a job's inputs to its finished profiles: unwinding, symbolizing, refining, transforming. */
#ifndef PC_JOB_RESULTS_H
#define PC_JOB_RESULTS_H

#include "job/job.h"

struct pc_results {
    PC_VECTOR(struct profconv_profile *) profiles;
};

void pc_results_deinit(struct pc_results *results);

/* One profile, or with `per_binary` one for each binary that was sampled, named for it. */
struct profconv_error *pc_make_results(const struct pc_job *job, bool per_binary,
                                       struct pc_results *results);

#endif
