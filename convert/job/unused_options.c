#include "job/unused_options.h"

#include "job/route.h"
#include "job/steps/refine.h"

#define STEP_BYTE(name) char name;
_Static_assert(sizeof(struct {PC_STEPS(STEP_BYTE)}) < 64, "struct pc_work has a bit for each step");

#define REFINING (UINT64_C(1) << 63)

/* The options that belong to the kind of the result. */
static const struct {
    unsigned kind; /* or a mask of several */
    const char *purpose;
    const struct pc_option *options;
} kind_options[] = {
    {PROFCONV_SAMPLES, "sample profiles",
     PC_OPTIONS(PC_OPTION(job.size_limit), PC_OPTION(transform.symbol_list_file),
                PC_NUMBER_OPTION(transform.cold_context_depth), PC_OPTION(transform.layout),
                PC_OPTION(transform.merge_cold_contexts), PC_OPTION(transform.trim_cold_contexts),
                PC_OPTION_AS("refine.merged_base_profiles", transform.merged_base_profiles),
                PC_OPTION(transform.summarize_each_context), PC_OPTION(transform.drop_symbol_list),
                PC_OPTION(transform.mark_partial), PC_OPTION(transform.mark_flow_sensitive),
                PC_OPTION(transform.discriminator_bits))},
    {PROFCONV_COUNTERS | PROFCONV_COVERAGE, "raw instrumentation profiles",
     PC_OPTIONS(PC_OPTION_AS("correlation.paths", read.correlator))},
    {PROFCONV_HEAP, "heap profiles", PC_OPTIONS(PC_OPTION(transform.random_hotness_seed))},
    {PROFCONV_COVERAGE, "coverage",
     PC_OPTIONS(PC_OPTION_AS("coverage.sources", coverage.source_count),
                PC_OPTION_AS("coverage.ignored_paths", coverage.ignored_path_count),
                PC_OPTION_AS("coverage.moved_folders", coverage.moved_folder_count),
                PC_OPTION(coverage.union_instantiations), PC_OPTION(coverage.exclusion_markers),
                PC_OPTION(coverage.diff))},
    {PROFCONV_STACKS, "call stacks", PC_OPTIONS(PC_OPTION(job.stack_unit))},
    {~(unsigned)(PROFCONV_STACKS | PROFCONV_COVERAGE), "files that LLVM reads",
     PC_OPTIONS(PC_OPTION(write.for_llvm))},
    {PROFCONV_COUNTERS, "instrumentation profiles",
     PC_OPTIONS(PC_NUMBER_OPTION(transform.max_trace_length),
                PC_NUMBER_OPTION(transform.max_traces), PC_OPTION(transform.supplement),
                PC_OPTION(transform.sparse))},
};

/* Only the samples tell whether there are contexts, and one command line serves recordings with and
 * without them, so these get a warning even in a strict job. */
static const struct pc_option *const context_options = PC_OPTIONS(
    PC_CONTEXT_OPTIONS, PC_NUMBER_OPTION(recording.max_recursion_length),
    PC_NUMBER_OPTION(recording.max_context_depth), PC_NUMBER_OPTION(recording.max_tail_call_depth));

static const struct pc_option *const trace_options = PC_OPTIONS(PC_OPTION(read.event));

static const struct pc_option *const binary_options =
    PC_OPTIONS(PC_OPTION(binary.debug_binary), PC_OPTION(binary.dwp),
               PC_OPTION(binary.ignore_probes), PC_OPTION(binary.no_functions_from_symbols));

static const struct pc_option *const binary_lists =
    PC_OPTIONS(PC_OPTION_AS("job.binaries", job.binary_count),
               PC_OPTION_AS("job.binary_paths", job.binary_path_count));

static const struct pc_option *const threshold_options =
    PC_OPTIONS(PC_NUMBER_OPTION(thresholds.hot_cutoff), PC_NUMBER_OPTION(thresholds.cold_cutoff),
               PC_NUMBER_OPTION(thresholds.hot_count), PC_NUMBER_OPTION(thresholds.cold_count));

/* profconv_transform refuses these itself, but a trace that is copied never gets there. */
static const struct pc_option *const profile_options =
    PC_OPTIONS(PC_OPTION(transform.keep_functions), PC_OPTION(transform.drop_functions),
               PC_OPTION_AS("transform.keep_patterns", transform.keep_pattern_count),
               PC_OPTION_AS("transform.drop_patterns", transform.drop_pattern_count),
               PC_OPTION_AS("transform.drop_targets", transform.drop_target_count),
               PC_OPTION(transform.scale), PC_OPTION(transform.remapping_file),
               PC_NUMBER_OPTION(transform.largest_contexts), PC_OPTION(transform.cold_only));

struct check {
    const struct pc_job *job;
    const struct pc_work *work;
    bool is_early;
};

void pc_work_add_step(const struct pc_job *job, struct pc_work *work, const struct pc_step *step)
{
    for (size_t i = 0; job->steps[i]; i++)
        work->steps |= (uint64_t)(job->steps[i] == step) << i;
    work->steps |= step == &pc_step_refine ? REFINING : 0;
}

static bool is_set(const struct pc_settings *settings, const struct pc_option *option)
{
    const char *bytes = (const char *)settings + option->offset;
    for (size_t i = 0; i < option->size; i++) {
        if (bytes[i])
            return true;
    }
    return false;
}

static bool lists(const struct pc_step *step, const struct pc_option *option)
{
    for (const struct pc_option *own = step->options; own && own->name; own++) {
        if (own->offset == option->offset)
            return true;
    }
    return false;
}

/* Whether one of the steps in the mask lists it. */
static bool is_listed(const struct check *self, uint64_t steps, const struct pc_option *option)
{
    for (size_t i = 0; self->job->steps[i]; i++) {
        if ((steps >> i & 1) && lists(self->job->steps[i], option))
            return true;
    }
    return (steps & REFINING) && lists(&pc_step_refine, option);
}

static bool refines(const struct check *self)
{
    return is_listed(self, self->work->steps, &(struct pc_option)PC_OPTION(refine.trim_cold));
}

/* Objects to those of `options` that are set, unless one of `steps` lists them. */
static struct profconv_error *object(const struct check *self, unsigned flag, uint64_t steps,
                                     const struct pc_option *options, const char *purpose)
{
    const struct pc_job *job = self->job;
    flag = self->work->skipped_inputs ? 0 : flag;
    if (self->is_early && !(job->settings.job.flags & flag))
        return NULL;
    for (const struct pc_option *option = options; option && option->name; option++) {
        if (is_set(&job->settings, option) && !is_listed(self, steps, option))
            PC_TRY(pc_if_strict(
                job, flag,
                pc_error(USAGE, "`%s` has no effect here, since it is for %s; leave it out",
                         option->name, purpose)));
    }
    return NULL;
}

static struct profconv_error *check_steps(const struct check *self)
{
    const struct pc_work *work = self->work;
    uint64_t settled = work->steps; /* taken, or objected to already */
    for (size_t i = 0; self->job->steps[i]; settled |= UINT64_C(1) << i++) {
        const struct pc_step *step = self->job->steps[i];
        PC_TRY(object(self, PROFCONV_JOB_STRICT_STEPS, settled, step->options, step->purpose));
    }
    if (refines(self) && !work->has_contexts)
        PC_TRY(object(self, 0, 0, context_options, "profiles with calling contexts"));
    if (work->input_kinds & PROFCONV_TRACE)
        return NULL;
    return object(self, PROFCONV_JOB_STRICT_STEPS, work->steps, trace_options, "recordings");
}

static bool can_restore_names(unsigned kinds)
{
    for (const struct pc_kind *kind; (kind = pc_take_kind(&kinds));) {
        if (kind->names)
            return true;
    }
    return false;
}

static struct profconv_error *check_binaries(const struct check *self)
{
    const struct pc_job *job = self->job;
    const struct pc_work *work = self->work;
    bool step_uses_one = false;
    for (size_t i = 0; job->steps[i]; i++)
        step_uses_one |= (work->steps >> i & 1) && job->steps[i]->binary != PC_NO_BINARY;
    if (step_uses_one)
        return NULL;
    if (job->settings.binaries.count == 0)
        return object(self, PROFCONV_JOB_STRICT_OUTPUT, 0, binary_options, "reading a binary");
    if (can_restore_names(pc_kinds_by_default(job, work->input_kinds)))
        return NULL;
    return object(self, PROFCONV_JOB_STRICT_OUTPUT, 0, binary_lists,
                  "inputs that hold addresses or GUIDs");
}

static struct profconv_error *check_transforms(const struct check *self)
{
    const struct pc_work *work = self->work;
    const struct profconv_transform_options *transform = &self->job->settings.transform;
    for (size_t i = 0; i < PC_COUNT_OF(kind_options); i++) {
        if (!(work->result_kinds & kind_options[i].kind))
            PC_TRY(object(self, PROFCONV_JOB_STRICT_OUTPUT, work->steps, kind_options[i].options,
                          kind_options[i].purpose));
    }
    if (work->result_kinds == PROFCONV_TRACE)
        PC_TRY(object(self, PROFCONV_JOB_STRICT_OUTPUT, 0, profile_options, "profiles"));

    /* A job that loads may share its thresholds with a report. */
    if (!self->job->writes || refines(self) || transform->merge_cold_contexts ||
        transform->trim_cold_contexts)
        return NULL;
    return object(self, PROFCONV_JOB_STRICT_OUTPUT, work->steps, threshold_options,
                  "trimming, merging and inlining contexts");
}

static struct profconv_error *check(const struct check *self)
{
    PC_TRY(check_steps(self));
    PC_TRY(check_binaries(self));
    return check_transforms(self);
}

struct profconv_error *pc_check_unused_options(const struct pc_job *job, const struct pc_work *work)
{
    return check(&(struct check){job, work, .is_early = false});
}

struct profconv_error *pc_check_options_early(const struct pc_job *job, unsigned input_kinds)
{
    struct pc_work work = {.input_kinds = input_kinds};
    if (job->settings.job.refine_samples)
        pc_work_add_step(job, &work, &pc_step_refine);
    struct pc_route route;
    PC_TRY(pc_find_route(job, input_kinds, &route));
    while (route.first) {
        pc_work_add_step(job, &work, route.first);
        PC_TRY(pc_find_route(job, route.first->to, &route));
    }
    work.result_kinds = route.kinds;
    return check(&(struct check){job, &work, .is_early = true});
}
