/* `llvm-profdata show --sample`: functions, symbol list, summary and hot list. */
#include "report/figures/overview.h"
#include "report/kinds.h"
#include "report/llvm/layout.h"
#include "report/llvm/samples.h"
#include "report/options.h"
#include "support/text/put_name.h"
#include "support/text/quantities.h"

/* LLVM takes the pattern for a whole name here, and finds no context by it. */
static struct profconv_error *list_named(const struct profconv_session *session,
                                         const struct pc_samples *samples, const char *name,
                                         struct profconv_sink *sink)
{
    struct pc_context_key key = {0};
    pc_context context = PC_NO_CONTEXT;
    if (!samples->has_contexts && pc_names_find(&samples->names, pc_text_of(name), &key.name))
        context = pc_context_find(&samples->contexts, key);
    const struct pc_top_level *entry = pc_top_levels_find(&samples->functions, context);
    if (!entry)
        pc_warn(session,
                "no top-level function is named '%s'; without `print.llvm_kind`, `show.function` "
                "takes a "
                "pattern and looks in contexts and inlinees too",
                name);
    return pc_list_function(samples, entry, sink);
}

static struct profconv_error *list_functions(const struct profconv_session *session,
                                             const struct pc_samples *samples,
                                             const struct profconv_show_options *options,
                                             struct profconv_sink *sink)
{
    bool lists_all = options->all_functions || !options->function || !options->function[0];
    if (options->print->json && !lists_all)
        return pc_error(
            USAGE, "LLVM's JSON lists all functions; drop `show.function` or `print.llvm_kind`");
    if (options->print->json)
        return pc_list_functions_as_json(session, samples, sink);
    return lists_all ? pc_list_functions(session, samples, sink)
                     : list_named(session, samples, options->function, sink);
}

static struct profconv_error *put_symbol_list(const struct profconv_session *session,
                                              struct profconv_sink *sink,
                                              const struct pc_names *symbols)
{
    if (pc_names_count(symbols) == 0)
        return NULL;
    PC_FREED pc_name *order = NULL;
    PC_TRY(pc_names_sorted(session, symbols, &order));
    pc_put_string(sink, "======== Dump profile symbol list ========\n");
    for (size_t i = 0; i < pc_names_count(symbols); i++) {
        pc_put_name(sink, symbols, order[i]);
        pc_put_char(sink, '\n');
    }
    return NULL;
}

static void put_summary(struct profconv_sink *sink, const struct pc_summary *summary)
{
    pc_printf(sink,
              "Total functions: %" PRIu64 "\n"
              "Maximum function count: %" PRIu64 "\n"
              "Maximum internal block count: %" PRIu64 "\n"
              "Total number of blocks: %" PRIu64 "\n"
              "Total count: %" PRIu64 "\n",
              summary->function_count, summary->max_function_count, summary->max_internal_count,
              summary->count_count, summary->total);
    pc_put_llvm_cutoffs(sink, summary->cutoffs, PC_CUTOFF_COUNT, summary->count_count);
}

static void put_hot_list(struct profconv_sink *sink, const struct profconv_overview *overview,
                         uint64_t limit)
{
    const struct profconv_overview_totals *totals = &overview->totals;
    const struct pc_samples *samples = overview->subject.samples;
    /* These sums wrap, as LLVM's do. */
    uint64_t total = 0;
    uint64_t hot_total = 0;
    for (size_t i = 0; i < samples->functions.count; i++)
        total += samples->functions.items[i].function.total;
    for (size_t i = 0; i < overview->entries.count; i++)
        hot_total += overview->entries.items[i].total;
    pc_printf(sink,
              "%" PRIu64 " out of %" PRIu64 " functions with profile (%.2f%%) are considered hot "
              "functions (max sample >= %" PRIu64 ").\n"
              "%" PRIu64 " out of %" PRIu64 " profile counts (%.2f%%) are from hot functions.\n",
              totals->hot_entries, totals->entries,
              pc_share(totals->hot_entries, totals->entries) * 100, totals->hot_count, hot_total,
              total, pc_share(hot_total, total) * 100);
    pc_put_string(sink, PC_LLVM_SAMPLE_TITLES);
    for (size_t i = 0; i < pc_min(overview->entries.count, limit); i++) {
        const struct profconv_hotness *entry = &overview->entries.items[i];
        pc_put_llvm_hot_figures(sink, entry, total);
        pc_put_context(sink, &samples->contexts, &samples->names,
                       samples->functions.items[entry->index].key);
        pc_put_char(sink, '\n');
    }
}

struct profconv_error *pc_show_samples_as_llvm(const struct profconv_session *session,
                                               const struct profconv_profile *profile,
                                               const struct profconv_show_options *options,
                                               struct profconv_sink *sink)
{
    PC_TRY(list_functions(session, profile->samples, options, sink));
    if (options->symbol_list)
        PC_TRY(put_symbol_list(session, sink, &profile->samples->symbol_list));
    bool lists_hot = options->hot_functions || pc_number_or(options->top, 0) > 0;
    if (!lists_hot && !options->detailed_summary)
        return NULL;

    if (options->thresholds->hot_cutoff.given || options->thresholds->hot_count.given)
        pc_warn(session,
                "LLVM's listing always takes 99%% of the samples for hot; drop `print.llvm_kind` "
                "to choose");
    PC_OWNED(overview) struct profconv_overview *overview = NULL;
    PC_TRY(pc_overview_of_hot_entries(session, profile,
                                      &(struct pc_subject_options){.as_llvm = true}, &overview));
    if (options->detailed_summary)
        put_summary(sink, &overview->subject.summary);
    if (lists_hot)
        put_hot_list(sink, overview, pc_row_limit(options->top, UINT64_MAX));
    return NULL;
}
