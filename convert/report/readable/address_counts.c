/* A short summary of an unsymbolized profile, which has no functions to report on. */
#include "model/address_counts/address_counts.h"

#include "report/readable/parts.h"

struct pair_totals {
    uint64_t pairs, count;
};

static struct profconv_error *add_up(const struct pc_pair_counts *pairs, struct pc_map *contexts,
                                     struct pair_totals *ret)
{
    ret->pairs += pairs->count;
    for (size_t i = 0; i < pairs->count; i++) {
        pc_add_count(&ret->count, pairs->items[i].count);
        struct pc_map_entry *entry = NULL;
        PC_TRY(pc_map_insert(contexts, pairs->items[i].key.context, &entry));
    }
    return NULL;
}

static void put_json_pairs(struct pc_json *json, const char *key, struct pair_totals totals)
{
    pc_json_open_object(json, key);
    pc_json_count(json, "distinct", totals.pairs);
    pc_json_count(json, "count", totals.count);
    pc_json_close_object(json);
}

struct profconv_error *pc_show_address_counts(const struct profconv_session *session,
                                              const struct profconv_profile *profile,
                                              const struct profconv_show_options *options,
                                              struct profconv_sink *sink)
{
    (void)session;
    if (options->function || options->hot_functions || options->top.given)
        return pc_error_in_file(pc_error(USAGE, "an unsymbolized profile names no functions; give "
                                                "its binary in `job.binary_paths`"),
                                profile->name);
    const struct pc_address_counts *counts = profile->address_counts;
    PC_CLEANUP(pc_map_deinit) struct pc_map contexts = {0};
    struct pair_totals ranges = {0};
    struct pair_totals branches = {0};
    PC_TRY(add_up(&counts->ranges, &contexts, &ranges));
    PC_TRY(add_up(&counts->branches, &contexts, &branches));
    for (size_t i = 0; i < counts->by_binary.count; i++) {
        PC_TRY(add_up(&counts->by_binary.items[i]->ranges, &contexts, &ranges));
        PC_TRY(add_up(&counts->by_binary.items[i]->branches, &contexts, &branches));
    }
    size_t context_count = pc_form_has_contexts(counts->form) ? contexts.count : 0;

    if (options->print->json) {
        struct pc_json json = {.sink = sink};
        pc_json_open_object(&json, NULL);
        pc_json_file(&json, profile);
        pc_json_string(&json, "kind", "address_counts");
        pc_json_string(&json, "description", pc_context_form_name(counts->form));
        pc_json_count(&json, "contexts", context_count);
        put_json_pairs(&json, "ranges", ranges);
        put_json_pairs(&json, "branches", branches);
        pc_json_close_object(&json);
        return NULL;
    }
    PC_TEXT_TABLE(facts, options->print, pc_fact_columns);
    pc_add_file_fact(&facts, profile);
    pc_add_fact(&facts, "Kind", "%s: %s", profconv_kind_name(PROFCONV_ADDRESS_COUNTS),
                pc_context_form_name(counts->form));
    for (size_t i = 0; i < counts->by_binary.count; i++)
        pc_add_fact(&facts, "Binary", "%s", pc_counted_binary_at(counts, i).path.bytes);
    if (context_count)
        pc_add_fact(&facts, "Contexts", "%s", pc_grouped(context_count).text);
    pc_add_fact(&facts, "Ranges", "%s, run %s times", pc_grouped(ranges.pairs).text,
                pc_grouped(ranges.count).text);
    pc_add_fact(&facts, "Branches", "%s, taken %s times", pc_grouped(branches.pairs).text,
                pc_grouped(branches.count).text);
    pc_add_fact(&facts, "Convert", "profconv %s OUT --binary=PROGRAM", profile->name);
    pc_text_table_print(&facts, sink);
    return NULL;
}
