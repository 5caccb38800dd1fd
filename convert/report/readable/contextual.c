/* The readable report on a contextual profile. */
#include "report/figures/contextual.h"
#include "report/kinds.h"
#include "report/options.h"
#include "report/print/text_table.h"
#include "report/readable/parts.h"
#include "support/text/json.h"
#include "support/text/quantities.h"

enum { DEFAULT_ROWS = 10 };

static struct profconv_name name_of(const struct pc_contextual_figures *figures, pc_name name)
{
    return pc_public_name(&figures->profile->names, name);
}

static void put_roots(const struct pc_contextual_figures *figures,
                      const struct profconv_print_options *print, uint64_t rows,
                      struct profconv_sink *sink)
{
    static const struct pc_column columns[] = {
        {"Counts", PC_NUMBERS},   {"Share", PC_NUMBERS},    {"Entries", PC_NUMBERS},
        {"Profiled", PC_NUMBERS}, {"Contexts", PC_NUMBERS}, {"Depth", PC_NUMBERS},
        {"Root", PC_NAMES},
    };
    PC_TEXT_TABLE(table, print, columns);
    for (size_t i = 0; i < pc_min(rows, figures->roots.count); i++) {
        const struct pc_root_figures *root = &figures->roots.items[i];
        pc_cell_count(&table, root->total);
        pc_cell_share(&table, pc_share(root->total, figures->total));
        pc_cell_count(&table, root->node->root_entries);
        pc_cell_count(&table, root->node->counts[0]);
        pc_cell_count(&table, root->contexts);
        pc_cell_count(&table, root->depth);
        pc_cell_name(&table, name_of(figures, root->node->name));
    }
    pc_put_heading(sink, print, "Hottest roots");
    pc_text_table_print(&table, sink);
}

static void put_functions(const struct pc_contextual_figures *figures,
                          const struct profconv_print_options *print, uint64_t rows,
                          struct profconv_sink *sink)
{
    static const struct pc_column columns[] = {
        {"Counts", PC_NUMBERS},   {"Share", PC_NUMBERS},  {"Entries", PC_NUMBERS},
        {"Contexts", PC_NUMBERS}, {"Function", PC_NAMES},
    };
    PC_TEXT_TABLE(table, print, columns);
    for (size_t i = 0; i < pc_min(rows, figures->listed.count); i++) {
        const struct pc_function_figures *function = &figures->listed.items[i];
        pc_cell_count(&table, function->total);
        pc_cell_share(&table, pc_share(function->total, figures->total));
        pc_cell_count(&table, function->counts[0]);
        pc_cell_count(&table, function->contexts);
        pc_cell_name(&table, name_of(figures, function->id));
    }
    pc_put_heading(sink, print, "Hottest functions");
    pc_text_table_print(&table, sink);
}

static void put_counters(const struct pc_contextual_figures *figures,
                         const struct profconv_print_options *print, uint64_t rows,
                         struct profconv_sink *sink)
{
    static const struct pc_column columns[] = {
        {"Count", PC_NUMBERS}, {"Counter", PC_NUMBERS}, {"Function", PC_NAMES}};
    PC_TEXT_TABLE(table, print, columns);
    for (size_t i = 0; i < pc_min(rows, figures->listed.count); i++) {
        const struct pc_function_figures *function = &figures->listed.items[i];
        for (size_t at = 0; at < function->key.count_count; at++) {
            pc_cell_count(&table, function->counts[at]);
            pc_cell_count(&table, at);
            if (at == 0)
                pc_cell_name(&table, name_of(figures, function->id));
            else
                pc_cell_string(&table, "");
        }
    }
    pc_put_heading(sink, print, "Counters");
    pc_text_table_print(&table, sink);
}

static void put_text(const struct pc_contextual_figures *figures,
                     const struct profconv_profile *profile,
                     const struct profconv_show_options *options, uint64_t rows,
                     struct profconv_sink *sink)
{
    PC_TEXT_TABLE(facts, options->print, pc_fact_columns);
    pc_add_file_fact(&facts, profile);
    pc_add_fact(&facts, "Kind", "contextual profile");
    pc_add_fact(&facts, "Contexts", "%s under %s root%s", pc_grouped(figures->contexts).text,
                pc_grouped(figures->roots.count).text, pc_plural(figures->roots.count));
    pc_add_fact(&facts, "Functions", "%s, of which %s ran outside all roots",
                pc_grouped(figures->functions).text, pc_grouped(figures->flat_profiles).text);
    pc_add_fact(&facts, "Counts", "%s, scaled to all entries of their roots",
                pc_grouped(figures->total).text);
    pc_text_table_print(&facts, sink);
    if (figures->roots.count && !options->function)
        put_roots(figures, options->print, rows, sink);
    if (figures->listed.count)
        put_functions(figures, options->print, rows, sink);
    if (figures->listed.count && (options->function || options->counts))
        put_counters(figures, options->print, rows, sink);
}

static void open_json_function(struct pc_json *json, const struct pc_contextual_figures *figures,
                               pc_name name)
{
    pc_json_open_object(json, NULL);
    pc_json_name(json, name_of(figures, name));
}

static void put_json_root(struct pc_json *json, const struct pc_contextual_figures *figures,
                          const struct pc_root_figures *root)
{
    open_json_function(json, figures, root->node->name);
    pc_json_count(json, "total", root->total);
    pc_json_count(json, "entries", root->node->root_entries);
    pc_json_count(json, "profiled_entries", root->node->counts[0]);
    pc_json_count(json, "contexts", root->contexts);
    pc_json_count(json, "unhandled", root->unhandled);
    pc_json_count(json, "depth", root->depth);
    pc_json_close_object(json);
}

static void put_json_function(struct pc_json *json, const struct pc_contextual_figures *figures,
                              const struct pc_function_figures *function)
{
    open_json_function(json, figures, function->id);
    pc_json_count(json, "total", function->total);
    pc_json_count(json, "contexts", function->contexts);
    pc_json_open_array(json, "counters");
    for (size_t i = 0; i < function->key.count_count; i++)
        pc_json_count(json, NULL, function->counts[i]);
    pc_json_close_array(json);
    pc_json_close_object(json);
}

static void put_json(const struct pc_contextual_figures *figures,
                     const struct profconv_profile *profile, uint64_t rows,
                     struct profconv_sink *sink)
{
    struct pc_json json = {.sink = sink};
    pc_json_open_object(&json, NULL);
    pc_json_file(&json, profile);
    pc_json_string(&json, "kind", "contextual");
    pc_json_count(&json, "total", figures->total);
    pc_json_count(&json, "functions", figures->functions);
    pc_json_count(&json, "contexts", figures->contexts);
    pc_json_count(&json, "flat_profiles", figures->flat_profiles);
    pc_json_open_array(&json, "roots");
    for (size_t i = 0; i < figures->roots.count; i++)
        put_json_root(&json, figures, &figures->roots.items[i]);
    pc_json_close_array(&json);
    pc_json_open_array(&json, "hottest");
    for (size_t i = 0; i < pc_min(rows, figures->listed.count); i++)
        put_json_function(&json, figures, &figures->listed.items[i]);
    pc_json_close_array(&json);
    pc_json_close_object(&json);
}

struct profconv_error *pc_show_contextual(const struct profconv_session *session,
                                          const struct profconv_profile *profile,
                                          const struct profconv_show_options *options,
                                          struct profconv_sink *sink)
{
    PC_CLEANUP(pc_contextual_figures_deinit) struct pc_contextual_figures figures = {0};
    PC_TRY(pc_contextual_figures_init(&figures, session, profile, options->function));
    bool lists_all = options->all_functions || options->function;
    uint64_t rows = pc_row_limit(options->top, lists_all ? UINT64_MAX : DEFAULT_ROWS);
    if (options->print->json)
        put_json(&figures, profile, rows, sink);
    else
        put_text(&figures, profile, options, rows, sink);
    return NULL;
}
