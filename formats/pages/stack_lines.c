#include "pages/stack_lines.h"

#include "model/call_stacks/shares.h"
#include "pages/markup.h"
#include "pages/sources.h"
#include "support/io/files.h"

/* A page holds this many lines before and after a sampled one, and no more of its file. */
enum { CONTEXT = 6 };

struct line_key {
    pc_text_id file;
    pc_name function;
    uint32_t line;
};

struct line {
    struct line_key key;
    const struct pc_call_frame *frame; /* the first on it */
    size_t index;                      /* in the order of arrival */
};
PC_DEFINE_TABLE(lines, struct line, PC_HASH_OF_BYTES, PC_SAME_BYTES);

struct line_weight {
    uint64_t self, total;
    size_t counted_until; /* a stack counts once, however often it recurses */
};

struct annotation {
    const struct pc_call_stacks *stacks;
    struct lines lines;
    size_t *line_of;             /* by frame: an index plus one, or 0 */
    struct line_weight *weights; /* by line, and then by unit */
    struct pc_source_search search;
    struct pc_source_text text;
    size_t files, found_files;
};

static void annotation_deinit(struct annotation *self)
{
    lines_deinit(&self->lines);
    free(self->line_of);
    free(self->weights);
    pc_source_text_deinit(&self->text);
}

static struct profconv_error *list_lines(struct annotation *self)
{
    const struct pc_call_frames *frames = &self->stacks->frames;
    PC_TRY(pc_new(&self->line_of, frames->count));
    for (size_t i = 0; i < frames->count; i++) {
        const struct pc_call_frame *frame = &frames->items[i].key;
        struct line *line = NULL;
        if (!frame->file)
            continue;
        PC_TRY(lines_insert(&self->lines,
                            (struct line_key){frame->file, frame->function, frame->line}, &line));
        line->frame = line->frame ? line->frame : frame;
        line->index = (size_t)(line - self->lines.items);
        self->line_of[i] = line->index + 1;
    }
    return pc_new(&self->weights, self->lines.count * self->stacks->unit_count);
}

static struct profconv_error *weigh_lines(struct annotation *self, size_t unit)
{
    const struct pc_call_stacks *stacks = self->stacks;
    PC_CLEANUP(pc_stack_sums_deinit) struct pc_stack_sums sums = {0};
    PC_TRY(pc_stack_sums_init(&sums, stacks, unit));
    for (size_t rank = 1; rank <= stacks->nodes.count; rank++) {
        pc_call_stack stack = sums.order[rank];
        size_t line = self->line_of[pc_call_node_of(stacks, stack)->key.frame];
        if (!line)
            continue;
        struct line_weight *weight = &self->weights[(line - 1) * stacks->unit_count + unit];
        pc_add_count(&weight->self, pc_call_weights(stacks, stack)[unit]);
        if (rank >= weight->counted_until) {
            pc_add_count(&weight->total, sums.total[stack]);
            weight->counted_until = rank + sums.size[stack];
        }
    }
    return NULL;
}

/* Writes those with weight, and keeps only them. */
static void put_lines(struct annotation *self, struct profconv_sink *out)
{
    size_t unit_count = self->stacks->unit_count;
    size_t kept = 0;
    for (size_t i = 0; i < self->lines.count; i++) {
        struct line line = self->lines.items[i];
        const struct line_weight *weights = &self->weights[line.index * unit_count];
        bool has_weight = false;
        for (size_t unit = 0; unit < unit_count; unit++)
            has_weight |= weights[unit].total > 0;
        if (!has_weight)
            continue;
        self->lines.items[kept++] = line;
        pc_put_separator(out);
        pc_printf(out, "[%" PRIu32 ",%" PRIu32 ",%" PRIu32 ",%" PRIu32, line.key.function,
                  line.key.file, line.key.line, line.frame->first_line);
        for (size_t unit = 0; unit < unit_count; unit++) {
            pc_put_page_number(out, weights[unit].self);
            pc_put_page_number(out, weights[unit].total);
        }
        pc_put_char(out, ']');
    }
    self->lines.count = kept;
}

static bool is_newer_than_binary(const struct pc_call_stacks *stacks,
                                 const struct pc_call_frame *frame, time_t changed)
{
    if (!frame->mapping)
        return false;
    pc_text_id path = stacks->mappings.items[frame->mapping - 1].key.path;
    struct stat status;
    return stat(pc_call_stacks_text(stacks, path), &status) == 0 && changed > status.st_mtime;
}

static struct profconv_error *put_text(const struct pc_source_text *text, const struct line *first,
                                       const struct line *end, struct profconv_sink *out)
{
    size_t count = text->lines.count;
    PC_FREED bool *is_wanted = NULL;
    PC_TRY(pc_new(&is_wanted, count + 1));
    for (const struct line *line = first; line < end; line++) {
        uint64_t last = line->key.line ? pc_min((uint64_t)line->key.line + CONTEXT, count) : 0;
        for (uint64_t near = pc_saturating_subtract(line->key.line, CONTEXT); near <= last; near++)
            is_wanted[near] = true;
        is_wanted[line->frame->first_line <= count ? line->frame->first_line : 0] = true;
    }
    for (size_t number = 1; number <= count; number++) {
        if (!is_wanted[number])
            continue;
        pc_put_separator(out);
        pc_printf(out, "\"%zu\":", number);
        pc_put_page_string(out, text->lines.items[number - 1]);
    }
    return NULL;
}

static struct profconv_error *put_file(struct annotation *self, const struct line *first,
                                       const struct line *end, struct profconv_sink *out)
{
    const char *path = pc_call_stacks_text(self->stacks, first->key.file);
    time_t changed = 0;
    PC_TRY(pc_find_source(&self->search, path, &self->text, &changed));
    /* One that ends too early is another file of that name, or another version. */
    for (const struct line *line = first; line < end; line++)
        self->text.lines.count =
            line->key.line > self->text.lines.count ? 0 : self->text.lines.count;
    self->files++;
    self->found_files += self->text.lines.count > 0;
    pc_put_separator(out);
    pc_printf(out, "\n\"%" PRIu32 "\":{\"path\":", first->key.file);
    pc_put_page_string(out, pc_text_of(path));
    pc_printf(out, ",\"isNewer\":%s,\"text\":{",
              changed && is_newer_than_binary(self->stacks, first->frame, changed) ? "true"
                                                                                   : "false");
    PC_TRY(put_text(&self->text, first, end, out));
    pc_put_string(out, "}}");
    return NULL;
}

static int compare_files(const void *a, const void *b, void *data)
{
    (void)data;
    const struct line *lines[] = {a, b};
    return lines[0]->key.file != lines[1]->key.file
               ? PC_COMPARE(lines[0]->key.file, lines[1]->key.file)
               : PC_COMPARE(lines[0]->index, lines[1]->index);
}

struct profconv_error *pc_put_stack_lines(const struct profconv_session *session,
                                          const struct pc_call_stacks *stacks,
                                          const struct profconv_write_options *options,
                                          struct profconv_sink *buffer)
{
    PC_CLEANUP(annotation_deinit) struct annotation self = {.stacks = stacks};
    PC_TRY(pc_source_search_init(&self.search, options, stacks->has_local_paths));
    PC_TRY(list_lines(&self));
    for (size_t unit = 0; unit < stacks->unit_count && self.lines.count; unit++)
        PC_TRY(weigh_lines(&self, unit));
    pc_sort(self.lines.items, self.lines.count, sizeof *self.lines.items, compare_files, NULL);
    pc_put_string(buffer, ",\n\"lines\":[");
    put_lines(&self, buffer);
    pc_printf(buffer, "],\"context\":%d,\"files\":{", CONTEXT);
    for (size_t first = 0, end = 0; first < self.lines.count; first = end) {
        const struct line *lines = self.lines.items;
        while (end < self.lines.count && lines[end].key.file == lines[first].key.file)
            end++;
        PC_TRY(pc_check_cancelled(session));
        PC_TRY(put_file(&self, lines + first, lines + end, buffer));
    }
    pc_put_char(buffer, '}');

    if (self.search.folder && !self.files)
        return pc_error(
            USAGE, "`write.source-folder` has no effect, since the profile names no source file; "
                   "give the program with its debug information as `job.binary_paths`");
    if (self.files && !self.found_files && !self.search.is_off)
        pc_note(session,
                "the page has no source text; name the folder of files such as %s with "
                "`write.source-folder`",
                pc_call_stacks_text(stacks, self.lines.items[0].key.file));
    return NULL;
}
