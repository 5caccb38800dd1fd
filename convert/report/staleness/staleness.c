#include "report/staleness/staleness.h"

#include "report/figures/subject.h"
#include "support/base/workers.h"

void profconv_staleness_destroy(struct profconv_staleness *staleness)
{
    if (!staleness)
        return;
    free(staleness->verdicts.by_name.items);
    pc_names_deinit(&staleness->verdicts.names);
    free(staleness->functions.items);
    free(staleness);
}

static int most_stale_first(const void *first, const void *second, void *unused)
{
    (void)unused;
    const struct profconv_stale_function *a = first;
    const struct profconv_stale_function *b = second;
    int order = PC_COMPARE(b->stale, a->stale);
    return order ? order : pc_public_name_compare(a->name, b->name);
}

static struct profconv_error *rank(struct profconv_staleness *self)
{
    const struct pc_verdicts *verdicts = &self->verdicts;
    for (pc_name name = 0; name < verdicts->by_name.count; name++) {
        const struct pc_verdict *verdict = &verdicts->by_name.items[name];
        self->totals.functions += verdict->has_counts;
        if (verdict->stale == 0)
            continue;
        struct profconv_stale_function function = {pc_public_name(&verdicts->names, name),
                                                   .stale = verdict->stale,
                                                   .reason = verdict->reason};
        if (verdict->reason == PROFCONV_STALE_RENAMED)
            function.new_name = pc_public_name(&verdicts->names, (pc_name)verdict->stand_in - 1);
        PC_TRY(pc_vector_push(&self->functions, function));
        pc_add_count(&self->totals.stale, verdict->stale);
    }
    self->totals.total = verdicts->total;
    /* A file need not keep the totals of inlinees within their caller's. */
    self->totals.stale = pc_min(self->totals.stale, verdicts->total);
    self->totals.stale_functions = self->functions.count;
    pc_sort(self->functions.items, self->functions.count, sizeof *self->functions.items,
            most_stale_first, NULL);
    return NULL;
}

struct call {
    const struct profconv_session *session;
    const struct profconv_profile *profile;
    const struct profconv_binary *binary;
    struct profconv_staleness *staleness;
};

static struct profconv_error *judge(void *data)
{
    const struct call *call = data;
    const struct profconv_profile *profile = call->profile;
    struct profconv_staleness *self = call->staleness;
    if (!profile->samples && !profile->counters)
        return pc_error_in_file(
            pc_error(UNSUPPORTED, "only sample and instrumentation profiles can be checked"),
            profile->name);
    self->totals.kind = profile->samples ? PROFCONV_SAMPLES : PROFCONV_COUNTERS;
    PC_TRY((profile->samples ? pc_judge_samples : pc_judge_counters)(
        call->session, profile, call->binary, &self->verdicts));
    /* Such a profile would pass every gate. */
    if (self->verdicts.total == 0)
        PC_TRY(pc_unless_forced(
            call->session,
            pc_error_in_file(pc_error(EMPTY, "has no counts, so there is nothing to check"),
                             profile->name)));
    PC_TRY(pc_find_new_names(&self->verdicts));
    return rank(self);
}

struct profconv_error *profconv_staleness_create(const struct profconv_session *session,
                                                 const struct profconv_profile *profile,
                                                 const struct profconv_binary *binary,
                                                 struct profconv_staleness **ret)
{
    PC_OWNED(staleness) struct profconv_staleness *staleness = NULL;
    PC_TRY(pc_new(&staleness, 1));
    PC_TRY(pc_with_deep_stack(judge, &(struct call){session, profile, binary, staleness}));
    *ret = pc_take(&staleness);
    return NULL;
}

const struct profconv_staleness_totals *
profconv_staleness_totals(const struct profconv_staleness *staleness)
{
    return &staleness->totals;
}

const struct profconv_stale_function *
profconv_staleness_function(const struct profconv_staleness *staleness, size_t rank)
{
    return rank < staleness->functions.count ? &staleness->functions.items[rank] : NULL;
}
