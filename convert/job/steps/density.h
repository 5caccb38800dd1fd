/* Whether a job's recordings had enough samples. */
#ifndef PC_JOB_STEPS_DENSITY_H
#define PC_JOB_STEPS_DENSITY_H

#include "job/steps/step.h"

/* Raises figures->plain_samples to those of a profile of address counts. */
void pc_count_plain_samples(const struct profconv_profile *counts, struct pc_step_figures *figures);

/* Sets the density and how much is enough, where the results have one. */
struct profconv_error *pc_measure_density(const struct pc_step_call *call,
                                          const pc_results *results, struct profconv_outcome *ret);

#endif
