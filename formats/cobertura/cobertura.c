/* Cobertura's XML, by its coverage-04.dtd: a package for each folder, and a class for each file.
 *
 * Its readers add up the lines themselves, so the rates here are those of the lines that are
 * listed. They stand before the lines, and so the files are gone through twice. */
#include "model/coverage/walk.h"
#include "pages/markup.h"
#include "registry.h"

enum { PARTS = PC_FILE_LINES | PC_FILE_LINE_BRANCHES };

struct figures {
    struct profconv_covered lines, branches;
};

struct source_class {
    struct pc_text path, folder; /* below the root */
    struct figures figures;
};

/* In the order of compare_by_package. */
struct classes {
    struct source_class *items;
    size_t count;
};

/* The sides of the branches on a line. Lines are asked for in order, and *next starts at 0. */
static struct profconv_covered branches_on(const struct pc_file_coverage *file, uint64_t line,
                                           size_t *next)
{
    struct profconv_covered figure = {0};
    for (; *next < file->line_branch_count && file->line_branches[*next].line <= line; ++*next) {
        const struct pc_line_branch *branch = &file->line_branches[*next];
        for (size_t side = 0; side < 2 && branch->line == line; side++)
            pc_tally(&figure, pc_has_side(branch, side) ? 1 : 0, branch->counts[side]);
    }
    return figure;
}

static void add_figures(struct figures *sum, struct figures more)
{
    pc_add_figure(&sum->lines, more.lines);
    pc_add_figure(&sum->branches, more.branches);
}

static struct profconv_error *measure_file(void *data, const struct pc_file_visit *visit)
{
    const struct pc_file_coverage *file = visit->file;
    struct figures sum = {0};
    for (size_t i = 0, next = 0; i < file->line_count; i++)
        add_figures(&sum, (struct figures){{file->lines[i].count > 0, 1},
                                           branches_on(file, file->lines[i].line, &next)});
    ((struct source_class *)data)[visit->rank] = (struct source_class){file->path, .figures = sum};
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

static bool share_package(const struct classes *self, size_t a, size_t b)
{
    return a < self->count && b < self->count &&
           pc_text_equal(self->items[a].folder, self->items[b].folder);
}

static void open_package(const struct classes *self, struct profconv_sink *out, size_t first)
{
    struct pc_text folder = self->items[first].folder;
    struct figures sum = {0};
    for (size_t i = first; share_package(self, first, i); i++)
        add_figures(&sum, self->items[i].figures);
    pc_put_string(out, " <package");
    put_attribute(out, "name", folder.length ? folder : pc_text_of("."));
    put_rates(out, sum);
    pc_put_string(out, "><classes>\n");
}

static struct profconv_error *put_class(void *data, const struct pc_file_visit *visit)
{
    const struct classes *self = data;
    const struct pc_file_coverage *file = visit->file;
    size_t rank = visit->rank;
    const struct source_class *entry = &self->items[rank];
    struct profconv_sink *out = visit->out;
    if (rank == 0 || !share_package(self, rank - 1, rank))
        open_package(self, out, rank);
    pc_put_string(out, "  <class");
    put_attribute(out, "name", entry->path);
    put_attribute(out, "filename", entry->path);
    put_rates(out, entry->figures);
    pc_put_string(out, ">\n   <methods>\n");
    for (size_t i = 0; i < file->function_count; i++)
        put_method(out, &file->functions[i].function);
    pc_put_string(out, "   </methods>\n   <lines>\n");
    for (size_t i = 0, next = 0; i < file->line_count; i++) {
        pc_put_string(out, "    ");
        put_line(out, file->lines[i], branches_on(file, file->lines[i].line, &next));
        pc_put_char(out, '\n');
    }
    pc_put_string(out, "   </lines>\n  </class>\n");
    if (!share_package(self, rank, rank + 1))
        pc_put_string(out, " </classes></package>\n");
    return NULL;
}

static struct pc_text folder_of(struct pc_text path)
{
    const char *slash = memrchr(path.bytes, '/', path.length);
    return pc_text_between(path.bytes, slash ? slash + 1 : path.bytes);
}

static struct pc_text package_of(struct pc_text path)
{
    struct pc_text folder = folder_of(path);
    folder.length -= folder.length > 1;
    return folder;
}

static int compare_by_package(struct pc_text a, struct pc_text b)
{
    int order = pc_text_compare(package_of(a), package_of(b));
    return order ? order : pc_text_compare(a, b);
}

/* Returns the folder that all absolute paths share, with its last slash, and takes it off them. */
static struct pc_text take_root(struct source_class *classes, size_t count)
{
    struct pc_text root =
        count && classes[0].path.bytes[0] == '/' ? folder_of(classes[0].path) : pc_text_of("");
    for (size_t i = 1; i < count; i++) {
        while (!pc_text_has_prefix(classes[i].path, root))
            root = folder_of((struct pc_text){root.bytes, root.length - 1});
    }
    for (size_t i = 0; i < count; i++) {
        classes[i].path = pc_text_from(classes[i].path, root.length);
        classes[i].folder = package_of(classes[i].path);
    }
    return root;
}

static struct profconv_error *write_cobertura(const struct profconv_session *session,
                                              const struct profconv_profile *from,
                                              const struct profconv_write_options *options,
                                              struct profconv_sink *sink)
{
    (void)options;
    size_t count = from->coverage->files.count;
    PC_FREED struct source_class *classes = NULL;
    PC_TRY(pc_new(&classes, count));
    PC_TRY(pc_coverage_find_names(session, from->coverage, false));
    struct pc_file_walk walk = {PARTS, measure_file, classes, .compare_paths = compare_by_package};
    PC_TRY(pc_walk_files(session, from->coverage, &walk, NULL));
    struct pc_text root = take_root(classes, count);
    struct figures sum = {0};
    for (size_t i = 0; i < count; i++)
        add_figures(&sum, classes[i].figures);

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
    walk =
        (struct pc_file_walk){PARTS | PC_FILE_NAMES, put_class, &(struct classes){classes, count},
                              .compare_paths = compare_by_package};
    PC_TRY(pc_walk_files(session, from->coverage, &walk, sink));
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
