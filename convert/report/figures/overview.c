#include "report/figures/overview.h"

#include "report/figures/tally.h"
#include "report/options.h"

void profconv_overview_destroy(struct profconv_overview *overview)
{
    if (!overview)
        return;
    pc_subject_deinit(&overview->subject);
    pc_buffer_deinit(&overview->traits.description);
    free(overview->entries);
    free(overview->functions.items);
    free(overview);
}

static void add_entry(struct profconv_overview *overview, size_t index,
                      const struct pc_tally *tally)
{
    const struct pc_subject *subject = &overview->subject;
    const struct profconv_function *function = &subject->samples->functions.items[index].function;
    struct profconv_overview_totals *totals = &overview->totals;
    bool is_hot = tally->max_count >= subject->hot_count;
    overview->entries[totals->entries++] = (struct profconv_hotness){
        .name = pc_public_name(&subject->samples->names, function->name),
        .total = function->total,
        .max_count = tally->max_count,
        .entry_count = pc_subject_entry_count(subject, function),
        .index = index,
        .is_hot = is_hot,
    };
    pc_add_count(&totals->total, function->total);
    pc_add_count(&totals->hot_total, is_hot ? function->total : 0);
    totals->hot_entries += is_hot;
    pc_add_count(&totals->count_sum, tally->sum);
    totals->locations += tally->lines;
    totals->max_count = pc_max(totals->max_count, tally->max_count);
}

struct profconv_error *pc_overview_of_entries(const struct profconv_session *session,
                                              const struct profconv_profile *profile,
                                              const struct pc_subject_options *options,
                                              struct profconv_overview **ret)
{
    PC_OWNED(overview) struct profconv_overview *overview = NULL;
    PC_TRY(pc_new(&overview, 1));
    PC_TRY(pc_subject_init(&overview->subject, session, profile, options));
    const struct pc_samples *samples = overview->subject.samples;
    size_t count = samples->functions.count;

    PC_FREED struct pc_tally *tallies = NULL;
    PC_FREED uint32_t *order = NULL;
    PC_TRY(pc_tally_all(session, samples, overview->subject.hot_count, &tallies));
    PC_TRY(pc_samples_sorted(samples, &order));
    PC_TRY(pc_new(&overview->entries, count));
    for (size_t i = 0; i < count; i++)
        add_entry(overview, order[i], &tallies[order[i]]);
    overview->totals.kind = overview->subject.kind;
    overview->totals.functions = count;
    overview->totals.hot_count = overview->subject.hot_count;
    PC_TRY(pc_density_of(tallies, count, PC_HOT_CUTOFF, &overview->totals.density));
    *ret = pc_take(&overview);
    return NULL;
}

static int by_falling_total(const void *first, const void *second, void *unused)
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
    for (size_t i = 0; i < overview->totals.entries; i++) {
        const struct profconv_hotness *entry = &overview->entries[i];
        struct pc_map_entry *place = NULL;
        PC_TRY(pc_map_insert(&seen, entry->name.guid, &place));
        if (seen.count > overview->functions.count) {
            PC_TRY(pc_vector_push(&overview->functions, *entry));
            continue;
        }
        struct profconv_hotness *function = &overview->functions.items[place - seen.items];
        pc_add_count(&function->total, entry->total);
        pc_add_count(&function->entry_count, entry->entry_count);
        function->max_count = pc_max(function->max_count, entry->max_count);
        function->is_hot |= entry->is_hot;
    }
    pc_sort(overview->functions.items, overview->functions.count, sizeof *overview->functions.items,
            by_falling_total, NULL);
    overview->totals.functions = overview->functions.count;
    return NULL;
}

struct profconv_error *profconv_overview_create(const struct profconv_session *session,
                                                const struct profconv_profile *profile,
                                                const struct profconv_show_options *options,
                                                struct profconv_overview **ret)
{
    struct pc_show_options full;
    PC_TRY(pc_show_options_init(&full, options));
    struct pc_subject_options choice = {.thresholds = &full.thresholds,
                                        .context_sensitive = full.show.context_sensitive};
    PC_OWNED(overview) struct profconv_overview *overview = NULL;
    PC_TRY(pc_overview_of_entries(session, profile, &choice, &overview));
    if (overview->subject.samples->has_contexts)
        PC_TRY(add_up_contexts(overview));
    PC_TRY(pc_find_traits(&overview->subject, &overview->traits));
    overview->totals.description = overview->traits.description.bytes;
    overview->totals.compiler_flags = overview->traits.compiler_flags;
    *ret = pc_take(&overview);
    return NULL;
}

const struct profconv_overview_totals *
profconv_overview_totals(const struct profconv_overview *overview)
{
    return &overview->totals;
}

const struct profconv_hotness *profconv_overview_entry(const struct profconv_overview *overview,
                                                       size_t rank)
{
    return rank < overview->totals.entries ? &overview->entries[rank] : NULL;
}

const struct profconv_hotness *profconv_overview_function(const struct profconv_overview *overview,
                                                          size_t rank)
{
    if (!overview->subject.samples->has_contexts)
        return profconv_overview_entry(overview, rank);
    return rank < overview->functions.count ? &overview->functions.items[rank] : NULL;
}
