/* The steps that follow symbolizing, in llvm-profgen's order. */
#include "transform/refine.h"

#include "support/base/workers.h"
#include "transform/contexts/layout.h"
#include "transform/contexts/pre_inline.h"
#include "transform/thresholds.h"

#include <profconv/symbolize.h>

/* The pre-inliner's scale of hotness ends at the count of the hottest tenth. */
enum { HOTTEST_CUTOFF = 100000 };

struct refining {
    const struct profconv_session *session;
    struct pc_samples *samples;
    struct pc_code_sizes *sizes; /* NULL unless the pre-inliner needs them */
    struct profconv_refine_options options;
    struct pc_summary summary;
    struct pc_hot_and_cold thresholds;
};

static void refining_deinit(struct refining *self)
{
    pc_release_code_sizes(&self->sizes);
}

static struct profconv_error *pre_inline(const struct refining *self)
{
    if (self->sizes)
        PC_TRY(pc_code_sizes_use_names(self->sizes, &self->samples->names));
    struct pc_inlining_policy policy = {
        .options = &self->options,
        .sizes = self->sizes,
        .cold = self->thresholds.cold,
        .hottest = pc_summary_threshold(&self->summary, HOTTEST_CUTOFF),
    };
    return pc_pre_inline(self->session, self->samples, &policy);
}

static struct profconv_error *refine_contexts(struct refining *self)
{
    const struct profconv_refine_options *options = &self->options;
    if (!options->no_pre_inliner)
        PC_TRY(pre_inline(self));
    pc_code_sizes_destroy(pc_take(&self->sizes));
    /* A context that is not hot is not inlined, so here all of those count as cold. */
    struct pc_cold_policy cold = {
        .threshold = self->thresholds.hot,
        .depth = pc_number_or(options->cold_context_depth, 1),
        .merges = pc_switch_or(options->merge_cold_contexts, options->no_pre_inliner),
        .trims = options->trim_cold,
        .trims_outermost_only = !options->no_pre_inliner,
    };
    PC_TRY(pc_reduce_cold_contexts(self->session, self->samples, cold));
    return options->no_nesting
               ? NULL
               : pc_nest(self->session, self->samples, options->merged_base_profiles);
}

/* Every unit has initializers of these names, so their samples would go to the wrong code. */
static bool is_ambiguous(const struct pc_names *names, pc_name name)
{
    struct pc_text text = pc_name_text(names, name);
    return pc_text_starts_with(text, "__cxx_global_var_init") ||
           pc_text_starts_with(text, "__tls_init");
}

static void finish_function(struct profconv_function *function, const bool *is_dropped,
                            uint32_t attributes)
{
    uint32_t kept = 0;
    function->attributes |= attributes;
    for (uint32_t i = 0; i < function->inlinee_count; i++) {
        if (is_dropped[function->inlinees[i].name])
            continue;
        function->inlinees[kept] = function->inlinees[i];
        finish_function(&function->inlinees[kept++], is_dropped, attributes);
    }
    function->inlinee_count = kept;
}

/* Drops the ambiguous functions, and gives all others `attributes`. */
static struct profconv_error *finish_functions(struct pc_samples *samples, uint32_t attributes)
{
    PC_FREED bool *is_dropped = NULL;
    PC_FREED bool *keep = NULL;
    PC_TRY(pc_new(&is_dropped, pc_names_count(&samples->names)));
    PC_TRY(pc_new(&keep, samples->functions.count));
    bool changes_any = attributes != 0;
    for (pc_name name = 0; name < pc_names_count(&samples->names); name++) {
        is_dropped[name] = is_ambiguous(&samples->names, name);
        changes_any |= is_dropped[name];
    }
    for (size_t i = 0; i < samples->functions.count; i++) {
        struct profconv_function *function = &samples->functions.items[i].function;
        keep[i] = !is_dropped[function->name];
        if (changes_any)
            finish_function(function, is_dropped, attributes);
    }
    pc_free_owned(&samples->stored_summary);
    return pc_samples_retain(samples, keep);
}

static struct profconv_error *refine(struct refining *self, struct pc_samples *samples)
{
    const struct profconv_refine_options *options = &self->options;
    self->samples = samples;
    if (samples->has_contexts || options->trim_cold)
        PC_TRY(pc_samples_summarize(self->session, samples, &self->summary));
    PC_TRY(pc_thresholds_of(&self->summary, options->thresholds, &self->thresholds));

    if (samples->has_contexts) {
        PC_TRY(refine_contexts(self));
    } else {
        struct pc_cold_policy cold = {.threshold = self->thresholds.cold,
                                      .trims = options->trim_cold};
        PC_TRY(pc_reduce_cold_contexts(self->session, samples, cold));
    }
    samples->is_pre_inlined |= options->mark_pre_inlined;
    return finish_functions(samples, options->mark_pre_inlined ? PROFCONV_SHOULD_BE_INLINED : 0);
}

static bool weighs_code(const struct profconv_refine_options *options)
{
    return !options->no_pre_inliner && !options->no_code_sizes;
}

struct refine_profile_call {
    const struct profconv_session *session;
    struct profconv_profile *profile;
    const struct profconv_binary *binary;
    const struct profconv_profile *counts;
    const struct profconv_refine_options *options;
};

static struct profconv_error *refine_profile(void *data)
{
    const struct refine_profile_call *call = data;
    const struct profconv_session *session = call->session;
    const struct profconv_profile *profile = call->profile;
    const struct profconv_profile *counts = call->counts;
    const struct profconv_binary *binary = call->binary;
    PC_CLEANUP(refining_deinit) struct refining self = {.session = session};
    struct profconv_recording_options recording;
    PC_TRY(pc_profile_require(profile, PROFCONV_SAMPLES));
    PC_TRY(pc_copy_options(&self.options, call->options));
    PC_TRY(pc_copy_options(&recording, self.options.recording));
    if (profile->samples->has_contexts && weighs_code(&self.options)) {
        if (!binary)
            return pc_error(USAGE, "the pre-inliner needs the sizes of the code; give one binary "
                                   "in `job.binary_paths`, or `refine.no_code_sizes`");
        PC_TRY(counts && counts->address_counts
                   ? pc_measure_sampled_code(session, binary, counts->address_counts, &recording,
                                             &self.sizes)
                   : pc_measure_named_code(session, binary, profile->samples, &self.sizes));
    }
    return refine(&self, profile->samples);
}

struct profconv_error *profconv_refine(const struct profconv_session *session,
                                       struct profconv_profile *profile,
                                       const struct profconv_binary *binary,
                                       const struct profconv_profile *counts,
                                       const struct profconv_refine_options *options)
{
    struct refine_profile_call call = {session, profile, binary, counts, options};
    return pc_with_deep_stack(refine_profile, &call);
}

struct generating {
    struct profconv_session session; /* of each step */
    struct refining *refining;
    const struct profconv_binary *binary;
    const struct profconv_profile *counts;
    struct profconv_recording_options recording;
    struct profconv_profile **profile;
};

static struct profconv_error *generate_or_measure(void *data, unsigned worker, size_t step)
{
    (void)worker;
    const struct generating *job = data;
    const struct profconv_session *session = &job->session;
    if (step == 0)
        return profconv_symbolize(session, job->binary, job->counts, &job->recording, job->profile);
    return pc_measure_sampled_code(session, job->binary, job->counts->address_counts,
                                   &job->recording, &job->refining->sizes);
}

struct profconv_error *pc_symbolize_and_refine(const struct profconv_session *session,
                                               const struct profconv_binary *binary,
                                               const struct profconv_profile *counts,
                                               const struct profconv_refine_options *options,
                                               struct profconv_profile **ret)
{
    PC_CLEANUP(refining_deinit) struct refining self = {.session = session};
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    struct generating job = {*session, &self, binary, counts, .profile = &profile};
    PC_TRY(pc_copy_options(&self.options, options));
    PC_TRY(pc_copy_options(&job.recording, self.options.recording));
    bool measures = weighs_code(&self.options) && !job.recording.ignore_stacks &&
                    !job.recording.for_gcc && pc_form_has_contexts(counts->address_counts->form);
    if (measures)
        job.session.options.threads = (unsigned)pc_max(pc_worker_count(session) / 2, 1);
    PC_TRY(pc_for_each(session, measures ? 2 : 1, generate_or_measure, &job));
    PC_TRY(refine(&self, profile->samples));
    *ret = pc_take(&profile);
    return NULL;
}
