/* What one run covers and another does not. */
#include "model/coverage/coverage.h"
#include "report/options.h"
#include "report/readable/parts.h"

enum { BASE, TEST, SIDES };
enum { DEFAULT_FILES = 20 };

static const char *const side_keys[SIDES] = {"base", "test"};

static const struct {
    enum profconv_measure measure;
    const char *key, *title;
} measures[] = {{PROFCONV_LINES, "lines", "Lines"},
                {PROFCONV_BRANCHES, "branches", "Branches"},
                {PROFCONV_CONDITIONS, "conditions", "Conditions"},
                {PROFCONV_FUNCTIONS, "functions", "Functions"}};

/* What one side alone covers of a file, in the order of pc_sort_points. */
struct difference {
    const struct pc_coverage_point **points;
    size_t count;
};

struct changed_file {
    struct pc_text path;
    struct difference only[SIDES];
};

struct comparison {
    const struct profconv_profile *profiles[SIDES];
    struct pc_names paths;
    PC_VECTOR(struct changed_file) files; /* by path, until they are ranked */
    uint64_t both[PROFCONV_MEASURES], only[SIDES][PROFCONV_MEASURES];
    size_t shared_files;
    double similarity;
    struct pc_arena arena;
};

static void comparison_deinit(struct comparison *self)
{
    pc_names_deinit(&self->paths);
    free(self->files.items);
    pc_arena_deinit(&self->arena);
}

static struct profconv_error *compare_file(struct comparison *self, size_t side,
                                           const struct pc_source_file *file)
{
    const struct pc_coverage *own = self->profiles[side]->coverage;
    const struct pc_coverage *other = self->profiles[!side]->coverage;
    const struct pc_points *points = &own->tracefile.of_path.items[file->path];
    struct pc_text path = pc_coverage_path(own, file->path);
    pc_name name = 0;
    pc_name in_other = 0;
    bool is_shared = pc_names_find(&other->paths, path, &in_other);
    self->shared_files += is_shared;
    PC_TRY(pc_names_intern(&self->paths, path, &name));
    PC_TRY(pc_vector_extend_to(&self->files, (size_t)name + 1));
    self->files.items[name].path = path;
    struct difference *only = &self->files.items[name].only[side];
    PC_CLEANUP(pc_points_view_deinit) struct pc_points theirs = {0};
    if (is_shared)
        PC_TRY(pc_points_view(&other->tracefile.of_path.items[in_other], &theirs));
    PC_TRY(pc_sort_points(points, &self->arena, &only->points));
    for (size_t i = 0; i < points->count; i++) {
        const struct pc_coverage_point *point = only->points[i];
        const struct pc_coverage_point *same =
            pc_same_point(&own->tracefile, point, &other->tracefile, &theirs);
        if (pc_checksums_differ(point, same))
            return pc_other_version(path);
        if (!point->count || point->is_unreachable ||
            pc_is_excluded(file->exclusions, point->key.measure, point->line))
            continue;
        if (same && same->count) {
            self->both[point->key.measure] += side == BASE;
        } else {
            self->only[side][point->key.measure]++;
            only->points[only->count++] = point;
        }
    }
    return NULL;
}

static size_t size_of_change(const struct changed_file *file)
{
    return file->only[BASE].count + file->only[TEST].count;
}

static int compare_changes(const void *left, const void *right, void *data)
{
    (void)data;
    const struct changed_file *a = left;
    const struct changed_file *b = right;
    int order = PC_COMPARE(size_of_change(b), size_of_change(a));
    return order ? order : pc_text_compare(a->path, b->path);
}

static struct profconv_name name_of(const struct comparison *self, size_t side,
                                    const struct pc_coverage_point *function)
{
    return pc_public_name(&self->profiles[side]->coverage->tracefile.labels, function->key.label);
}

/* Names for functions, and otherwise lines, as in "3-7, 12". */
static void put_points(struct profconv_sink *buffer, const struct profconv_print_options *print,
                       const struct comparison *self, size_t side, struct difference only,
                       enum profconv_measure measure)
{
    for (size_t i = 0; i < only.count; i++) {
        const struct pc_coverage_point *first = only.points[i];
        if (first->key.measure != measure)
            continue;
        pc_put_string(buffer, buffer->used ? ", " : "");
        if (measure == PROFCONV_FUNCTIONS) {
            pc_put_display_name(buffer, print, name_of(self, side, first));
            continue;
        }
        while (i + 1 < only.count && only.points[i + 1]->key.measure == measure &&
               only.points[i + 1]->line <= only.points[i]->line + 1)
            i++;
        pc_put_decimal(buffer, first->line);
        if (only.points[i]->line > first->line)
            pc_printf(buffer, "-%" PRIu32, only.points[i]->line);
    }
}

static struct profconv_error *put_file(struct profconv_sink *sink,
                                       const struct profconv_print_options *print,
                                       const struct comparison *self,
                                       const struct changed_file *file)
{
    static const struct pc_column columns[] = {{NULL, PC_WORDS}, {NULL, PC_PROSE}};
    PC_TEXT_TABLE(table, print, columns);
    PC_BUFFER(list);
    table.indent = 2;
    for (size_t side = 0; side < SIDES; side++) {
        for (size_t i = 0; i < PC_COUNT_OF(measures); i++) {
            list.used = 0;
            put_points(&list, print, self, side, file->only[side], measures[i].measure);
            if (list.used) {
                pc_cell_printf(&table, "%s only in %s", measures[i].title, side_keys[side]);
                pc_cell_text(&table, pc_buffer_text(&list));
            }
        }
    }
    pc_put_char(sink, '\n');
    pc_put_printable(sink, file->path.bytes, file->path.length);
    pc_put_char(sink, '\n');
    pc_text_table_print(&table, sink);
    return pc_sink_check(&list);
}

static struct profconv_error *put_text(struct profconv_sink *sink,
                                       const struct profconv_print_options *print,
                                       const struct comparison *self, size_t rows)
{
    static const struct pc_column columns[] = {{"Covered", PC_WORDS},
                                               {"By both", PC_NUMBERS},
                                               {"Only in base", PC_NUMBERS},
                                               {"Only in test", PC_NUMBERS}};
    PC_TEXT_TABLE(facts, print, pc_fact_columns);
    PC_TEXT_TABLE(table, print, columns);
    pc_add_fact(&facts, "Base", "%s", self->profiles[BASE]->name);
    pc_add_fact(&facts, "Test", "%s", self->profiles[TEST]->name);
    pc_text_table_print(&facts, sink);
    pc_put_heading(sink, print, "Coverage similarity: %.3f%%", self->similarity * 100);
    pc_put_string(sink, "That share of the lines that either covers is covered by both.\n\n");
    for (size_t i = 0; i < PC_COUNT_OF(measures); i++) {
        enum profconv_measure measure = measures[i].measure;
        if (!self->both[measure] && !self->only[BASE][measure] && !self->only[TEST][measure])
            continue;
        pc_cell_string(&table, measures[i].title);
        pc_cell_count(&table, self->both[measure]);
        pc_cell_count(&table, self->only[BASE][measure]);
        pc_cell_count(&table, self->only[TEST][measure]);
    }
    pc_text_table_print(&table, sink);
    if (rows == 0)
        pc_put_heading(sink, print, "Both cover the same.");
    else
        pc_put_heading(sink, print, "Files that differ most (%s of %s)", pc_grouped(rows).text,
                       pc_grouped(self->files.count).text);
    for (size_t i = 0; i < rows; i++)
        PC_TRY(put_file(sink, print, self, &self->files.items[i]));
    return NULL;
}

static void put_json_points(struct pc_json *json, const struct comparison *self, size_t side,
                            struct difference only)
{
    pc_json_open_object(json, side == BASE ? "only_base" : "only_test");
    for (size_t i = 0, next = 0; i < PC_COUNT_OF(measures); i++) {
        pc_json_open_array(json, measures[i].key);
        for (; next < only.count && only.points[next]->key.measure == measures[i].measure; next++) {
            if (measures[i].measure == PROFCONV_FUNCTIONS)
                pc_json_text(json, NULL, pc_text_of_name(name_of(self, side, only.points[next])));
            else
                pc_json_count(json, NULL, only.points[next]->line);
        }
        pc_json_close_array(json);
    }
    pc_json_close_object(json);
}

static void put_json(struct profconv_sink *sink, const struct comparison *self, size_t rows)
{
    struct pc_json json = {.sink = sink};
    pc_json_open_object(&json, NULL);
    pc_json_string(&json, "kind", "coverage");
    for (size_t side = 0; side < SIDES; side++) {
        pc_json_open_object(&json, side_keys[side]);
        pc_json_file(&json, self->profiles[side]);
        pc_json_close_object(&json);
    }
    pc_json_real(&json, "similarity", self->similarity);
    for (size_t i = 0; i < PC_COUNT_OF(measures); i++) {
        pc_json_open_object(&json, measures[i].key);
        pc_json_count(&json, "both", self->both[measures[i].measure]);
        pc_json_count(&json, "only_base", self->only[BASE][measures[i].measure]);
        pc_json_count(&json, "only_test", self->only[TEST][measures[i].measure]);
        pc_json_close_object(&json);
    }
    pc_json_count(&json, "changed_files", self->files.count);
    pc_json_open_array(&json, "changes");
    for (size_t i = 0; i < rows; i++) {
        pc_json_open_object(&json, NULL);
        pc_json_text(&json, "path", self->files.items[i].path);
        for (size_t side = 0; side < SIDES; side++)
            put_json_points(&json, self, side, self->files.items[i].only[side]);
        pc_json_close_object(&json);
    }
    pc_json_close_array(&json);
    pc_json_close_object(&json);
}

struct profconv_error *pc_overlap_coverage(const struct profconv_session *session,
                                           const struct profconv_profile *base,
                                           const struct profconv_profile *test,
                                           const struct profconv_overlap_options *options,
                                           struct profconv_sink *sink, double *ret_similarity)
{
    if (pc_chooses_changes(options) || options->context_sensitive)
        return pc_error(USAGE,
                        "coverage is compared by files; choose them with `overlap.top` alone");
    if (pc_coverage_has_regions(base->coverage) || pc_coverage_has_regions(test->coverage))
        return pc_error(UNSUPPORTED,
                        "coverage is compared as tracefiles; write each as lcov first");
    PC_CLEANUP(comparison_deinit) struct comparison self = {.profiles = {base, test}};
    for (size_t side = 0; side < SIDES; side++) {
        const struct pc_coverage *coverage = self.profiles[side]->coverage;
        for (size_t i = 0; i < coverage->files.count; i++)
            PC_TRY(compare_file(&self, side, &coverage->files.items[i]));
    }
    if (self.shared_files == 0)
        pc_warn(session, "%s and %s share no path of a source file", base->name, test->name);
    pc_sort(self.files.items, self.files.count, sizeof *self.files.items, compare_changes, NULL);
    while (self.files.count && size_of_change(&self.files.items[self.files.count - 1]) == 0)
        self.files.count--;
    uint64_t either = self.both[PROFCONV_LINES] + self.only[BASE][PROFCONV_LINES] +
                      self.only[TEST][PROFCONV_LINES];
    *ret_similarity = self.similarity = either ? pc_share(self.both[PROFCONV_LINES], either) : 1;
    size_t rows = pc_min(pc_row_limit(options->top, DEFAULT_FILES), self.files.count);
    if (!options->print->json)
        return put_text(sink, options->print, &self, rows);
    put_json(sink, &self, rows);
    return NULL;
}
