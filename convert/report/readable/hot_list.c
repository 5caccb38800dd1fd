/* The list of hot functions alone. */
#include "report/figures/overview.h"
#include "report/llvm/layout.h"
#include "report/options.h"
#include "report/readable/parts.h"
#include "report/readable/shown_names.h"
#include "support/base/limits.h"

struct hot_list {
    const struct profconv_overview *overview;
    const struct profconv_print_options *print;
    size_t row_count;
    struct pc_short_names short_names;

    /* Contexts repeat the same few callers, so each name is demangled once. */
    struct shown_name {
        size_t start, length;
    } *shown_names;
    struct profconv_sink shown_text;
    PC_VECTOR(struct pc_frame) frames; /* of the current row */
    struct profconv_sink label;        /* likewise */
};

static void hot_list_deinit(struct hot_list *list)
{
    pc_short_names_deinit(&list->short_names);
    free(list->shown_names);
    pc_buffer_deinit(&list->shown_text);
    free(list->frames.items);
    pc_buffer_deinit(&list->label);
}

static struct profconv_error *load_frames(struct hot_list *list, const struct profconv_hotness *row)
{
    const struct pc_samples *samples = list->overview->subject.samples;
    pc_context context = samples->functions.items[row->index].key;
    list->frames.count = 0;
    PC_TRY(pc_vector_reserve(&list->frames, PC_MAX_NESTING));
    list->frames.count = pc_context_frames(&samples->contexts, context, list->frames.items);
    return NULL;
}

static struct pc_text shown_name(struct hot_list *list, pc_name name)
{
    struct shown_name *shown = &list->shown_names[name];
    if (shown->length == 0) {
        struct profconv_name full = pc_public_name(&list->overview->subject.samples->names, name);
        shown->start = list->shown_text.used;
        pc_put_display_name(&list->shown_text, list->print,
                            pc_short_name(&list->short_names, full));
        shown->length = list->shown_text.used - shown->start;
    }
    return (struct pc_text){pc_buffer_text(&list->shown_text).bytes + shown->start, shown->length};
}

/* "main:3 @ work(int)" */
static struct profconv_error *load_label(struct hot_list *list, const struct profconv_hotness *row)
{
    list->label.used = 0;
    if (!list->overview->subject.has_contexts) {
        pc_put_display_name(&list->label, list->print,
                            pc_short_name(&list->short_names, row->name));
        return pc_sink_check(&list->label);
    }
    PC_TRY(load_frames(list, row));
    for (size_t i = 0; i < list->frames.count; i++) {
        pc_put_text(&list->label, shown_name(list, list->frames.items[i].name));
        if (i + 1 == list->frames.count)
            break;
        pc_put_char(&list->label, ':');
        pc_put_location(&list->label, list->frames.items[i].location);
        pc_put_string(&list->label, PC_FRAME_SEPARATOR);
    }
    PC_TRY(pc_sink_check(&list->shown_text));
    return pc_sink_check(&list->label);
}

/* Where no width is set a script may be reading, so the rows keep llvm-profdata's columns. */
static struct profconv_error *put_wide_rows(struct hot_list *list, struct profconv_sink *sink)
{
    const struct profconv_overview_totals *totals = &list->overview->totals;
    pc_put_string(sink, pc_vocabulary_of(totals->kind)->llvm_hot_titles);
    for (size_t i = 0; i < list->row_count; i++) {
        PC_TRY(load_label(list, &list->overview->entries.items[i]));
        pc_put_llvm_hot_figures(sink, &list->overview->entries.items[i], totals->total);
        pc_put_printable(sink, pc_buffer_text(&list->label).bytes, list->label.used);
        pc_put_char(sink, '\n');
    }
    return NULL;
}

static struct profconv_error *put_fitted_rows(struct hot_list *list, struct profconv_sink *sink)
{
    const struct pc_vocabulary *words = pc_vocabulary_of(list->overview->totals.kind);
    const struct pc_column columns[] = {
        {"Share", PC_NUMBERS},
        {words->total_title, PC_NUMBERS},
        {"Max", PC_NUMBERS},
        {words->entry_title, PC_NUMBERS},
        {list->overview->subject.has_contexts ? "Context" : "Function", PC_NAMES},
    };
    PC_TEXT_TABLE(table, list->print, columns);
    for (size_t i = 0; i < list->row_count; i++) {
        const struct profconv_hotness *row = &list->overview->entries.items[i];
        PC_TRY(load_label(list, row));
        pc_cells_of_hotness(&table, row, list->overview->totals.total);
        pc_cell_count(&table, row->max_count);
        pc_cell_count(&table, row->entry_count);
        pc_cell_text(&table, pc_buffer_text(&list->label));
    }
    pc_text_table_print(&table, sink);
    return NULL;
}

static struct profconv_error *put_json(struct hot_list *list, struct profconv_sink *sink)
{
    const struct profconv_overview_totals *totals = &list->overview->totals;
    const struct pc_samples *samples = list->overview->subject.samples;
    struct pc_json json = {.sink = sink};
    pc_json_open_object(&json, NULL);
    pc_json_string(&json, "kind", pc_vocabulary_of(totals->kind)->json_kind);
    pc_json_count(&json, "total", totals->total);
    pc_json_bool(&json, "estimated", totals->is_estimate);
    pc_json_hot_count(&json, totals->hot_count);
    pc_json_count(&json, "hot_entries", totals->hot_entries);
    pc_json_count(&json, "hot_total", totals->hot_total);
    pc_json_open_array(&json, "hot");
    for (size_t i = 0; i < list->row_count; i++) {
        const struct profconv_hotness *row = &list->overview->entries.items[i];
        pc_json_open_object(&json, NULL);
        pc_json_hotness(&json, row, totals->total);
        if (list->overview->subject.has_contexts) {
            list->label.used = 0;
            pc_put_context(&list->label, &samples->contexts, &samples->names,
                           samples->functions.items[row->index].key);
            pc_json_text(&json, "context", pc_buffer_text(&list->label));
        }
        pc_json_close_object(&json);
    }
    pc_json_close_array(&json);
    pc_json_close_object(&json);
    return pc_sink_check(&list->label);
}

struct profconv_error *pc_show_hot_list(const struct profconv_session *session,
                                        const struct profconv_profile *profile,
                                        const struct profconv_show_options *options,
                                        struct profconv_sink *sink)
{
    PC_OWNED(overview) struct profconv_overview *overview = NULL;
    struct pc_subject_options choice = {.thresholds = options->thresholds,
                                        .context_sensitive = options->context_sensitive};
    PC_TRY(pc_overview_of_hot_entries(session, profile, &choice, &overview));
    PC_CLEANUP(hot_list_deinit) struct hot_list list = {.overview = overview,
                                                        .print = options->print};
    list.row_count = pc_min(pc_row_limit(options->top, UINT64_MAX), overview->entries.count);
    if (options->print->json)
        return put_json(&list, sink);
    if (list.row_count == 0)
        pc_note(session, "nothing in %s is hot", profile->name);
    if (overview->totals.is_estimate)
        pc_put_string(sink, "Counts are " PC_ESTIMATE_NOTICE ".\n");
    PC_TRY(pc_find_short_names(session, options->print, profile, NULL, &list.short_names));
    if (overview->subject.has_contexts)
        PC_TRY(pc_new(&list.shown_names, pc_names_count(&overview->subject.samples->names)));
    return options->print->width ? put_fitted_rows(&list, sink) : put_wide_rows(&list, sink);
}
