/* From traces to the address counts of each binary. */
#include "job/steps/density.h"
#include "model/address_counts/address_counts.h"

static struct profconv_error *add(const struct pc_step_call *call, void **state,
                                  struct profconv_source *source,
                                  const struct profconv_read_options *options, uint64_t weight)
{
    const struct pc_settings *settings = call->settings;
    struct profconv_unwinder *unwinder = *state;
    struct profconv_recording_options recording = settings->recording;
    recording.ignore_stacks |= call->last_step->ignore_stacks;
    recording.keep_branch_records |= call->last_step->keep_branch_records;
    if (!unwinder)
        PC_TRY(profconv_unwinder_create(call->session, settings->binaries.items,
                                        settings->binaries.count, &recording, &unwinder));
    *state = unwinder;
    call->figures->account = profconv_unwinder_account(unwinder);
    return profconv_unwinder_read(unwinder, source, options, weight);
}

static struct profconv_error *finish(const struct pc_step_call *call, void *state,
                                     pc_results *results)
{
    struct profconv_unwinder *unwinder = state;
    PC_TRY(profconv_unwinder_finish(unwinder));
    size_t count = profconv_unwinder_result_count(unwinder);
    if (count == 0)
        return pc_error(EMPTY,
                        "no sample lies in a binary that can be read; give `job.binary_paths`");
    for (size_t i = 0; i < count; i++) {
        PC_TRY(pc_vector_push(results, {.binary = profconv_unwinder_binary(unwinder, i)}));
        struct pc_result *result = &results->items[results->count - 1];
        result->profile = profconv_unwinder_take_counts(unwinder, i);
        PC_TRY(pc_copy_string(result->profile->name, &result->binary_name));
        pc_count_plain_samples(result->profile, call->figures);
        call->figures->unwinds_contexts |=
            pc_form_has_contexts(result->profile->address_counts->form);
    }
    return NULL;
}

static void destroy(void *state)
{
    profconv_unwinder_destroy(state);
}

const struct pc_step pc_step_unwind = {
    .purpose = "counting the samples of a recording",
    .from = PROFCONV_TRACE,
    .to = PROFCONV_ADDRESS_COUNTS,
    .is_default = true,
    .binary = PC_FINDS_BINARY,
    .options = PC_OPTIONS(
        PC_TRACE_OPTIONS, PC_ADDRESS_OPTIONS, PC_OPTION(recording.ignore_branches),
        PC_OPTION(recording.keep_branch_records), PC_NUMBER_OPTION(recording.max_recursion_length),
        PC_NUMBER_OPTION(recording.max_context_depth),
        PC_NUMBER_OPTION(recording.max_call_stack_depth)),
    .stream = {add, finish, destroy},
};
