/* The steps that turn one kind of profile into another.
 *
 * Each step is a file here with one row, a struct pc_step, and a line in PC_STEPS. The row says
 * when a job takes the step, which options it reads, and how to run it; the work itself lies in
 * folders such as unwind/ and symbolize/. A kind has at most one default step, so the default steps
 * form a chain that ends at what compilers read. Any other step is taken only when the output asks
 * for its kind, and then as the last, which is why adding one changes no other job's result. */
#ifndef PC_JOB_STEPS_STEP_H
#define PC_JOB_STEPS_STEP_H

#include "model/profile.h"

#include <profconv/convert.h>

/* The one list. NAME.c defines pc_step_NAME. */
#define PC_STEPS(X)                                                                                \
    X(unwind)                                                                                      \
    X(symbolize)                                                                                   \
    X(samples_to_stacks)                                                                           \
    X(trace_to_stacks)                                                                             \
    X(heap_to_stacks)                                                                              \
    X(lay_out)                                                                                     \
    X(count_code)                                                                                  \
    X(cover)                                                                                       \
    X(symbolize_heap)                                                                              \
    X(refine)

/* A job's options at full size, under the names that messages give them, and its binaries. */
struct pc_settings {
    struct profconv_job_options job;
    struct profconv_read_options read;
    struct profconv_binary_options binary;
    struct profconv_recording_options recording;
    struct profconv_refine_options refine;
    struct profconv_cover_options coverage;
    struct profconv_thresholds thresholds; /* those of `transform` */
    struct profconv_transform_options transform;
    struct profconv_write_options write;

    bool follows_producer; /* a profile is made for GCC if GCC built its binary */
    PC_VECTOR(const struct profconv_binary *) binaries; /* the caller's, then those by path */
};

/* A member of struct pc_settings. It is set if any of these bytes is not zero. */
struct pc_option {
    const char *name;
    size_t offset, size;
};

#define PC_OPTION_AS(name, member)                                                                 \
    {(name), offsetof(struct pc_settings, member),                                                 \
     sizeof(__typeof__(((struct pc_settings *)0)->member))}
#define PC_OPTION(member) PC_OPTION_AS(#member, member)
#define PC_NUMBER_OPTION(member) PC_OPTION_AS(#member, member.given)
#define PC_LIST_OPTION(member, count) PC_OPTION_AS(#member, count)
#define PC_OPTIONS(...) ((const struct pc_option[]){__VA_ARGS__, {0}})

/* Options that several steps read. */
#define PC_PID_OPTIONS                                                                             \
    PC_NUMBER_OPTION(recording.pid), PC_LIST_OPTION(recording.pids, recording.pid_count)
#define PC_TRACE_OPTIONS                                                                           \
    PC_PID_OPTIONS, PC_LIST_OPTION(recording.commands, recording.command_count),                   \
        PC_OPTION(recording.with_children), PC_OPTION(recording.kernel),                           \
        PC_OPTION(recording.all_binaries), PC_OPTION(recording.ignore_stacks)
#define PC_ADDRESS_OPTIONS                                                                         \
    PC_OPTION(recording.absolute_addresses), PC_OPTION(recording.offsets_from_first_segment)
#define PC_PRE_INLINER_OPTIONS                                                                     \
    PC_NUMBER_OPTION(refine.hot_inline_size), PC_NUMBER_OPTION(refine.cold_inline_size),           \
        PC_NUMBER_OPTION(refine.inline_growth), PC_NUMBER_OPTION(refine.min_inline_budget),        \
        PC_NUMBER_OPTION(refine.max_inline_budget),                                                \
        PC_NUMBER_OPTION(refine.was_inlined_multiplier), PC_OPTION(refine.replay_inlining)
/* Without refine.merged_base_profiles, which callers set together with transform's. */
#define PC_REFINE_OPTIONS                                                                          \
    PC_PRE_INLINER_OPTIONS, PC_NUMBER_OPTION(refine.cold_context_depth),                           \
        PC_OPTION(refine.merge_cold_contexts), PC_OPTION(refine.trim_cold),                        \
        PC_OPTION(refine.no_pre_inliner), PC_OPTION(refine.no_code_sizes),                         \
        PC_OPTION(refine.no_cycle_sorting), PC_OPTION(refine.no_nesting),                          \
        PC_OPTION(refine.mark_pre_inlined), PC_NUMBER_OPTION(job.density_cutoff),                  \
        PC_OPTION(job.enough_density)

/* A profile on its way through a job. */
struct pc_result {
    struct profconv_profile *profile;     /* NULL: it was left out */
    const struct profconv_binary *binary; /* the one binary that it is of, or NULL */
    char *binary_name;                    /* by which a trace knows that binary, or NULL */
};

typedef PC_VECTOR(struct pc_result) pc_results;

/* What steps learn, for the job's outcome and for the check of its options. */
struct pc_step_figures {
    const struct profconv_account *account;
    uint64_t plain_samples; /* without branch records, of the binary that has most */
    bool has_density;       /* the results are sample profiles that are ready for a compiler */
    bool unwinds_contexts, refines_contexts; /* calling contexts were met at that stage */
};

struct pc_step_call {
    const struct profconv_session *session;
    const struct pc_settings *settings;
    struct pc_step_figures *figures; /* NULL for PC_EACH_INPUT, which runs on any worker */
    const struct pc_step *last_step; /* of the route, for a step from a trace */
    size_t result_count;             /* in the whole job, for PC_EACH_BINARY */
};

/* Of all mapped files, some have their few samples only in code that a step cannot use. For those
 * it turns the step's error into a warning. */
static inline struct profconv_error *pc_skip_if_one_of_many(const struct pc_step_call *call,
                                                            struct profconv_error *error)
{
    if (!error || !call->settings->recording.all_binaries || call->result_count <= 1 ||
        profconv_error_code(error) != PROFCONV_ERROR_EMPTY)
        return error;
    pc_warn(call->session, "skipped %s", profconv_error_message(error));
    profconv_error_destroy(error);
    return NULL;
}

enum pc_step_scope {
    PC_WHOLE_SUM,   /* once, on the sum of the inputs */
    PC_EACH_BINARY, /* on each binary's sum, since `from` is a kind that describes one binary */
    PC_EACH_INPUT,  /* before inputs are added up, since `from` cannot be merged */
};

enum pc_binary_need {
    PC_NO_BINARY,
    PC_FINDS_BINARY, /* it takes those given, and otherwise those that the input leads to */
    PC_NEEDS_BINARY,
};

/* A trace is never held, so its step takes one source after another. *state starts as NULL. */
struct pc_stream_step {
    /* A trace that is refused must add nothing. */
    struct profconv_error *(*add)(const struct pc_step_call *call, void **state,
                                  struct profconv_source *source,
                                  const struct profconv_read_options *options, uint64_t weight);
    /* Appends at least one result. Their binaries last as long as the state. */
    struct profconv_error *(*finish)(const struct pc_step_call *call, void *state,
                                     pc_results *results);
    void (*destroy)(void *state);
};

struct pc_step {
    const char *purpose; /* as in "this option is for symbolizing a recording" */
    enum profconv_kind from, to;
    bool is_default;
    enum pc_step_scope scope;
    enum pc_binary_need binary;
    bool opens_binaries; /* by their paths, so a job that ends with it opens none */
    bool no_debug_info;  /* a job that ends with this step opens no debug file */
    /* What such a job asks of the unwinder: the recording options of these names. */
    bool ignore_stacks, keep_branch_records;
    /* Those that it reads. A job refuses one that none of its steps lists. May be NULL. */
    const struct pc_option *options;

    /* Replaces result->profile, or gives it the new kind in place. */
    struct profconv_error *(*run)(const struct pc_step_call *call, struct pc_result *result);
    struct pc_stream_step stream; /* instead of `run` where `from` is PROFCONV_TRACE */
};

#define PC_DECLARE_STEP(name) extern const struct pc_step pc_step_##name;
PC_STEPS(PC_DECLARE_STEP)

#endif
