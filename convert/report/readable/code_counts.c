/* The readable report on code counts. */
#include "report/figures/code_counts.h"

#include "report/options.h"
#include "report/readable/parts.h"

enum { DEFAULT_ROWS = 10 };

struct report {
    struct pc_code_figures figures;
    const struct profconv_profile *profile;
    const struct profconv_print_options *print;
    uint64_t rows;
    const struct pc_code_count **details; /* all counts in order, if they are to be listed */
};

static void report_deinit(struct report *report)
{
    pc_code_figures_deinit(&report->figures);
    free(report->details);
}

static struct pc_text name_of(const struct report *report, pc_name name)
{
    return pc_name_text(&report->figures.counts->names, name);
}

static struct profconv_name public_name(const struct report *report, pc_name name)
{
    return pc_public_name(&report->figures.counts->names, name);
}

static void add_location_cell(struct pc_text_table *table, const struct report *report,
                              struct pc_code_location location)
{
    PC_BUFFER(text);
    pc_put_display_name(&text, report->print, public_name(report, location.name));
    pc_printf(&text, "+0x%" PRIx64, location.offset);
    table->text.failed |= text.failed;
    pc_cell_text(table, pc_buffer_text(&text));
}

static bool is_detail(const struct report *report, const struct pc_code_count *count)
{
    return count->key.event != PROFCONV_CODE_ACCESS &&
           report->figures.by_name[count->key.from.name].is_listed;
}

static void put_functions(const struct report *report, struct profconv_sink *sink)
{
    static const struct pc_column of_samples[] = {
        {"Samples", PC_NUMBERS}, {"Share", PC_NUMBERS}, {"Function", PC_NAMES}};
    static const struct pc_column of_branches[] = {
        {"Branches", PC_NUMBERS},     {"Share", PC_NUMBERS},  {"Entries", PC_NUMBERS},
        {"Mispredicted", PC_NUMBERS}, {"Function", PC_NAMES},
    };
    const struct pc_code_figures *figures = &report->figures;
    PC_TEXT_TABLE(samples, report->print, of_samples);
    PC_TEXT_TABLE(branches, report->print, of_branches);
    struct pc_text_table *table = figures->counts->form.has_samples ? &samples : &branches;
    for (size_t i = 0; i < pc_min(report->rows, figures->listed.count); i++) {
        const struct pc_code_function *function = &figures->listed.items[i];
        pc_cell_count(table, function->total);
        pc_cell_share(table, pc_share(function->total, figures->total));
        if (table == &branches) {
            pc_cell_count(table, function->entries);
            pc_cell_count(table, function->mispredicted);
        }
        pc_cell_name(table, public_name(report, function->name));
    }
    pc_put_heading(sink, report->print, "Hottest functions");
    pc_text_table_print(table, sink);
}

static void put_details(const struct report *report, struct profconv_sink *sink)
{
    static const struct pc_column of_samples[] = {{"Samples", PC_NUMBERS}, {"At", PC_NAMES}};
    static const struct pc_column of_branches[] = {
        {"Count", PC_NUMBERS}, {"From", PC_NAMES}, {"To", PC_NAMES}, {"Mispredicted", PC_NUMBERS}};
    const struct pc_code_counts *counts = report->figures.counts;
    PC_TEXT_TABLE(samples, report->print, of_samples);
    PC_TEXT_TABLE(branches, report->print, of_branches);
    struct pc_text_table *table = counts->form.has_samples ? &samples : &branches;
    for (size_t i = 0; i < counts->table.count; i++) {
        const struct pc_code_count *count = report->details[i];
        if (!is_detail(report, count))
            continue;
        pc_cell_count(table, count->count);
        add_location_cell(table, report, count->key.from);
        if (table == &branches) {
            add_location_cell(table, report, count->key.to);
            pc_cell_count(table, count->mispredicted);
        }
    }
    pc_put_heading(sink, report->print, table == &branches ? "Branches" : "Instructions");
    pc_text_table_print(table, sink);
}

static void put_text(const struct report *report, struct profconv_sink *sink)
{
    const struct pc_code_figures *figures = &report->figures;
    struct pc_code_form form = figures->counts->form;
    PC_TEXT_TABLE(facts, report->print, pc_fact_columns);
    pc_add_file_fact(&facts, report->profile);
    pc_add_fact(&facts, "Kind", "%s%s", profconv_kind_name(PROFCONV_CODE_COUNTS),
                form.is_translated ? ", translated from a binary that BOLT has rewritten" : "");
    pc_add_fact(&facts, "Functions", "%s", pc_grouped(figures->functions).text);
    if (form.has_samples)
        pc_add_fact(&facts, "Samples", "%s, without branch records",
                    pc_grouped(figures->total).text);
    else
        pc_add_fact(&facts, "Branches", "%s with the fall-throughs, and %s mispredicted",
                    pc_grouped(figures->total).text, pc_grouped(figures->mispredicted).text);
    if (figures->accesses)
        pc_add_fact(&facts, "Accesses", "%s", pc_grouped(figures->accesses).text);
    pc_text_table_print(&facts, sink);
    if (figures->listed.count)
        put_functions(report, sink);
    if (figures->listed.count && report->details)
        put_details(report, sink);
}

static void put_json_function(struct pc_json *json, const struct report *report,
                              const struct pc_code_function *function)
{
    pc_json_open_object(json, NULL);
    pc_json_name(json, public_name(report, function->name));
    pc_json_count(json, "total", function->total);
    pc_json_count(json, "entry_count", function->entries);
    pc_json_count(json, "mispredicted", function->mispredicted);
    pc_json_close_object(json);
}

static void put_json_details(struct pc_json *json, const struct report *report)
{
    pc_json_open_array(json, "counts");
    for (size_t i = 0; i < report->figures.counts->table.count; i++) {
        const struct pc_code_count *count = report->details[i];
        if (!is_detail(report, count))
            continue;
        pc_json_open_object(json, NULL);
        pc_json_text(json, "function", name_of(report, count->key.from.name));
        pc_json_count(json, "offset", count->key.from.offset);
        pc_json_count(json, "count", count->count);
        if (count->key.event == PROFCONV_CODE_BRANCH) {
            pc_json_text(json, "target", name_of(report, count->key.to.name));
            pc_json_count(json, "target_offset", count->key.to.offset);
            pc_json_count(json, "mispredicted", count->mispredicted);
        }
        pc_json_close_object(json);
    }
    pc_json_close_array(json);
}

static void put_json(const struct report *report, struct profconv_sink *sink)
{
    const struct pc_code_figures *figures = &report->figures;
    struct pc_json json = {.sink = sink};
    pc_json_open_object(&json, NULL);
    pc_json_file(&json, report->profile);
    pc_json_string(&json, "kind", "code_counts");
    pc_json_bool(&json, "has_branches", !figures->counts->form.has_samples);
    pc_json_bool(&json, "translated", figures->counts->form.is_translated);
    pc_json_count(&json, "total", figures->total);
    pc_json_count(&json, "mispredicted", figures->mispredicted);
    pc_json_count(&json, "accesses", figures->accesses);
    pc_json_count(&json, "functions", figures->functions);
    pc_json_open_array(&json, "hottest");
    for (size_t i = 0; i < pc_min(report->rows, figures->listed.count); i++)
        put_json_function(&json, report, &figures->listed.items[i]);
    pc_json_close_array(&json);
    if (report->details)
        put_json_details(&json, report);
    pc_json_close_object(&json);
}

struct profconv_error *pc_show_code_counts(const struct profconv_session *session,
                                           const struct profconv_profile *profile,
                                           const struct profconv_show_options *options,
                                           struct profconv_sink *sink)
{
    bool lists_all = options->all_functions || options->function;
    PC_CLEANUP(report_deinit) struct report report = {
        .profile = profile,
        .print = options->print,
        .rows = pc_row_limit(options->top, lists_all ? UINT64_MAX : DEFAULT_ROWS),
    };
    PC_TRY(pc_code_figures_init(&report.figures, session, profile, options->function));
    if (options->function || options->counts)
        PC_TRY(pc_code_counts_sorted(profile->code_counts, &report.details));
    (options->print->json ? put_json : put_text)(&report, sink);
    return NULL;
}
