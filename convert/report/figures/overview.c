#include "report/figures/overview.h"

#include "report/options.h"

void profconv_overview_destroy(struct profconv_overview *overview)
{
    if (!overview)
        return;
    pc_subject_deinit(&overview->subject);
    pc_buffer_deinit(&overview->traits.description);
    free(overview->entries);
    free(overview->tallies);
    free(overview->functions.items);
    free(overview);
}

struct ranking {
    struct profconv_overview *overview;
    const uint32_t *order;
};

static struct profconv_error *fill_entries(void *data, unsigned worker, size_t first, size_t count)
{
    (void)worker;
    const struct ranking *ranking = data;
    struct profconv_overview *overview = ranking->overview;
    const struct pc_subject *subject = &overview->subject;
    for (size_t rank = first; rank < first + count; rank++) {
        size_t index = ranking->order[rank];
        const struct profconv_function *function =
            &subject->samples->functions.items[index].function;
        struct pc_tally tally = overview->tallies[rank] = pc_tally_of(function, subject->hot_count);
        overview->entries[rank] = (struct profconv_hotness){
            .name = pc_public_name(&subject->samples->names, function->name),
            .total = function->total,
            .max_count = tally.max_count,
            .entry_count = pc_subject_entry_count(subject, function),
            .index = index,
            .is_hot = tally.max_count >= subject->hot_count,
        };
    }
    return NULL;
}

static void add_up_entries(struct profconv_overview *overview)
{
    struct profconv_overview_totals *totals = &overview->totals;
    totals->kind = overview->subject.kind;
    totals->hot_count = overview->subject.hot_count;
    totals->functions = totals->entries = overview->subject.samples->functions.count;
    for (size_t rank = 0; rank < totals->entries; rank++) {
        const struct profconv_hotness *entry = &overview->entries[rank];
        pc_add_count(&totals->total, entry->total);
        pc_add_count(&totals->hot_total, entry->is_hot ? entry->total : 0);
        totals->hot_entries += entry->is_hot;
        pc_add_count(&totals->count_sum, overview->tallies[rank].sum);
        totals->locations += overview->tallies[rank].lines;
        totals->max_count = pc_max(totals->max_count, entry->max_count);
    }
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

    PC_FREED uint32_t *order = NULL;
    PC_TRY(pc_samples_sorted(samples, &order));
    PC_TRY(pc_new(&overview->entries, samples->functions.count));
    PC_TRY(pc_new(&overview->tallies, samples->functions.count));
    PC_TRY(pc_samples_for_each(session, samples, fill_entries, &(struct ranking){overview, order}));
    add_up_entries(overview);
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
    if (overview->totals.kind == PROFCONV_SAMPLES)
        PC_TRY(pc_density_of(overview->tallies, overview->totals.entries, PC_HOT_CUTOFF,
                             &overview->totals.density));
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
