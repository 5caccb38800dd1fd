#include "job/unused_options.h"

#include "job/route.h"

#include <profconv/samples.h>

#define STEP_BYTE(name) char name;
_Static_assert(sizeof(struct {PC_STEPS(STEP_BYTE)}) <= 64,
               "struct pc_work has a bit for each step");

/* profconv_transform refuses these where they do not apply, but a copied trace never gets there. */
static const struct pc_option *const profile_transforms =
    PC_OPTIONS(PC_OPTION(transform.keep_functions), PC_OPTION(transform.drop_functions),
               PC_LIST_OPTION(transform.keep_patterns, transform.keep_pattern_count),
               PC_LIST_OPTION(transform.drop_patterns, transform.drop_pattern_count),
               PC_LIST_OPTION(transform.drop_targets, transform.drop_target_count),
               PC_OPTION(transform.scale), PC_OPTION(transform.remapping_file),
               PC_NUMBER_OPTION(transform.largest_contexts), PC_OPTION(transform.cold_only));

static const struct pc_option *const counter_transforms =
    PC_OPTIONS(PC_NUMBER_OPTION(transform.max_trace_length), PC_NUMBER_OPTION(transform.max_traces),
               PC_OPTION(transform.supplement), PC_OPTION(transform.sparse));

static const struct pc_option *const sample_transforms =
    PC_OPTIONS(PC_OPTION(job.size_limit), PC_OPTION(transform.symbol_list_file),
               PC_NUMBER_OPTION(transform.cold_context_depth), PC_OPTION(transform.layout),
               PC_OPTION(transform.merge_cold_contexts), PC_OPTION(transform.trim_cold_contexts),
               PC_OPTION(transform.summarize_each_context), PC_OPTION(transform.drop_symbol_list),
               PC_OPTION(transform.mark_partial), PC_OPTION(transform.mark_flow_sensitive),
               PC_OPTION(transform.discriminator_bits));

/* The options that belong to the kind of the result. */
static const struct {
    unsigned kinds;
    const char *purpose;
    const struct pc_option *options;
} kind_options[] = {
    {PROFCONV_SAMPLES, "sample profiles", sample_transforms},
    {PROFCONV_SAMPLES | PROFCONV_COUNTERS, "sample and instrumentation profiles",
     PC_OPTIONS(PC_OPTION(write.vtables))},
    {PROFCONV_COUNTERS | PROFCONV_COVERAGE, "raw instrumentation profiles",
     PC_OPTIONS(PC_OPTION_AS("correlation.paths", read.correlator))},
    {PROFCONV_HEAP, "heap profiles", PC_OPTIONS(PC_OPTION(transform.random_hotness_seed))},
    {PROFCONV_COVERAGE, "coverage",
     PC_OPTIONS(PC_LIST_OPTION(coverage.sources, coverage.source_count),
                PC_LIST_OPTION(coverage.ignored_paths, coverage.ignored_path_count),
                PC_LIST_OPTION(coverage.moved_folders, coverage.moved_folder_count),
                PC_OPTION(coverage.union_instantiations), PC_OPTION(coverage.exclusion_markers),
                PC_OPTION(coverage.diff))},
    {PROFCONV_STACKS, "call stacks", PC_OPTIONS(PC_OPTION(job.stack_unit))},
    {~(unsigned)(PROFCONV_STACKS | PROFCONV_COVERAGE), "files that LLVM reads",
     PC_OPTIONS(PC_OPTION(write.for_llvm))},
};

static const char contexts[] = "profiles with calling contexts";

struct check {
    const struct pc_job *job;
    const struct pc_work *work;
    bool is_early;
    struct pc_settings unjudged; /* an option is cleared here once it has had its objection */
};

void pc_work_add_step(const struct pc_job *job, struct pc_work *work, const struct pc_step *step)
{
    for (size_t i = 0; job->steps[i]; i++)
        work->steps |= (uint64_t)(job->steps[i] == step) << i;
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

static bool is_any_set(const struct pc_settings *settings, const struct pc_option *options)
{
    while (options->name && !is_set(settings, options))
        options++;
    return options->name;
}

bool pc_transforms_counters(const struct pc_settings *settings)
{
    return is_any_set(settings, profile_transforms) || is_any_set(settings, counter_transforms);
}

bool pc_transforms_samples(const struct pc_settings *settings)
{
    return is_any_set(settings, profile_transforms) || is_any_set(settings, sample_transforms);
}

static struct profconv_error *object(struct check *self, unsigned flag,
                                     const struct pc_option *option, const char *purpose)
{
    flag = self->work->skipped_inputs ? 0 : flag;
    if (!is_set(&self->unjudged, option) ||
        (self->is_early && !(self->job->settings.job.flags & flag)))
        return NULL;
    memset((char *)&self->unjudged + option->offset, 0, option->size);
    return pc_if_strict(self->job, flag,
                        pc_error(USAGE, "`%s` has no effect here, since it is for %s; leave it out",
                                 option->name, purpose));
}

/* Options that have an effect only where a condition holds. */
struct rule {
    bool holds;
    const char *purpose;
    const struct pc_option *options;
};

static struct profconv_error *enforce(struct check *self, unsigned flag, const struct rule *rules,
                                      size_t count)
{
    for (const struct rule *rule = rules; rule < rules + count; rule++) {
        for (const struct pc_option *option = rule->options; !rule->holds && option->name; option++)
            PC_TRY(object(self, flag, option, rule->purpose));
    }
    return NULL;
}

static bool is_read_by_a_taken_step(const struct check *self, const struct pc_option *option)
{
    for (size_t i = 0; self->job->steps[i]; i++) {
        const struct pc_option *own = self->job->steps[i]->options;
        for (; (self->work->steps >> i & 1) && own && own->name; own++) {
            if (own->offset == option->offset)
                return true;
        }
    }
    return false;
}

static struct profconv_error *check_steps(struct check *self)
{
    for (const struct pc_step *const *step = self->job->steps; *step; step++) {
        for (const struct pc_option *option = (*step)->options; option && option->name; option++) {
            if (is_set(&self->unjudged, option) && !is_read_by_a_taken_step(self, option))
                PC_TRY(object(self, PROFCONV_JOB_STRICT_STEPS, option, (*step)->purpose));
        }
    }
    return NULL;
}

/* An option that turns something off has its wish where that would not happen anyway. */
static struct profconv_error *check_within_steps(struct check *self)
{
    const struct pc_work *work = self->work;
    const struct pc_settings *settings = &self->job->settings;
    const struct profconv_refine_options *refine = &settings->refine;
    bool refines_contexts = work->figures.refines_contexts;
    bool has_contexts = refines_contexts || work->figures.unwinds_contexts;
    bool reads_trace = work->input_kinds & PROFCONV_TRACE;
    const struct rule rules[] = {
        {reads_trace, "recordings", PC_OPTIONS(PC_OPTION(read.event), PC_OPTION(job.observer))},
        {reads_trace || settings->recording.data_access_trace, "recordings",
         PC_OPTIONS(PC_PID_OPTIONS, PC_OPTION(recording.kernel))},
        {has_contexts || settings->recording.max_recursion_length.value == 0, contexts,
         PC_OPTIONS(PC_NUMBER_OPTION(recording.max_recursion_length))},
        {has_contexts, contexts,
         PC_OPTIONS(PC_NUMBER_OPTION(recording.max_context_depth),
                    PC_NUMBER_OPTION(recording.max_call_stack_depth),
                    PC_NUMBER_OPTION(recording.max_tail_call_depth))},
        {refines_contexts || refine->merge_cold_contexts == PROFCONV_OFF, contexts,
         PC_OPTIONS(PC_OPTION(refine.merge_cold_contexts))},
        {refines_contexts && !refine->no_pre_inliner, "pre-inlining calling contexts",
         PC_OPTIONS(PC_PRE_INLINER_OPTIONS)},
        {refines_contexts && pc_switch_or(refine->merge_cold_contexts, refine->no_pre_inliner),
         "merging cold contexts", PC_OPTIONS(PC_NUMBER_OPTION(refine.cold_context_depth))},
    };
    return enforce(self, PROFCONV_JOB_STRICT_STEPS, rules, PC_COUNT_OF(rules));
}

static bool can_restore_names(unsigned kinds)
{
    for (const struct pc_kind *kind; (kind = pc_take_kind(&kinds));) {
        if (kind->names)
            return true;
    }
    return false;
}

static struct profconv_error *check_binaries(struct check *self)
{
    const struct pc_job *job = self->job;
    bool are_read = job->settings.binaries.count;
    bool are_used = can_restore_names(pc_kinds_by_default(job, self->work->input_kinds));
    for (size_t i = 0; job->steps[i]; i++) {
        bool uses_one = (self->work->steps >> i & 1) && job->steps[i]->binary != PC_NO_BINARY;
        are_used |= uses_one;
        are_read |= uses_one && !job->steps[i]->opens_binaries;
    }
    const struct rule rules[] = {
        {are_read, "finding addresses in a binary",
         PC_OPTIONS(PC_OPTION(binary.debug_binary), PC_OPTION(binary.dwp),
                    PC_OPTION(binary.ignore_probes), PC_OPTION(binary.no_functions_from_symbols))},
        {are_used, "inputs that hold addresses or GUIDs",
         PC_OPTIONS(PC_LIST_OPTION(job.binaries, job.binary_count),
                    PC_LIST_OPTION(job.binary_paths, job.binary_path_count))},
    };
    return enforce(self, PROFCONV_JOB_STRICT_OUTPUT, rules, PC_COUNT_OF(rules));
}

static struct profconv_error *check_result(struct check *self)
{
    const struct pc_work *work = self->work;
    for (size_t i = 0; i < PC_COUNT_OF(kind_options); i++) {
        struct rule rule = {work->result_kinds & kind_options[i].kinds, kind_options[i].purpose,
                            kind_options[i].options};
        PC_TRY(enforce(self, PROFCONV_JOB_STRICT_OUTPUT, &rule, 1));
    }
    const struct profconv_refine_options *refine = &self->job->settings.refine;
    const struct profconv_transform_options *transform = &self->job->settings.transform;
    bool has_contexts = work->result_traits & PROFCONV_HAS_CONTEXTS;
    const struct rule rules[] = {
        {work->result_kinds != PROFCONV_TRACE, "profiles", profile_transforms},
        {work->result_kinds & PROFCONV_COUNTERS, "instrumentation profiles", counter_transforms},
        {has_contexts, contexts,
         PC_OPTIONS(PC_OPTION(transform.merge_cold_contexts),
                    PC_OPTION(transform.summarize_each_context))},
        {transform->merge_cold_contexts, "merging cold contexts",
         PC_OPTIONS(PC_NUMBER_OPTION(transform.cold_context_depth))},
        {(work->figures.refines_contexts && !refine->no_nesting) ||
             (has_contexts && transform->layout == PROFCONV_LAYOUT_NESTED),
         "nesting calling contexts",
         PC_OPTIONS(PC_OPTION_AS("refine.merged_base_profiles", transform.merged_base_profiles))},
        {(work->result_traits & PROFCONV_FLOW_SENSITIVE) || transform->mark_flow_sensitive,
         "flow-sensitive profiles, as text is with `transform.mark_flow_sensitive`",
         PC_OPTIONS(PC_OPTION(transform.discriminator_bits))},
        /* A job that loads may share its thresholds with a report. */
        {!self->job->writes || work->figures.refines_contexts || refine->trim_cold ||
             transform->merge_cold_contexts || transform->trim_cold_contexts,
         "trimming, merging and inlining contexts",
         PC_OPTIONS(
             PC_NUMBER_OPTION(thresholds.hot_cutoff), PC_NUMBER_OPTION(thresholds.cold_cutoff),
             PC_NUMBER_OPTION(thresholds.hot_count), PC_NUMBER_OPTION(thresholds.cold_count))},
    };
    return enforce(self, PROFCONV_JOB_STRICT_OUTPUT, rules, PC_COUNT_OF(rules));
}

static struct profconv_error *check(const struct pc_job *job, const struct pc_work *work,
                                    bool is_early)
{
    struct check self = {job, work, is_early, job->settings};
    PC_TRY(check_steps(&self));
    PC_TRY(check_within_steps(&self));
    PC_TRY(check_binaries(&self));
    return check_result(&self);
}

struct profconv_error *pc_check_unused_options(const struct pc_job *job, const struct pc_work *work)
{
    return check(job, work, false);
}

struct profconv_error *pc_check_options_early(const struct pc_job *job, unsigned input_kinds)
{
    struct pc_work work = {.input_kinds = input_kinds,
                           .result_traits = ~0U,
                           .figures = {.unwinds_contexts = true, .refines_contexts = true}};
    if (job->settings.job.refine_samples)
        pc_work_add_step(job, &work, &pc_step_refine);
    struct pc_route route;
    PC_TRY(pc_find_route(job, input_kinds, &route));
    while (route.first) {
        pc_work_add_step(job, &work, route.first);
        PC_TRY(pc_find_route(job, route.first->to, &route));
    }
    work.result_kinds = route.kinds;
    return check(job, &work, true);
}
