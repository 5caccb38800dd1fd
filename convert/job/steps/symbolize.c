/* From one binary's address counts to a sample profile that is ready for the compiler. */
#include "binary/binary.h"
#include "job/steps/density.h"
#include "model/address_counts/address_counts.h"
#include "transform/refine.h"

static struct profconv_error *symbolize(const struct pc_step_call *call, struct pc_result *result)
{
    PC_OWNED(profile) struct profconv_profile *counts = pc_take(&result->profile);
    pc_count_plain_samples(counts, call->figures);
    struct profconv_recording_options recording = call->settings->recording;
    struct profconv_refine_options refine = call->settings->refine;
    recording.for_gcc |= call->settings->follows_producer && pc_binary_gcc_release(result->binary);
    refine.recording = &recording;
    call->figures->refines_contexts |= pc_form_has_contexts(counts->address_counts->form) &&
                                       !recording.ignore_stacks && !recording.for_gcc;
    PC_TRY(
        pc_skip_if_one_of_many(call, pc_symbolize_and_refine(call->session, result->binary, counts,
                                                             &refine, &result->profile)));
    call->figures->has_density |= result->profile != NULL;
    return NULL;
}

const struct pc_step pc_step_symbolize = {
    .purpose = "making a sample profile of a recording",
    .from = PROFCONV_ADDRESS_COUNTS,
    .to = PROFCONV_SAMPLES,
    .is_default = true,
    .scope = PC_EACH_BINARY,
    .binary = PC_NEEDS_BINARY,
    .options = PC_OPTIONS(
        PC_OPTION(recording.data_access_trace), PC_PID_OPTIONS, PC_OPTION(recording.kernel),
        PC_OPTION(recording.ignore_stacks), PC_NUMBER_OPTION(recording.max_recursion_length),
        PC_NUMBER_OPTION(recording.max_context_depth),
        PC_NUMBER_OPTION(recording.max_tail_call_depth), PC_OPTION(recording.no_missing_frames),
        PC_ADDRESS_OPTIONS, PC_OPTION(recording.zero_fill_all), PC_OPTION(recording.update_totals),
        PC_OPTION(recording.symbol_list), PC_REFINE_OPTIONS),
    .run = symbolize,
};
