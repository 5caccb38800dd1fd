/* What the steps towards a sample profile share: refining, and the figures of the outcome. */
#ifndef PC_JOB_STEPS_REFINE_H
#define PC_JOB_STEPS_REFINE_H

#include "job/steps/step.h"

/* Those that ask for something to be done to calling contexts. Not refine.merged_base_profiles,
 * which callers set together with transform's. */
#define PC_CONTEXT_OPTIONS                                                                         \
    PC_NUMBER_OPTION(refine.cold_context_depth), PC_NUMBER_OPTION(refine.hot_inline_size),         \
        PC_NUMBER_OPTION(refine.cold_inline_size), PC_NUMBER_OPTION(refine.inline_growth),         \
        PC_NUMBER_OPTION(refine.min_inline_budget), PC_NUMBER_OPTION(refine.max_inline_budget),    \
        PC_NUMBER_OPTION(refine.was_inlined_multiplier), PC_OPTION(refine.merge_cold_contexts),    \
        PC_OPTION(refine.replay_inlining)

#define PC_REFINE_OPTIONS                                                                          \
    PC_CONTEXT_OPTIONS, PC_OPTION(refine.trim_cold), PC_OPTION(refine.no_pre_inliner),             \
        PC_OPTION(refine.no_code_sizes), PC_OPTION(refine.no_cycle_sorting),                       \
        PC_OPTION(refine.no_nesting), PC_OPTION(refine.mark_pre_inlined),                          \
        PC_NUMBER_OPTION(job.density_cutoff), PC_OPTION(job.enough_density)

/* For job.refine_samples. It stays within one kind, so no route leads through it. */
extern const struct pc_step pc_step_refine;

/* Raises figures->plain_samples to those of a profile of address counts. */
void pc_count_plain_samples(const struct profconv_profile *counts, struct pc_step_figures *figures);

/* Of all mapped files, some have their few samples only in code that a step cannot use. For those
 * it turns the step's error into a warning. */
struct profconv_error *pc_skip_if_one_of_many(const struct pc_step_call *call,
                                              struct profconv_error *error);

/* Sets the density and how much is enough, where the results have one. */
struct profconv_error *pc_measure_density(const struct pc_step_call *call,
                                          const pc_results *results, struct profconv_outcome *ret);

#endif
