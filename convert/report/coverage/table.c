#include "report/coverage/table.h"

#include "report/kinds.h"
#include "support/io/source_text.h"

enum { LEAST_NAME_WIDTH = 25, YELLOW_PERCENT = 80 };

/* Three columns: all, missed, and the percentage. */
struct columns {
    enum profconv_measure measure;
    const char *titles[3];
    size_t widths[3];
    enum profconv_measure color_of[2]; /* the measures that colour the last two; PLAIN for none */
};

#define PLAIN ((enum profconv_measure)PROFCONV_MEASURES)

// clang-format off
static const struct columns of_files[] = {
    {PROFCONV_REGIONS, {"Regions", "Missed Regions", "Cover"}, {12, 18, 10}, {PROFCONV_REGIONS, PROFCONV_REGIONS}},
    {PROFCONV_FUNCTIONS, {"Functions", "Missed Functions", "Executed"}, {12, 18, 10}, {PLAIN, PROFCONV_FUNCTIONS}},
    {PROFCONV_INSTANTIATIONS, {"Instantiations", "Missed Insts.", "Executed"}, {16, 16, 10}, {PLAIN, PROFCONV_INSTANTIATIONS}},
    {PROFCONV_LINES, {"Lines", "Missed Lines", "Cover"}, {12, 18, 10}, {PROFCONV_LINES, PROFCONV_LINES}},
    {PROFCONV_BRANCHES, {"Branches", "Missed Branches", "Cover"}, {12, 18, 10}, {PROFCONV_LINES, PROFCONV_LINES}},
    {PROFCONV_CONDITIONS, {"MC/DC Conditions", "Missed Conditions", "Cover"}, {20, 21, 10}, {PROFCONV_LINES, PROFCONV_LINES}},
};

static const struct columns of_functions[] = {
    {PROFCONV_REGIONS, {"Regions", "Miss", "Cover"}, {10, 8, 8}, {PROFCONV_REGIONS, PROFCONV_REGIONS}},
    {PROFCONV_LINES, {"Lines", "Miss", "Cover"}, {10, 8, 8}, {PROFCONV_LINES, PROFCONV_LINES}},
    {PROFCONV_BRANCHES, {"Branches", "Miss", "Cover"}, {10, 8, 8}, {PROFCONV_LINES, PROFCONV_BRANCHES}},
    {PROFCONV_CONDITIONS, {"MC/DC Conditions", "Miss", "Cover"}, {20, 8, 8}, {PROFCONV_LINES, PROFCONV_CONDITIONS}},
};
// clang-format on

struct layout {
    const struct pc_coverage_style *style;
    struct profconv_sink *out;
    bool is_of_functions;
    size_t name_width, width;
    const struct columns *columns[PROFCONV_MEASURES];
    size_t count;
};

static bool is_shown(const struct layout *layout, enum profconv_measure measure,
                     const struct profconv_coverage_summary *total)
{
    const struct profconv_coverage_table_options *options = &layout->style->options;
    switch (measure) {
    case PROFCONV_REGIONS:
        return layout->is_of_functions || pc_switch_or(options->regions, true);
    case PROFCONV_INSTANTIATIONS:
        return pc_switch_or(options->instantiations, false);
    case PROFCONV_BRANCHES:
        return pc_switch_or(options->branches, true);
    case PROFCONV_CONDITIONS:
        return pc_switch_or(options->conditions, total->of[measure].total > 0);
    default:
        return true;
    }
}

static void put_rule(const struct layout *layout)
{
    pc_put_repeated(layout->out, '-', layout->width);
    pc_put_char(layout->out, '\n');
}

static void put_name(const struct layout *layout, struct pc_text name)
{
    pc_put_shown(layout->style, layout->out, name);
    pc_put_repeated(layout->out, ' ', pc_saturating_subtract(layout->name_width, name.length));
}

/* Chooses the columns too. */
static void put_heading(struct layout *layout, const struct profconv_coverage_summary *total)
{
    const struct columns *all = layout->is_of_functions ? of_functions : of_files;
    size_t count = layout->is_of_functions ? PC_COUNT_OF(of_functions) : PC_COUNT_OF(of_files);
    layout->width = layout->name_width = pc_max(layout->name_width, LEAST_NAME_WIDTH);
    put_name(layout, pc_text_of(layout->is_of_functions ? "Name" : "Filename"));
    for (const struct columns *columns = all; columns < all + count; columns++) {
        if (!is_shown(layout, columns->measure, total))
            continue;
        layout->columns[layout->count++] = columns;
        for (size_t i = 0; i < 3; i++) {
            pc_put_aligned(layout->out, pc_text_of(columns->titles[i]), columns->widths[i]);
            layout->width += columns->widths[i];
        }
    }
    pc_put_char(layout->out, '\n');
    put_rule(layout);
}

static enum pc_color color_of(const struct profconv_coverage_summary *summary,
                              enum profconv_measure measure)
{
    if (measure == PLAIN)
        return PC_NO_COLOR;
    struct profconv_covered figure = summary->of[measure];
    if (figure.covered == figure.total)
        return PC_IN_GREEN;
    return pc_percent_covered(figure) >= (double)YELLOW_PERCENT ? PC_IN_YELLOW : PC_IN_RED;
}

static void put_figures(const struct layout *layout,
                        const struct profconv_coverage_summary *summary)
{
    struct profconv_sink *out = layout->out;
    for (size_t i = 0; i < layout->count; i++) {
        const struct columns *columns = layout->columns[i];
        struct profconv_covered figure = summary->of[columns->measure];
        struct pc_digits room;
        pc_put_aligned(out, pc_digits_of(figure.total, &room), columns->widths[0]);
        enum pc_color color = color_of(summary, columns->color_of[0]);
        pc_start_color(layout->style, out, color);
        pc_put_aligned(out, pc_digits_of(figure.total - figure.covered, &room), columns->widths[1]);
        pc_end_color(layout->style, out, color);
        if (figure.total == 0 && !layout->is_of_functions) {
            pc_put_aligned(out, pc_text_of("-"), columns->widths[2]);
            continue;
        }
        color = color_of(summary, columns->color_of[1]);
        pc_start_color(layout->style, out, color);
        pc_printf(out, "%*.2f%%", (int)columns->widths[2] - 1, pc_percent_covered(figure));
        pc_end_color(layout->style, out, color);
    }
    pc_put_char(out, '\n');
}

/* A folder's name keeps its last "/". */
static void put_row(const struct layout *layout, struct pc_text name,
                    const struct profconv_coverage_summary *summary, struct profconv_sink *plain)
{
    plain->used = 0;
    pc_put_plain_path(plain, pc_text_of(""), name);
    if (pc_text_ends_with(name, "/") && !pc_text_ends_with(pc_buffer_text(plain), "/"))
        pc_put_char(plain, '/');
    layout->out->failed |= plain->failed;
    put_name(layout, pc_buffer_text(plain));
    put_figures(layout, summary);
}

static bool has_functions(const struct pc_coverage_row *row)
{
    return row->summary.of[PROFCONV_FUNCTIONS].total > 0;
}

void pc_put_coverage_table(const struct pc_coverage_style *style, struct profconv_sink *out,
                           const struct pc_coverage_table *table)
{
    const struct pc_coverage_row *rows = table->rows;
    struct profconv_coverage_summary total = {0};
    for (size_t i = 0; i < table->count; i++) {
        pc_summary_add(&total, &rows[i].summary);
        *table->name_width = pc_max(*table->name_width, rows[i].name.length);
    }
    struct layout layout = {style, out, .name_width = *table->name_width};
    PC_BUFFER(plain);
    put_heading(&layout, &total);
    for (size_t i = 0; i < table->count; i++) {
        if (has_functions(&rows[i]))
            put_row(&layout, rows[i].name, &rows[i].summary, &plain);
    }
    for (size_t i = 0, others = 0; i < table->count && !table->hides_files_without_functions; i++) {
        if (has_functions(&rows[i]))
            continue;
        if (others++ == 0)
            pc_put_string(out, "\nFiles which contain no functions:\n");
        put_row(&layout, rows[i].name, &rows[i].summary, &plain);
    }
    put_rule(&layout);
    put_row(&layout, table->name_of_total, &total, &plain);
}

size_t pc_shared_folder_length(const struct pc_coverage_row *rows, size_t count)
{
    size_t length = count > 1 ? rows[0].name.length : 0;
    for (size_t i = 1; i < count; i++) {
        size_t same = 0;
        length = pc_min(length, rows[i].name.length);
        while (same < length && rows[i].name.bytes[same] == rows[0].name.bytes[same])
            same++;
        length = same;
    }
    while (length && rows[0].name.bytes[length - 1] != '/')
        length--;
    return length;
}

struct profconv_error *pc_rows_of_files(const struct pc_coverage *coverage,
                                        const struct profconv_coverage_summary *summaries,
                                        struct pc_coverage_row **ret)
{
    PC_TRY(pc_new(ret, coverage->files.count));
    for (size_t i = 0; i < coverage->files.count; i++)
        (*ret)[i] = (struct pc_coverage_row){
            pc_coverage_path(coverage, coverage->files.items[i].path), summaries[i]};
    return NULL;
}

struct profconv_error *pc_put_table_of_files(const struct pc_coverage_style *style,
                                             struct profconv_sink *out,
                                             const struct pc_coverage *coverage,
                                             const struct profconv_coverage_summary *summaries,
                                             bool hides_files_without_functions)
{
    size_t count = coverage->files.count;
    PC_FREED struct pc_coverage_row *rows = NULL;
    PC_TRY(pc_rows_of_files(coverage, summaries, &rows));
    size_t shared = pc_shared_folder_length(rows, count);
    for (size_t i = 0; i < count; i++)
        rows[i].name = pc_text_from(rows[i].name, shared);
    pc_put_coverage_table(style, out,
                          &(struct pc_coverage_table){rows, count, pc_text_of("TOTAL"),
                                                      hides_files_without_functions, &(size_t){0}});
    return pc_sink_check(out);
}

struct function_tables {
    const struct pc_coverage_style *style;
    size_t name_width; /* it never narrows from one file to the next */
};

static struct profconv_error *put_table_of_functions(void *data, const struct pc_file_visit *visit)
{
    struct function_tables *tables = data;
    const struct pc_file_coverage *file = visit->file;
    struct profconv_coverage_summary total = {0};
    for (size_t i = 0; i < file->function_count; i++) {
        struct pc_text name = pc_shown_name(tables->style, &file->functions[i].function);
        tables->name_width = pc_max(tables->name_width, name.length);
        pc_summary_add(&total, &file->functions[i].summary);
    }
    struct layout layout = {tables->style, visit->out, true, .name_width = tables->name_width};
    pc_put_string(visit->out, file->index ? "\nFile '" : "File '");
    pc_put_shown(tables->style, visit->out, file->path);
    pc_put_string(visit->out, "':\n");
    put_heading(&layout, &total);
    for (size_t i = 0; i < file->function_count; i++) {
        put_name(&layout, pc_shown_name(tables->style, &file->functions[i].function));
        put_figures(&layout, &file->functions[i].summary);
    }
    if (file->function_count) {
        put_rule(&layout);
        put_name(&layout, pc_text_of("TOTAL"));
        put_figures(&layout, &total);
    }
    return pc_sink_check(visit->out);
}

struct profconv_error *
profconv_coverage_table(const struct profconv_session *session,
                        const struct profconv_profile *profile,
                        const struct profconv_coverage_table_options *options,
                        struct profconv_sink *sink, struct profconv_coverage_summary *ret_total)
{
    const struct pc_coverage *coverage = profile->coverage;
    PC_CLEANUP(pc_coverage_style_deinit) struct pc_coverage_style style = {0};
    PC_FREED struct profconv_coverage_summary *summaries = NULL;
    PC_TRY(pc_coverage_style_init(&style, profile, options));
    if (style.options.by_function) {
        PC_TRY(pc_new(&summaries, coverage->files.count));
        struct pc_file_walk walk = {PC_FILE_NAMES, put_table_of_functions,
                                    &(struct function_tables){.style = &style}, .is_in_turn = true,
                                    .summaries = summaries};
        PC_TRY(pc_walk_files(session, coverage, &walk, sink));
    } else {
        PC_TRY(pc_summarize_files(session, coverage, &summaries));
        PC_TRY(pc_put_table_of_files(&style, sink, coverage, summaries, false));
    }
    if (ret_total)
        *ret_total = pc_sum_of_files(coverage, summaries);
    return NULL;
}

struct profconv_error *pc_show_coverage(const struct profconv_session *session,
                                        const struct profconv_profile *profile,
                                        const struct profconv_show_options *options,
                                        struct profconv_sink *sink)
{
    if (options->print->json || options->function || options->hot_functions || options->top.given)
        return pc_error(
            USAGE,
            "coverage is shown only as its whole table; for more, convert it to HTML or Cobertura");
    struct profconv_coverage_table_options table = {sizeof table, .print = options->print};
    return profconv_coverage_table(session, profile, &table, sink, NULL);
}
