/* From a sample profile to the stacks of its contexts and inlinees. */
#include "job/steps/step.h"
#include "symbolize/stacks/sample_lines.h"

static struct profconv_error *run(const struct pc_step_call *call, struct pc_result *result)
{
    struct profconv_profile *profile = result->profile;
    const struct profconv_binary *binary = result->binary;
    if (!binary && call->settings->binaries.count > 1)
        return pc_error(USAGE, "a sample profile takes its lines from one binary; give only that "
                               "in `job.binary_paths`");
    if (!binary && call->settings->binaries.count)
        binary = call->settings->binaries.items[0];
    PC_TRY(binary
               ? pc_locate_samples(call->session, profile->samples, binary, &profile->call_stacks)
               : pc_call_stacks_of_samples(profile->samples, &profile->call_stacks));
    pc_profile_drop(profile, PROFCONV_SAMPLES);
    return NULL;
}

const struct pc_step pc_step_samples_to_stacks = {
    .purpose = "making call stacks of a sample profile",
    .from = PROFCONV_SAMPLES,
    .to = PROFCONV_STACKS,
    .binary = PC_FINDS_BINARY,
    .run = run,
};
