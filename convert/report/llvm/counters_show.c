/* What llvm-profdata show prints for an instrumentation profile. */
#include "instr/text.h"
#include "report/kinds.h"
#include "report/llvm/layout.h"

/* The kinds of values, in the order in which they are printed. */
static const struct value_kind {
    unsigned kind;
    const char *site_count, *results, *statistics;
} value_kinds[PROFCONV_VALUE_KINDS] = {
    {PROFCONV_CALL_TARGETS, "Indirect Call Site Count", "Indirect Target", "indirect call sites"},
    {PROFCONV_VTABLES, "Number of instrumented vtables", "VTable", "vtable"},
    {PROFCONV_MEMORY_SIZES, "Number of Memory Intrinsics Calls", "Memory Intrinsic Size",
     "memory intrinsic calls sizes"},
};

struct ranked {
    uint64_t max;
    const struct pc_counter_record *record;
};

struct listing {
    const struct pc_counters *counters;
    const struct profconv_show_options *options;
    struct profconv_sink *sink;
    bool shows_kind[PROFCONV_VALUE_KINDS];

    struct pc_counter_tally tally;
    PC_VECTOR(struct ranked) ranking;
    size_t shown, below_cutoff;
    /* Of the functions shown, how many sites have each number of values. */
    uint64_t sites_by_size[PROFCONV_VALUE_KINDS][PROFCONV_MAX_SITE_VALUES + 1];
};

static void listing_deinit(struct listing *listing)
{
    pc_counter_tally_deinit(&listing->tally);
    free(listing->ranking.items);
}

static void put_site(struct listing *listing, unsigned kind, size_t index,
                     const struct profconv_value_site *site)
{
    uint64_t total = 0;
    for (size_t i = 0; i < site->value_count; i++)
        total += site->values[i].count;
    for (size_t i = 0; i < site->value_count; i++) {
        struct profconv_value value = site->values[i];
        pc_printf(listing->sink, "\t[ %2zu, ", index);
        if (kind == PROFCONV_MEMORY_SIZES)
            pc_printf(listing->sink, "%4" PRIu64, value.value);
        else
            pc_put_text(listing->sink, pc_counters_name(listing->counters, value.value));
        pc_printf(listing->sink, ", %10" PRId64 " ] (%.2f%%)\n", (int64_t)value.count,
                  (double)value.count * 100.0 / (double)pc_max(total, 1));
    }
    listing->sites_by_size[kind][site->value_count]++;
}

static bool shows_sites(const struct listing *listing, const struct pc_counter_record *record,
                        unsigned kind)
{
    return listing->shows_kind[kind] &&
           (kind != PROFCONV_MEMORY_SIZES || record->site_counts[kind]);
}

static void put_counts(const struct pc_counter_record *record, size_t first,
                       struct profconv_sink *sink)
{
    pc_put_string(sink, "    Block counts: [");
    for (size_t i = first; i < record->count_count; i++) {
        pc_put_string(sink, i > first ? ", " : "");
        pc_put_decimal(sink, record->counts[i]);
    }
    pc_put_string(sink, "]\n");
}

static void put_values(struct listing *listing, const struct pc_counter_record *record)
{
    for (size_t i = 0; i < PROFCONV_VALUE_KINDS; i++) {
        unsigned kind = value_kinds[i].kind;
        if (!shows_sites(listing, record, kind))
            continue;
        pc_printf(listing->sink, "    %s Results:\n", value_kinds[i].results);
        for (size_t site = 0; site < record->site_counts[kind]; site++)
            put_site(listing, kind, site, pc_record_site(record, kind, site));
    }
}

static void put_record(struct listing *listing, const struct pc_counter_record *record)
{
    struct profconv_sink *sink = listing->sink;
    pc_put_string(sink, listing->shown++ ? "  " : "Counters:\n  ");
    pc_put_text(sink, record->name);
    pc_printf(sink, ":\n    Hash: 0x%016" PRIx64 "\n    Counters: %u", record->key.hash,
              record->count_count);
    if (pc_record_is_pseudo(record)) {
        pc_printf(sink, "    <Pseudo%s>\n", record->counts[0] == PC_PSEUDO_HOT ? "Hot" : "Warm");
        return;
    }
    pc_put_char(sink, '\n');
    bool is_front_end = !(listing->counters->flags & PROFCONV_COUNTERS_IR);
    if (is_front_end)
        pc_printf(sink, "    Function count: %" PRIu64 "\n", record->counts[0]);
    for (size_t i = 0; i < PROFCONV_VALUE_KINDS; i++) {
        if (shows_sites(listing, record, value_kinds[i].kind))
            pc_printf(sink, "    %s: %u\n", value_kinds[i].site_count,
                      record->site_counts[value_kinds[i].kind]);
    }
    if (listing->options->counts)
        put_counts(record, is_front_end ? 1 : 0, sink);
    put_values(listing, record);
}

static void put_named_line(struct profconv_sink *sink, const char *indent, struct pc_text name)
{
    pc_put_string(sink, indent);
    pc_put_text(sink, name);
    pc_put_char(sink, '\n');
}

static void note_below_cutoff(struct listing *listing, const struct pc_counter_record *record)
{
    listing->below_cutoff++;
    if (!listing->options->below_cutoff)
        return;
    pc_put_string(listing->sink, "  ");
    pc_put_text(listing->sink, record->name);
    pc_printf(listing->sink, ": (Max = %" PRIu64 " Sum = %" PRIu64 ")\n", pc_record_max(record),
              pc_record_sum(record));
}

static struct profconv_error *list_record(struct listing *listing,
                                          const struct pc_counter_record *record)
{
    const struct profconv_show_options *options = listing->options;
    bool is_chosen = options->all_functions || (options->function && *options->function &&
                                                pc_text_find(record->name, options->function));
    if (is_chosen && options->text_dump) {
        pc_proftext_dump_record(listing->counters, record, listing->sink);
        return NULL;
    }
    PC_TRY(pc_counter_tally_add(&listing->tally, record));
    uint64_t max = pc_record_max(record);
    if (options->covered) {
        if (max)
            put_named_line(listing->sink, "", record->name);
        return NULL;
    }
    if (!pc_record_is_pseudo(record)) {
        if (max < options->value_cutoff)
            note_below_cutoff(listing, record);
        if (max < options->value_cutoff || options->below_cutoff)
            return NULL;
        PC_TRY(pc_vector_push(&listing->ranking, {max, record}));
    }
    if (is_chosen)
        put_record(listing, record);
    return NULL;
}

static void put_totals(const struct listing *listing)
{
    const struct profconv_show_options *options = listing->options;
    const struct pc_summary *summary = &listing->tally.summary;
    struct profconv_sink *sink = listing->sink;
    unsigned flags = listing->counters->flags;
    if (flags & PROFCONV_COUNTERS_IR)
        pc_printf(sink,
                  "Instrumentation level: IR  entry_first = %d  instrument_loop_entries = %d\n",
                  (flags & PROFCONV_COUNTERS_ENTRY_FIRST) != 0,
                  (flags & PROFCONV_COUNTERS_LOOP_ENTRIES) != 0);
    else
        pc_put_string(sink, "Instrumentation level: Front-end\n");
    if (options->all_functions || (options->function && *options->function))
        pc_printf(sink, "Functions shown: %zu\n", listing->shown);
    pc_printf(sink,
              "Total functions: %" PRIu64 "\nMaximum function count: %" PRIu64
              "\nMaximum internal block count: %" PRIu64 "\nTotal number of blocks: %" PRIu64
              "\nTotal count: %" PRIu64 "\n",
              summary->function_count, summary->max_function_count, summary->max_internal_count,
              summary->count_count, summary->total);
    if (options->value_cutoff)
        pc_printf(sink,
                  "Number of functions with maximum count (< %" PRIu64 "): %zu\n"
                  "Number of functions with maximum count (>= %" PRIu64 "): %" PRIu64 "\n",
                  options->value_cutoff, listing->below_cutoff, options->value_cutoff,
                  summary->function_count - listing->below_cutoff);
}

static int by_falling_max(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct ranked *first = a;
    const struct ranked *second = b;
    int order = PC_COMPARE(second->max, first->max);
    return order ? order : PC_COMPARE(first->record, second->record);
}

static void put_ranking(struct listing *listing, uint64_t rows)
{
    pc_sort(listing->ranking.items, listing->ranking.count, sizeof *listing->ranking.items,
            by_falling_max, NULL);
    pc_printf(listing->sink, "Top %" PRIu64 " functions with the largest internal block counts: \n",
              rows);
    for (size_t i = 0; i < pc_min(rows, listing->ranking.count); i++) {
        pc_put_string(listing->sink, "  ");
        pc_put_text(listing->sink, listing->ranking.items[i].record->name);
        pc_printf(listing->sink, ", max count = %" PRIu64 "\n", listing->ranking.items[i].max);
    }
}

static void put_site_statistics(const char *title, const uint64_t *sites_by_size,
                                struct profconv_sink *sink)
{
    uint64_t sites = 0;
    uint64_t values = 0;
    for (size_t size = 0; size <= PROFCONV_MAX_SITE_VALUES; size++) {
        sites += sites_by_size[size];
        values += sites_by_size[size] * size;
    }
    pc_printf(sink,
              "Statistics for %s profile:\n  Total number of sites: %" PRIu64
              "\n  Total number of sites with values: %" PRIu64
              "\n  Total number of profiled values: %" PRIu64
              "\n  Value sites histogram:\n\tNumTargets, SiteCount\n",
              title, sites, sites - sites_by_size[0], values);
    for (size_t size = 1; size <= PROFCONV_MAX_SITE_VALUES; size++) {
        if (sites_by_size[size])
            pc_printf(sink, "\t%zu, %" PRIu64 "\n", size, sites_by_size[size]);
    }
}

static int by_cutoff(const void *a, const void *b, void *unused)
{
    (void)unused;
    return PC_COMPARE(((const struct pc_cutoff *)a)->cutoff, ((const struct pc_cutoff *)b)->cutoff);
}

static struct profconv_error *put_detailed_summary(const struct listing *listing)
{
    const struct pc_summary *summary = &listing->tally.summary;
    const char *given = listing->options->summary_cutoffs;
    PC_FREED PC_VECTOR(struct pc_cutoff) cutoffs = {0};
    for (struct pc_text rest = pc_text_of(given ? given : ""); rest.length;) {
        uint64_t cutoff = 0;
        if (!pc_take_number(&rest, &cutoff) || cutoff > PC_CUTOFF_SCALE ||
            (rest.length && !pc_take_prefix(&rest, ",")))
            return pc_error(USAGE, "'%s' is not a list of millionths, such as 800000,990000",
                            given);
        PC_TRY(pc_vector_push(&cutoffs, {.cutoff = (uint32_t)cutoff}));
    }
    if (cutoffs.count == 0)
        PC_TRY(pc_vector_append(&cutoffs, summary->cutoffs, PC_CUTOFF_COUNT));
    pc_sort(cutoffs.items, cutoffs.count, sizeof *cutoffs.items, by_cutoff, NULL);
    PC_TRY(pc_histogram_cut(&listing->tally.histogram, cutoffs.items, cutoffs.count));
    pc_put_llvm_cutoffs(listing->sink, cutoffs.items, cutoffs.count, summary->count_count);
    return NULL;
}

static void put_binary_ids(const struct pc_counters *counters, struct profconv_sink *sink)
{
    bool is_indexed = counters->origin.version && !counters->origin.is_raw;
    if (is_indexed || counters->binary_ids.count)
        pc_put_string(sink, "Binary IDs: \n");
    for (size_t i = 0; i < counters->binary_ids.count; i++) {
        struct pc_text id = counters->binary_ids.items[i].key;
        pc_put_hex_bytes(sink, id.bytes, id.length);
        pc_put_char(sink, '\n');
    }
}

static void put_traces(const struct pc_counters *counters, struct profconv_sink *sink)
{
    const struct pc_temporal_traces *traces = &counters->traces;
    pc_printf(sink, "Temporal Profile Traces (samples=%zu seen=%" PRIu64 "):\n", traces->kept.count,
              traces->seen);
    for (size_t i = 0; i < traces->kept.count; i++) {
        const struct pc_temporal_trace *trace = &traces->kept.items[i];
        pc_printf(sink, "  Temporal Profile Trace %zu (weight=%" PRIu64 " count=%zu):\n", i,
                  trace->weight, trace->guids.count);
        for (size_t at = 0; at < trace->guids.count; at++)
            put_named_line(sink, "    ", pc_counters_name(counters, trace->guids.items[at]));
    }
}

static struct profconv_error *put_closing_parts(struct listing *listing)
{
    const struct profconv_show_options *options = listing->options;
    struct profconv_sink *sink = listing->sink;
    PC_TRY(pc_histogram_summarize(&listing->tally.histogram, &listing->tally.summary));
    put_totals(listing);
    if (options->top.value)
        put_ranking(listing, options->top.value);
    for (size_t i = 0; listing->shown && i < PROFCONV_VALUE_KINDS; i++) {
        unsigned kind = value_kinds[i].kind;
        if (listing->shows_kind[kind])
            put_site_statistics(value_kinds[i].statistics, listing->sites_by_size[kind], sink);
    }
    if (options->detailed_summary)
        PC_TRY(put_detailed_summary(listing));
    if (options->binary_ids)
        put_binary_ids(listing->counters, sink);
    if (options->profile_version)
        pc_printf(sink, "Profile version: %" PRIu64 "\n", listing->counters->origin.version);
    if (options->temporal_traces)
        put_traces(listing->counters, sink);
    return NULL;
}

struct profconv_error *pc_show_counters_as_llvm(const struct profconv_session *session,
                                                const struct profconv_profile *profile,
                                                const struct profconv_show_options *options,
                                                struct profconv_sink *sink)
{
    const struct pc_counters *counters = profile->counters;
    PC_CLEANUP(listing_deinit) struct listing listing = {
        .counters = counters,
        .options = options,
        .sink = sink,
        .shows_kind = {[PROFCONV_CALL_TARGETS] = options->call_targets,
                       [PROFCONV_MEMORY_SIZES] = options->memop_sizes,
                       [PROFCONV_VTABLES] = options->vtables},
    };
    if (options->below_cutoff && !options->text_dump)
        pc_printf(sink, "The list of functions with the maximum counter less than %" PRIu64 ":\n",
                  options->value_cutoff);
    if (options->text_dump && counters->flags & PROFCONV_COUNTERS_IR)
        pc_put_string(sink, ":ir\n");
    const struct pc_counter_records *records = pc_counters_listing(counters);
    for (size_t i = 0; i < records->count; i++) {
        PC_TRY(pc_check_cancelled(session));
        if (pc_record_is_in_set(counters, &records->items[i], options->context_sensitive))
            PC_TRY(list_record(&listing, &records->items[i]));
    }
    return options->text_dump || options->covered ? NULL : put_closing_parts(&listing);
}
