/* Cobertura's XML, by its coverage-04.dtd: a package for each folder, and a class for each file.
 *
 * Its readers add up the lines themselves, so the rates here are those of the lines that are
 * listed. They stand before the lines, and so the files are gone through twice. */
#include "model/coverage/walk.h"
#include "pages/markup.h"
#include "registry.h"
#include "support/base/workers.h"

enum { PARTS = PC_FILE_LINES | PC_FILE_LINE_BRANCHES };

struct figures {
    struct profconv_covered lines, branches;
};

struct source_class {
    struct pc_text path, folder; /* below the root */
    size_t file;
    struct figures figures;
};

struct worker {
    struct pc_coverage_room room;
    struct profconv_sink output;
    char apart[PC_CACHE_LINE];
};

struct writer {
    const struct pc_coverage *coverage;
    struct profconv_sink *sink;
    PC_VECTOR(struct source_class) classes;
    PC_VECTOR(struct worker) workers;
};

static void writer_deinit(struct writer *self)
{
    for (size_t i = 0; i < self->workers.count; i++) {
        pc_coverage_room_deinit(&self->workers.items[i].room);
        pc_buffer_deinit(&self->workers.items[i].output);
    }
    free(self->workers.items);
    free(self->classes.items);
}

/* The sides of the branches on a line. Lines are asked for in order, and *next starts at 0. */
static struct profconv_covered branches_on(const struct pc_file_coverage *file, uint64_t line,
                                           size_t *next)
{
    struct profconv_covered figure = {0};
    for (; *next < file->line_branch_count && file->line_branches[*next].line <= line; ++*next) {
        const struct pc_line_branch *branch = &file->line_branches[*next];
        for (size_t side = 0; side < 2 && branch->line == line; side++)
            pc_tally(&figure,
                     branch->counts[side] || !branch->origin || !branch->origin->is_folded[side],
                     branch->counts[side]);
    }
    return figure;
}

static void add_figures(struct figures *sum, struct figures more)
{
    sum->lines.covered += more.lines.covered;
    sum->lines.total += more.lines.total;
    sum->branches.covered += more.branches.covered;
    sum->branches.total += more.branches.total;
}

static struct profconv_error *measure_file(void *data, const struct pc_file_visit *visit)
{
    const struct pc_file_coverage *file = visit->file;
    struct figures sum = {0};
    for (size_t i = 0, next = 0; i < file->line_count; i++)
        add_figures(&sum, (struct figures){{file->lines[i].count > 0, 1},
                                           branches_on(file, file->lines[i].line, &next)});
    ((struct source_class *)data)[file->index] =
        (struct source_class){file->path, .file = file->index, .figures = sum};
    return NULL;
}

static void put_attribute(struct profconv_sink *out, const char *name, struct pc_text text)
{
    pc_printf(out, " %s=\"", name);
    for (const char *quote; (quote = memchr(text.bytes, '"', text.length));) {
        pc_put_markup_text(out, pc_text_between(text.bytes, quote));
        pc_put_string(out, "&quot;");
        text = pc_text_between(quote + 1, text.bytes + text.length);
    }
    pc_put_markup_text(out, text);
    pc_put_char(out, '"');
}

/* Rounded down, so that only what is whole reads as 1. With nothing to cover, nothing is missed. */
static void put_rate(struct profconv_sink *out, const char *name, struct profconv_covered figure)
{
    uint64_t rate = figure.total ? figure.covered * 10000 / figure.total : 10000;
    pc_printf(out, " %s-rate=\"%" PRIu64 ".%04" PRIu64 "\"", name, rate / 10000, rate % 10000);
}

static void put_rates(struct profconv_sink *out, struct figures figures)
{
    put_rate(out, "line", figures.lines);
    put_rate(out, "branch", figures.branches);
    pc_put_string(out, " complexity=\"0\"");
}

static void put_line(struct profconv_sink *out, struct profconv_line_count line,
                     struct profconv_covered branches)
{
    pc_put_string(out, "<line number=\"");
    pc_put_decimal(out, line.line);
    pc_put_string(out, "\" hits=\"");
    pc_put_decimal(out, line.count);
    if (branches.total)
        pc_printf(out,
                  "\" branch=\"true\" condition-coverage=\"%" PRIu64 "%% (%" PRIu64 "/%" PRIu64
                  ")\"/>",
                  100 * branches.covered / branches.total, branches.covered, branches.total);
    else
        pc_put_string(out, "\" branch=\"false\"/>");
}

/* A method has its first line alone, since its readers would count others twice. */
static void put_method(struct profconv_sink *out, const struct pc_function *function)
{
    pc_put_string(out, "    <method");
    put_attribute(out, "name", function->name);
    pc_put_string(out, " signature=\"\"");
    put_rates(out, (struct figures){.lines = {function->count > 0, 1}});
    pc_put_string(out, "><lines>");
    put_line(out, (struct profconv_line_count){pc_line_of(function->start), function->count},
             (struct profconv_covered){0});
    pc_put_string(out, "</lines></method>\n");
}

static bool share_package(const struct writer *self, size_t a, size_t b)
{
    return a < self->classes.count && b < self->classes.count &&
           pc_text_equal(self->classes.items[a].folder, self->classes.items[b].folder);
}

static void open_package(const struct writer *self, struct profconv_sink *out, size_t first)
{
    struct pc_text folder = self->classes.items[first].folder;
    struct figures sum = {0};
    for (size_t i = first; share_package(self, first, i); i++)
        add_figures(&sum, self->classes.items[i].figures);
    pc_put_string(out, " <package");
    put_attribute(out, "name", folder.length ? folder : pc_text_of("."));
    put_rates(out, sum);
    pc_put_string(out, "><classes>\n");
}

static struct profconv_error *make_class(void *data, unsigned worker, size_t item)
{
    const struct writer *self = data;
    const struct source_class *entry = &self->classes.items[item];
    struct worker *own = &self->workers.items[worker];
    struct profconv_sink *out = &own->output;
    struct pc_file_coverage file;
    PC_TRY(pc_file_coverage_compute(self->coverage, entry->file, PARTS | PC_FILE_NAMES, &own->room,
                                    &file));
    out->used = 0;
    if (item == 0 || !share_package(self, item - 1, item))
        open_package(self, out, item);
    pc_put_string(out, "  <class");
    put_attribute(out, "name", entry->path);
    put_attribute(out, "filename", entry->path);
    put_rates(out, entry->figures);
    pc_put_string(out, ">\n   <methods>\n");
    for (size_t i = 0; i < file.function_count; i++)
        put_method(out, &file.functions[i].function);
    pc_put_string(out, "   </methods>\n   <lines>\n");
    for (size_t i = 0, next = 0; i < file.line_count; i++) {
        pc_put_string(out, "    ");
        put_line(out, file.lines[i], branches_on(&file, file.lines[i].line, &next));
        pc_put_char(out, '\n');
    }
    pc_put_string(out, "   </lines>\n  </class>\n");
    if (!share_package(self, item, item + 1))
        pc_put_string(out, " </classes></package>\n");
    return NULL;
}

static struct profconv_error *put_class(void *data, unsigned worker, size_t item)
{
    (void)item;
    const struct writer *self = data;
    pc_put_buffer(self->sink, &self->workers.items[worker].output);
    return pc_sink_check(self->sink);
}

static struct pc_text folder_of(struct pc_text path)
{
    const char *slash = memrchr(path.bytes, '/', path.length);
    return pc_text_between(path.bytes, slash ? slash + 1 : path.bytes);
}

static int compare_classes(const void *left, const void *right, void *data)
{
    (void)data;
    const struct source_class *a = left;
    const struct source_class *b = right;
    int order = pc_text_compare(a->folder, b->folder);
    return order ? order : pc_text_compare(a->path, b->path);
}

/* Returns the folder that all absolute paths share, with its last slash, and takes it off them. */
static struct pc_text arrange(struct source_class *classes, size_t count)
{
    struct pc_text root =
        count && classes[0].path.bytes[0] == '/' ? folder_of(classes[0].path) : pc_text_of("");
    for (size_t i = 1; i < count; i++) {
        struct pc_text path = classes[i].path;
        while (path.length < root.length || memcmp(path.bytes, root.bytes, root.length) != 0)
            root = folder_of((struct pc_text){root.bytes, root.length - 1});
    }
    for (size_t i = 0; i < count; i++) {
        classes[i].path = pc_text_from(classes[i].path, root.length);
        classes[i].folder = folder_of(classes[i].path);
        classes[i].folder.length -= classes[i].folder.length > 1;
    }
    pc_sort(classes, count, sizeof *classes, compare_classes, NULL);
    return root;
}

static struct profconv_error *write_cobertura(const struct profconv_session *session,
                                              const struct profconv_profile *from,
                                              const struct profconv_write_options *options,
                                              struct profconv_sink *sink)
{
    (void)options;
    PC_CLEANUP(writer_deinit) struct writer self = {from->coverage, .sink = sink};
    size_t count = from->coverage->files.count;
    PC_TRY(pc_vector_append(&self.classes, NULL, count));
    PC_TRY(pc_vector_append(&self.workers, NULL, pc_worker_count(session)));
    PC_TRY(pc_coverage_find_names(session, from->coverage, false));
    PC_TRY(pc_walk_files(session, from->coverage,
                         &(struct pc_file_walk){PARTS, measure_file, .data = self.classes.items},
                         NULL));
    struct pc_text root = arrange(self.classes.items, count);
    struct figures sum = {0};
    for (size_t i = 0; i < count; i++)
        add_figures(&sum, self.classes.items[i].figures);

    pc_put_string(sink, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<coverage");
    put_rates(sink, sum);
    /* Without a time, the same coverage gives the same file. */
    pc_printf(sink,
              " lines-covered=\"%" PRIu64 "\" lines-valid=\"%" PRIu64
              "\" branches-covered=\"%" PRIu64 "\" branches-valid=\"%" PRIu64
              "\" version=\"profconv\" timestamp=\"0\">\n",
              sum.lines.covered, sum.lines.total, sum.branches.covered, sum.branches.total);
    pc_put_string(sink, "<sources><source>");
    root.length -= root.length > 1;
    pc_put_markup_text(sink, root.length ? root : pc_text_of("."));
    pc_put_string(sink, "</source></sources>\n<packages>\n");
    struct pc_pipeline pipeline = {
        .data = &self,
        .item_count = count,
        .stages = {{.run = make_class}, {.run = put_class, .in_order = true}}};
    PC_TRY(pc_pipeline_run(session, &pipeline));
    pc_put_string(sink, "</packages>\n</coverage>\n");
    return NULL;
}

const struct profconv_format pc_format_cobertura = {
    .size = sizeof(struct profconv_format),
    .name = "cobertura",
    .description = "coverage of lines and branches as XML, for CI services",
    .extensions = (const char *const[]){".xml", NULL},
    .kinds = PROFCONV_COVERAGE,
    .write = write_cobertura,
};
