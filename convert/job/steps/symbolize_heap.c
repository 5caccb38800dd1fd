/* From a raw heap profile, whose addresses are those of one run, to a heap profile. */
#include "job/steps/step.h"

#include <profconv/symbolize.h>

static struct profconv_error *symbolize(const struct pc_step_call *call, struct pc_result *result)
{
    const struct pc_settings *settings = call->settings;
    return pc_error_in_file(profconv_symbolize_heap(call->session, settings->binaries.items,
                                                    settings->binaries.count, result->profile),
                            result->profile->name);
}

const struct pc_step pc_step_symbolize_heap = {
    .purpose = "symbolizing a raw heap profile",
    .from = PROFCONV_RAW_HEAP,
    .to = PROFCONV_HEAP,
    .is_default = true,
    .scope = PC_EACH_INPUT,
    .binary = PC_FINDS_BINARY,
    .run = symbolize,
};
