/* A profile on one screen. */
#include "report/figures/overview.h"
#include "report/options.h"
#include "report/readable/parts.h"
#include "report/readable/shown_names.h"
#include "support/text/canonical_name.h"

enum { DEFAULT_ROWS = 10 };

/* The file as the compiler's option names it: this one, or what it must be converted to. */
static const char *file_for_compiler(const struct profconv_profile *profile)
{
    return pc_compilers_read(profile) ? profile->name : "OUT";
}

static void add_size_facts(struct pc_text_table *facts, const struct profconv_overview *overview)
{
    const struct profconv_overview_totals *totals = &overview->totals;
    const struct pc_subject *subject = &overview->subject;
    pc_add_fact(facts, pc_vocabulary_of(totals->kind)->total_title, "%s in %s function%s",
                pc_grouped(totals->total).text, pc_grouped(totals->functions).text,
                pc_plural(totals->functions));
    if (!pc_vocabulary_of(totals->kind)->has_lines)
        pc_add_fact(facts, "Counters", "%s", pc_grouped(totals->locations).text);
    else
        pc_add_fact(facts, subject->has_probes ? "Probes" : "Lines",
                    "%s, whose counts add up to %s", pc_grouped(totals->locations).text,
                    pc_grouped(totals->count_sum).text);
    if (subject->has_contexts)
        pc_add_fact(facts, "Contexts", "%s", pc_grouped(totals->entries).text);
    if (totals->hot_entries == 0) {
        pc_add_fact(facts, "Hot", "nothing");
        return;
    }
    pc_add_fact(facts, "Hot", "%s %s%s with a count of %s or more: %s of all %s",
                pc_grouped(totals->hot_entries).text,
                subject->has_contexts ? "context" : "function", pc_plural(totals->hot_entries),
                pc_grouped(totals->hot_count).text,
                pc_percent(pc_share(totals->hot_total, totals->total)).text,
                pc_vocabulary_of(totals->kind)->unit);
}

static void add_compiler_facts(struct pc_text_table *facts,
                               const struct profconv_overview *overview)
{
    const struct profconv_profile *profile = overview->subject.profile;
    if (!overview->traits.use_option) {
        pc_add_fact(facts, "Compile", "clang does not optimize with such a profile");
        return;
    }
    if (!pc_compilers_read(profile))
        pc_add_fact(facts, "Convert", "profconv %s OUT", profile->format ? profile->name : "IN");
    PC_BUFFER(line);
    pc_printf(&line, "clang %s%s", overview->traits.use_option, file_for_compiler(profile));
    for (const char *const *flag = overview->totals.compiler_flags; *flag; flag++)
        pc_printf(&line, " %s", *flag);
    facts->text.failed |= line.failed;
    pc_add_fact(facts, "Compile", "%.*s", (int)line.used, pc_buffer_text(&line).bytes);
    if (overview->subject.samples && overview->subject.samples->names.bare_guids)
        pc_add_fact(facts, "Names",
                    "--binary=PROGRAM shows them, and whether clang also needs "
                    "-funique-internal-linkage-names");
}

static struct profconv_error *put_hottest(const struct profconv_session *session,
                                          struct profconv_sink *sink,
                                          const struct profconv_overview *overview,
                                          const struct profconv_print_options *print, uint64_t rows)
{
    PC_CLEANUP(pc_short_names_deinit) struct pc_short_names names = {0};
    bool has_suffix = false;
    for (size_t rank = 0; rank < rows; rank++)
        has_suffix |=
            pc_has_unique_suffix(pc_text_of_name(profconv_overview_function(overview, rank)->name));
    if (has_suffix)
        PC_TRY(pc_find_short_names(session, print, overview->subject.profile, NULL, &names));
    const struct pc_column columns[] = {
        {"Share", PC_NUMBERS},
        {pc_vocabulary_of(overview->totals.kind)->total_title, PC_NUMBERS},
        {"Function", PC_NAMES},
    };
    PC_TEXT_TABLE(table, print, columns);
    for (size_t rank = 0; rank < rows; rank++) {
        const struct profconv_hotness *function = profconv_overview_function(overview, rank);
        pc_cells_of_hotness(&table, function, overview->totals.total);
        pc_cell_name(&table, pc_short_name(&names, function->name));
    }
    pc_put_heading(sink, print, "Hottest functions");
    pc_text_table_print(&table, sink);
    return NULL;
}

static struct profconv_error *put_text(const struct profconv_session *session,
                                       struct profconv_sink *sink,
                                       const struct profconv_overview *overview,
                                       const struct profconv_print_options *print, uint64_t rows)
{
    const struct profconv_overview_totals *totals = &overview->totals;
    PC_TEXT_TABLE(facts, print, pc_fact_columns);
    pc_add_file_fact(&facts, overview->subject.profile);
    pc_add_fact(&facts, "Kind", "%s: %s", profconv_kind_name(totals->kind), totals->description);
    if (totals->is_estimate)
        pc_add_fact(&facts, "Counts", PC_ESTIMATE_NOTICE);
    add_size_facts(&facts, overview);
    if (pc_vocabulary_of(totals->kind)->has_lines)
        pc_add_fact(&facts, "Density", "%.1f", overview->totals.density);
    add_compiler_facts(&facts, overview);
    pc_text_table_print(&facts, sink);
    return rows ? put_hottest(session, sink, overview, print, rows) : NULL;
}

static void put_json_compiler(struct pc_json *json, const struct profconv_overview *overview)
{
    const struct profconv_profile *profile = overview->subject.profile;
    pc_json_bool(json, "needs_conversion", !pc_compilers_read(profile));
    pc_json_open_array(json, "compiler_flags");
    if (overview->traits.use_option) {
        PC_BUFFER(option);
        pc_printf(&option, "%s%s", overview->traits.use_option, file_for_compiler(profile));
        json->sink->failed |= option.failed;
        pc_json_text(json, NULL, pc_buffer_text(&option));
    }
    for (const char *const *flag = overview->totals.compiler_flags; *flag; flag++)
        pc_json_string(json, NULL, *flag);
    pc_json_close_array(json);
}

static void put_json(struct profconv_sink *sink, const struct profconv_overview *overview,
                     uint64_t rows)
{
    const struct profconv_overview_totals *totals = &overview->totals;
    struct pc_json json = {.sink = sink};
    pc_json_open_object(&json, NULL);
    pc_json_file(&json, overview->subject.profile);
    pc_json_string(&json, "kind", pc_vocabulary_of(totals->kind)->json_kind);
    pc_json_string(&json, "description", totals->description);
    pc_json_count(&json, "total", totals->total);
    pc_json_bool(&json, "estimated", totals->is_estimate);
    pc_json_count(&json, "functions", totals->functions);
    pc_json_count(&json, "entries", totals->entries);
    pc_json_count(&json, "locations", totals->locations);
    pc_json_count(&json, "count_sum", totals->count_sum);
    pc_json_count(&json, "max_count", totals->max_count);
    pc_json_hot_count(&json, totals->hot_count);
    pc_json_count(&json, "hot_entries", totals->hot_entries);
    pc_json_count(&json, "hot_total", totals->hot_total);
    if (pc_vocabulary_of(totals->kind)->has_lines)
        pc_json_real(&json, "density", totals->density);
    put_json_compiler(&json, overview);
    pc_json_open_array(&json, "hottest");
    for (size_t rank = 0; rank < rows; rank++) {
        pc_json_open_object(&json, NULL);
        pc_json_hotness(&json, profconv_overview_function(overview, rank), totals->total);
        pc_json_close_object(&json);
    }
    pc_json_close_array(&json);
    pc_json_close_object(&json);
}

struct profconv_error *pc_show_overview(const struct profconv_session *session,
                                        const struct profconv_profile *profile,
                                        const struct profconv_show_options *options,
                                        struct profconv_sink *sink)
{
    PC_OWNED(overview) struct profconv_overview *overview = NULL;
    struct profconv_show_options limited = *options;
    limited.top = (struct profconv_number){pc_row_limit(options->top, DEFAULT_ROWS), true};
    PC_TRY(profconv_overview_create(session, profile, &limited, &overview));
    if (overview->totals.max_count == 0)
        pc_warn(session, "%s has no %s", profile->name,
                pc_vocabulary_of(overview->totals.kind)->unit);
    uint64_t rows = pc_min(limited.top.value, overview->totals.functions);
    if (options->print->json)
        put_json(sink, overview, rows);
    else
        PC_TRY(put_text(session, sink, overview, options->print, rows));
    return NULL;
}
