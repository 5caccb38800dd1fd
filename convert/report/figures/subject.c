#include "report/figures/subject.h"

#include "model/counters.h"
#include "transform/thresholds.h"

void pc_subject_deinit(struct pc_subject *subject)
{
    if (subject->recast)
        pc_samples_destroy(subject->recast);
}

static struct profconv_error *take_samples(struct pc_subject *subject,
                                           const struct profconv_session *session)
{
    subject->kind = PROFCONV_SAMPLES;
    subject->samples = subject->profile->samples;
    if (!subject->samples->stored_summary)
        return pc_samples_summarize(session, subject->samples, &subject->summary);
    subject->summary = *subject->samples->stored_summary;
    return NULL;
}

bool pc_has_only_context_counters(const struct profconv_profile *profile)
{
    const struct pc_counters *counters = profile->counters;
    for (size_t i = 0; counters && i < counters->records.count; i++) {
        if (pc_record_is_in(pc_counters_set(counters, false), &counters->records.items[i]))
            return false;
    }
    return counters && counters->records.count > 0;
}

static struct profconv_error *take_counters(struct pc_subject *subject,
                                            const struct profconv_session *session,
                                            bool context_sensitive)
{
    const struct pc_counters *counters = subject->profile->counters;
    subject->kind = PROFCONV_COUNTERS;
    subject->is_ir_level = counters->flags & PROFCONV_COUNTERS_IR;
    PC_TRY(pc_samples_create(&subject->recast));
    subject->samples = subject->recast;
    PC_TRY(pc_recast_counters(counters, context_sensitive, subject->recast));
    return pc_counters_summarize(session, counters, pc_counters_set(counters, context_sensitive),
                                 &subject->summary);
}

struct profconv_error *pc_subject_init(struct pc_subject *subject,
                                       const struct profconv_session *session,
                                       const struct profconv_profile *profile,
                                       const struct pc_subject_options *options)
{
    subject->profile = profile;
    if (profile->samples)
        PC_TRY(take_samples(subject, session));
    else if (profile->counters)
        PC_TRY(take_counters(subject, session,
                             options->context_sensitive || pc_has_only_context_counters(profile)));
    else
        return pc_error_in_file(pc_error(USAGE, "holds neither samples nor counters"),
                                profile->name);

    struct pc_hot_and_cold counts = {0};
    PC_TRY(pc_thresholds_of(&subject->summary, options->thresholds, &counts));
    subject->hot_count = options->as_llvm ? counts.hot : pc_max(counts.hot, 1);
    return NULL;
}

uint64_t pc_subject_entry_count(const struct pc_subject *subject,
                                const struct profconv_function *function)
{
    return subject->kind == PROFCONV_COUNTERS
               ? pc_function_head(function)
               : pc_function_entry_estimate(subject->samples, function);
}

int pc_public_name_compare(struct profconv_name a, struct profconv_name b)
{
    if (a.text && b.text)
        return pc_text_compare(pc_text_of_name(a), pc_text_of_name(b));
    return a.text || b.text ? !b.text - !a.text : PC_COMPARE(a.guid, b.guid);
}
