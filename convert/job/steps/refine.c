/* From a sample profile that was read to one that is ready for the compiler. It stays within its
 * kind, so no route leads through it, and only job.refine_samples asks for it. */
#include "job/steps/step.h"

#include <profconv/samples.h>

static struct profconv_error *refine(const struct pc_step_call *call, struct pc_result *result)
{
    const struct pc_settings *settings = call->settings;
    call->figures->has_density = true;
    call->figures->refines_contexts |=
        profconv_samples_traits(result->profile) & PROFCONV_HAS_CONTEXTS;
    return profconv_refine(call->session, result->profile,
                           settings->binaries.count == 1 ? settings->binaries.items[0] : NULL, NULL,
                           &settings->refine);
}

const struct pc_step pc_step_refine = {
    .purpose = "refining a sample profile",
    .from = PROFCONV_SAMPLES,
    .to = PROFCONV_SAMPLES,
    .options = PC_OPTIONS(PC_REFINE_OPTIONS),
    .run = refine,
};
