/* Counters recast as a sample profile, so that one explanation serves both kinds. */
#include "model/samples/function_sum.h"
#include "report/figures/counted_functions.h"

struct recasting {
    const struct pc_counters *counters;
    struct pc_samples *into;

    /* Of the records that share the current name. */
    struct profconv_function function;

    PC_VECTOR(struct pc_line) lines;
    PC_VECTOR(struct pc_call_target) targets;
};

static void recasting_deinit(struct recasting *recasting)
{
    free(recasting->lines.items);
    free(recasting->targets.items);
}

static struct profconv_error *add_call_site(struct recasting *recasting,
                                            const struct profconv_value_site *site,
                                            struct profconv_location location)
{
    for (size_t i = 0; i < site->value_count; i++) {
        struct pc_call_target target = {.location = location, .count = site->values[i].count};
        struct pc_text name = pc_counters_name(recasting->counters, site->values[i].value);
        if (!name.bytes)
            name = pc_text_of("(not instrumented)");
        PC_TRY(pc_names_intern(&recasting->into->names, name, &target.name));
        PC_TRY(pc_vector_push(&recasting->targets, target));
    }
    return NULL;
}

/* Counters under another hash or in another shape count other things, so a digest of both is part
 * of the location. */
static struct profconv_error *add_record(struct recasting *recasting,
                                         const struct pc_counter_record *record)
{
    uint32_t variant = (uint32_t)pc_hash_pair(
        record->key.hash,
        record->count_count + pc_hash_bytes(record->site_counts, sizeof record->site_counts));

    for (uint32_t i = 0; i < record->count_count; i++) {
        pc_add_count(&recasting->function.total, record->counts[i]);
        PC_TRY(pc_vector_push(&recasting->lines, {{i, variant}, record->counts[i]}));
    }
    for (uint32_t i = 0; i < record->site_counts[PROFCONV_CALL_TARGETS]; i++)
        PC_TRY(add_call_site(recasting, pc_record_site(record, PROFCONV_CALL_TARGETS, i),
                             (struct profconv_location){i, variant}));
    return NULL;
}

static struct profconv_error *add_function(struct recasting *recasting,
                                           struct pc_counted_function counted)
{
    for (size_t i = 0; i < counted.count; i++)
        PC_TRY(add_record(recasting, counted.records[i]));

    const struct pc_counter_record *first = counted.records[0];
    struct pc_samples *into = recasting->into;
    struct profconv_function *function = &recasting->function;
    if (pc_max(recasting->lines.count, recasting->targets.count) > UINT32_MAX)
        return pc_error(LIMIT, "'%.*s' has too many counters", PC_QUOTE(first->name));
    function->line_count = (uint32_t)recasting->lines.count;
    struct pc_calls calls = {.target_count = (uint32_t)recasting->targets.count};
    PC_TRY(pc_names_intern(&into->names, first->name, &function->name));
    into->names.records.items[function->name].guid = first->key.guid; /* saves hashing it again */
    PC_TRY(pc_arena_copy(&into->arena, &function->lines, recasting->lines.items,
                         function->line_count));
    PC_TRY(
        pc_arena_copy(&into->arena, &calls.targets, recasting->targets.items, calls.target_count));
    PC_TRY(pc_function_set_calls(&into->arena, function, calls));
    PC_TRY(pc_function_set_head(&into->arena, function, pc_first_count(counted)));
    struct pc_adder adder = pc_absorbing_adder(&into->arena);
    PC_TRY(pc_adder_normalize(&adder, function));

    pc_context context = PC_NO_CONTEXT;
    struct profconv_function *added = NULL;
    PC_TRY(pc_context_intern(&into->contexts, (struct pc_context_key){.name = function->name},
                             &context));
    PC_TRY(pc_samples_function(into, context, &added));
    *added = *function;
    *function = (struct profconv_function){0};
    recasting->lines.count = recasting->targets.count = 0;
    return NULL;
}

struct profconv_error *pc_counters_as_samples(const struct pc_counted_functions *functions,
                                              struct pc_samples *into)
{
    PC_CLEANUP(recasting_deinit) struct recasting recasting = {.counters = functions->counters,
                                                               .into = into};
    PC_TRY(pc_names_reserve(&into->names, functions->count));
    for (size_t i = 0; i < functions->count; i++)
        PC_TRY(add_function(&recasting, pc_counted_function(functions, i)));
    return NULL;
}
