/* llvm-cov's JSON: one line, with keys in byte order. Files and then functions are written in
 * batches on all workers, so no tree is built. */
#include "model/coverage/walk.h"
#include "registry.h"
#include "support/io/batched_output.h"
#include "support/text/json.h"

#define EXPORT_VERSION "3.1.0"

/* About how much JSON a byte of mapping becomes. */
enum { GROWTH = 6 };

struct writer {
    const struct pc_coverage *coverage;
    bool has_details, has_expansions;
    struct profconv_sink quoted; /* each path as a JSON string, since they repeat very often */
    size_t *quoted_starts;
    bool *is_written; /* for each record */
    size_t first_record;
};

static void writer_deinit(struct writer *self)
{
    pc_buffer_deinit(&self->quoted);
    free(self->quoted_starts);
    free(self->is_written);
}

static void put_quoted(struct profconv_sink *out, struct pc_text text)
{
    pc_json_text(&(struct pc_json){.sink = out}, NULL, text);
}

static void put_path(const struct writer *self, struct profconv_sink *out, pc_name path)
{
    const size_t *starts = &self->quoted_starts[path];
    pc_put(out, self->quoted.bytes + starts[0], starts[1] - starts[0]);
}

/* Each item of an array is followed by a comma, and the last comma gives way to the bracket. */
static inline void close_array(struct profconv_sink *out)
{
    if (out->used && out->bytes[out->used - 1] == ',')
        out->used--;
    pc_put_char(out, ']');
}

static inline void put_number(struct profconv_sink *out, uint64_t number)
{
    pc_put_decimal(out, pc_min(number, INT64_MAX));
    pc_put_char(out, ',');
}

static inline void put_bool(struct profconv_sink *out, bool value)
{
    if (value)
        pc_put_string(out, "true,");
    else
        pc_put_string(out, "false,");
}

static inline void open_range(struct profconv_sink *out, pc_position start, pc_position end)
{
    pc_put_char(out, '[');
    put_number(out, pc_line_of(start));
    put_number(out, pc_column_of(start));
    put_number(out, pc_line_of(end));
    put_number(out, pc_column_of(end));
}

static void put_region(struct profconv_sink *out, const struct pc_region *region, uint32_t file_id)
{
    open_range(out, region->start, region->end);
    put_number(out, region->count);
    put_number(out, file_id);
    put_number(out, region->expanded);
    pc_put_decimal(out, region->kind);
    pc_put_string(out, "],");
}

static void put_regions(struct profconv_sink *out, const struct pc_function *function)
{
    pc_put_char(out, '[');
    for (uint32_t id = 0; id < function->file_count; id++) {
        for (size_t i = function->files[id].first_region; i < function->files[id].region_end; i++)
            put_region(out, &function->regions[i], id);
    }
    close_array(out);
}

static void put_branch(struct profconv_sink *out, const struct pc_branch *branch)
{
    open_range(out, branch->start, branch->end);
    put_number(out, branch->counts[PC_TRUE_SIDE]);
    put_number(out, branch->counts[PC_FALSE_SIDE]);
    put_number(out, branch->file_id);
    put_number(out, 0);
    pc_put_decimal(out, branch->is_condition ? PC_CONDITION_REGION : PC_BRANCH_REGION);
    pc_put_string(out, "],");
}

static void put_live_branches(struct profconv_sink *out, const struct pc_function *function,
                              size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        if (!pc_branch_is_folded(&function->branches[i]))
            put_branch(out, &function->branches[i]);
    }
}

static void put_test_vector(struct profconv_sink *out, const struct pc_decision *decision,
                            size_t index)
{
    static const char *const words[] = {
        [PC_NOT_EVALUATED] = "null,", [PC_WAS_FALSE] = "false,", [PC_WAS_TRUE] = "true,"};
    pc_put_string(out, "{\"conditions\":[");
    for (size_t i = 0; i < decision->condition_count; i++)
        pc_put_string(out, words[pc_test_vector(decision, index)[i]]);
    close_array(out);
    pc_put_string(out, ",\"executed\":true,\"result\":");
    pc_put_string(out, index < decision->false_vector_count ? "false}," : "true},");
}

static void put_decisions(struct profconv_sink *out, const struct pc_decision *decisions,
                          size_t count)
{
    pc_put_string(out, ",\"mcdc_records\":[");
    for (size_t each = 0; each < count; each++) {
        const struct pc_decision *decision = &decisions[each];
        open_range(out, decision->start, decision->end);
        put_number(out, decision->vector_count - decision->false_vector_count);
        put_number(out, decision->false_vector_count);
        put_number(out, decision->file_id);
        put_number(out, 0);
        put_number(out, PC_DECISION_REGION);
        pc_put_char(out, '[');
        for (size_t i = 0; i < decision->condition_count; i++)
            put_bool(out, decision->conditions[i].true_vector);
        close_array(out);
        pc_put_string(out, ",[");
        for (size_t i = 0; i < decision->vector_count; i++)
            put_test_vector(out, decision, i);
        close_array(out);
        pc_put_string(out, "],");
    }
    close_array(out);
}

static void put_paths(const struct writer *self, struct profconv_sink *out,
                      const struct pc_function *function)
{
    pc_put_string(out, ",\"filenames\":[");
    for (size_t id = 0; id < function->file_count; id++) {
        put_path(self, out, function->files[id].path);
        pc_put_char(out, ',');
    }
    close_array(out);
}

static void put_branches_under(struct profconv_sink *out, const struct pc_function *function,
                               uint32_t file_id)
{
    const struct pc_function_file *file = &function->files[file_id];
    for (size_t i = file->first_region; i < file->region_end; i++) {
        if (function->regions[i].expanded)
            put_branches_under(out, function, function->regions[i].expanded);
    }
    put_live_branches(out, function, file->first_branch, file->branch_end);
}

/* Each expansion repeats all paths and regions of its function. */
static void put_expansions(const struct writer *self, const struct pc_file_visit *visit)
{
    const struct pc_view *view = &visit->file->view;
    struct profconv_sink *out = visit->out;
    PC_BUFFER(paths);
    PC_BUFFER(regions);
    pc_put_string(out, ",\"expansions\":[");
    for (size_t i = 0; i < view->expansion_count; i++) {
        const struct pc_expansion *expansion = &view->expansions[i];
        if (i == 0 || expansion[-1].function != expansion->function) {
            paths.used = regions.used = 0;
            put_paths(self, &paths, expansion->function);
            put_regions(&regions, expansion->function);
        }
        pc_flush_visit(visit);
        pc_put_string(out, "{\"branches\":[");
        put_branches_under(out, expansion->function, expansion->region->expanded);
        close_array(out);
        pc_put_buffer(out, &paths);
        pc_put_string(out, ",\"source_region\":");
        put_region(out, expansion->region, 0);
        pc_put_string(out, "\"target_regions\":");
        pc_put_buffer(out, &regions);
        pc_put_string(out, "},");
    }
    close_array(out);
}

static void put_segments(struct profconv_sink *out, const struct pc_view *view)
{
    pc_put_string(out, ",\"segments\":[");
    for (size_t i = 0; i < view->segment_count; i++) {
        const struct pc_text_segment *segment = &view->segments[i];
        pc_put_char(out, '[');
        put_number(out, pc_line_of(segment->start));
        put_number(out, pc_column_of(segment->start));
        put_number(out, segment->count);
        put_bool(out, segment->has_count);
        put_bool(out, segment->is_entry);
        put_bool(out, segment->is_gap);
        close_array(out);
        pc_put_char(out, ',');
    }
    close_array(out);
}

static void put_summary(struct profconv_sink *out, const struct profconv_coverage_summary *summary)
{
    static const struct {
        const char *opening;
        enum profconv_measure measure;
        bool has_missed;
    } members[] = {
        {"{\"branches\"", PROFCONV_BRANCHES, true},
        {",\"functions\"", PROFCONV_FUNCTIONS, false},
        {",\"instantiations\"", PROFCONV_INSTANTIATIONS, false},
        {",\"lines\"", PROFCONV_LINES, false},
        {",\"mcdc\"", PROFCONV_CONDITIONS, true},
        {",\"regions\"", PROFCONV_REGIONS, true},
    };
    for (size_t i = 0; i < PC_COUNT_OF(members); i++) {
        struct profconv_covered figure = summary->of[members[i].measure];
        pc_put_string(out, members[i].opening);
        pc_put_string(out, ":{\"count\":");
        put_number(out, figure.total);
        pc_put_string(out, "\"covered\":");
        put_number(out, figure.covered);
        if (members[i].has_missed) {
            pc_put_string(out, "\"notcovered\":");
            put_number(out, figure.total - figure.covered);
        }
        pc_printf(out, "\"percent\":%.17g}", pc_percent_covered(figure));
    }
    pc_put_char(out, '}');
}

static struct profconv_error *put_file(void *data, const struct pc_file_visit *visit)
{
    const struct writer *self = data;
    const struct pc_view *view = &visit->file->view;
    struct profconv_sink *out = visit->out;
    pc_put_string(out, visit->rank ? ",{" : "{");
    if (self->has_details) {
        pc_put_string(out, "\"branches\":[");
        for (size_t i = 0; i < view->branch_count; i++)
            put_branch(out, &view->branches[i]);
        close_array(out);
        if (self->has_expansions)
            put_expansions(self, visit);
        pc_put_char(out, ',');
    }
    pc_put_string(out, "\"filename\":");
    put_path(self, out, visit->file->source->path);
    if (self->has_details) {
        put_decisions(out, view->decisions, view->decision_count);
        put_segments(out, view);
    }
    pc_put_string(out, ",\"summary\":");
    put_summary(out, &visit->file->summary);
    pc_put_char(out, '}');
    return NULL;
}

static struct profconv_error *put_functions(void *data, size_t first, size_t end,
                                            struct profconv_sink *out)
{
    const struct writer *self = data;
    PC_CLEANUP(pc_record_decoder_deinit) struct pc_record_decoder decoder = {0};
    PC_CLEANUP(pc_arena_deinit) struct pc_arena arena = {0};
    for (size_t i = first; i < end; i++) {
        struct pc_function function;
        if (!self->is_written[i])
            continue;
        PC_TRY(pc_record_decode(self->coverage, i, &decoder, &arena, &function, &(bool){false}));
        pc_put_string(out, i == self->first_record ? "{\"branches\":[" : ",{\"branches\":[");
        put_live_branches(out, &function, 0, function.branch_count);
        close_array(out);
        pc_put_string(out, ",\"count\":");
        pc_put_decimal(out, pc_min(function.count, INT64_MAX));
        put_paths(self, out, &function);
        put_decisions(out, function.decisions, function.decision_count);
        pc_put_string(out, ",\"name\":");
        put_quoted(out, pc_record_name(self->coverage, &self->coverage->records.items[i]));
        pc_put_string(out, ",\"regions\":");
        put_regions(out, &function);
        pc_put_char(out, '}');
    }
    return NULL;
}

static size_t size_of_function(void *data, size_t item)
{
    const struct writer *self = data;
    return 256 + GROWTH * (size_t)self->coverage->records.items[item].size;
}

/* The list holds those of files that were not selected too, which nothing has decoded yet. */
static struct profconv_error *choose_functions(const struct profconv_session *session,
                                               struct writer *self)
{
    const struct pc_coverage *coverage = self->coverage;
    size_t count = coverage->records.count;
    PC_TRY(pc_new(&self->is_written, count));
    for (size_t i = 0; i < count; i++)
        self->is_written[i] = !coverage->is_listed[i];
    PC_TRY(pc_check_records(session, coverage, self->is_written, NULL, NULL));
    for (size_t i = count; i-- > 0;) {
        self->is_written[i] |= coverage->is_listed[i];
        self->first_record = self->is_written[i] ? i : self->first_record;
    }
    return pc_coverage_find_names(session, coverage, true);
}

static struct profconv_error *quote_paths(struct writer *self)
{
    const struct pc_coverage *coverage = self->coverage;
    PC_TRY(pc_new(&self->quoted_starts, pc_names_count(&coverage->paths) + 1));
    for (pc_name path = 0; path < pc_names_count(&coverage->paths); path++) {
        put_quoted(&self->quoted, pc_coverage_path(coverage, path));
        self->quoted_starts[path + 1] = self->quoted.used;
    }
    return pc_sink_check(&self->quoted);
}

static struct profconv_error *write_json(const struct profconv_session *session,
                                         const struct profconv_profile *from,
                                         const struct profconv_write_options *options,
                                         struct profconv_sink *sink)
{
    const struct pc_coverage *coverage = from->coverage;
    PC_TRY(pc_require_regions(coverage, "llvm-cov's JSON"));
    PC_CLEANUP(writer_deinit) struct writer self = {
        .coverage = coverage,
        .has_details = !profconv_setting_flag(options, "summary-only"),
        .has_expansions = !profconv_setting_flag(options, "skip-expansions"),
    };
    bool has_functions = self.has_details && !profconv_setting_flag(options, "skip-functions");
    PC_FREED struct profconv_coverage_summary *summaries = NULL;
    PC_TRY(pc_new(&summaries, coverage->files.count));
    PC_TRY(quote_paths(&self));
    if (has_functions)
        PC_TRY(choose_functions(session, &self));

    pc_put_string(sink, "{\"data\":[{\"files\":[");
    struct pc_file_walk walk = {self.has_details ? PC_FILE_VIEW : 0, put_file, &self,
                                .compare_paths = pc_text_compare, .summaries = summaries};
    PC_TRY(pc_walk_files(session, coverage, &walk, sink));
    if (has_functions) {
        pc_put_string(sink, "],\"functions\":[");
        struct pc_batched_output functions = {coverage->records.count, put_functions, &self,
                                              .size_of = size_of_function};
        PC_TRY(pc_put_batched(session, &functions, sink));
    }
    struct profconv_coverage_summary total = pc_sum_of_files(coverage, summaries);
    pc_put_string(sink, "],\"totals\":");
    put_summary(sink, &total);
    pc_put_string(sink,
                  "}],\"type\":\"llvm.coverage.json.export\",\"version\":\"" EXPORT_VERSION "\"}");
    return NULL;
}

static const struct profconv_format_option options[] = {
    {"summary-only", PROFCONV_OPTION_FLAG, NULL, "write only the totals of each file", true},
    {"skip-functions", PROFCONV_OPTION_FLAG, NULL, "leave out the list of functions", true},
    {"skip-expansions", PROFCONV_OPTION_FLAG, NULL, "leave out the uses of macros", true},
    {0},
};

const struct profconv_format pc_format_coverage_json = {
    .size = sizeof(struct profconv_format),
    .name = "coverage-json",
    .description = "coverage of regions, branches and decisions, as llvm-cov exports it",
    .extensions = (const char *const[]){".json", NULL},
    .kinds = PROFCONV_COVERAGE,
    .write = write_json,
    .options = options,
};
