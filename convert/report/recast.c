/* Sample profiles that are made only to be reported on. */
#include "model/counters.h"
#include "report/subject.h"

/* ---- From counters */

struct recasting {
    const struct pc_counters *counters;
    struct pc_samples *into;

    /* Of the records that share the current name. */
    struct profconv_function function;
    PC_VECTOR(struct pc_line) lines;
    PC_VECTOR(struct pc_target) targets;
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
        struct pc_target target = {.location = location, .count = site->values[i].count};
        struct pc_text name = pc_counters_name(recasting->counters, site->values[i].value);
        if (!name.bytes)
            name = pc_text_of("(not instrumented)");
        PC_TRY(pc_names_intern(&recasting->into->names, name, &target.name));
        PC_TRY(pc_vector_push(&recasting->targets, target));
    }
    return NULL;
}

/* Counters under different hashes count different things, so the hash is part of the location. */
static struct profconv_error *add_record(struct recasting *recasting,
                                         const struct pc_counter_record *record)
{
    uint32_t variant = (uint32_t)pc_hash_u64(record->key.hash);
    pc_add_count(&recasting->function.head, record->counts[0]);
    for (uint32_t i = 0; i < record->count_count; i++) {
        pc_add_count(&recasting->function.total, record->counts[i]);
        PC_TRY(pc_vector_push(&recasting->lines, {{i, variant}, record->counts[i]}));
    }
    for (uint32_t i = 0; i < record->site_counts[PROFCONV_CALL_TARGETS]; i++)
        PC_TRY(add_call_site(recasting, pc_record_site(record, PROFCONV_CALL_TARGETS, i),
                             (struct profconv_location){i, variant}));
    return NULL;
}

static struct profconv_error *finish_function(struct recasting *recasting, struct pc_text name)
{
    struct pc_samples *into = recasting->into;
    struct profconv_function *function = &recasting->function;
    if (pc_max(recasting->lines.count, recasting->targets.count) > UINT32_MAX)
        return pc_error(LIMIT, "'%.*s' has too many counters", PC_QUOTE(name));
    function->line_count = (uint32_t)recasting->lines.count;
    struct pc_calls calls = {.target_count = (uint32_t)recasting->targets.count};
    PC_TRY(pc_names_intern(&into->names, name, &function->name));
    PC_TRY(pc_arena_copy(&into->arena, &function->lines, recasting->lines.items,
                         function->line_count));
    PC_TRY(
        pc_arena_copy(&into->arena, &calls.targets, recasting->targets.items, calls.target_count));
    PC_TRY(pc_function_set_calls(&into->arena, function, calls));
    PC_TRY(pc_function_normalize(&into->arena, function));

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

struct profconv_error *pc_recast_counters(const struct pc_counters *counters,
                                          bool context_sensitive, struct pc_samples *into)
{
    PC_CLEANUP(recasting_deinit) struct recasting recasting = {.counters = counters, .into = into};
    PC_FREED const struct pc_counter_record **records = NULL;
    PC_TRY(pc_counters_sorted(counters, &records));
    for (size_t i = 0; i < counters->records.count; i++) {
        const struct pc_counter_record *record = records[i];
        if (pc_record_is_in_set(counters, record, context_sensitive) &&
            !pc_record_is_pseudo(record))
            PC_TRY(add_record(&recasting, record));
        bool ends_name =
            i + 1 == counters->records.count || !pc_text_equal(record->name, records[i + 1]->name);
        if (ends_name && recasting.lines.count)
            PC_TRY(finish_function(&recasting, record->name));
    }
    return NULL;
}

/* ---- With portable names */

/* A unique suffix is a hash of the source's path, and an instrumented local function is named
 * "directory/file.c;function". */
static void put_portable_name(struct profconv_sink *sink, enum profconv_kind kind,
                              struct pc_text name)
{
    const char *slash = kind == PROFCONV_COUNTERS ? memrchr(name.bytes, '/', name.length) : NULL;
    if (slash)
        name = pc_text_between(slash + 1, name.bytes + name.length);
    for (const char *suffix; (suffix = pc_text_find(name, PC_UNIQUE_SUFFIX));) {
        pc_put_text(sink, pc_text_between(name.bytes, suffix));
        name = pc_text_between(suffix + strlen(PC_UNIQUE_SUFFIX), name.bytes + name.length);
        while (name.length && pc_is_digit(name.bytes[0]))
            name = pc_text_from(name, 1);
    }
    pc_put_text(sink, name);
}

static struct profconv_error *intern_portable_names(const struct pc_subject *subject,
                                                    struct pc_names *into, pc_name *name_ids)
{
    const struct pc_names *names = &subject->samples->names;
    PC_BUFFER(portable);
    for (pc_name name = 0; name < pc_names_count(names); name++) {
        if (!pc_name_text(names, name).bytes) {
            PC_TRY(pc_names_import(into, names, name, &name_ids[name]));
            continue;
        }
        portable.used = 0;
        put_portable_name(&portable, subject->kind, pc_name_text(names, name));
        PC_TRY(pc_sink_check(&portable));
        PC_TRY(pc_names_intern(into, pc_buffer_text(&portable), &name_ids[name]));
    }
    return NULL;
}

/* Functions that now share a name are added up, which their checksums must not prevent. */
static struct profconv_error *rename_function(struct pc_arena *arena, const pc_name *name_ids,
                                              struct profconv_function *function)
{
    function->name = name_ids[function->name];
    function->checksum = 0;
    function->calls = NULL;
    for (uint32_t i = 0; i < function->inlinee_count; i++)
        PC_TRY(rename_function(arena, name_ids, &function->inlinees[i]));
    return pc_function_normalize(arena, function);
}

struct profconv_error *pc_recast_with_portable_names(const struct pc_subject *subject,
                                                     struct pc_samples *into)
{
    const struct pc_samples *from = subject->samples;
    into->has_contexts = from->has_contexts;
    into->is_probe_based = from->is_probe_based;
    PC_FREED pc_name *name_ids = NULL;
    PC_FREED pc_context *context_ids = NULL;
    PC_TRY(pc_new(&name_ids, pc_names_count(&from->names)));
    PC_TRY(intern_portable_names(subject, &into->names, name_ids));
    PC_TRY(pc_contexts_import_all(&into->contexts, &from->contexts, name_ids, &context_ids));
    for (size_t i = 0; i < from->functions.count; i++) {
        struct profconv_function copy = {0};
        struct profconv_function *sum = NULL;
        bool mismatch = false;
        PC_TRY(pc_function_copy(&into->arena, &from->functions.items[i].function, &copy));
        PC_TRY(rename_function(&into->arena, name_ids, &copy));
        PC_TRY(pc_samples_function(into, context_ids[from->functions.items[i].key], &sum));
        PC_TRY(pc_function_absorb(&into->arena, sum, &copy, &mismatch));
    }
    return NULL;
}
