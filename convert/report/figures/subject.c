#include "report/figures/subject.h"

#include "model/samples/packed.h"
#include "report/figures/code_counts.h"
#include "report/figures/contextual.h"
#include "transform/thresholds.h"

void pc_subject_deinit(struct pc_subject *subject)
{
    pc_counted_functions_deinit(&subject->counted);
    if (subject->recast)
        pc_counters_destroy(subject->recast);
}

static struct profconv_error *take_samples(struct pc_subject *subject,
                                           const struct profconv_session *session,
                                           bool context_sensitive)
{
    (void)context_sensitive;
    subject->samples = subject->profile->samples;
    subject->names = pc_samples_names(subject->samples);
    subject->entry_count = subject->samples->functions.count;
    subject->has_contexts = subject->samples->has_contexts;
    subject->has_probes = subject->samples->is_probe_based;
    if (!subject->samples->stored_summary)
        return pc_samples_summarize(session, subject->samples, &subject->summary);
    subject->summary = *subject->samples->stored_summary;
    return NULL;
}

bool pc_has_only_context_counters(const struct profconv_profile *profile)
{
    const struct pc_counters *counters = profile->counters;
    if (counters && pc_counters_are_streamed(counters)) {
        const struct pc_summary *stated = counters->origin.stated_summaries;
        return stated && !stated[PC_PLAIN_RECORDS].function_count &&
               stated[PC_CONTEXT_SENSITIVE_RECORDS].function_count;
    }
    for (size_t i = 0; counters && i < counters->records.count; i++) {
        if (pc_record_is_in(pc_counters_set(counters, false), &counters->records.items[i]))
            return false;
    }
    return counters && counters->records.count > 0;
}

static struct profconv_error *take_records(struct pc_subject *subject,
                                           const struct profconv_session *session,
                                           const struct pc_counters *counters,
                                           enum pc_record_set set)
{
    PC_TRY(pc_counted_functions_init(&subject->counted, counters, set));
    subject->entry_count = subject->counted.count;
    return pc_counters_summarize(session, counters, set, &subject->summary);
}

static struct profconv_error *take_counters(struct pc_subject *subject,
                                            const struct profconv_session *session,
                                            bool context_sensitive)
{
    const struct pc_counters *counters = subject->profile->counters;
    context_sensitive = context_sensitive || pc_has_only_context_counters(subject->profile);
    subject->is_ir_level = counters->flags & PROFCONV_COUNTERS_IR;
    subject->set = pc_counters_set(counters, context_sensitive);
    if (!pc_counters_are_streamed(counters))
        return take_records(subject, session, counters, subject->set);
    subject->summary =
        counters->origin.stated_summaries[subject->set == PC_CONTEXT_SENSITIVE_RECORDS];
    subject->entry_count = subject->summary.function_count;
    return NULL;
}

static struct profconv_error *take_contextual(struct pc_subject *subject,
                                              const struct profconv_session *session,
                                              bool context_sensitive)
{
    (void)context_sensitive;
    PC_TRY(pc_counters_create(&subject->recast));
    PC_TRY(pc_contexts_as_counters(session, subject->profile->contextual, subject->recast));
    return take_records(subject, session, subject->recast, PC_ALL_RECORDS);
}

static struct profconv_error *take_code_counts(struct pc_subject *subject,
                                               const struct profconv_session *session,
                                               bool context_sensitive)
{
    (void)context_sensitive;
    PC_TRY(pc_counters_create(&subject->recast));
    PC_TRY(pc_code_as_counters(session, subject->profile->code_counts, subject->recast));
    return take_records(subject, session, subject->recast, PC_ALL_RECORDS);
}

/* The kinds that the reports on functions serve. */
static const struct view {
    enum profconv_kind kind;
    bool is_only_compared; /* since it has an overview of its own */
    struct profconv_error *(*take)(struct pc_subject *subject,
                                   const struct profconv_session *session, bool context_sensitive);
} views[] = {
    {PROFCONV_SAMPLES, false, take_samples},
    {PROFCONV_COUNTERS, false, take_counters},
    {PROFCONV_CONTEXTUAL, true, take_contextual},
    {PROFCONV_CODE_COUNTS, true, take_code_counts},
};

static const struct view *find_view(unsigned kinds, bool is_compared)
{
    for (size_t i = 0; i < PC_COUNT_OF(views); i++) {
        if ((kinds & views[i].kind) && (is_compared || !views[i].is_only_compared))
            return &views[i];
    }
    return NULL;
}

struct profconv_error *pc_subject_init(struct pc_subject *subject,
                                       const struct profconv_session *session,
                                       const struct profconv_profile *profile,
                                       const struct pc_subject_options *options)
{
    subject->profile = profile;
    const struct view *view = find_view(profconv_profile_kinds(profile), options->is_compared);
    if (!view)
        return pc_error_in_file(pc_error(USAGE, "holds neither samples nor counters"),
                                profile->name);
    subject->kind = view->kind;
    PC_TRY(view->take(subject, session, options->context_sensitive));
    return pc_subject_find_hot_count(subject, options);
}

struct profconv_error *pc_subject_find_hot_count(struct pc_subject *subject,
                                                 const struct pc_subject_options *options)
{
    struct pc_hot_and_cold counts = {0};
    PC_TRY(pc_thresholds_of(&subject->summary, options->thresholds, &counts));
    subject->hot_count = options->as_llvm ? counts.hot : pc_max(counts.hot, 1);
    return NULL;
}

int pc_public_name_compare(struct profconv_name a, struct profconv_name b)
{
    if (a.text && b.text)
        return pc_text_compare(pc_text_of_name(a), pc_text_of_name(b));
    return a.text || b.text ? !b.text - !a.text : PC_COMPARE(a.guid, b.guid);
}
