/* How two profiles differ, and in which functions. */
#include "report/compare/comparison.h"
#include "model/profile.h"
#include "report/options.h"
#include "report/readable/parts.h"
#include "report/readable/shown_names.h"
#include "support/text/canonical_name.h"

enum { DEFAULT_ROWS = 10 };

struct printer {
    const struct profconv_comparison *comparison;
    const struct profconv_comparison_totals *totals;
    const struct profconv_profile *base, *test;
    const struct profconv_overlap_options *options;
    const struct pc_short_names *names;
    size_t rows;
};

static void add_sharing(struct pc_text_table *table, const char *label,
                        const struct profconv_sharing *sharing)
{
    pc_cell_string(table, label);
    pc_cell_printf(table, "%.3f%%", sharing->overlap * 100);
    pc_cell_count(table, sharing->both);
    pc_cell_count(table, sharing->base_only);
    pc_cell_count(table, sharing->test_only);
}

static bool is_estimate(const struct profconv_profile *profile)
{
    return profile->samples && profile->samples->is_estimate;
}

static void add_file(struct pc_text_table *facts, const char *label,
                     const struct profconv_profile *profile, uint64_t count, uint64_t unique_count)
{
    pc_add_fact(facts, label, "%s: %s %scounts, %s of them in code that the other lacks",
                profile->name, pc_grouped(count).text, is_estimate(profile) ? "estimated " : "",
                pc_percent(pc_share(unique_count, count)).text);
}

static void put_totals(struct profconv_sink *sink, const struct printer *printer)
{
    const struct profconv_comparison_totals *totals = printer->totals;
    const struct profconv_print_options *print = printer->options->print;
    PC_TEXT_TABLE(facts, print, pc_fact_columns);
    add_file(&facts, "Base", printer->base, totals->base_count, totals->counts.base_only);
    add_file(&facts, "Test", printer->test, totals->test_count, totals->counts.test_only);
    pc_text_table_print(&facts, sink);
    pc_put_heading(sink, print, "Profile similarity: %.3f%%", totals->similarity * 100);

    static const struct pc_column columns[] = {{"", PC_WORDS},
                                               {"Overlap", PC_NUMBERS},
                                               {"In both", PC_NUMBERS},
                                               {"Base only", PC_NUMBERS},
                                               {"Test only", PC_NUMBERS}};
    PC_TEXT_TABLE(table, print, columns);
    bool has_contexts = totals->has_contexts;
    add_sharing(&table, "Counts", &totals->counts);
    add_sharing(&table, has_contexts ? "Contexts" : "Functions", &totals->functions);
    add_sharing(&table, has_contexts ? "Hot contexts" : "Hot functions", &totals->hot_functions);
    add_sharing(&table, "Hot blocks", &totals->hot_blocks);
    pc_text_table_print(&table, sink);
}

static void add_side(struct pc_text_table *table, bool is_present, double share)
{
    if (is_present)
        pc_cell_printf(table, "%.2f%%", share * 100);
    else
        pc_cell_string(table, "-");
}

static const char *status_of(const struct profconv_change *change)
{
    if (!change->in_base)
        return "appeared";
    return change->in_test ? "both" : "vanished";
}

static void add_change(struct pc_text_table *table, const struct printer *printer,
                       const struct profconv_change *change)
{
    add_side(table, change->in_base, change->base_total_share);
    add_side(table, change->in_test, change->test_total_share);
    pc_cell_points(table, (change->test_total_share - change->base_total_share) * 100);
    if (change->in_base && change->in_test) {
        pc_cell_share(table, change->similarity);
    } else {
        pc_cell_string(table, status_of(change));
        pc_cell_style(table, PC_YELLOW);
    }
    pc_cell_name(table, pc_short_name(printer->names, change->name));
}

static void put_changes(struct profconv_sink *sink, const struct printer *printer)
{
    const struct profconv_print_options *print = printer->options->print;
    bool is_chosen = pc_chooses_changes(printer->options);
    if (printer->totals->changes == 0) {
        pc_put_heading(sink, print, "No function %s.", is_chosen ? "meets the cutoffs" : "moved");
        return;
    }
    static const struct pc_column columns[] = {{"Base", PC_NUMBERS},
                                               {"Test", PC_NUMBERS},
                                               {"Change", PC_NUMBERS},
                                               {"Similar", PC_NUMBERS},
                                               {"Function", PC_NAMES}};
    PC_TEXT_TABLE(table, print, columns);
    for (size_t rank = 0; rank < printer->rows; rank++)
        add_change(&table, printer, profconv_comparison_change(printer->comparison, rank));
    pc_put_heading(sink, print, "%s (%s of %s)",
                   is_chosen ? "Chosen functions" : "Functions whose share moved most",
                   pc_grouped(printer->rows).text, pc_grouped(printer->totals->changes).text);
    pc_text_table_print(&table, sink);
}

static void put_json_sharing(struct pc_json *json, const char *key,
                             const struct profconv_sharing *sharing)
{
    pc_json_open_object(json, key);
    pc_json_real(json, "overlap", sharing->overlap);
    pc_json_count(json, "both", sharing->both);
    pc_json_count(json, "base_only", sharing->base_only);
    pc_json_count(json, "test_only", sharing->test_only);
    pc_json_close_object(json);
}

static void put_json_side(struct pc_json *json, const char *key,
                          const struct profconv_profile *profile, uint64_t count)
{
    pc_json_open_object(json, key);
    pc_json_file(json, profile);
    pc_json_count(json, "count", count);
    pc_json_bool(json, "estimated", is_estimate(profile));
    pc_json_close_object(json);
}

static void put_json_change(struct pc_json *json, const struct profconv_change *change)
{
    pc_json_open_object(json, NULL);
    pc_json_name(json, change->name);
    pc_json_string(json, "status", status_of(change));
    pc_json_count(json, "base_count", change->base_count);
    pc_json_count(json, "test_count", change->test_count);
    pc_json_real(json, "base_share", change->base_share);
    pc_json_real(json, "test_share", change->test_share);
    pc_json_real(json, "base_total_share", change->base_total_share);
    pc_json_real(json, "test_total_share", change->test_total_share);
    pc_json_real(json, "similarity", change->similarity);
    pc_json_close_object(json);
}

static void put_json(struct profconv_sink *sink, const struct printer *printer)
{
    const struct profconv_comparison_totals *totals = printer->totals;
    struct pc_json json = {.sink = sink};
    pc_json_open_object(&json, NULL);
    pc_json_string(&json, "kind", pc_vocabulary_of(totals->kind)->json_kind);
    put_json_side(&json, "base", printer->base, totals->base_count);
    put_json_side(&json, "test", printer->test, totals->test_count);
    pc_json_real(&json, "similarity", totals->similarity);
    put_json_sharing(&json, "counts", &totals->counts);
    put_json_sharing(&json, "functions", &totals->functions);
    put_json_sharing(&json, "hot_functions", &totals->hot_functions);
    put_json_sharing(&json, "hot_blocks", &totals->hot_blocks);
    pc_json_count(&json, "changed_functions", printer->totals->changes);
    pc_json_open_array(&json, "changes");
    for (size_t rank = 0; rank < printer->rows; rank++)
        put_json_change(&json, profconv_comparison_change(printer->comparison, rank));
    pc_json_close_array(&json);
    pc_json_close_object(&json);
}

static bool lists_unique_suffix(const struct profconv_comparison *comparison)
{
    for (size_t i = 0; i < comparison->functions.count; i++) {
        if (pc_has_unique_suffix(pc_text_of_name(comparison->functions.items[i].lent.name)))
            return true;
    }
    return false;
}

struct profconv_error *pc_overlap_functions(const struct profconv_session *session,
                                            const struct profconv_profile *base,
                                            const struct profconv_profile *test,
                                            const struct profconv_overlap_options *options,
                                            struct profconv_sink *sink, double *ret_similarity)
{
    PC_OWNED(comparison) struct profconv_comparison *comparison = NULL;
    struct profconv_overlap_options limited = *options;
    if (!options->top.given && !pc_chooses_changes(options))
        limited.top = (struct profconv_number){DEFAULT_ROWS, true};
    PC_TRY((options->print->json ? profconv_comparison_create : pc_compare_by_totals)(
        session, base, test, &limited, &comparison));
    PC_CLEANUP(pc_short_names_deinit) struct pc_short_names names = {0};
    if (lists_unique_suffix(comparison))
        PC_TRY(pc_find_short_names(session, options->print, base, test, &names));
    struct printer printer = {.comparison = comparison,
                              .names = &names,
                              .totals = profconv_comparison_totals(comparison),
                              .base = base,
                              .test = test,
                              .options = options,
                              .rows = comparison->ranking.count};
    if (options->print->json) {
        put_json(sink, &printer);
    } else {
        put_totals(sink, &printer);
        put_changes(sink, &printer);
    }
    *ret_similarity = printer.totals->similarity;
    return NULL;
}
