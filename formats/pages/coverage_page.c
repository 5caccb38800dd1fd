#include "pages/coverage_page.h"

#include "pages/assets.h"
#include "pages/pages.h"
#include "support/base/workers.h"
#include "support/text/demangle.h"
#include "support/text/quantities.h"

/* A condition is quoted up to this many bytes. */
enum { LONGEST_QUOTE = 72 };

struct macro_text {
    uint64_t key; /* its path */
    struct pc_source_text text;
};
PC_DEFINE_TABLE(macro_texts, struct macro_text, pc_hash_u64, PC_SAME_VALUE);

struct annotating {
    const struct pc_file_coverage *file;
    const struct pc_source_text *text;
    struct profconv_sink *out;
    const struct pc_coverage_pages *pages;
    struct pc_coverage_room *room;
    struct macro_texts *macro_texts; /* of the files whose macros this one uses */
};

static void forget_macro_texts(struct macro_texts *texts)
{
    for (size_t i = 0; i < texts->count; i++)
        pc_source_text_deinit(&texts->items[i].text);
    macro_texts_deinit(texts);
}

/* Columns count bytes, but in a file that has changed they may fall within a character. */
static size_t offset_of_column(struct pc_text line, uint64_t column)
{
    size_t offset = pc_min(pc_saturating_subtract(column, 1), line.length);
    while (offset < line.length && ((uint8_t)line.bytes[offset] & 0xc0) == 0x80)
        offset++;
    return offset;
}

static void put_count(struct profconv_sink *out, bool has_count, uint64_t count)
{
    if (has_count)
        pc_put_page_number(out, count);
    else
        pc_put_string(out, ",null");
}

static void put_region(struct profconv_sink *out, struct pc_text text,
                       const struct pc_text_segment *segment)
{
    if (text.length == 0)
        return;
    pc_put_char(out, ',');
    pc_put_page_string(out, text);
    put_count(out, segment && segment->has_count && !segment->is_gap, segment ? segment->count : 0);
}

static void put_regions(struct profconv_sink *out, struct pc_text line,
                        const struct pc_line_walk *walk)
{
    const struct pc_text_segment *current = walk->carried;
    size_t start = 0;
    for (const struct pc_text_segment *next = walk->first; next < walk->rest; current = next++) {
        size_t end = pc_max(start, offset_of_column(line, pc_column_of(next->start)));
        put_region(out, (struct pc_text){line.bytes + start, end - start}, current);
        start = end;
    }
    put_region(out, pc_text_from(line, start), current);
}

static void open_line(struct profconv_sink *out, uint64_t number,
                      const struct profconv_line_count *counted)
{
    pc_put_separator(out);
    pc_put_char(out, '[');
    pc_put_decimal(out, number);
    put_count(out, counted != NULL, counted ? counted->count : 0);
}

/* All lines of the text, and then those with a count that lie beyond it. */
static void put_lines(const struct annotating *self)
{
    const struct pc_file_coverage *file = self->file;
    struct pc_line_walk walk = pc_walk_lines(&file->view);
    size_t next = 0;
    pc_put_string(self->out, "\"lines\":[");
    for (uint32_t number = 1; number <= self->text->lines.count; number++) {
        const struct profconv_line_count *counted = NULL;
        for (; next < file->line_count && file->lines[next].line <= number; next++)
            counted = file->lines[next].line == number ? &file->lines[next] : NULL;
        open_line(self->out, number, counted);
        pc_walk_to_line(&walk, number);
        put_regions(self->out, self->text->lines.items[number - 1], &walk);
        pc_put_char(self->out, ']');
    }
    for (; next < file->line_count; next++) {
        open_line(self->out, file->lines[next].line, &file->lines[next]);
        pc_put_char(self->out, ']');
    }
    pc_put_char(self->out, ']');
}

/* The text from `start` to `end`, or to the end of its line. */
static void put_quote(const struct annotating *self, pc_position start, pc_position end)
{
    struct pc_text quote = {"", 0};
    if (pc_line_of(start) - 1 < self->text->lines.count) {
        struct pc_text line = self->text->lines.items[pc_line_of(start) - 1];
        uint64_t last = (uint64_t)pc_column_of(start) + LONGEST_QUOTE;
        if (pc_line_of(end) == pc_line_of(start))
            last = pc_min(last, pc_max(pc_column_of(end), pc_column_of(start)));
        quote = pc_text_between(line.bytes + offset_of_column(line, pc_column_of(start)),
                                line.bytes + offset_of_column(line, last));
    }
    pc_put_page_string(self->out, quote);
}

static void put_branches(const struct annotating *self)
{
    pc_put_string(self->out, ",\"branches\":[");
    for (size_t i = 0; i < self->file->line_branch_count; i++) {
        const struct pc_line_branch *branch = &self->file->line_branches[i];
        const struct pc_branch *origin = branch->origin;
        pc_put_separator(self->out);
        pc_printf(self->out, "[%" PRIu32 ",", branch->line);
        if (pc_line_of(origin->start) == branch->line && !branch->is_in_macro)
            put_quote(self, origin->start, origin->end);
        else
            pc_put_string(self->out, branch->is_in_macro ? "\"in a macro\"" : "\"\"");
        for (size_t side = 0; side < 2; side++)
            put_count(self->out, pc_has_side(branch, side), branch->counts[side]);
        pc_put_char(self->out, ']');
    }
    pc_put_char(self->out, ']');
}

/* `ends` has the end of each condition by its start. */
static void put_decision(const struct annotating *self, const struct pc_decision *decision,
                         const struct pc_map *ends)
{
    struct profconv_sink *out = self->out;
    pc_put_separator(out);
    pc_printf(out, "{\"line\":%" PRIu32 ",\"conditions\":[", pc_line_of(decision->end));
    for (size_t i = 0; i < decision->condition_count; i++) {
        const struct pc_condition *condition = &decision->conditions[i];
        const struct pc_map_entry *end = pc_map_find(ends, condition->start);
        pc_put_separator(out);
        pc_put_char(out, '[');
        put_quote(self, condition->start, end ? end->value : condition->start);
        if (condition->is_constant)
            pc_put_string(out, ",-1,-1]");
        else
            pc_printf(out, ",%" PRIu32 ",%" PRIu32 "]", condition->false_vector,
                      condition->true_vector);
    }
    pc_put_string(out, "],\"vectors\":[");
    for (size_t i = 0; i < decision->vector_count; i++) {
        pc_put_separator(out);
        pc_put_char(out, '"');
        for (size_t at = 0; at < decision->condition_count; at++)
            pc_put_char(out, PC_CONDITION_LETTERS[pc_test_vector(decision, i)[at]]);
        pc_put_string(out, i < decision->false_vector_count ? "F\"" : "T\"");
    }
    pc_put_string(out, "]}");
}

static struct profconv_error *put_decisions(const struct annotating *self)
{
    const struct pc_view *view = &self->file->view;
    PC_CLEANUP(pc_map_deinit) struct pc_map ends = {0};
    for (size_t i = 0; i < view->branch_count; i++) {
        struct pc_map_entry *end = NULL;
        if (!view->branches[i].is_condition)
            continue;
        PC_TRY(pc_map_insert(&ends, view->branches[i].start, &end));
        end->value = view->branches[i].end;
    }
    pc_put_string(self->out, ",\"decisions\":[");
    for (size_t i = 0; i < view->decision_count; i++)
        put_decision(self, &view->decisions[i], &ends);
    pc_put_char(self->out, ']');
    return NULL;
}

static bool has_code_that_never_ran(const struct pc_line_walk *walk)
{
    bool has_some = walk->carried && walk->carried->has_count && !walk->carried->count;
    for (const struct pc_text_segment *segment = walk->first; segment < walk->rest; segment++)
        has_some |= segment->has_count && !segment->count;
    return has_some;
}

/* The lines of one function or macro that have a count. Where `self` is of the page's own file, a
 * line that ran whole or not at all goes without its text, which the page has already. */
static void put_counted_lines(const struct annotating *self, const struct pc_view *view,
                              bool is_own_text)
{
    struct pc_line_walk walk = pc_walk_lines(view);
    pc_put_char(self->out, '[');
    for (uint32_t line = 0; walk.rest < walk.end; line++) {
        bool has_text = line - 1 < self->text->lines.count;
        if (!walk.first || !walk.rest[-1].has_count || !has_text)
            line = pc_line_of(walk.rest->start);
        pc_walk_to_line(&walk, line);
        if (!walk.has_count)
            continue;
        open_line(self->out, line, &(struct profconv_line_count){line, walk.count});
        if (line - 1 < self->text->lines.count &&
            (!is_own_text || (walk.count && has_code_that_never_ran(&walk))))
            put_regions(self->out, self->text->lines.items[line - 1], &walk);
        pc_put_char(self->out, ']');
    }
    pc_put_char(self->out, ']');
}

/* *ret lasts as long as the buffers do, which the table only points at. */
static struct profconv_error *find_macro_text(const struct annotating *self, pc_name path,
                                              struct pc_source_text *ret)
{
    struct macro_text *known = macro_texts_find(self->macro_texts, path);
    if (!known) {
        PC_TRY(macro_texts_add(self->macro_texts, path, &known));
        PC_TRY(pc_find_source(&self->pages->search, self->pages->coverage->text_paths[path],
                              &known->text, NULL));
    }
    *ret = known->text;
    return NULL;
}

static struct profconv_error *put_expansions(const struct annotating *self,
                                             const struct pc_view *view)
{
    pc_put_char(self->out, '[');
    for (size_t i = 0; self->pages->expands_macros && i < view->expansion_count; i++) {
        const struct pc_function *function = view->expansions[i].function;
        const struct pc_region *use = view->expansions[i].region;
        struct pc_source_text text;
        struct pc_view body;
        struct annotating inner = *self;
        inner.text = &text;
        PC_TRY(find_macro_text(self, function->files[use->expanded].path, &text));
        PC_TRY(pc_view_of_file_id(function, use->expanded, &self->room->segmenter,
                                  &self->room->arena, &body));
        pc_put_separator(self->out);
        pc_printf(self->out, "[%" PRIu32 ",", pc_line_of(use->start));
        put_quote(self, use->start, use->end);
        pc_put_char(self->out, ',');
        put_counted_lines(&inner, &body, false);
        pc_put_char(self->out, ',');
        PC_TRY(put_expansions(&inner, &body));
        pc_put_char(self->out, ']');
    }
    pc_put_char(self->out, ']');
    return NULL;
}

static struct profconv_error *put_instantiation(const struct annotating *self,
                                                const struct pc_function *function)
{
    struct pc_view view;
    PC_TRY(pc_view_of_file_id(function, 0, &self->room->segmenter, &self->room->arena, &view));
    pc_put_char(self->out, ',');
    put_counted_lines(self, &view, true);
    return NULL;
}

/* A local function's symbol begins with its file, which the page shows anyway. A tracefile may have
 * names that are demangled already, whose colons are their own. */
static struct pc_text without_file(struct pc_text name)
{
    size_t start = name.length;
    while (start && !strchr(":; )]>", name.bytes[start - 1]))
        start--;
    struct pc_text file = {name.bytes, start};
    bool has_file = pc_text_ends_with(file, ";") ||
                    (pc_text_ends_with(file, ":") && !pc_text_ends_with(file, "::"));
    return has_file && start < name.length ? pc_text_from(name, start) : name;
}

static struct profconv_error *put_functions(const struct annotating *self)
{
    PC_BUFFER(name);
    pc_put_string(self->out, ",\"functions\":[");
    for (size_t i = 0; i < self->file->group_count; i++) {
        const struct pc_function_group *group = &self->file->groups[i];
        for (size_t member = 0; member < group->count; member++) {
            const struct pc_function *function = &group->members[member]->function;
            name.used = 0;
            pc_put_demangled(&name, without_file(function->name));
            pc_put_separator(self->out);
            pc_printf(self->out, "[%" PRIu32 ",", pc_line_of(function->start));
            pc_put_page_string(self->out, pc_buffer_text(&name));
            pc_put_page_number(self->out, function->count);
            if (group->count > 1 && self->pages->shows_instantiations && function->regions)
                PC_TRY(put_instantiation(self, function));
            pc_put_char(self->out, ']');
        }
    }
    pc_put_char(self->out, ']');
    return pc_sink_check(&name);
}

struct profconv_error *pc_put_file_data(struct pc_coverage_pages *pages,
                                        const struct pc_file_visit *visit, size_t id,
                                        struct profconv_sink *buffer)
{
    struct pc_source_text *text = &pages->texts.items[visit->worker];
    const struct pc_file_coverage *file = visit->file;
    PC_TRY(pc_find_source(&pages->search, file->source->text_path, text, NULL));
    pages->lacks_text[file->index] = !text->lines.count;
    PC_CLEANUP(forget_macro_texts) struct macro_texts macro_texts = {0};
    struct annotating self = {file, text, buffer, pages, visit->room, &macro_texts};
    pc_printf(buffer, PC_DATA_START("file-%zu") "{\"textLines\":%zu,", id, text->lines.count);
    put_lines(&self);
    put_branches(&self);
    PC_TRY(put_decisions(&self));
    PC_TRY(put_functions(&self));
    pc_put_string(buffer, ",\"expansions\":");
    PC_TRY(put_expansions(&self, &file->view));
    pc_put_string(buffer, "}" PC_DATA_END);
    return NULL;
}

void pc_open_index(const struct pc_coverage_pages *pages, const char *root,
                   struct profconv_sink *buffer)
{
    pc_printf(buffer,
              PC_DATA_START("index") "{\"watermarks\":[%" PRIu64 ",%" PRIu64 "],\"isBinary\":%s,",
              pages->high, pages->low, pc_coverage_is_binary(pages->coverage) ? "true" : "false");
    if (root)
        pc_printf(buffer, "\"indexPage\":\"%s" PC_INDEX_FILE "\",", root);
    pc_put_string(buffer, "\"files\":[");
}

void pc_put_index_entry(const struct pc_coverage_pages *pages, size_t file, struct pc_text url,
                        struct profconv_sink *buffer)
{
    pc_put_separator(buffer);
    pc_put_string(buffer, "{\"path\":");
    pc_put_page_string(buffer,
                       pc_coverage_path(pages->coverage, pages->coverage->files.items[file].path));
    if (url.length) {
        pc_put_string(buffer, ",\"page\":");
        pc_put_page_string(buffer, url);
    }
    pc_put_string(buffer, ",\"summary\":[");
    for (size_t measure = 0; measure <= PROFCONV_FUNCTIONS; measure++) {
        struct profconv_covered figure = pages->summaries[file].of[measure];
        pc_put_separator(buffer);
        pc_printf(buffer, "[%" PRIu64 ",%" PRIu64 "]", figure.covered, figure.total);
    }
    pc_put_string(buffer, "]}");
}

void pc_close_index(struct profconv_sink *buffer)
{
    pc_put_string(buffer, "]}" PC_DATA_END);
}

void pc_coverage_pages_deinit(struct pc_coverage_pages *pages)
{
    for (size_t i = 0; i < pages->texts.count; i++)
        pc_source_text_deinit(&pages->texts.items[i]);
    free(pages->texts.items);
    free(pages->summaries);
    free(pages->lacks_text);
}

static struct profconv_error *read_watermarks(struct pc_coverage_pages *pages, const char *given)
{
    struct pc_text text = pc_text_of(given ? given : "90,70");
    if (pc_take_decimal(&text, &pages->high) && pc_take_prefix(&text, ",") &&
        pc_take_decimal(&text, &pages->low) && !text.length && pages->low < pages->high &&
        pages->high <= 100)
        return NULL;
    return pc_error(
        USAGE,
        "`write.coverage-watermark` takes two whole percentages, the higher first; try 90,70");
}

struct profconv_error *pc_coverage_pages_init(const struct profconv_session *session,
                                              struct pc_coverage_pages *pages,
                                              const struct pc_coverage *coverage,
                                              const struct profconv_write_options *options)
{
    *pages = (struct pc_coverage_pages){coverage,
                                        .page = {pc_page_title(options, "Coverage"),
                                                 pc_coverage_html, .scripts = {pc_coverage_js},
                                                 profconv_setting_number(options, "tab-size")}};
    pages->expands_macros = profconv_setting_flag(options, "expand-macros");
    pages->shows_instantiations = !profconv_setting_flag(options, "no-instantiations");
    if (pages->expands_macros)
        PC_TRY(pc_require_regions(coverage, "`write.expand-macros`"));
    PC_TRY(read_watermarks(pages, profconv_setting_text(options, "coverage-watermark")));
    /* Without records it was read from a file, and no binary names its sources. */
    PC_TRY(pc_source_search_init(&pages->search, options, coverage->records.count > 0));
    PC_TRY(pc_new(&pages->summaries, coverage->files.count));
    PC_TRY(pc_new(&pages->lacks_text, coverage->files.count));
    return pc_vector_append(&pages->texts, NULL, pc_worker_count(session));
}

struct profconv_error *
pc_walk_page_files(const struct profconv_session *session, struct pc_coverage_pages *pages,
                   struct profconv_error *(*visit)(void *data, const struct pc_file_visit *visit),
                   void *data, struct profconv_sink *sink)
{
    const struct pc_coverage *coverage = pages->coverage;
    struct pc_file_walk walk = {PC_FILE_SUMMARY | PC_FILE_NAMES | PC_FILE_VIEW | PC_FILE_LINES |
                                    PC_FILE_LINE_BRANCHES,
                                visit, data, .summaries = pages->summaries};
    PC_TRY(pc_walk_files(session, coverage, &walk, sink));
    size_t count = 0;
    const char *example = NULL;
    for (size_t i = coverage->files.count; i-- > 0;) {
        count += pages->lacks_text[i];
        example = pages->lacks_text[i] ? coverage->files.items[i].text_path : example;
    }
    if (count && !pages->search.is_off)
        pc_warn(session,
                "the page has no text of %zu source file%s, such as %s; name their folder with "
                "`write.source-folder`",
                count, pc_plural(count), example);
    return NULL;
}

static struct profconv_error *put_file(void *data, const struct pc_file_visit *visit)
{
    return pc_put_file_data(data, visit, visit->file->index, visit->out);
}

struct profconv_error *pc_write_coverage_page(const struct profconv_session *session,
                                              const struct profconv_profile *from,
                                              const struct profconv_write_options *options,
                                              struct profconv_sink *sink)
{
    PC_CLEANUP(pc_coverage_pages_deinit) struct pc_coverage_pages pages = {0};
    PC_TRY(pc_coverage_pages_init(session, &pages, from->coverage, options));
    struct pc_text rest = pc_open_page(sink, &pages.page);
    PC_TRY(pc_walk_page_files(session, &pages, put_file, &pages, sink));
    PC_BUFFER(index);
    pc_open_index(&pages, NULL, &index);
    for (size_t file = 0; file < from->coverage->files.count; file++)
        pc_put_index_entry(&pages, file, pc_text_of(""), &index);
    pc_close_index(&index);
    pc_put_buffer(sink, &index);
    pc_close_page(sink, &pages.page, rest);
    return NULL;
}
