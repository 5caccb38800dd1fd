/* The report on staleness, as a table or as JSON. */
#include "model/samples/samples.h"
#include "report/options.h"
#include "report/readable/parts.h"
#include "report/staleness/staleness.h"
#include "support/text/short_names.h"

enum { DEFAULT_ROWS = 20 };

static const struct {
    const char *json, *text;
} reasons[] = {
    [PROFCONV_STALE_GONE] = {"gone", "gone"},
    [PROFCONV_STALE_RENAMED] = {"renamed", "renamed"},
    [PROFCONV_STALE_CHECKSUM] = {"checksum_changed", "checksum changed"},
    [PROFCONV_STALE_CALLS_MOVED] = {"calls_moved", "calls moved"},
    [PROFCONV_STALE_LINES_MOVED] = {"lines_moved", "lines moved"},
};

struct printer {
    const struct profconv_staleness *staleness;
    const struct profconv_profile *profile;
    const char *binary;
    const struct profconv_print_options *print;
    size_t rows;
};

static bool is_estimate(const struct printer *self)
{
    return self->profile->samples && self->profile->samples->is_estimate;
}

static struct profconv_error *put_functions(const struct printer *self, struct profconv_sink *sink)
{
    const struct profconv_staleness_totals *totals = &self->staleness->totals;
    PC_CLEANUP(pc_short_names_deinit) struct pc_short_names names = {0};
    if (!self->print->mangled_names)
        PC_TRY(pc_short_names_init(&names, &self->staleness->verdicts.names, NULL));
    const struct pc_column columns[] = {{"Share", PC_NUMBERS},
                                        {pc_vocabulary_of(totals->kind)->total_title, PC_NUMBERS},
                                        {"Why", PC_WORDS},
                                        {"Function", PC_NAMES},
                                        {"Now", PC_NAMES}};
    PC_TEXT_TABLE(table, self->print, columns);
    const struct profconv_stale_function *functions = self->staleness->functions.items;
    bool has_renamed = false;
    for (size_t i = 0; i < self->rows; i++)
        has_renamed |= functions[i].reason == PROFCONV_STALE_RENAMED;
    table.column_count -= !has_renamed;
    for (size_t i = 0; i < self->rows; i++) {
        pc_cell_share(&table, pc_share(functions[i].stale, totals->total));
        pc_cell_count(&table, functions[i].stale);
        pc_cell_string(&table, reasons[functions[i].reason].text);
        pc_cell_style(&table, PC_YELLOW);
        pc_cell_name(&table, pc_short_name(&names, functions[i].name));
        if (functions[i].reason == PROFCONV_STALE_RENAMED)
            pc_cell_name(&table, pc_short_name(&names, functions[i].new_name));
        else if (has_renamed)
            pc_cell_string(&table, "");
    }
    pc_put_heading(sink, self->print, "What no longer fits (%s of %s)", pc_grouped(self->rows).text,
                   pc_grouped(totals->stale_functions).text);
    pc_text_table_print(&table, sink);
    return NULL;
}

static struct profconv_error *put_text(const struct printer *self, struct profconv_sink *sink)
{
    const struct profconv_staleness_totals *totals = &self->staleness->totals;
    PC_TEXT_TABLE(facts, self->print, pc_fact_columns);
    pc_add_file_fact(&facts, self->profile);
    pc_add_fact(&facts, "Binary", "%s", self->binary);
    pc_add_fact(&facts, "Stale", "%.3f%%: %s of %s %s%s, in %s of %s function%s",
                pc_share(totals->stale, totals->total) * 100, pc_grouped(totals->stale).text,
                pc_grouped(totals->total).text, is_estimate(self) ? "estimated " : "",
                pc_vocabulary_of(totals->kind)->unit, pc_grouped(totals->stale_functions).text,
                pc_grouped(totals->functions).text, pc_plural(totals->functions));
    pc_cell_style(&facts, totals->stale ? PC_YELLOW : PC_GREEN);
    pc_text_table_print(&facts, sink);
    return self->rows ? put_functions(self, sink) : NULL;
}

static void put_json(const struct printer *self, struct profconv_sink *sink)
{
    const struct profconv_staleness_totals *totals = &self->staleness->totals;
    struct pc_json json = {.sink = sink};
    pc_json_open_object(&json, NULL);
    pc_json_file(&json, self->profile);
    pc_json_string(&json, "kind", pc_vocabulary_of(totals->kind)->json_kind);
    pc_json_string(&json, "binary", self->binary);
    pc_json_bool(&json, "estimated", is_estimate(self));
    pc_json_count(&json, "total", totals->total);
    pc_json_count(&json, "stale", totals->stale);
    pc_json_real(&json, "stale_share", pc_share(totals->stale, totals->total));
    pc_json_count(&json, "function_count", totals->functions);
    pc_json_count(&json, "stale_function_count", totals->stale_functions);
    pc_json_open_array(&json, "functions");
    for (size_t i = 0; i < self->rows; i++) {
        const struct profconv_stale_function *function = &self->staleness->functions.items[i];
        pc_json_open_object(&json, NULL);
        pc_json_name(&json, function->name);
        pc_json_string(&json, "reason", reasons[function->reason].json);
        pc_json_text(&json, "new_name", pc_text_of_name(function->new_name));
        pc_json_count(&json, "stale", function->stale);
        pc_json_real(&json, "stale_share", pc_share(function->stale, totals->total));
        pc_json_close_object(&json);
    }
    pc_json_close_array(&json);
    pc_json_close_object(&json);
}

struct profconv_error *profconv_check(const struct profconv_session *session,
                                      const struct profconv_profile *profile,
                                      const struct profconv_binary *binary,
                                      const struct profconv_check_options *options,
                                      struct profconv_sink *sink, double *ret_share)
{
    struct profconv_check_options full;
    struct profconv_print_options print;
    PC_TRY(pc_copy_options(&full, options));
    PC_TRY(pc_copy_options(&print, full.print));
    if (print.llvm_kind)
        return pc_error(USAGE,
                        "llvm-profdata has no report on staleness; leave out `print.llvm_kind`");
    PC_OWNED(staleness) struct profconv_staleness *staleness = NULL;
    PC_TRY(profconv_staleness_create(session, profile, binary, &staleness));
    struct printer printer = {staleness, profile, profconv_binary_path(binary), &print,
                              pc_min(pc_row_limit(full.top, print.json ? UINT64_MAX : DEFAULT_ROWS),
                                     staleness->functions.count)};
    if (print.json)
        put_json(&printer, sink);
    else
        PC_TRY(put_text(&printer, sink));
    if (ret_share)
        *ret_share = pc_share(staleness->totals.stale, staleness->totals.total);
    return pc_sink_check(sink);
}
