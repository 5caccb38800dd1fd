/* The overview of counters that stay in their file. Which functions are hot is known only at the
 * end, so two numbers are kept of each that ran, and names only of those that may rank. */
#include "report/figures/overview.h"
#include "report/options.h"
#include "support/text/canonical_name.h"

struct function_counts {
    uint64_t total, max_count;
};

struct scan {
    struct profconv_overview *overview;
    enum pc_record_set set;
    bool has_records; /* in that set */
    struct pc_histogram histogram;
    PC_VECTOR(struct function_counts) ran;
    bool is_ranking_full; /* so that a function must beat the last rank */
};

static void scan_deinit(struct scan *scan)
{
    pc_histogram_deinit(&scan->histogram);
    free(scan->ran.items);
}

static void cut_ranking(struct scan *scan)
{
    struct profconv_overview *overview = scan->overview;
    pc_sort(overview->entries.items, overview->entries.count, sizeof *overview->entries.items,
            pc_by_falling_total, NULL);
    scan->is_ranking_full = overview->entries.count >= overview->ranks;
    overview->entries.count = pc_min(overview->entries.count, overview->ranks);
}

static struct profconv_error *add_function(struct scan *scan, struct profconv_hotness function)
{
    struct profconv_overview *overview = scan->overview;
    function.index = overview->totals.entries++;
    if (function.max_count)
        PC_TRY(pc_vector_push(&scan->ran, {function.total, function.max_count}));
    if (scan->is_ranking_full &&
        pc_by_falling_total(&function, &overview->entries.items[overview->ranks - 1], NULL) > 0)
        return NULL;
    PC_TRY(pc_arena_copy_text(&overview->subject.recast->arena, function.name.text,
                              function.name.length, &function.name.text));
    PC_TRY(pc_vector_push(&overview->entries, function));
    if (overview->entries.count / 2 > overview->ranks)
        cut_ranking(scan);
    return NULL;
}

/* A file has all records of a name side by side, and a batch never parts them. */
static struct profconv_error *add_records(void *data, unsigned worker,
                                          const struct pc_counter_record *records, size_t count)
{
    (void)worker;
    struct scan *scan = data;
    struct pc_counters *kept = scan->overview->subject.recast;
    struct profconv_hotness function = {0};
    struct pc_tally tally = {0};
    for (const struct pc_counter_record *record = records; record < records + count; record++) {
        bool is_in_set = pc_record_is_in(scan->set, record);
        scan->has_records |= is_in_set;
        if (is_in_set && !pc_record_is_pseudo(record)) {
            for (size_t i = 0; i < record->count_count; i++)
                pc_tally_add(&tally, record->counts[i], 0);
            pc_add_count(&function.entry_count, record->counts[0]);
            /* One such name is all that the compiler's flags depend on. */
            if (kept->records.count == 0 && pc_has_unique_suffix(record->name))
                PC_TRY(pc_counters_add(kept, record));
        }
        if (!tally.lines ||
            (record + 1 < records + count && record[1].key.guid == record->key.guid))
            continue;
        function.name =
            (struct profconv_name){record->name.bytes, record->name.length, record->key.guid};
        function.total = tally.sum;
        function.max_count = tally.max_count;
        PC_TRY(add_function(scan, function));
        function = (struct profconv_hotness){0};
        tally = (struct pc_tally){0};
    }
    return pc_histogram_add_records(&scan->histogram, records, count, scan->set);
}

static void add_up(const struct scan *scan, uint64_t hot_count)
{
    struct profconv_overview *overview = scan->overview;
    struct profconv_overview_totals *totals = &overview->totals;
    totals->kind = PROFCONV_COUNTERS;
    totals->hot_count = hot_count;
    totals->functions = totals->entries;
    totals->locations = overview->subject.summary.count_count;
    totals->max_count = overview->subject.summary.max_count;
    for (size_t i = 0; i < scan->ran.count; i++) {
        bool is_hot = scan->ran.items[i].max_count >= hot_count;
        pc_add_count(&totals->total, scan->ran.items[i].total);
        pc_add_count(&totals->hot_total, is_hot ? scan->ran.items[i].total : 0);
        totals->hot_entries += is_hot;
    }
    totals->count_sum = totals->total;
    for (size_t i = 0; i < overview->entries.count; i++)
        overview->entries.items[i].is_hot = overview->entries.items[i].max_count >= hot_count;
}

struct profconv_error *pc_overview_of_stream(struct profconv_overview *overview,
                                             const struct profconv_session *session,
                                             const struct profconv_profile *profile,
                                             const struct pc_subject_options *options)
{
    const struct pc_counters *counters = profile->counters;
    struct pc_subject *subject = &overview->subject;
    subject->profile = profile;
    subject->kind = PROFCONV_COUNTERS;
    subject->is_ir_level = counters->flags & PROFCONV_COUNTERS_IR;
    PC_TRY(pc_counters_create(&subject->recast));
    PC_CLEANUP(scan_deinit) struct scan scan = {
        .overview = overview, .set = pc_counters_set(counters, options->context_sensitive)};
    const struct pc_record_visitor visitor = {.data = &scan, .take = add_records};
    PC_TRY(pc_counters_visit(session, counters, &visitor));
    /* The case of pc_has_only_context_counters. */
    if (!scan.has_records && scan.set == PC_PLAIN_RECORDS) {
        scan.set = PC_CONTEXT_SENSITIVE_RECORDS;
        PC_TRY(pc_counters_visit(session, counters, &visitor));
    }
    cut_ranking(&scan);
    PC_TRY(pc_histogram_summarize(&scan.histogram, &subject->summary));
    PC_TRY(pc_subject_find_hot_count(subject, options));
    add_up(&scan, subject->hot_count);
    return pc_counted_functions_init(&subject->counted, subject->recast, PC_ALL_RECORDS);
}
