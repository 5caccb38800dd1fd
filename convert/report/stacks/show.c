/* Where the time or the memory goes: an overview, or chosen functions with their callers. */
#include "model/call_stacks/shares.h"
#include "model/summary.h"
#include "report/figures/name_search.h"
#include "report/figures/source_lines.h"
#include "report/options.h"
#include "report/readable/shown_names.h"
#include "report/stacks/weights.h"
#include "support/io/files.h"

enum { DEFAULT_FUNCTIONS = 10, EXPLAINED_FUNCTIONS = 3, DEFAULT_ROWS = 5 };

struct printer {
    const struct profconv_profile *profile;
    const struct profconv_show_options *options;
    struct profconv_sink *sink;
    struct pc_json json;
    struct pc_stack_sums sums;
    struct pc_stack_shares functions;
    struct pc_short_names short_names;
    struct pc_source_lines source;
};

static void printer_deinit(struct printer *self)
{
    pc_stack_sums_deinit(&self->sums);
    pc_short_names_deinit(&self->short_names);
    pc_source_lines_deinit(&self->source);
    pc_stack_shares_deinit(&self->functions);
}

static double share_of(const struct printer *self, uint64_t weight)
{
    return pc_share(weight, self->sums.total[PROFCONV_NO_STACK]);
}

static uint64_t sum_of_unit(const struct pc_call_stacks *stacks, size_t unit)
{
    uint64_t sum = 0;
    for (pc_call_stack stack = 1; stack <= stacks->nodes.count; stack++)
        pc_add_count(&sum, pc_call_weights(stacks, stack)[unit]);
    return sum;
}

/* Samples that all took the same time read better as that time. */
static size_t unit_to_show(const struct pc_call_stacks *stacks)
{
    size_t time = pc_call_stacks_find_unit(stacks, PC_TIME_UNIT);
    bool counts_samples = stacks->main_unit == pc_call_stacks_find_unit(stacks, PC_SAMPLE_UNIT);
    bool is_same = counts_samples && time < stacks->unit_count && !stacks->is_unit_chosen;
    return is_same ? time : stacks->main_unit;
}

static struct profconv_unit shown_unit(const struct printer *self)
{
    return profconv_stacks_unit_at(self->profile, self->sums.unit);
}

static struct profconv_name name_of(const struct printer *self, const struct pc_stack_share *share)
{
    return pc_short_name(&self->short_names,
                         pc_public_name(&self->sums.stacks->names, (pc_name)share->key));
}

static void add_weight(const struct printer *self, struct pc_text_table *table, uint64_t weight)
{
    pc_cell_share(table, share_of(self, weight));
    pc_cell_string(table, pc_weight_in(shown_unit(self), weight).text);
    pc_cell_style(table, PC_FAINT);
}

static void add_line(const struct printer *self, struct pc_text_table *table, uint64_t key)
{
    const char *file =
        pc_base_name(pc_call_stacks_text(self->sums.stacks, (pc_text_id)(key >> 32)));
    if ((uint32_t)key)
        pc_cell_printf(table, "%s:%" PRIu32, file, (uint32_t)key);
    else
        pc_cell_printf(table, "%s%sno line", file, *file ? ", " : "");
}

/* NULL where it is not known. */
static const char *text_of_line(struct printer *self, uint64_t key)
{
    const struct pc_call_stacks *stacks = self->sums.stacks;
    struct pc_source_line line = {0};
    PC_OWNED(error) struct profconv_error *error = pc_source_line_at(
        &self->source, pc_name_text(&stacks->texts, (pc_text_id)(key >> 32)), (uint32_t)key, &line);
    self->sink->failed |= error != NULL;
    return line.text;
}

static void put_table(struct printer *self, const char *title, enum pc_share_subject subject,
                      const struct pc_stack_shares *shares, size_t rows)
{
    const struct pc_column columns[] = {{"Self", PC_NUMBERS},
                                        {"", PC_NUMBERS},
                                        {"Total", PC_NUMBERS},
                                        {"", PC_NUMBERS},
                                        {subject == PC_LINES_OF ? "Line" : "Function",
                                         subject == PC_LINES_OF ? PC_WORDS : PC_NAMES},
                                        {"", PC_PROSE}};
    PC_TEXT_TABLE(table, self->options->print, columns);
    table.column_count -= subject != PC_LINES_OF;
    for (size_t i = 0; i < rows; i++) {
        const struct pc_stack_share *share = &shares->items[i];
        add_weight(self, &table, share->self);
        add_weight(self, &table, share->total);
        if (subject != PC_LINES_OF) {
            pc_cell_name(&table, name_of(self, share));
            continue;
        }
        const char *text = text_of_line(self, share->key);
        add_line(self, &table, share->key);
        pc_cell_string(&table, text ? text : "");
    }
    pc_put_heading(self->sink, self->options->print, "%s (%s of %s)", title, pc_grouped(rows).text,
                   pc_grouped(shares->count).text);
    pc_text_table_print(&table, self->sink);
}

static void put_json_text(struct printer *self, const char *key, pc_text_id text)
{
    pc_json_string(&self->json, key, text ? pc_call_stacks_text(self->sums.stacks, text) : NULL);
}

static void put_json_share(struct printer *self, enum pc_share_subject subject,
                           const struct pc_stack_share *share)
{
    struct pc_json *json = &self->json;
    if (subject == PC_LINES_OF) {
        put_json_text(self, "file", (pc_text_id)(share->key >> 32));
        pc_json_count(json, "line", (uint32_t)share->key);
        pc_json_string(json, "text", text_of_line(self, share->key));
    } else {
        pc_json_name(json, name_of(self, share));
    }
    pc_json_count(json, "self", share->self);
    pc_json_count(json, "total", share->total);
    pc_json_real(json, "self_share", share_of(self, share->self));
    pc_json_real(json, "total_share", share_of(self, share->total));
}

struct list {
    const char *title, *json_key;
    enum pc_share_subject subject;
    bool by_self;
};

static void put_list(struct printer *self, struct list list, struct pc_stack_shares *shares,
                     uint64_t limit)
{
    size_t rows = pc_min(limit, shares->count);
    pc_stack_shares_rank(&self->sums, list.subject, list.by_self, shares);
    if (!self->options->print->json) {
        bool has_no_lines =
            list.subject == PC_LINES_OF && shares->count == 1 && !shares->items->key;
        if (rows && !has_no_lines)
            put_table(self, list.title, list.subject, shares, rows);
        return;
    }
    pc_json_open_array(&self->json, list.json_key);
    for (size_t i = 0; i < rows; i++) {
        pc_json_open_object(&self->json, NULL);
        put_json_share(self, list.subject, &shares->items[i]);
        pc_json_close_object(&self->json);
    }
    pc_json_close_array(&self->json);
}

static void put_facts(const struct printer *self)
{
    const struct pc_call_stacks *stacks = self->sums.stacks;
    uint64_t unnamed = 0;
    for (size_t i = 0; i < self->functions.count; i++) {
        const struct pc_stack_share *function = &self->functions.items[i];
        if (pc_is_unknown_code(stacks, (pc_name)function->key))
            pc_add_count(&unnamed, function->self);
    }
    PC_TEXT_TABLE(facts, self->options->print, pc_fact_columns);
    pc_add_file_fact(&facts, self->profile);
    pc_add_fact(&facts, "Kind", "call stacks through %s function%s",
                pc_grouped(self->functions.count).text, pc_plural(self->functions.count));
    for (size_t i = 0; i < stacks->unit_count; i++) {
        struct profconv_unit unit = profconv_stacks_unit_at(self->profile, i);
        pc_add_fact(&facts, i ? "" : "Weight", "%s: %s%s", unit.name,
                    pc_weight_in(unit, sum_of_unit(stacks, i)).text,
                    i == self->sums.unit && stacks->unit_count > 1 ? ", shown below" : "");
    }
    bool may_be_named = stacks->mappings.count && unnamed == self->sums.total[PROFCONV_NO_STACK];
    if (stacks->is_estimate)
        pc_add_fact(&facts, "Counts", PC_ESTIMATE_NOTICE);
    if (unnamed)
        pc_add_fact(&facts, "Unnamed",
                    "%s lies in code without symbols, which is named for its file%s",
                    pc_percent(share_of(self, unnamed)).text,
                    may_be_named ? "; give the program as the binary" : "");
    pc_text_table_print(&facts, self->sink);
}

static void put_json_facts(struct printer *self)
{
    struct pc_json *json = &self->json;
    pc_json_string(json, "kind", "stacks");
    pc_json_file(json, self->profile);
    pc_json_string(json, "unit", shown_unit(self).name);
    pc_json_count(json, "total", self->sums.total[PROFCONV_NO_STACK]);
    pc_json_bool(json, "estimated", self->sums.stacks->is_estimate);
    pc_json_count(json, "function_count", self->functions.count);
    pc_json_open_array(json, "units");
    for (size_t i = 0; i < self->sums.stacks->unit_count; i++) {
        pc_json_open_object(json, NULL);
        pc_json_unit(json, profconv_stacks_unit_at(self->profile, i));
        pc_json_count(json, "total", sum_of_unit(self->sums.stacks, i));
        pc_json_close_object(json);
    }
    pc_json_close_array(json);
}

/* The fewest functions whose own weights reach the cutoff. */
static size_t count_hot_functions(struct printer *self)
{
    uint64_t cutoff = pc_number_or(self->options->thresholds->hot_cutoff, PC_HOT_CUTOFF);
    pc_uint128 wanted = (pc_uint128)self->sums.total[PROFCONV_NO_STACK] * cutoff;
    pc_stack_shares_rank(&self->sums, PC_FUNCTIONS, true, &self->functions);
    size_t count = 0;
    for (pc_uint128 sum = 0; count < self->functions.count && sum < wanted; count++)
        sum += (pc_uint128)self->functions.items[count].self * PC_CUTOFF_SCALE;
    return count;
}

static void put_overview(struct printer *self)
{
    const struct profconv_show_options *options = self->options;
    uint64_t rows = pc_row_limit(options->top, options->hot_functions ? count_hot_functions(self)
                                                                      : DEFAULT_FUNCTIONS);
    size_t with_self = 0;
    for (size_t i = 0; i < self->functions.count; i++)
        with_self += self->functions.items[i].self > 0;
    if (!options->print->json)
        put_facts(self);
    put_list(self, (struct list){"Hottest functions", "hottest", PC_FUNCTIONS, .by_self = true},
             &self->functions, pc_min(rows, with_self));
    if (!options->hot_functions)
        put_list(self,
                 (struct list){"With all that they call", "by_total", .subject = PC_FUNCTIONS},
                 &self->functions, rows);
}

static void put_function_facts(const struct printer *self, const struct pc_stack_share *function)
{
    const struct pc_call_stacks *stacks = self->sums.stacks;
    const struct pc_call_frame *frame = pc_call_frame_of(stacks, function->example);
    PC_TEXT_TABLE(facts, self->options->print, pc_fact_columns);
    pc_cell_string(&facts, "Function");
    pc_cell_name(&facts, name_of(self, function));
    pc_cell_style(&facts, PC_BOLD);
    if (frame->file)
        pc_add_fact(&facts, "Source", "%s", pc_call_stacks_text(stacks, frame->file));
    if (stacks->is_estimate)
        pc_add_fact(&facts, "Counts", PC_ESTIMATE_NOTICE);
    pc_add_fact(&facts, "Self", "%s (%s of %s)",
                pc_weight_in(shown_unit(self), function->self).text,
                pc_percent(share_of(self, function->self)).text, shown_unit(self).name);
    pc_add_fact(&facts, "Total", "%s (%s), with all that it calls",
                pc_weight_in(shown_unit(self), function->total).text,
                pc_percent(share_of(self, function->total)).text);
    pc_text_table_print(&facts, self->sink);
}

static struct profconv_error *explain(struct printer *self, const struct pc_stack_share *function)
{
    static const struct list lists[] = {{"Lines", "lines", .subject = PC_LINES_OF},
                                        {"Callers", "callers", .subject = PC_CALLERS_OF},
                                        {"Callees", "callees", .subject = PC_CALLEES_OF}};
    bool is_json = self->options->print->json;
    if (is_json) {
        pc_json_open_object(&self->json, NULL);
        put_json_share(self, PC_FUNCTIONS, function);
        put_json_text(self, "file", pc_call_frame_of(self->sums.stacks, function->example)->file);
    } else {
        put_function_facts(self, function);
    }
    for (size_t i = 0; i < PC_COUNT_OF(lists); i++) {
        PC_CLEANUP(pc_stack_shares_deinit) struct pc_stack_shares shares = {0};
        PC_TRY(pc_stack_shares_of(&self->sums, lists[i].subject, (pc_name)function->key, &shares));
        put_list(self, lists[i], &shares,
                 pc_row_limit(self->options->top, is_json ? UINT64_MAX : DEFAULT_ROWS));
    }
    if (is_json)
        pc_json_close_object(&self->json);
    return NULL;
}

/* A function of just that name hides those that only contain it. */
static struct profconv_error *keep_matching(const struct profconv_session *session,
                                            struct printer *self)
{
    const struct pc_names *names = &self->sums.stacks->names;
    struct pc_stack_shares *functions = &self->functions;
    PC_FREED uint8_t *matches = NULL;
    PC_TRY(pc_search_names(session, names, self->options->function, &matches));
    uint64_t best = PC_PART_MATCHES;
    for (size_t i = 0; i < functions->count; i++)
        best = pc_max(best, matches[functions->items[i].key]);
    size_t kept = 0;
    for (size_t i = 0; i < functions->count; i++) {
        if (matches[functions->items[i].key] == best)
            functions->items[kept++] = functions->items[i];
    }
    functions->count = kept;
    pc_stack_shares_rank(&self->sums, PC_FUNCTIONS, false, functions);
    return kept ? NULL : pc_nothing_matches(names, self->options->function, self->profile->name);
}

static struct profconv_error *explain_all(const struct profconv_session *session,
                                          struct printer *self)
{
    bool is_json = self->options->print->json;
    size_t count =
        pc_min(pc_row_limit(self->options->top, is_json ? UINT64_MAX : EXPLAINED_FUNCTIONS),
               self->functions.count);
    PC_TRY(pc_stack_sums_index(&self->sums));
    if (is_json)
        pc_json_open_array(&self->json, "functions");
    for (size_t i = 0; i < count; i++) {
        PC_TRY(pc_check_cancelled(session));
        if (i && !is_json)
            pc_put_char(self->sink, '\n');
        PC_TRY(explain(self, &self->functions.items[i]));
    }
    if (is_json)
        pc_json_close_array(&self->json);
    else if (count < self->functions.count)
        put_list(self, (struct list){"All functions that match", .subject = PC_FUNCTIONS},
                 &self->functions, DEFAULT_FUNCTIONS);
    return NULL;
}

struct profconv_error *pc_show_stacks(const struct profconv_session *session,
                                      const struct profconv_profile *profile,
                                      const struct profconv_show_options *options,
                                      struct profconv_sink *sink)
{
    PC_CLEANUP(printer_deinit) struct printer self = {profile, options, sink,
                                                      .json = {.sink = sink}};
    PC_TRY(
        pc_stack_sums_init(&self.sums, profile->call_stacks, unit_to_show(profile->call_stacks)));
    PC_TRY(pc_stack_shares_of(&self.sums, PC_FUNCTIONS, 0, &self.functions));
    PC_TRY(pc_source_lines_init(&self.source, options->source_folder,
                                profile->call_stacks->has_local_paths));
    PC_TRY(pc_find_short_names(session, options->print, profile, NULL, &self.short_names));
    if (options->function)
        PC_TRY(keep_matching(session, &self));
    if (options->print->json) {
        pc_json_open_object(&self.json, NULL);
        put_json_facts(&self);
    }
    if (options->function)
        PC_TRY(explain_all(session, &self));
    else
        put_overview(&self);
    if (options->print->json)
        pc_json_close_object(&self.json);
    return NULL;
}
