#include "report/figures/overview.h"

#include "report/options.h"
#include "support/base/keyed.h"
#include "support/base/workers.h"

void profconv_overview_destroy(struct profconv_overview *overview)
{
    if (!overview)
        return;
    pc_subject_deinit(&overview->subject);
    pc_buffer_deinit(&overview->traits.description);
    free(overview->entries.items);
    free(overview->tallies);
    free(overview->functions.items);
    free(overview);
}

static struct profconv_error *tally_entries(void *data, unsigned worker, size_t first, size_t end)
{
    (void)worker;
    struct profconv_overview *overview = data;
    const struct pc_subject *subject = &overview->subject;
    for (size_t i = first; i < end; i++)
        overview->tallies[i] =
            subject->samples
                ? pc_tally_of(&subject->samples->functions.items[i].function, subject->hot_count)
                : pc_tally_of_records(pc_counted_function(&subject->counted, i),
                                      subject->hot_count);
    return NULL;
}

static uint64_t total_of(const struct profconv_overview *overview, size_t index)
{
    const struct pc_samples *samples = overview->subject.samples;
    return samples ? samples->functions.items[index].function.total : overview->tallies[index].sum;
}

static bool is_hot(const struct profconv_overview *overview, size_t index)
{
    return overview->tallies[index].max_count >= overview->subject.hot_count;
}

static void add_up_entries(struct profconv_overview *overview)
{
    struct profconv_overview_totals *totals = &overview->totals;
    totals->kind = overview->subject.kind;
    totals->is_estimate = overview->subject.samples && overview->subject.samples->is_estimate;
    totals->hot_count = overview->subject.hot_count;
    totals->functions = totals->entries = overview->subject.entry_count;
    for (size_t i = 0; i < totals->entries; i++) {
        pc_add_count(&totals->total, total_of(overview, i));
        pc_add_count(&totals->hot_total, is_hot(overview, i) ? total_of(overview, i) : 0);
        totals->hot_entries += is_hot(overview, i);
        pc_add_count(&totals->count_sum, overview->tallies[i].sum);
        totals->locations += overview->tallies[i].lines;
        totals->max_count = pc_max(totals->max_count, overview->tallies[i].max_count);
    }
}

static struct profconv_error *start_overview(const struct profconv_session *session,
                                             const struct profconv_profile *profile,
                                             const struct pc_subject_options *options,
                                             struct profconv_overview **ret)
{
    PC_TRY(pc_new(ret, 1));
    struct profconv_overview *overview = *ret;
    PC_TRY(pc_subject_init(&overview->subject, session, profile, options));
    PC_TRY(pc_new(&overview->tallies, overview->subject.entry_count));
    PC_TRY(pc_for_each_batch(session, overview->subject.entry_count, tally_entries, overview));
    add_up_entries(overview);
    return NULL;
}

static struct profconv_error *add_entry(struct profconv_overview *overview, size_t index)
{
    const struct pc_subject *subject = &overview->subject;
    struct profconv_hotness entry = {
        .total = total_of(overview, index),
        .max_count = overview->tallies[index].max_count,
        .index = index,
        .is_hot = is_hot(overview, index),
    };
    if (subject->samples) {
        const struct profconv_function *function =
            &subject->samples->functions.items[index].function;
        entry.name = pc_public_name(&subject->samples->names, function->name);
        entry.entry_count = pc_function_entry_estimate(subject->samples, function);
    } else {
        entry.name = pc_counted_name(&subject->counted, index);
        entry.entry_count = pc_first_count(pc_counted_function(&subject->counted, index));
    }
    return pc_vector_push(&overview->entries, entry);
}

static struct profconv_error *rank_samples(struct profconv_overview *overview, size_t wanted,
                                           bool hot_only)
{
    PC_FREED uint32_t *order = NULL;
    PC_TRY(pc_samples_sorted(overview->subject.samples, &order));
    for (size_t i = 0; i < overview->totals.entries && overview->entries.count < wanted; i++) {
        if (!hot_only || is_hot(overview, order[i]))
            PC_TRY(add_entry(overview, order[i]));
    }
    return NULL;
}

static int by_name(const void *counted, uint64_t a, uint64_t b)
{
    return pc_public_name_compare(pc_counted_name(counted, a), pc_counted_name(counted, b));
}

static struct profconv_error *rank_counters(struct profconv_overview *overview, size_t wanted,
                                            bool hot_only)
{
    PC_FREED PC_VECTOR(struct pc_keyed) order = {0};
    PC_TRY(pc_vector_reserve(&order, overview->totals.entries));
    for (size_t i = 0; i < overview->totals.entries; i++) {
        if (!hot_only || is_hot(overview, i))
            order.items[order.count++] = (struct pc_keyed){~total_of(overview, i), i};
    }
    PC_TRY(pc_rank_keyed(order.items, order.count, wanted, by_name, &overview->subject.counted));
    for (size_t i = 0; i < pc_min(wanted, order.count); i++)
        PC_TRY(add_entry(overview, order.items[i].value));
    return NULL;
}

static struct profconv_error *rank_entries(struct profconv_overview *overview, size_t wanted,
                                           bool hot_only)
{
    return (overview->subject.samples ? rank_samples : rank_counters)(overview, wanted, hot_only);
}

struct profconv_error *pc_overview_of_hot_entries(const struct profconv_session *session,
                                                  const struct profconv_profile *profile,
                                                  const struct pc_subject_options *options,
                                                  struct profconv_overview **ret)
{
    PC_OWNED(overview) struct profconv_overview *overview = NULL;
    PC_TRY(start_overview(session, profile, options, &overview));
    PC_TRY(rank_entries(overview, SIZE_MAX, true));
    *ret = pc_take(&overview);
    return NULL;
}

int pc_by_falling_total(const void *first, const void *second, void *unused)
{
    (void)unused;
    const struct profconv_hotness *a = first;
    const struct profconv_hotness *b = second;
    int order = PC_COMPARE(b->total, a->total);
    return order ? order : pc_public_name_compare(a->name, b->name);
}

static struct profconv_error *add_up_contexts(struct profconv_overview *overview)
{
    PC_CLEANUP(pc_map_deinit) struct pc_map seen = {0};
    for (size_t i = 0; i < overview->entries.count; i++) {
        const struct profconv_hotness *entry = &overview->entries.items[i];
        struct pc_map_entry *slot = NULL;
        PC_TRY(pc_map_insert(&seen, entry->name.guid, &slot));
        if (seen.count > overview->functions.count) {
            PC_TRY(pc_vector_push(&overview->functions, *entry));
            continue;
        }
        struct profconv_hotness *function = &overview->functions.items[slot - seen.items];
        pc_add_count(&function->total, entry->total);
        pc_add_count(&function->entry_count, entry->entry_count);
        function->max_count = pc_max(function->max_count, entry->max_count);
        function->is_hot |= entry->is_hot;
    }
    pc_sort(overview->functions.items, overview->functions.count, sizeof *overview->functions.items,
            pc_by_falling_total, NULL);
    overview->totals.functions = overview->functions.count;
    return NULL;
}

static struct profconv_error *rank_profile(const struct profconv_session *session,
                                           const struct profconv_profile *profile,
                                           const struct pc_subject_options *options, size_t ranks,
                                           struct profconv_overview **ret)
{
    if (pc_counters_are_streamed(pc_counters_of(profile))) {
        PC_TRY(pc_new(ret, 1));
        (*ret)->ranks = ranks;
        return pc_overview_of_stream(*ret, session, profile, options);
    }
    PC_TRY(start_overview(session, profile, options, ret));
    (*ret)->ranks = ranks;
    return rank_entries(*ret, (*ret)->subject.has_contexts ? SIZE_MAX : ranks, false);
}

static struct profconv_error *create(const struct profconv_session *session,
                                     const struct profconv_profile *profile,
                                     const struct profconv_show_options *options,
                                     struct profconv_overview **ret)
{
    struct pc_show_options full;
    PC_TRY(pc_show_options_init(&full, options));
    struct pc_subject_options choice = {.thresholds = &full.thresholds,
                                        .context_sensitive = full.show.context_sensitive};
    PC_OWNED(overview) struct profconv_overview *overview = NULL;
    PC_TRY(
        rank_profile(session, profile, &choice, pc_row_limit(full.show.top, SIZE_MAX), &overview));
    if (overview->subject.has_contexts)
        PC_TRY(add_up_contexts(overview));
    if (overview->subject.samples)
        PC_TRY(pc_density_of(overview->tallies, overview->totals.entries, PC_HOT_CUTOFF,
                             &overview->totals.density));
    PC_TRY(pc_find_traits(&overview->subject, &overview->traits));
    overview->totals.description = overview->traits.description.bytes;
    overview->totals.compiler_flags = overview->traits.compiler_flags;
    *ret = pc_take(&overview);
    return NULL;
}

static struct profconv_error *call_create(void *data)
{
    const struct pc_report_call *call = data;
    return create(call->session, call->profile, call->options, call->ret);
}

struct profconv_error *profconv_overview_create(const struct profconv_session *session,
                                                const struct profconv_profile *profile,
                                                const struct profconv_show_options *options,
                                                struct profconv_overview **ret)
{
    struct pc_report_call call = {
        .session = session, .profile = profile, .options = options, .ret = ret};
    return pc_with_deep_stack(call_create, &call);
}

const struct profconv_overview_totals *
profconv_overview_totals(const struct profconv_overview *overview)
{
    return &overview->totals;
}

const struct profconv_hotness *profconv_overview_entry(const struct profconv_overview *overview,
                                                       size_t rank)
{
    return rank < pc_min(overview->ranks, overview->entries.count) ? &overview->entries.items[rank]
                                                                   : NULL;
}

const struct profconv_hotness *profconv_overview_function(const struct profconv_overview *overview,
                                                          size_t rank)
{
    if (!overview->subject.has_contexts)
        return profconv_overview_entry(overview, rank);
    return rank < pc_min(overview->ranks, overview->functions.count)
               ? &overview->functions.items[rank]
               : NULL;
}
