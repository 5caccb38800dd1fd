/* An option is applied or refused. Only the job knows the route, so the check is made here. */
#ifndef PC_JOB_UNUSED_OPTIONS_H
#define PC_JOB_UNUSED_OPTIONS_H

#include "job/job.h"

/* What a job does. */
struct pc_work {
    uint64_t steps; /* bit N stands for job->steps[N] */
    struct pc_step_figures figures;
    unsigned input_kinds, result_kinds;
    unsigned result_traits; /* a mask of enum profconv_sample_trait */
    bool skipped_inputs;    /* for which an option may have been meant, so none is refused */
};

void pc_work_add_step(const struct pc_job *job, struct pc_work *work, const struct pc_step *step);

/* Whether an option asks for a transform that would change or refuse a profile of the kind. */
bool pc_transforms_counters(const struct pc_settings *settings);
bool pc_transforms_samples(const struct pc_settings *settings);

/* Refuses the first option that the work does not use, or warns of each, as the job's flags say. */
struct profconv_error *pc_check_unused_options(const struct pc_job *job,
                                               const struct pc_work *work);

/* Only the refusals, for the most that a job's one input can need, before that input is read. */
struct profconv_error *pc_check_options_early(const struct pc_job *job, unsigned input_kinds);

#endif
