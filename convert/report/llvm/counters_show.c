/* What llvm-profdata show prints for an instrumentation profile. */
#include "instr/text.h"
#include "report/kinds.h"
#include "report/llvm/layout.h"
#include "support/base/keyed.h"
#include "support/base/workers.h"

/* The kinds of values, in the order in which they are printed. */
static const struct value_kind {
    unsigned kind;
    const char *site_count, *results, *statistics;
} value_kinds[PROFCONV_VALUE_KINDS] = {
    {PROFCONV_CALL_TARGETS, "    Indirect Call Site Count: ", "    Indirect Target Results:\n",
     "indirect call sites"},
    {PROFCONV_VTABLES, "    Number of instrumented vtables: ", "    VTable Results:\n", "vtable"},
    {PROFCONV_MEMORY_SIZES, "    Number of Memory Intrinsics Calls: ",
     "    Memory Intrinsic Size Results:\n", "memory intrinsic calls sizes"},
};

/* What a worker makes of the records in hand. */
struct batch {
    struct profconv_sink text;
    size_t shown, below_cutoff;
    size_t first_shown; /* where in the text */
    PC_VECTOR(struct pc_keyed) ranking;
    /* Of the functions that it has shown in all its batches, how many sites have each number of
     * values. */
    uint64_t sites_by_size[PROFCONV_VALUE_KINDS][PROFCONV_MAX_SITE_VALUES + 1];
};

struct listing {
    const struct pc_counters *counters;
    const struct profconv_show_options *options;
    struct profconv_sink *sink;
    bool shows_kind[PROFCONV_VALUE_KINDS];

    struct pc_histogram histogram;
    struct pc_summary summary;
    enum pc_record_set set;
    PC_VECTOR(struct batch) batches;    /* by worker */
    PC_VECTOR(struct pc_keyed) ranking; /* the complement of the largest count, and the index */
    size_t shown, below_cutoff;
};

static void listing_deinit(struct listing *listing)
{
    pc_histogram_deinit(&listing->histogram);
    for (size_t i = 0; i < listing->batches.count; i++) {
        pc_buffer_deinit(&listing->batches.items[i].text);
        free(listing->batches.items[i].ranking.items);
    }
    free(listing->batches.items);
    free(listing->ranking.items);
}

static void put_aligned(struct profconv_sink *sink, uint64_t number, unsigned width)
{
    for (uint64_t limit = 10; --width; limit *= 10)
        pc_put_repeated(sink, ' ', number < limit);
    pc_put_decimal(sink, number);
}

static void put_site(const struct listing *listing, unsigned kind, size_t index,
                     const struct profconv_value_site *site, struct profconv_sink *sink)
{
    uint64_t total = 0;
    for (size_t i = 0; i < site->value_count; i++)
        total += site->values[i].count;
    for (size_t i = 0; i < site->value_count; i++) {
        struct profconv_value value = site->values[i];
        pc_put_string(sink, "\t[ ");
        put_aligned(sink, index, 2);
        pc_put_string(sink, ", ");
        if (kind == PROFCONV_MEMORY_SIZES)
            put_aligned(sink, value.value, 4);
        else
            pc_put_text(sink, pc_counters_name(listing->counters, value.value));
        pc_printf(sink, ", %10" PRId64 " ] (%.2f%%)\n", (int64_t)value.count,
                  (double)value.count * 100.0 / (double)pc_max(total, 1));
    }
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
        if (i > first)
            pc_put_string(sink, ", ");
        pc_put_decimal(sink, record->counts[i]);
    }
    pc_put_string(sink, "]\n");
}

static void put_values(const struct listing *listing, const struct pc_counter_record *record,
                       struct profconv_sink *sink)
{
    for (size_t i = 0; i < PROFCONV_VALUE_KINDS; i++) {
        unsigned kind = value_kinds[i].kind;
        if (!shows_sites(listing, record, kind))
            continue;
        pc_put_string(sink, value_kinds[i].results);
        for (size_t site = 0; site < record->site_counts[kind]; site++)
            put_site(listing, kind, site, pc_record_site(record, kind, site), sink);
    }
}

static inline void put_number(struct profconv_sink *sink, const char *before, uint64_t number,
                              const char *after)
{
    pc_put_string(sink, before);
    pc_put_decimal(sink, number);
    pc_put_string(sink, after);
}

static inline void put_name(struct profconv_sink *sink, const char *before, struct pc_text name,
                            const char *after)
{
    pc_put_string(sink, before);
    pc_put_text(sink, name);
    pc_put_string(sink, after);
}

static void put_record(const struct listing *listing, const struct pc_counter_record *record,
                       struct profconv_sink *sink)
{
    uint64_t big_endian_hash = __builtin_bswap64(record->key.hash);
    put_name(sink, "  ", record->name, ":\n    Hash: 0x");
    pc_put_hex_bytes(sink, &big_endian_hash, sizeof big_endian_hash);
    put_number(sink, "\n    Counters: ", record->count_count, "");
    if (pc_record_is_pseudo(record)) {
        pc_printf(sink, "    <Pseudo%s>\n", record->counts[0] == PC_PSEUDO_HOT ? "Hot" : "Warm");
        return;
    }
    pc_put_char(sink, '\n');
    bool is_front_end = !(listing->counters->flags & PROFCONV_COUNTERS_IR);
    if (is_front_end)
        put_number(sink, "    Function count: ", record->counts[0], "\n");
    for (size_t i = 0; i < PROFCONV_VALUE_KINDS; i++) {
        if (shows_sites(listing, record, value_kinds[i].kind))
            put_number(sink, value_kinds[i].site_count, record->site_counts[value_kinds[i].kind],
                       "\n");
    }
    if (listing->options->counts)
        put_counts(record, is_front_end ? 1 : 0, sink);
    put_values(listing, record, sink);
}

static void put_in_full(const struct listing *listing, struct batch *batch,
                        const struct pc_counter_record *record)
{
    for (unsigned kind = 0; !pc_record_is_pseudo(record) && kind < PROFCONV_VALUE_KINDS; kind++) {
        for (size_t i = 0; i < record->site_counts[kind]; i++)
            batch->sites_by_size[kind][pc_record_site(record, kind, i)->value_count]++;
    }
    if (batch->shown++ == 0)
        batch->first_shown = batch->text.used;
    put_record(listing, record, &batch->text);
}

static struct profconv_error *list_record(const struct listing *listing, struct batch *batch,
                                          const struct pc_counter_record *record)
{
    const struct profconv_show_options *options = listing->options;
    bool is_chosen = options->all_functions || (options->function && *options->function &&
                                                pc_text_find(record->name, options->function));
    if (is_chosen && options->text_dump) {
        pc_proftext_dump_record(listing->counters, record, &batch->text);
        return NULL;
    }
    if (options->covered) {
        if (pc_record_max(record))
            put_name(&batch->text, "", record->name, "\n");
        return NULL;
    }
    bool needs_max = options->value_cutoff || options->below_cutoff || options->top.value;
    if (needs_max && !pc_record_is_pseudo(record)) {
        uint64_t max = pc_record_max(record);
        bool is_below = max < options->value_cutoff;
        batch->below_cutoff += is_below;
        if (is_below && options->below_cutoff) {
            put_name(&batch->text, "  ", record->name, ": ");
            put_number(&batch->text, "(Max = ", max, " ");
            put_number(&batch->text, "Sum = ", pc_record_sum(record), ")\n");
        }
        if (is_below || options->below_cutoff)
            return NULL;
        if (options->top.value)
            PC_TRY(pc_vector_push(
                &batch->ranking,
                {~max, (size_t)(record - pc_counters_listing(listing->counters)->items)}));
    }
    if (is_chosen)
        put_in_full(listing, batch, record);
    return NULL;
}

static struct profconv_error *list_batch(void *data, unsigned worker,
                                         const struct pc_counter_record *records, size_t count)
{
    const struct listing *listing = data;
    struct batch *batch = &listing->batches.items[worker];
    batch->text.used = batch->shown = batch->below_cutoff = batch->first_shown =
        batch->ranking.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (pc_record_is_in(listing->set, &records[i]))
            PC_TRY(list_record(listing, batch, &records[i]));
    }
    return pc_sink_check(&batch->text);
}

static bool has_closing_parts(const struct profconv_show_options *options)
{
    return !options->text_dump && !options->covered;
}

static struct profconv_error *put_batch(void *data, unsigned worker,
                                        const struct pc_counter_record *records, size_t count)
{
    struct listing *listing = data;
    const struct batch *batch = &listing->batches.items[worker];
    struct pc_text text = pc_buffer_text(&batch->text);
    if (batch->shown && !listing->shown) {
        pc_put(listing->sink, text.bytes, batch->first_shown);
        pc_put_string(listing->sink, "Counters:\n");
        text = pc_text_from(text, batch->first_shown);
    }
    pc_put_text(listing->sink, text);
    listing->shown += batch->shown;
    listing->below_cutoff += batch->below_cutoff;
    PC_TRY(pc_vector_append(&listing->ranking, batch->ranking.items, batch->ranking.count));
    if (has_closing_parts(listing->options))
        PC_TRY(pc_histogram_add_records(&listing->histogram, records, count, listing->set));
    return pc_sink_check(listing->sink);
}

static void put_totals(const struct listing *listing)
{
    const struct profconv_show_options *options = listing->options;
    const struct pc_summary *summary = &listing->summary;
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

static struct profconv_error *put_ranking(struct listing *listing, uint64_t rows)
{
    const struct pc_counter_record *records = pc_counters_listing(listing->counters)->items;
    PC_TRY(pc_sort_keyed(listing->ranking.items, listing->ranking.count));
    put_number(listing->sink, "Top ", rows,
               " functions with the largest internal block counts: \n");
    for (size_t i = 0; i < pc_min(rows, listing->ranking.count); i++) {
        put_name(listing->sink, "  ", records[listing->ranking.items[i].value].name, ", ");
        put_number(listing->sink, "max count = ", ~listing->ranking.items[i].key, "\n");
    }
    return NULL;
}

static void put_site_statistics(const struct listing *listing, const char *title, unsigned kind)
{
    struct profconv_sink *sink = listing->sink;
    uint64_t sites_by_size[PROFCONV_MAX_SITE_VALUES + 1] = {0};
    uint64_t sites = 0;
    uint64_t values = 0;
    for (size_t size = 0; size <= PROFCONV_MAX_SITE_VALUES; size++) {
        for (size_t i = 0; i < listing->batches.count; i++)
            sites_by_size[size] += listing->batches.items[i].sites_by_size[kind][size];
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
    const struct pc_summary *summary = &listing->summary;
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
    PC_TRY(pc_histogram_cut(&listing->histogram, cutoffs.items, cutoffs.count));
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
            put_name(sink, "    ", pc_counters_name(counters, trace->guids.items[at]), "\n");
    }
}

static struct profconv_error *put_closing_parts(struct listing *listing)
{
    const struct profconv_show_options *options = listing->options;
    struct profconv_sink *sink = listing->sink;
    put_totals(listing);
    if (options->top.value)
        PC_TRY(put_ranking(listing, options->top.value));
    for (size_t i = 0; listing->shown && i < PROFCONV_VALUE_KINDS; i++) {
        unsigned kind = value_kinds[i].kind;
        if (listing->shows_kind[kind])
            put_site_statistics(listing, value_kinds[i].statistics, kind);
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
        .set = pc_counters_set(counters, options->context_sensitive),
        .shows_kind = {[PROFCONV_CALL_TARGETS] = options->call_targets,
                       [PROFCONV_MEMORY_SIZES] = options->memop_sizes,
                       [PROFCONV_VTABLES] = options->vtables},
    };
    if (options->below_cutoff && !options->text_dump)
        pc_printf(sink, "The list of functions with the maximum counter less than %" PRIu64 ":\n",
                  options->value_cutoff);
    if (options->text_dump && counters->flags & PROFCONV_COUNTERS_IR)
        pc_put_string(sink, ":ir\n");
    PC_TRY(pc_vector_append(&listing.batches, NULL, pc_worker_count(session)));
    PC_TRY(pc_counters_visit(session, counters,
                             &(struct pc_record_visitor){&listing, list_batch, put_batch}));
    if (!has_closing_parts(options))
        return NULL;
    PC_TRY(pc_histogram_summarize(&listing.histogram, &listing.summary));
    return put_closing_parts(&listing);
}
