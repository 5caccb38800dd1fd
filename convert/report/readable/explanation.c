/* Why a function is hot: its own and its inlined part, its lines, its callers and its calls. */
#include "report/options.h"
#include "report/readable/parts.h"
#include "report/readable/shown_names.h"
#include "support/base/session.h"
#include "support/io/files.h"

enum { DEFAULT_FUNCTIONS = 3, DEFAULT_ROWS = 5, NAMED_OTHERS = 10 };

/* Line 0 lies as far above a function as that is into its file. Only the binary tells for sure, but
 * with clang an offset beyond this many lines hardly ever is anything else. */
enum { MAX_LINES_ABOVE = 9 };

PC_DEFINE_OWNER(explanation, struct profconv_explanation, profconv_explanation_destroy);

static const struct list_labels {
    const char *json_key, *heading;
    const char *count_title; /* NULL: that of totals */
    const char *name_title;
} labels_of_list[] = {
    [PROFCONV_LIST_OWN_LINES] = {"lines", "Hottest locations", "Count", NULL},
    [PROFCONV_LIST_INLINED_CALLEES] = {"inlined_callees", "Inlined callees", NULL, "Callee"},
    [PROFCONV_LIST_CALLERS] = {"callers", "Callers", "Calls", "Caller"},
    [PROFCONV_LIST_CALL_TARGETS] = {"call_targets", "Call targets", "Calls", "Target"},
};

struct printer {
    const struct profconv_explanation *explanation;
    const struct profconv_explanation_totals *totals;
    const struct profconv_print_options *print;
    const struct pc_short_names *names;
    uint64_t function_limit, row_limit;
};

static void add_location(struct pc_text_table *table, const struct printer *printer,
                         const struct profconv_function_detail *detail)
{
    struct profconv_location location = detail->location;
    /* The offset of a line above the function's first has wrapped around in 16 bits. */
    bool is_sample = pc_vocabulary_of(printer->totals->kind)->has_lines;
    int64_t line = location.line;
    if (is_sample && !printer->totals->has_probes && line > INT16_MAX && line <= UINT16_MAX)
        line -= UINT16_MAX + 1;
    if (detail->file && !detail->source_line && !printer->totals->has_probes)
        pc_cell_string(table, "no line");
    else if (!detail->file && line < -MAX_LINES_ABOVE)
        pc_cell_string(table, "no line?");
    else if (is_sample && location.discriminator)
        pc_cell_printf(table, "%" PRId64 ".%" PRIu32, line, location.discriminator);
    else
        pc_cell_printf(table, "%" PRId64, line);
}

static void add_source(struct pc_text_table *table, const struct profconv_function_detail *detail)
{
    if (detail->source_line)
        pc_cell_printf(table, "%s:%" PRIu32, pc_base_name(detail->file), detail->source_line);
    else
        pc_cell_string(table, "");
}

/* Columns that would be empty are left out. */
struct list_columns {
    bool has_source, has_text;
};

static void add_detail(struct pc_text_table *table, const struct printer *printer,
                       enum profconv_detail_list list, struct list_columns columns,
                       const struct profconv_function_detail *detail)
{
    pc_cell_count(table, detail->count);
    add_location(table, printer, detail);
    if (columns.has_source && printer->totals->has_probes && detail->file && !detail->source_line)
        pc_cell_string(table, "no line");
    else if (columns.has_source)
        add_source(table, detail);
    if (columns.has_text)
        pc_cell_string(table, detail->source_text ? detail->source_text : "");
    if (list != PROFCONV_LIST_OWN_LINES)
        pc_cell_name(table, pc_short_name(printer->names, detail->name));
    if (list == PROFCONV_LIST_CALLERS)
        pc_cell_string(table, detail->is_inlined ? "inlined" : "");
}

static void put_list(struct profconv_sink *sink, const struct printer *printer, size_t function,
                     enum profconv_detail_list list)
{
    /* Rows with a count of 0 explain nothing. */
    size_t count = 0;
    uint64_t sum = 0;
    for (;; count++) {
        const struct profconv_function_detail *detail =
            profconv_explanation_detail(printer->explanation, function, list, count);
        if (!detail || detail->count == 0)
            break;
        pc_add_count(&sum, detail->count);
    }
    if (count == 0)
        return;

    const struct list_labels *labels = &labels_of_list[list];
    const struct pc_vocabulary *words = pc_vocabulary_of(printer->totals->kind);
    size_t rows = pc_min(count, printer->row_limit);
    struct list_columns chosen = {0};
    for (size_t rank = 0; rank < rows; rank++) {
        const struct profconv_function_detail *detail =
            profconv_explanation_detail(printer->explanation, function, list, rank);
        chosen.has_source |= detail->file != NULL;
        chosen.has_text |= detail->source_text && list == PROFCONV_LIST_OWN_LINES;
    }
    struct pc_column columns[PC_MAX_COLUMNS] = {
        {"Share", PC_NUMBERS},
        {labels->count_title ? labels->count_title : words->total_title, PC_NUMBERS},
        {printer->totals->has_probes ? "Probe" : words->site_title, PC_WORDS},
    };
    PC_TEXT_TABLE(table, printer->print, columns);
    table.column_count = 3;
    if (chosen.has_source)
        columns[table.column_count++] = (struct pc_column){"Source", PC_WORDS};
    if (chosen.has_text)
        columns[table.column_count++] = (struct pc_column){"", PC_PROSE};
    if (labels->name_title)
        columns[table.column_count++] = (struct pc_column){labels->name_title, PC_NAMES};
    if (list == PROFCONV_LIST_CALLERS)
        columns[table.column_count++] = (struct pc_column){"", PC_WORDS};
    for (size_t rank = 0; rank < rows; rank++) {
        const struct profconv_function_detail *detail =
            profconv_explanation_detail(printer->explanation, function, list, rank);
        pc_cell_share(&table, pc_share(detail->count, sum));
        add_detail(&table, printer, list, chosen, detail);
    }
    if (rows < count)
        pc_put_heading(sink, printer->print, "%s (%zu of %s)", labels->heading, rows,
                       pc_grouped(count).text);
    else
        pc_put_heading(sink, printer->print, "%s", labels->heading);
    pc_text_table_print(&table, sink);
}

static void add_heat_fact(struct pc_text_table *facts, const struct printer *printer,
                          const struct profconv_explained_function *function)
{
    if (printer->totals->hot_count == UINT64_MAX) {
        pc_add_fact(facts, "Hot", "no: nothing is, at this cutoff");
        return;
    }
    pc_add_fact(facts, "Hot", "%s: its largest single count is %s, and hot begins at %s",
                function->is_hot ? "yes" : "no", pc_grouped(function->max_count).text,
                pc_grouped(printer->totals->hot_count).text);
    pc_cell_style(facts, function->is_hot ? PC_YELLOW : PC_PLAIN);
}

static void add_part_fact(struct pc_text_table *facts, const char *label, uint64_t part,
                          uint64_t whole, const char *where)
{
    pc_add_fact(facts, label, "%s (%s) %s", pc_grouped(part).text,
                pc_percent(pc_share(part, whole)).text, where);
}

/* What the overview has for it. Its inlined copies count for their callers there. */
static uint64_t at_top_level(const struct profconv_explained_function *function)
{
    return function->total - function->when_inlined;
}

static void put_function(struct profconv_sink *sink, const struct printer *printer, size_t rank)
{
    const struct profconv_explained_function *function =
        profconv_explanation_function(printer->explanation, rank);
    static const struct pc_column title_column[] = {{NULL, PC_NAMES}};
    PC_TEXT_TABLE(title, printer->print, title_column);
    pc_cell_name(&title, pc_short_name(printer->names, function->name));
    pc_cell_style(&title, PC_BOLD);
    pc_text_table_print(&title, sink);

    PC_TEXT_TABLE(facts, printer->print, pc_fact_columns);
    facts.indent = 2;
    uint64_t whole = printer->totals->total;
    pc_add_fact(&facts, pc_vocabulary_of(printer->totals->kind)->total_title,
                "%s, %s of the profile", pc_grouped(at_top_level(function)).text,
                pc_percent(pc_share(at_top_level(function), whole)).text);
    if (printer->totals->is_estimate)
        pc_add_fact(&facts, "Counts", PC_ESTIMATE_NOTICE);
    if (pc_vocabulary_of(printer->totals->kind)->has_lines) {
        if (function->when_inlined)
            pc_add_fact(&facts, "Copies",
                        "%s more, inlined into callers: %s of the profile with those",
                        pc_grouped(function->when_inlined).text,
                        pc_percent(pc_share(function->total, whole)).text);
        add_part_fact(&facts, "Own", function->own, function->total, "in its own lines");
        if (function->own < function->total)
            add_part_fact(&facts, "Inlined", function->total - function->own, function->total,
                          "in callees inlined into it");
        pc_add_fact(&facts, "Entries", "about %s", pc_grouped(function->entry_count).text);
    }
    add_heat_fact(&facts, printer, function);
    pc_text_table_print(&facts, sink);
    for (unsigned list = 0; list < PC_COUNT_OF(labels_of_list); list++)
        put_list(sink, printer, rank, list);
}

static void put_other_matches(struct profconv_sink *sink, const struct printer *printer)
{
    const struct pc_column columns[] = {
        {"Share", PC_NUMBERS},
        {pc_vocabulary_of(printer->totals->kind)->total_title, PC_NUMBERS},
        {"With copies", PC_NUMBERS},
        {"Function", PC_NAMES},
    };
    PC_TEXT_TABLE(table, printer->print, columns);
    uint64_t others = printer->totals->functions - printer->function_limit;
    for (size_t i = 0; i < pc_min(others, NAMED_OTHERS); i++) {
        const struct profconv_explained_function *function =
            profconv_explanation_function(printer->explanation, printer->function_limit + i);
        pc_cell_share(&table, pc_share(at_top_level(function), printer->totals->total));
        pc_cell_count(&table, at_top_level(function));
        pc_cell_count(&table, function->total);
        pc_cell_name(&table, pc_short_name(printer->names, function->name));
    }
    pc_put_heading(sink, printer->print, "%s more %s; narrow the pattern, or raise --topn",
                   pc_grouped(others).text, others == 1 ? "function matches" : "functions match");
    pc_text_table_print(&table, sink);
}

static void put_text(struct profconv_sink *sink, const struct printer *printer)
{
    for (size_t rank = 0; rank < printer->function_limit; rank++) {
        if (rank > 0)
            pc_put_string(sink, "\n\n");
        put_function(sink, printer, rank);
    }
    if (printer->function_limit < printer->totals->functions)
        put_other_matches(sink, printer);
}

static void put_json_list(struct pc_json *json, const struct printer *printer, size_t function,
                          enum profconv_detail_list list)
{
    pc_json_open_array(json, labels_of_list[list].json_key);
    for (size_t rank = 0; rank < printer->row_limit; rank++) {
        const struct profconv_function_detail *detail =
            profconv_explanation_detail(printer->explanation, function, list, rank);
        if (!detail)
            break;
        pc_json_open_object(json, NULL);
        if (list != PROFCONV_LIST_OWN_LINES)
            pc_json_name(json, detail->name);
        pc_json_count(json, "line", detail->location.line);
        if (pc_vocabulary_of(printer->totals->kind)->has_lines)
            pc_json_count(json, "discriminator", detail->location.discriminator);
        pc_json_count(json, "count", detail->count);
        if (detail->file) {
            pc_json_string(json, "file", detail->file);
            pc_json_count(json, "source_line", detail->source_line);
            pc_json_string(json, "text", detail->source_text);
        }
        if (list == PROFCONV_LIST_CALLERS)
            pc_json_bool(json, "inlined", detail->is_inlined);
        pc_json_close_object(json);
    }
    pc_json_close_array(json);
}

static void put_json_function(struct pc_json *json, const struct printer *printer, size_t rank)
{
    const struct profconv_explained_function *function =
        profconv_explanation_function(printer->explanation, rank);
    struct profconv_hotness hotness = {.name = function->name,
                                       .total = function->total,
                                       .max_count = function->max_count,
                                       .entry_count = function->entry_count,
                                       .is_hot = function->is_hot};
    pc_json_open_object(json, NULL);
    pc_json_hotness(json, &hotness, printer->totals->total);
    pc_json_real(json, "top_level_share", pc_share(at_top_level(function), printer->totals->total));
    pc_json_count(json, "own", function->own);
    pc_json_count(json, "when_inlined", function->when_inlined);
    for (unsigned list = 0; list < PC_COUNT_OF(labels_of_list); list++)
        put_json_list(json, printer, rank, list);
    pc_json_close_object(json);
}

static void put_json(struct profconv_sink *sink, const struct printer *printer)
{
    struct pc_json json = {.sink = sink};
    pc_json_open_object(&json, NULL);
    pc_json_string(&json, "kind", pc_vocabulary_of(printer->totals->kind)->json_kind);
    pc_json_count(&json, "total", printer->totals->total);
    pc_json_bool(&json, "estimated", printer->totals->is_estimate);
    pc_json_hot_count(&json, printer->totals->hot_count);
    pc_json_count(&json, "matches", printer->totals->functions);
    pc_json_open_array(&json, "functions");
    for (size_t rank = 0; rank < printer->function_limit; rank++)
        put_json_function(&json, printer, rank);
    pc_json_close_array(&json);
    pc_json_close_object(&json);
}

/* A reader who gives a whole name wants that function, and not those whose names contain it. */
static size_t usual_functions(const struct profconv_explanation *explanation)
{
    size_t whole_matches = 0;
    for (size_t rank = 0; rank < DEFAULT_FUNCTIONS; rank++) {
        const struct profconv_explained_function *function =
            profconv_explanation_function(explanation, rank);
        whole_matches += function && function->is_whole_match;
    }
    return whole_matches ? whole_matches : DEFAULT_FUNCTIONS;
}

struct profconv_error *pc_show_explanation(const struct profconv_session *session,
                                           const struct profconv_profile *profile,
                                           const struct profconv_show_options *options,
                                           struct profconv_sink *sink)
{
    PC_OWNED(explanation) struct profconv_explanation *explanation = NULL;
    PC_TRY(profconv_explanation_create(session, profile, options, &explanation));
    const struct profconv_explanation_totals *totals = profconv_explanation_totals(explanation);
    bool json = options->print->json;
    uint64_t functions =
        pc_row_limit(options->top, json ? UINT64_MAX : usual_functions(explanation));
    PC_CLEANUP(pc_short_names_deinit) struct pc_short_names names = {0};
    PC_TRY(pc_find_short_names(session, options->print, profile, NULL, &names));
    struct printer printer = {
        .names = &names,
        .explanation = explanation,
        .totals = totals,
        .print = options->print,
        .function_limit = pc_min(functions, totals->functions),
        .row_limit = pc_row_limit(options->top, json ? UINT64_MAX : DEFAULT_ROWS),
    };
    if (json)
        put_json(sink, &printer);
    else
        put_text(sink, &printer);
    return NULL;
}
