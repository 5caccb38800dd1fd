/* From a sample profile to the stacks of its contexts and inlinees. */
#include "job/steps/step.h"
#include "model/call_stacks/of_samples.h"

static struct profconv_error *run(const struct pc_step_call *call, struct pc_result *result)
{
    (void)call;
    struct profconv_profile *profile = result->profile;
    PC_TRY(pc_call_stacks_of_samples(profile->samples, &profile->call_stacks));
    pc_profile_drop(profile, PROFCONV_SAMPLES);
    return NULL;
}

const struct pc_step pc_step_samples_to_stacks = {
    .purpose = "making call stacks of a sample profile",
    .from = PROFCONV_SAMPLES,
    .to = PROFCONV_STACKS,
    .run = run,
};
