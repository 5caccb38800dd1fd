/* From one binary's address counts to an order of its functions and their blocks. */
#include "job/steps/density.h"

#include <profconv/lay_out.h>

static struct profconv_error *run(const struct pc_step_call *call, struct pc_result *result)
{
    PC_OWNED(profile) struct profconv_profile *counts = pc_take(&result->profile);
    pc_count_plain_samples(counts, call->figures);
    return pc_skip_if_one_of_many(call,
                                  profconv_lay_out(call->session, result->binary, counts,
                                                   &call->settings->recording, &result->profile));
}

const struct pc_step pc_step_lay_out = {
    .purpose = "laying out code",
    .from = PROFCONV_ADDRESS_COUNTS,
    .to = PROFCONV_CODE_LAYOUT,
    .scope = PC_EACH_BINARY,
    .binary = PC_NEEDS_BINARY,
    .no_debug_info = true,
    .ignore_stacks = true,
    .options = PC_OPTIONS(PC_ADDRESS_OPTIONS),
    .run = run,
};
