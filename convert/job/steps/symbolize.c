/* From one binary's address counts to a sample profile that is ready for the compiler. */
#include "job/steps/refine.h"
#include "transform/refine.h"

static struct profconv_error *symbolize(const struct pc_step_call *call, struct pc_result *result)
{
    PC_OWNED(profile) struct profconv_profile *counts = pc_take(&result->profile);
    pc_count_plain_samples(counts, call->figures);
    PC_OWNED(error) struct profconv_error *error = pc_symbolize_and_refine(
        call->session, result->binary, counts, &call->settings->refine, &result->profile);
    /* Of all mapped files, some have their few samples only in code without debug information. */
    if (error && call->settings->recording.all_binaries && call->result_count > 1 &&
        profconv_error_code(error) == PROFCONV_ERROR_EMPTY) {
        pc_warn(call->session, "skipped %s", profconv_error_message(error));
        return NULL;
    }
    call->figures->has_density = true;
    return pc_take(&error);
}

const struct pc_step pc_step_symbolize = {
    .purpose = "making a sample profile of a recording",
    .from = PROFCONV_ADDRESS_COUNTS,
    .to = PROFCONV_SAMPLES,
    .is_default = true,
    .scope = PC_EACH_BINARY,
    .binary = PC_NEEDS_BINARY,
    .options = PC_OPTIONS(
        PC_OPTION(recording.data_access_trace), PC_NUMBER_OPTION(recording.pid),
        PC_OPTION_AS("recording.pids", recording.pid_count), PC_OPTION(recording.kernel),
        PC_OPTION(recording.ignore_stacks), PC_NUMBER_OPTION(recording.max_recursion_length),
        PC_NUMBER_OPTION(recording.max_context_depth),
        PC_NUMBER_OPTION(recording.max_tail_call_depth), PC_OPTION(recording.no_missing_frames),
        PC_OPTION(recording.absolute_addresses), PC_OPTION(recording.offsets_from_first_segment),
        PC_OPTION(recording.zero_fill_all), PC_OPTION(recording.update_totals),
        PC_OPTION(recording.symbol_list), PC_REFINE_OPTIONS),
    .run = symbolize,
};
