/* From one binary's address counts to the code counts that BOLT reads. */
#include "job/steps/step.h"

#include <profconv/count_code.h>

static struct profconv_error *count_code(const struct pc_step_call *call, struct pc_result *result)
{
    PC_OWNED(profile) struct profconv_profile *counts = pc_take(&result->profile);
    return profconv_count_code(call->session, result->binary, counts, &call->settings->recording,
                               &result->profile);
}

const struct pc_step pc_step_count_code = {
    .purpose = "making a profile for BOLT",
    .from = PROFCONV_ADDRESS_COUNTS,
    .to = PROFCONV_CODE_COUNTS,
    .scope = PC_EACH_BINARY,
    .binary = PC_NEEDS_BINARY,
    .no_debug_info = true,
    .keep_branch_records = true,
    .options = PC_OPTIONS(PC_ADDRESS_OPTIONS),
    .run = count_code,
};
