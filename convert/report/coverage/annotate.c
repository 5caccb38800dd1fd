#include "report/coverage/annotate.h"

#include "report/coverage/insets.h"

enum { NUMBER_WIDTH = 5, COUNT_WIDTH = 7, DIVIDER_OVERHANG = 4 };

/* In the order in which they follow a line. */
enum inset_kind { EXPANSION, INSTANTIATION, BRANCHES, DECISIONS };

struct inset {
    uint32_t line;
    enum inset_kind kind;
    uint64_t order;
    const void *first; /* a pc_expansion, pc_function, pc_branch or pc_decision */
    size_t count;      /* of branches or decisions */
};

typedef PC_VECTOR(struct inset) inset_list;

/* A view on its way out. */
struct listing {
    struct pc_annotator *annotator;
    const struct pc_view *view;
    const struct pc_text *lines;
    size_t line_count;
    const struct pc_file_coverage *whole_file; /* NULL for a function or a macro */
    struct pc_inset at;
    struct pc_line_walk walk;
};

static struct profconv_error *put_view(struct listing *self);

void pc_annotator_deinit(struct pc_annotator *self)
{
    for (size_t i = 0; i < self->others.count; i++)
        pc_source_text_deinit(&self->others.items[i].text);
    pc_cached_texts_deinit(&self->others);
    pc_source_text_deinit(&self->text);
}

static struct profconv_error *read_text(const struct pc_annotator *self, pc_name path,
                                        struct pc_source_text *text, bool *ret_is_readable)
{
    PC_OWNED(error) struct profconv_error *error =
        pc_source_text_read(text, self->coverage->text_paths[path]);
    *ret_is_readable = !error;
    if (!error || profconv_error_code(error) != PROFCONV_ERROR_IO)
        return pc_take(&error);
    if (!atomic_exchange(&self->was_missed[path], true))
        pc_warn(self->session, "%s; if the sources have moved, give `coverage.moved_folders`",
                profconv_error_message(error));
    return NULL;
}

struct profconv_error *pc_annotator_begin(struct pc_annotator *self,
                                          const struct pc_file_visit *visit,
                                          struct profconv_sink *out, bool *ret_is_readable)
{
    self->visit = visit;
    self->out = out;
    return read_text(self, visit->file->source->path, &self->text, ret_is_readable);
}

/* *ret is NULL if it cannot be read, and lasts until the next call. Its lines last longer. */
static struct profconv_error *text_of(struct pc_annotator *self, pc_name path,
                                      const struct pc_source_text **ret)
{
    *ret = &self->text;
    if (path == self->visit->file->source->path)
        return NULL;
    struct pc_cached_text *cached = pc_cached_texts_find(&self->others, path);
    if (!cached) {
        PC_TRY(pc_cached_texts_add(&self->others, path, &cached));
        PC_TRY(read_text(self, path, &cached->text, &cached->is_readable));
    }
    *ret = cached->is_readable ? &cached->text : NULL;
    return NULL;
}

/* ---- Lines */

static size_t margin_width(const struct listing *self)
{
    return NUMBER_WIDTH + 1 + (self->annotator->options->no_line_counts ? 0 : COUNT_WIDTH + 1);
}

static uint64_t largest_count(const struct pc_annotator *self)
{
    return self->options->binary_counts || pc_coverage_is_binary(self->coverage) ? 1 : UINT64_MAX;
}

static bool is_uncovered(const struct pc_text_segment *segment)
{
    return segment && segment->has_count && segment->count == 0;
}

static void put_in_color(struct pc_inset at, struct pc_text text, enum pc_color color)
{
    pc_start_color(at.style, at.out, color);
    pc_put_shown(at.style, at.out, text);
    pc_end_color(at.style, at.out, color);
}

static void put_text_of_line(const struct listing *self, struct pc_text text,
                             uint32_t expansion_column)
{
    const struct pc_line_walk *walk = &self->walk;
    enum pc_color color =
        is_uncovered(walk->carried) && !walk->carried->is_gap ? PC_ON_RED : PC_NO_COLOR;
    size_t done = 0;
    for (const struct pc_text_segment *each = walk->first;
         self->at.style->color && each < walk->rest; each++) {
        size_t end = pc_min(pc_saturating_subtract(pc_column_of(each->start), 1), text.length);
        put_in_color(self->at, (struct pc_text){text.bytes + done, end - done}, color);
        done = end;
        if (is_uncovered(each) && (!each->is_gap || color == PC_ON_RED))
            color = PC_ON_RED;
        else
            color = end + 1 == expansion_column ? PC_ON_CYAN : PC_NO_COLOR;
    }
    put_in_color(self->at, pc_text_from(text, done), color);
    pc_put_char(self->at.out, '\n');
}

static void put_margin(const struct listing *self, uint32_t line)
{
    struct profconv_sink *out = self->at.out;
    struct pc_digits room;
    struct pc_text number = pc_digits_of(line, &room);
    if (self->annotator->session->options.match_llvm)
        number.length = pc_min(number.length, NUMBER_WIDTH);
    pc_start_row(self->at);
    pc_put_aligned(out, number, NUMBER_WIDTH);
    pc_put_char(out, '|');
    if (self->annotator->options->no_line_counts)
        return;
    if (!self->walk.has_count) {
        pc_put_string(out, "       |");
        return;
    }
    struct pc_text count =
        pc_short_count(pc_min(self->walk.count, largest_count(self->annotator)), &room);
    pc_put_repeated(out, ' ', COUNT_WIDTH - count.length);
    put_in_color(self->at, count, self->walk.starts > 1 ? PC_IN_MAGENTA : PC_NO_COLOR);
    pc_put_char(out, '|');
}

static bool is_marked(const struct listing *self, const struct pc_text_segment *segment)
{
    return segment->is_entry && segment->count != self->walk.count;
}

/* Under the regions whose count is not that of the line. */
static void put_marks(const struct listing *self)
{
    const struct pc_line_walk *walk = &self->walk;
    bool has_any = false;
    for (const struct pc_text_segment *each = walk->first; each + 1 < walk->rest; each++)
        has_any |= is_marked(self, each) && each->has_count;
    if (!has_any)
        return;
    pc_start_row(self->at);
    pc_put_repeated(self->at.out, ' ', margin_width(self));
    uint64_t column = 1;
    for (const struct pc_text_segment *each = walk->first; each + 1 < walk->rest; each++) {
        if (!is_marked(self, each))
            continue;
        struct pc_digits room;
        struct pc_text count = pc_short_count(each->count, &room);
        /* A column past any line can only come from damage, and must not fill the disk. */
        uint64_t wanted = pc_min(pc_column_of(each->start), UINT16_MAX);
        pc_put_repeated(self->at.out, ' ', pc_saturating_subtract(wanted, column));
        pc_put_char(self->at.out, '^');
        pc_put_text(self->at.out, count);
        column = wanted + 1 + count.length;
    }
    pc_put_char(self->at.out, '\n');
}

static void put_divider(const struct listing *self)
{
    pc_start_row(self->at);
    pc_put_string(self->at.out, "  ");
    pc_put_repeated(self->at.out, '-', margin_width(self) + DIVIDER_OVERHANG);
    pc_put_char(self->at.out, '\n');
}

/* ---- Insets */

static struct profconv_error *list_expansions(const struct listing *self, inset_list *insets)
{
    for (size_t i = 0; i < self->view->expansion_count; i++) {
        const struct pc_expansion *expansion = &self->view->expansions[i];
        const struct pc_function_file *file =
            &expansion->function->files[expansion->region->expanded];
        const struct pc_source_text *text = NULL;
        if (file->first_region < file->region_end)
            PC_TRY(text_of(self->annotator, file->path, &text));
        pc_position start = expansion->region->start;
        if (text)
            PC_TRY(pc_vector_push(insets, {pc_line_of(start), EXPANSION,
                                           (uint64_t)pc_column_of(start) << 32 | i, expansion, 1}));
    }
    return NULL;
}

static struct profconv_error *list_instantiations(const struct pc_file_coverage *file,
                                                  inset_list *insets)
{
    for (size_t i = 0; i < file->group_count; i++) {
        for (size_t j = 0; file->groups[i].count > 1 && j < file->groups[i].count; j++) {
            const struct pc_function *function = &file->groups[i].members[j]->function;
            pc_position end = function->start;
            for (size_t region = 0; region < function->files[0].region_end; region++)
                end = pc_max(end, function->regions[region].end);
            PC_TRY(pc_vector_push(insets,
                                  {pc_line_of(end), INSTANTIATION, insets->count, function, 1}));
        }
    }
    return NULL;
}

/* Neighbours on one line share an inset. */
static struct profconv_error *add_to_run(inset_list *insets, enum inset_kind kind, uint32_t line,
                                         const void *item)
{
    struct inset *last = insets->count ? &insets->items[insets->count - 1] : NULL;
    if (!last || last->kind != kind || last->line != line)
        return pc_vector_push(insets, {line, kind, insets->count, item, 1});
    last->count++;
    return NULL;
}

static int compare_insets(const void *left, const void *right, void *data)
{
    (void)data;
    const struct inset *a = left;
    const struct inset *b = right;
    if (a->line != b->line)
        return PC_COMPARE(a->line, b->line);
    return a->kind != b->kind ? PC_COMPARE(a->kind, b->kind) : PC_COMPARE(a->order, b->order);
}

static struct profconv_error *list_insets(const struct listing *self, inset_list *insets)
{
    const struct profconv_annotation_options *options = self->annotator->options;
    const struct pc_view *view = self->view;
    if (options->expansions)
        PC_TRY(list_expansions(self, insets));
    if (self->whole_file && !options->no_instantiations)
        PC_TRY(list_instantiations(self->whole_file, insets));
    for (size_t i = 0; options->branches && i < view->branch_count; i++)
        PC_TRY(
            add_to_run(insets, BRANCHES, pc_line_of(view->branches[i].start), &view->branches[i]));
    for (size_t i = 0; options->decisions && i < view->decision_count; i++)
        PC_TRY(
            add_to_run(insets, DECISIONS, pc_line_of(view->decisions[i].end), &view->decisions[i]));
    pc_sort(insets->items, insets->count, sizeof *insets->items, compare_insets, NULL);
    return NULL;
}

static struct profconv_error *put_file_id(struct pc_annotator *annotator,
                                          const struct pc_function *function, uint32_t file_id,
                                          unsigned depth)
{
    const struct pc_source_text *text = NULL;
    struct pc_coverage_room *room = annotator->visit->room;
    struct pc_view view;
    PC_CLEANUP(pc_arena_deinit) struct pc_arena arena = {0};
    PC_TRY(text_of(annotator, function->files[file_id].path, &text));
    if (!text)
        return NULL;
    PC_TRY(pc_view_of_file_id(function, file_id, &room->segmenter, &arena, &view));
    return put_view(&(struct listing){annotator, &view, text->lines.items, text->lines.count,
                                      .at = {annotator->style, annotator->out, depth}});
}

static void put_heading(struct pc_inset at, const char *before, struct pc_text name,
                        const char *after, enum pc_color color)
{
    pc_start_color(at.style, at.out, color);
    pc_put_string(at.out, before);
    pc_put_shown(at.style, at.out, name);
    pc_put_string(at.out, after);
    pc_end_color(at.style, at.out, color);
}

static struct profconv_error *put_function(struct pc_annotator *annotator,
                                           const struct pc_function *function, struct pc_inset at)
{
    put_heading(at, "", pc_shown_name(at.style, function), ":\n", PC_IN_CYAN);
    return put_file_id(annotator, function, 0, at.depth);
}

static struct profconv_error *put_inset(const struct listing *self, const struct inset *inset)
{
    struct pc_annotator *annotator = self->annotator;
    struct pc_inset inner = {self->at.style, self->at.out, self->at.depth + 1};
    if (inset->kind == EXPANSION) {
        const struct pc_expansion *expansion = inset->first;
        return put_file_id(annotator, expansion->function, expansion->region->expanded,
                           inner.depth + 1);
    }
    if (inset->kind == INSTANTIATION) {
        const struct pc_function *function = inset->first;
        pc_start_row(inner);
        pc_put_char(inner.out, ' ');
        if (function->count)
            return put_function(annotator, function, inner);
        put_heading(inner, "Unexecuted instantiation: ", pc_shown_name(inner.style, function), "\n",
                    PC_IN_RED);
        return NULL;
    }
    for (size_t i = 0; i < inset->count; i++) {
        if (inset->kind == DECISIONS)
            pc_put_decision_rows(inner, (const struct pc_decision *)inset->first + i);
        else
            pc_put_branch_row(inner, (const struct pc_branch *)inset->first + i,
                              annotator->options->branches == PROFCONV_BRANCH_PERCENTAGES,
                              largest_count(annotator));
    }
    return NULL;
}

static uint32_t column_of_expansion(const struct inset *inset)
{
    return inset->kind == EXPANSION ? (uint32_t)(inset->order >> 32) : 0;
}

static struct profconv_error *put_line(struct listing *self, uint32_t line,
                                       const struct inset *insets, size_t inset_count)
{
    struct pc_text text = self->lines[line - 1];
    pc_walk_to_line(&self->walk, line);
    put_margin(self, line);
    put_text_of_line(self, text, inset_count ? column_of_expansion(insets) : 0);
    if (self->annotator->options->region_marks)
        put_marks(self);
    for (size_t i = 0; i < inset_count; i++) {
        put_divider(self);
        if (i && insets[i].kind == EXPANSION) {
            pc_start_row(self->at);
            pc_put_repeated(self->at.out, ' ', margin_width(self) + (self->at.depth > 0));
            put_text_of_line(self, text, column_of_expansion(&insets[i]));
            put_divider(self);
        }
        PC_TRY(put_inset(self, &insets[i]));
        pc_flush_visit(self->annotator->visit);
    }
    if (inset_count)
        put_divider(self);
    return NULL;
}

static struct profconv_error *put_view(struct listing *self)
{
    const struct pc_view *view = self->view;
    if (view->segment_count == 0)
        return NULL;
    PC_FREED inset_list insets = {0};
    PC_TRY(list_insets(self, &insets));
    uint64_t first = 1;
    uint64_t last = self->line_count;
    if (!self->whole_file) {
        first = pc_max(first, pc_line_of(view->segments[0].start));
        last = pc_min(last, pc_line_of(view->segments[view->segment_count - 1].start));
    }
    self->walk = pc_walk_lines(view);
    pc_walk_to_line(&self->walk, 0);
    size_t next = 0;
    for (uint32_t line = (uint32_t)first; line <= last; line++) {
        while (next < insets.count && insets.items[next].line < line)
            next++;
        size_t count = 0;
        while (next + count < insets.count && insets.items[next + count].line == line)
            count++;
        PC_TRY(put_line(self, line, count ? &insets.items[next] : NULL, count));
    }
    return NULL;
}

struct profconv_error *pc_annotate_file(struct pc_annotator *self, bool has_heading)
{
    const struct pc_file_coverage *file = self->visit->file;
    if (has_heading) {
        pc_start_color(self->style, self->out, PC_IN_CYAN);
        pc_put_shown_path(self->style, self->out, file->path);
        pc_put_string(self->out, ":\n");
        pc_end_color(self->style, self->out, PC_IN_CYAN);
    }
    return put_view(&(struct listing){self, &file->view, self->text.lines.items,
                                      self->text.lines.count, file,
                                      .at = {self->style, self->out, 0}});
}

struct profconv_error *pc_annotate_function(struct pc_annotator *self,
                                            const struct pc_function *function)
{
    return put_function(self, function, (struct pc_inset){self->style, self->out, 0});
}
