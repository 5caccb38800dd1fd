/* From traces to their call stacks, through all mapped files. */
#include "job/steps/step.h"
#include "symbolize/stacks/stacks.h"
#include "unwind/processes.h"
#include "unwind/reading.h"
#include "unwind/refusals.h"

struct state {
    struct profconv_recording_options options;
    struct pc_targets targets;
    struct pc_account account;
    struct profconv_profile *sum; /* NULL before the first trace */
    PC_VECTOR(bool) has_run;      /* for each binary that was given */
};

static void destroy(void *data)
{
    struct state *state = data;
    profconv_profile_destroy(state->sum);
    pc_account_deinit(&state->account);
    pc_targets_deinit(&state->targets);
    free(state->has_run.items);
    free(state);
}
PC_DEFINE_OWNER(state, struct state, destroy);

static struct profconv_error *create(const struct pc_step_call *call, void **ret)
{
    const struct pc_settings *settings = call->settings;
    PC_OWNED(state) struct state *state = NULL;
    PC_TRY(pc_check_process_choice(&settings->recording));
    PC_TRY(pc_new(&state, 1));
    state->options = settings->recording;
    state->options.all_binaries = true;
    state->targets = (struct pc_targets){call->session, &state->options, .keeps_stacks = true};
    for (size_t i = 0; i < settings->binaries.count; i++)
        PC_TRY(pc_targets_add_given(&state->targets, settings->binaries.items[i]));
    PC_TRY(pc_vector_extend_to(&state->has_run, state->targets.list.count));
    *ret = pc_take(&state);
    return NULL;
}

static void note_given_binaries(struct state *state, const struct pc_trace_counts *trace)
{
    for (size_t i = 0; i < trace->stacks.sites.count; i++) {
        const struct pc_segment *segment = NULL;
        const struct pc_target *target =
            pc_target_of_site(trace, trace->stacks.sites.items[i].key, &segment);
        if (target && target->origin == PC_GIVEN)
            state->has_run.items[target->index] = true;
    }
}

static struct profconv_error *add_trace(struct state *state, struct profconv_source *source,
                                        const struct profconv_read_options *options,
                                        uint64_t weight)
{
    const char *name = profconv_source_name(source);
    PC_OWNED(trace_counts) struct pc_trace_counts *trace = NULL;
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    PC_TRY(pc_read_trace(&state->targets, source, options, &trace));
    PC_TRY(pc_judge_trace(trace));
    PC_TRY(profconv_profile_create(name, &profile));
    PC_TRY(pc_symbolize_stacks(trace, profile));
    if (!state->sum && weight != 1)
        PC_TRY(profconv_profile_create(name, &state->sum));
    if (state->sum)
        PC_TRY(profconv_profile_merge(state->targets.session, state->sum, profile, weight));
    else
        state->sum = pc_take(&profile);
    note_given_binaries(state, trace);
    return pc_account_add(&state->account, trace, name);
}

static struct profconv_error *add(const struct pc_step_call *call, void **data,
                                  struct profconv_source *source,
                                  const struct profconv_read_options *options, uint64_t weight)
{
    if (!*data)
        PC_TRY(create(call, data));
    struct state *state = *data;
    call->figures->account = &state->account.published;
    size_t earlier_targets = state->targets.list.count;
    struct profconv_error *error = add_trace(state, source, options, weight);
    pc_targets_end_trace(&state->targets, earlier_targets, error != NULL);
    return pc_error_in_file(error, profconv_source_name(source));
}

static struct profconv_error *finish(const struct pc_step_call *call, void *data,
                                     pc_results *results)
{
    struct state *state = data;
    PC_TRY(pc_account_publish(&state->account, &state->targets));
    PC_TRY(pc_judge_result(&state->targets, &state->account));
    for (size_t i = 0; i < state->has_run.count; i++) {
        if (!state->has_run.items[i])
            pc_warn(call->session, "no stack runs through %s",
                    pc_target_name(state->targets.list.items[i]));
    }
    PC_TRY(pc_vector_push(results, {.profile = state->sum}));
    state->sum = NULL;
    return NULL;
}

const struct pc_step pc_step_trace_to_stacks = {
    .purpose = "collecting the call stacks of a recording",
    .from = PROFCONV_TRACE,
    .to = PROFCONV_STACKS,
    .binary = PC_FINDS_BINARY,
    .options = PC_OPTIONS(PC_TRACE_OPTIONS),
    .stream = {add, finish, destroy},
};
