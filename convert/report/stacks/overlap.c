/* How two stack profiles differ. Frames are matched by name, so two builds can be compared. */
#include "model/call_stacks/call_tree.h"
#include "model/call_stacks/shares.h"
#include "report/figures/name_search.h"
#include "report/options.h"
#include "report/stacks/weights.h"
#include "support/text/short_names.h"

#include <math.h>

enum { BASE, TEST, SIDES };
enum { DEFAULT_ROWS = 10 };

static const char *const side_keys[SIDES] = {"base", "test"};

struct change {
    pc_name name;
    double self[SIDES], total[SIDES]; /* shares */
};

struct comparison {
    const struct profconv_profile *profiles[SIDES];
    size_t units[SIDES];
    uint64_t wholes[SIDES];
    struct pc_names names; /* of both, and the base's under their own ids */
    struct pc_short_names short_names;
    pc_name *ids[SIDES];
    struct change *changes; /* by name, until they are ranked */
    size_t change_count;
    double of_stacks, of_functions;
};

static void comparison_deinit(struct comparison *self)
{
    pc_names_deinit(&self->names);
    pc_short_names_deinit(&self->short_names);
    free(self->ids[BASE]);
    free(self->ids[TEST]);
    free(self->changes);
}

static struct profconv_error *add_functions(struct comparison *self, size_t side)
{
    PC_CLEANUP(pc_stack_sums_deinit) struct pc_stack_sums sums = {0};
    PC_CLEANUP(pc_stack_shares_deinit) struct pc_stack_shares shares = {0};
    PC_TRY(pc_stack_sums_init(&sums, self->profiles[side]->call_stacks, self->units[side]));
    PC_TRY(pc_stack_shares_of(&sums, PC_FUNCTIONS, 0, &shares));
    uint64_t whole = self->wholes[side] = sums.total[PROFCONV_NO_STACK];
    if (whole == 0)
        return pc_error_in_file(
            pc_error(EMPTY, "its stacks weigh nothing, so there is nothing to compare"),
            self->profiles[side]->name);
    for (size_t i = 0; i < shares.count; i++) {
        pc_name name = self->ids[side][shares.items[i].key];
        self->changes[name].name = name;
        self->changes[name].self[side] = pc_share(shares.items[i].self, whole);
        self->changes[name].total[side] = pc_share(shares.items[i].total, whole);
    }
    return NULL;
}

static struct profconv_error *compare_stacks(struct comparison *self)
{
    PC_CLEANUP(pc_call_tree_deinit) struct pc_call_tree base = {0};
    PC_CLEANUP(pc_call_tree_deinit) struct pc_call_tree test = {0};
    PC_FREED pc_context *in_base = NULL;
    PC_TRY(pc_call_tree_init(&base, self->profiles[BASE]->call_stacks, self->units[BASE]));
    PC_TRY(pc_call_tree_init(&test, self->profiles[TEST]->call_stacks, self->units[TEST]));
    PC_TRY(pc_new(&in_base, test.contexts.count + 1));
    for (pc_context context = 1; context <= test.contexts.count; context++) {
        struct pc_context_key key = pc_context_node(&test.contexts, context)->key;
        if (key.caller && !in_base[key.caller])
            continue;
        key = (struct pc_context_key){in_base[key.caller], .name = self->ids[TEST][key.name]};
        in_base[context] = pc_context_find(&base.contexts, key);
        self->of_stacks += fmin(pc_share(base.self[in_base[context]], self->wholes[BASE]),
                                pc_share(test.self[context], self->wholes[TEST]));
    }
    self->of_stacks = fmin(self->of_stacks, 1);
    return NULL;
}

static double movement(const struct change *change)
{
    return fabs(change->self[TEST] - change->self[BASE]) +
           fabs(change->total[TEST] - change->total[BASE]);
}

static int compare_changes(const void *left, const void *right, void *names)
{
    const struct change *a = left;
    const struct change *b = right;
    int order = PC_COMPARE(movement(b), movement(a));
    return order ? order : pc_name_compare(names, a->name, b->name);
}

/* Keeps the functions that match, or without a pattern those that moved. */
static struct profconv_error *rank_changes(const struct profconv_session *session,
                                           struct comparison *self, const char *pattern)
{
    PC_FREED uint8_t *matches = NULL;
    if (pattern)
        PC_TRY(pc_search_names(session, &self->names, pattern, &matches));
    for (size_t i = 0; i < pc_names_count(&self->names); i++) {
        struct change change = self->changes[i];
        self->of_functions += fmin(change.self[BASE], change.self[TEST]);
        bool has_weight = change.total[BASE] > 0 || change.total[TEST] > 0;
        if (matches ? matches[i] && has_weight : movement(&change) > 0)
            self->changes[self->change_count++] = change;
    }
    self->of_functions = fmin(self->of_functions, 1);
    pc_sort(self->changes, self->change_count, sizeof *self->changes, compare_changes,
            &self->names);
    return pattern && !self->change_count
               ? pc_nothing_matches(&self->names, pattern, self->profiles[BASE]->name)
               : NULL;
}

static void add_shares(struct pc_text_table *table, const double shares[SIDES])
{
    double points = (shares[TEST] - shares[BASE]) * 100;
    pc_cell_printf(table, "%.2f%%", shares[BASE] * 100);
    pc_cell_points(table, points);
}

static void put_text(struct profconv_sink *sink, const struct profconv_overlap_options *options,
                     const struct comparison *self, size_t rows)
{
    PC_TEXT_TABLE(facts, options->print, pc_fact_columns);
    for (size_t side = 0; side < SIDES; side++) {
        struct profconv_unit unit =
            profconv_stacks_unit_at(self->profiles[side], self->units[side]);
        pc_add_fact(&facts, side == BASE ? "Base" : "Test", "%s: %s %s%s",
                    self->profiles[side]->name, pc_weight_in(unit, self->wholes[side]).text,
                    unit.name,
                    self->profiles[side]->call_stacks->is_estimate ? ", " PC_ESTIMATE_NOTICE : "");
    }
    pc_text_table_print(&facts, sink);
    pc_put_heading(sink, options->print, "Profile similarity: %.3f%%", self->of_stacks * 100);
    pc_printf(sink, "That is of whole stacks. By their last functions alone it is %.3f%%.\n",
              self->of_functions * 100);
    if (rows == 0) {
        pc_put_heading(sink, options->print, "No function moved.");
        return;
    }
    static const struct pc_column columns[] = {{"Base self", PC_NUMBERS},
                                               {"Change", PC_NUMBERS},
                                               {"Base total", PC_NUMBERS},
                                               {"Change", PC_NUMBERS},
                                               {"Function", PC_NAMES}};
    PC_TEXT_TABLE(table, options->print, columns);
    for (size_t i = 0; i < rows; i++) {
        add_shares(&table, self->changes[i].self);
        add_shares(&table, self->changes[i].total);
        pc_cell_name(&table, pc_short_name(&self->short_names,
                                           pc_public_name(&self->names, self->changes[i].name)));
    }
    pc_put_heading(sink, options->print, "%s (%s of %s)",
                   options->function ? "Chosen functions" : "Functions whose share moved most",
                   pc_grouped(rows).text, pc_grouped(self->change_count).text);
    pc_text_table_print(&table, sink);
}

static void put_json(struct profconv_sink *sink, const struct comparison *self, size_t rows)
{
    struct pc_json json = {.sink = sink};
    pc_json_open_object(&json, NULL);
    pc_json_string(&json, "kind", "stacks");
    pc_json_string(&json, "unit",
                   profconv_stacks_unit_at(self->profiles[BASE], self->units[BASE]).name);
    for (size_t side = 0; side < SIDES; side++) {
        pc_json_open_object(&json, side_keys[side]);
        pc_json_file(&json, self->profiles[side]);
        pc_json_count(&json, "total", self->wholes[side]);
        pc_json_close_object(&json);
    }
    pc_json_real(&json, "similarity", self->of_stacks);
    pc_json_real(&json, "function_similarity", self->of_functions);
    pc_json_count(&json, "changed_functions", self->change_count);
    pc_json_open_array(&json, "changes");
    for (size_t i = 0; i < rows; i++) {
        pc_json_open_object(&json, NULL);
        pc_json_name(&json, pc_public_name(&self->names, self->changes[i].name));
        for (size_t side = 0; side < SIDES; side++) {
            pc_json_open_object(&json, side_keys[side]);
            pc_json_real(&json, "self_share", self->changes[i].self[side]);
            pc_json_real(&json, "total_share", self->changes[i].total[side]);
            pc_json_close_object(&json);
        }
        pc_json_close_object(&json);
    }
    pc_json_close_array(&json);
    pc_json_close_object(&json);
}

struct profconv_error *pc_overlap_stacks(const struct profconv_session *session,
                                         const struct profconv_profile *base,
                                         const struct profconv_profile *test,
                                         const struct profconv_overlap_options *options,
                                         struct profconv_sink *sink, double *ret_similarity)
{
    if (options->similarity_cutoff || options->value_cutoff.given)
        return pc_error(USAGE, "`overlap.%s_cutoff` has no effect on call stacks; leave it out",
                        options->similarity_cutoff ? "similarity" : "value");
    PC_CLEANUP(comparison_deinit) struct comparison self = {.profiles = {base, test}};
    PC_TRY(pc_choose_common_unit(base, test, self.units));
    for (size_t side = 0; side < SIDES; side++)
        PC_TRY(pc_names_import_all(&self.names, &self.profiles[side]->call_stacks->names,
                                   &self.ids[side]));
    PC_TRY(pc_new(&self.changes, pc_names_count(&self.names)));
    for (size_t side = 0; side < SIDES; side++)
        PC_TRY(add_functions(&self, side));
    if (!options->print->mangled_names)
        PC_TRY(pc_short_names_init(&self.short_names, &self.names, NULL));
    PC_TRY(compare_stacks(&self));
    PC_TRY(rank_changes(session, &self, options->function));
    size_t rows = pc_min(pc_row_limit(options->top, options->function ? UINT64_MAX : DEFAULT_ROWS),
                         self.change_count);
    if (options->print->json)
        put_json(sink, &self, rows);
    else
        put_text(sink, options, &self, rows);
    *ret_similarity = self.of_stacks;
    return NULL;
}
