/* `llvm-profdata show --sample`: functions, symbol list, summary and hot list. */
#include "model/samples/packed.h"
#include "report/figures/subject.h"
#include "report/kinds.h"
#include "report/llvm/layout.h"
#include "report/llvm/samples.h"
#include "report/options.h"
#include "support/base/workers.h"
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
                "takes a pattern and looks in contexts and inlinees too",
                name);
    return pc_list_function(samples, entry, sink);
}

struct measuring {
    const struct pc_samples *samples;
    struct pc_listed_figures *figures;
};

static struct profconv_error *measure(void *data, unsigned worker, size_t first, size_t end)
{
    (void)worker;
    const struct measuring *job = data;
    PC_UNPACKER(unpacker);
    for (size_t i = first; i < end; i++) {
        const struct profconv_function *function = NULL;
        PC_TRY(pc_unpack_function(&unpacker, job->samples, &job->samples->functions.items[i],
                                  &function));
        if (job->figures)
            job->figures[i] = pc_listed_figures_of(job->samples, function);
    }
    return NULL;
}

/* Also fills `figures`, unless it is NULL. */
static struct profconv_error *list_functions(const struct profconv_session *session,
                                             const struct pc_samples *samples,
                                             const struct profconv_show_options *options,
                                             struct pc_listed_figures *figures,
                                             struct profconv_sink *sink)
{
    bool lists_all = options->all_functions || !options->function || !options->function[0];
    if (options->print->json && !lists_all)
        return pc_error(
            USAGE, "LLVM's JSON lists all functions; drop `show.function` or `print.llvm_kind`");
    if (lists_all && !options->print->json)
        return pc_list_functions(session, samples, figures, sink);
    PC_TRY(lists_all ? pc_list_functions_as_json(session, samples, sink)
                     : list_named(session, samples, options->function, sink));
    /* Only unpacking shows damage in the functions that were not listed. */
    bool needs_walk = figures || (samples->packed && !lists_all);
    return pc_for_each_batch(session, needs_walk ? samples->functions.count : 0, measure,
                             &(struct measuring){samples, figures});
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

static struct profconv_error *put_hot_list(struct profconv_sink *sink,
                                           const struct pc_subject *subject,
                                           const struct pc_listed_figures *figures, uint64_t limit)
{
    const struct pc_samples *samples = subject->samples;
    const struct pc_top_levels *functions = &samples->functions;
    PC_FREED uint32_t *order = NULL;
    PC_TRY(pc_samples_sorted(samples, &order));
    size_t hot_functions = 0;
    /* These sums wrap, as LLVM's do. */
    uint64_t total = 0;
    uint64_t hot_total = 0;
    for (size_t i = 0; i < functions->count; i++) {
        total += functions->items[order[i]].function.total;
        if (figures[order[i]].max_count < subject->hot_count)
            continue;
        hot_total += functions->items[order[i]].function.total;
        order[hot_functions++] = order[i];
    }
    pc_printf(sink,
              "%zu out of %zu functions with profile (%.2f%%) are considered hot "
              "functions (max sample >= %" PRIu64 ").\n"
              "%" PRIu64 " out of %" PRIu64 " profile counts (%.2f%%) are from hot functions.\n",
              hot_functions, functions->count, pc_share(hot_functions, functions->count) * 100,
              subject->hot_count, hot_total, total, pc_share(hot_total, total) * 100);
    pc_put_string(sink, PC_LLVM_SAMPLE_TITLES);
    for (size_t i = 0; i < pc_min(hot_functions, limit); i++) {
        const struct pc_top_level *entry = &functions->items[order[i]];
        struct profconv_hotness hotness = {.total = entry->function.total,
                                           .max_count = figures[order[i]].max_count,
                                           .entry_count = figures[order[i]].entry_count};
        pc_put_llvm_hot_figures(sink, &hotness, total);
        pc_put_context(sink, &samples->contexts, &samples->names, entry->key);
        pc_put_char(sink, '\n');
    }
    return NULL;
}

struct profconv_error *pc_show_samples_as_llvm(const struct profconv_session *session,
                                               const struct profconv_profile *profile,
                                               const struct profconv_show_options *options,
                                               struct profconv_sink *sink)
{
    bool lists_hot = options->hot_functions || pc_number_or(options->top, 0) > 0;
    PC_FREED struct pc_listed_figures *figures = NULL;
    if (lists_hot)
        PC_TRY(pc_new(&figures, profile->samples->functions.count));
    PC_TRY(list_functions(session, profile->samples, options, figures, sink));
    if (options->symbol_list)
        PC_TRY(put_symbol_list(session, sink, &profile->samples->symbol_list));
    if (!lists_hot && !options->detailed_summary)
        return NULL;

    if (options->thresholds->hot_cutoff.given || options->thresholds->hot_count.given)
        pc_warn(session,
                "LLVM's listing always takes 99%% of the samples for hot; drop `print.llvm_kind` "
                "to choose");
    PC_CLEANUP(pc_subject_deinit) struct pc_subject subject = {0};
    PC_TRY(
        pc_subject_init(&subject, session, profile, &(struct pc_subject_options){.as_llvm = true}));
    if (options->detailed_summary)
        put_summary(sink, &subject.summary);
    return figures ? put_hot_list(sink, &subject, figures, pc_row_limit(options->top, UINT64_MAX))
                   : NULL;
}
