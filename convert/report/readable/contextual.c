/* The readable report on a contextual profile. Only one call of a root is profiled at a time, so
 * counters are scaled up to all of their root's entries. */
#include "model/contextual.h"

#include "report/kinds.h"
#include "report/options.h"
#include "report/print/json.h"
#include "report/print/quantities.h"
#include "report/print/text_table.h"
#include "report/readable/parts.h"
#include "transform/name_filter.h"

enum { DEFAULT_ROWS = 10 };

/* All nodes of one function. Only a profile of several builds has more than one size for a GUID. */
struct function {
    struct function_key {
        uint64_t guid, count_count;
    } key;
    pc_name id;
    uint64_t *counts;
    uint64_t total, contexts;
};

static inline uint64_t hash_function(struct function_key key)
{
    return pc_hash_pair(key.guid, key.count_count);
}
PC_DEFINE_TABLE(functions, struct function, hash_function, PC_SAME_BYTES);

struct root {
    const struct pc_contextual_node *node;
    uint64_t total, contexts, unhandled, depth;
};

struct figures {
    const struct pc_contextual *profile;
    struct functions functions;
    PC_VECTOR(struct function) listed; /* the hottest first */
    PC_VECTOR(struct root) roots;
    struct pc_arena arena;
    uint64_t total, contexts, flat_profiles;
};

static void figures_deinit(struct figures *figures)
{
    functions_deinit(&figures->functions);
    free(figures->listed.items);
    free(figures->roots.items);
    pc_arena_deinit(&figures->arena);
}

static uint64_t scaled(uint64_t count, const struct root *root)
{
    uint64_t profiled = root ? root->node->counts[0] : 0;
    if (profiled == 0 || root->node->root_entries <= profiled)
        return count;
    pc_uint128 estimate = ((pc_uint128)count * root->node->root_entries + profiled / 2) / profiled;
    return estimate > UINT64_MAX ? UINT64_MAX : (uint64_t)estimate;
}

/* `root` is NULL for a flat profile. */
static struct profconv_error *add_node(struct figures *figures,
                                       const struct pc_contextual_node *node, struct root *root)
{
    struct function *function = NULL;
    struct function_key key = {node->key.guid, node->count_count};
    PC_TRY(functions_insert(&figures->functions, key, &function));
    if (!function->counts)
        PC_TRY(pc_arena_new(&figures->arena, &function->counts, node->count_count));
    function->id = node->name;
    uint64_t total = 0;
    for (size_t i = 0; i < node->count_count; i++) {
        uint64_t count = scaled(node->counts[i], root);
        pc_add_count(&function->counts[i], count);
        pc_add_count(&total, count);
    }
    pc_add_count(&function->total, total);
    pc_add_count(&figures->total, total);
    if (!root) {
        figures->flat_profiles++;
        return NULL;
    }
    pc_add_count(&root->total, total);
    if (node->key.role == PROFCONV_NODE_UNHANDLED) {
        root->unhandled++;
        return NULL;
    }
    root->depth = pc_max(root->depth, node->depth + 1);
    root->contexts++;
    function->contexts++;
    figures->contexts++;
    return NULL;
}

static struct profconv_error *add_nodes(struct figures *figures)
{
    const struct pc_contextual_node *nodes = figures->profile->nodes.items;
    PC_FREED size_t *roots = NULL;
    PC_TRY(pc_new(&roots, figures->profile->nodes.count));
    for (size_t i = 0; i < figures->profile->nodes.count; i++) {
        roots[i] =
            nodes[i].key.parent == PC_NO_NODE ? figures->roots.count : roots[nodes[i].key.parent];
        if (nodes[i].key.role == PROFCONV_NODE_ROOT)
            PC_TRY(pc_vector_push(&figures->roots, {.node = &nodes[i]}));
        bool is_flat = nodes[i].key.role == PROFCONV_NODE_FLAT;
        PC_TRY(add_node(figures, &nodes[i], is_flat ? NULL : &figures->roots.items[roots[i]]));
    }
    return NULL;
}

static int hottest_root_first(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct root *first = a;
    const struct root *second = b;
    int order = PC_COMPARE(second->total, first->total);
    return order ? order : PC_COMPARE(first->node->key.guid, second->node->key.guid);
}

static int hottest_function_first(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct function *first = a;
    const struct function *second = b;
    int order = PC_COMPARE(second->total, first->total);
    order = order ? order : PC_COMPARE(first->key.guid, second->key.guid);
    return order ? order : PC_COMPARE(first->key.count_count, second->key.count_count);
}

static struct profconv_error *choose_functions(struct figures *figures,
                                               const struct profconv_show_options *options)
{
    PC_CLEANUP(pc_pattern_deinit) struct pc_pattern pattern = {0};
    PC_TRY(pc_pattern_init(&pattern, options->function));
    for (size_t i = 0; i < figures->functions.count; i++) {
        const struct function *function = &figures->functions.items[i];
        if (!options->function ||
            pc_pattern_matches(&pattern, &figures->profile->names, function->id))
            PC_TRY(pc_vector_append(&figures->listed, function, 1));
    }
    PC_TRY(pc_pattern_check(&pattern));
    if (options->function && figures->listed.count == 0)
        return pc_error(
            EMPTY,
            "no function matches '%s'; where the profile has only GUIDs, give the whole "
            "mangled name, or --binary",
            options->function);
    pc_sort(figures->listed.items, figures->listed.count, sizeof *figures->listed.items,
            hottest_function_first, NULL);
    return NULL;
}

static struct pc_text name_of(const struct figures *figures, pc_name name)
{
    return pc_name_text(&figures->profile->names, name);
}

static void put_roots(const struct figures *figures, const struct profconv_print_options *print,
                      uint64_t rows, struct profconv_sink *sink)
{
    static const struct pc_column columns[] = {
        {"Counts", PC_NUMBERS},   {"Share", PC_NUMBERS},    {"Entries", PC_NUMBERS},
        {"Profiled", PC_NUMBERS}, {"Contexts", PC_NUMBERS}, {"Depth", PC_NUMBERS},
        {"Root", PC_NAMES},
    };
    PC_TEXT_TABLE(table, print, columns);
    for (size_t i = 0; i < pc_min(rows, figures->roots.count); i++) {
        const struct root *root = &figures->roots.items[i];
        pc_cell_count(&table, root->total);
        pc_cell_share(&table, pc_share(root->total, figures->total));
        pc_cell_count(&table, root->node->root_entries);
        pc_cell_count(&table, root->node->counts[0]);
        pc_cell_count(&table, root->contexts);
        pc_cell_count(&table, root->depth);
        pc_cell_name(&table, name_of(figures, root->node->name), root->node->key.guid);
    }
    pc_put_heading(sink, print, "Hottest roots");
    pc_text_table_print(&table, sink);
}

static void put_functions(const struct figures *figures, const struct profconv_print_options *print,
                          uint64_t rows, struct profconv_sink *sink)
{
    static const struct pc_column columns[] = {
        {"Counts", PC_NUMBERS},   {"Share", PC_NUMBERS},  {"Entries", PC_NUMBERS},
        {"Contexts", PC_NUMBERS}, {"Function", PC_NAMES},
    };
    PC_TEXT_TABLE(table, print, columns);
    for (size_t i = 0; i < pc_min(rows, figures->listed.count); i++) {
        const struct function *function = &figures->listed.items[i];
        pc_cell_count(&table, function->total);
        pc_cell_share(&table, pc_share(function->total, figures->total));
        pc_cell_count(&table, function->counts[0]);
        pc_cell_count(&table, function->contexts);
        pc_cell_name(&table, name_of(figures, function->id), function->key.guid);
    }
    pc_put_heading(sink, print, "Hottest functions");
    pc_text_table_print(&table, sink);
}

static void put_counters(const struct figures *figures, const struct profconv_print_options *print,
                         uint64_t rows, struct profconv_sink *sink)
{
    static const struct pc_column columns[] = {
        {"Count", PC_NUMBERS}, {"Counter", PC_NUMBERS}, {"Function", PC_NAMES}};
    PC_TEXT_TABLE(table, print, columns);
    for (size_t i = 0; i < pc_min(rows, figures->listed.count); i++) {
        const struct function *function = &figures->listed.items[i];
        for (size_t at = 0; at < function->key.count_count; at++) {
            pc_cell_count(&table, function->counts[at]);
            pc_cell_count(&table, at);
            if (at == 0)
                pc_cell_name(&table, name_of(figures, function->id), function->key.guid);
            else
                pc_cell_string(&table, "");
        }
    }
    pc_put_heading(sink, print, "Counters");
    pc_text_table_print(&table, sink);
}

static void put_text(const struct figures *figures, const struct profconv_profile *profile,
                     const struct profconv_show_options *options, uint64_t rows,
                     struct profconv_sink *sink)
{
    PC_TEXT_TABLE(facts, options->print, pc_fact_columns);
    pc_add_file_fact(&facts, profile);
    pc_add_fact(&facts, "Kind", "contextual profile");
    pc_add_fact(&facts, "Contexts", "%s under %s root%s", pc_grouped(figures->contexts).text,
                pc_grouped(figures->roots.count).text, pc_plural(figures->roots.count));
    pc_add_fact(&facts, "Functions", "%s, of which %s ran outside all roots",
                pc_grouped(figures->functions.count).text, pc_grouped(figures->flat_profiles).text);
    pc_add_fact(&facts, "Counts", "%s, scaled to all entries of their roots",
                pc_grouped(figures->total).text);
    pc_text_table_print(&facts, sink);
    if (figures->roots.count && !options->function)
        put_roots(figures, options->print, rows, sink);
    if (figures->listed.count)
        put_functions(figures, options->print, rows, sink);
    if (figures->listed.count && (options->function || options->counts))
        put_counters(figures, options->print, rows, sink);
}

static void open_json_function(struct pc_json *json, const struct figures *figures, pc_name name)
{
    pc_json_open_object(json, NULL);
    struct pc_text text = name_of(figures, name);
    pc_json_name(json, (struct profconv_name){text.bytes, text.length,
                                              pc_name_guid(&figures->profile->names, name)});
}

static void put_json_root(struct pc_json *json, const struct figures *figures,
                          const struct root *root)
{
    open_json_function(json, figures, root->node->name);
    pc_json_count(json, "total", root->total);
    pc_json_count(json, "entries", root->node->root_entries);
    pc_json_count(json, "profiled_entries", root->node->counts[0]);
    pc_json_count(json, "contexts", root->contexts);
    pc_json_count(json, "unhandled", root->unhandled);
    pc_json_count(json, "depth", root->depth);
    pc_json_close_object(json);
}

static void put_json_function(struct pc_json *json, const struct figures *figures,
                              const struct function *function)
{
    open_json_function(json, figures, function->id);
    pc_json_count(json, "total", function->total);
    pc_json_count(json, "contexts", function->contexts);
    pc_json_open_array(json, "counters");
    for (size_t i = 0; i < function->key.count_count; i++)
        pc_json_count(json, NULL, function->counts[i]);
    pc_json_close_array(json);
    pc_json_close_object(json);
}

static void put_json(const struct figures *figures, const struct profconv_profile *profile,
                     uint64_t rows, struct profconv_sink *sink)
{
    struct pc_json json = {.sink = sink};
    pc_json_open_object(&json, NULL);
    pc_json_file(&json, profile);
    pc_json_string(&json, "kind", "contextual");
    pc_json_count(&json, "total", figures->total);
    pc_json_count(&json, "functions", figures->functions.count);
    pc_json_count(&json, "contexts", figures->contexts);
    pc_json_count(&json, "flat_profiles", figures->flat_profiles);
    pc_json_open_array(&json, "roots");
    for (size_t i = 0; i < figures->roots.count; i++)
        put_json_root(&json, figures, &figures->roots.items[i]);
    pc_json_close_array(&json);
    pc_json_open_array(&json, "hottest");
    for (size_t i = 0; i < pc_min(rows, figures->listed.count); i++)
        put_json_function(&json, figures, &figures->listed.items[i]);
    pc_json_close_array(&json);
    pc_json_close_object(&json);
}

struct profconv_error *pc_show_contextual(const struct profconv_session *session,
                                          const struct profconv_profile *profile,
                                          const struct profconv_show_options *options,
                                          struct profconv_sink *sink)
{
    PC_CLEANUP(figures_deinit) struct figures figures = {.profile = profile->contextual};
    PC_TRY(pc_check_cancelled(session));
    PC_TRY(add_nodes(&figures));
    PC_TRY(pc_error_in_file(choose_functions(&figures, options), profile->name));
    pc_sort(figures.roots.items, figures.roots.count, sizeof *figures.roots.items,
            hottest_root_first, NULL);
    bool lists_all = options->all_functions || options->function;
    uint64_t rows = pc_row_limit(options->top, lists_all ? UINT64_MAX : DEFAULT_ROWS);
    if (options->print->json)
        put_json(&figures, profile, rows, sink);
    else
        put_text(&figures, profile, options, rows, sink);
    return NULL;
}
