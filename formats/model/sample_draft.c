#include "model/sample_draft.h"

void pc_sample_draft_deinit(struct pc_sample_draft *draft)
{
    pc_contexts_deinit(&draft->tree);
    free(draft->functions.items);
    pc_drafted_counts_deinit(&draft->lines);
    pc_drafted_counts_deinit(&draft->targets);
    pc_drafted_counts_deinit(&draft->vtables);
    *draft = (struct pc_sample_draft){0};
}

struct profconv_error *pc_sample_draft_open(struct pc_sample_draft *draft, pc_context function)
{
    if (function >= draft->functions.count)
        PC_TRY(pc_vector_append(&draft->functions, NULL, function + 1 - draft->functions.count));
    pc_drafted(draft, function)->exists = true;
    return NULL;
}

struct profconv_error *pc_sample_draft_open_callee(struct pc_sample_draft *draft, struct pc_context_key key,
                                            pc_context *ret)
{
    PC_TRY(pc_context_intern(&draft->tree, key, ret));
    return pc_sample_draft_open(draft, *ret);
}

struct profconv_error *pc_sample_draft_line(struct pc_sample_draft *draft, pc_context function,
                                     struct profconv_location location, uint64_t **ret)
{
    size_t old_count = draft->lines.count;
    struct pc_drafted_count *line = NULL;
    PC_TRY(pc_drafted_counts_insert(&draft->lines, (struct pc_drafted_key){function, location, 0},
                                  &line));
    *ret = &line->count;
    if (draft->lines.count == old_count)
        return NULL;
    struct pc_drafted_function *owner = pc_drafted(draft, function);
    struct profconv_location first = draft->lines.items[owner->first_line].key.location;
    if (owner->line_count++ == 0 || pc_location_order(location) < pc_location_order(first))
        owner->first_line = (uint32_t)old_count;
    return NULL;
}

struct profconv_error *pc_sample_draft_add_to_line(struct pc_sample_draft *draft, pc_context function,
                                            struct profconv_location location, uint64_t count)
{
    uint64_t *line = NULL;
    PC_TRY(pc_sample_draft_line(draft, function, location, &line));
    pc_add_count(line, count);
    pc_add_count(&pc_drafted(draft, function)->total, count);
    return NULL;
}

static struct profconv_error *add_count(struct pc_drafted_counts *counts, struct pc_drafted_key key,
                                        uint64_t count)
{
    struct pc_drafted_count *entry = NULL;
    PC_TRY(pc_drafted_counts_insert(counts, key, &entry));
    pc_add_count(&entry->count, count);
    return NULL;
}

struct profconv_error *pc_sample_draft_add_target(struct pc_sample_draft *draft, struct pc_drafted_key target,
                                           uint64_t count)
{
    PC_TRY(pc_sample_draft_add_to_line(draft, target.function, target.location, 0));
    return add_count(&draft->targets, target, count);
}

struct profconv_error *pc_sample_draft_add_vtable(struct pc_sample_draft *draft, struct pc_drafted_key vtable,
                                           uint64_t count)
{
    return add_count(&draft->vtables, vtable, count);
}

struct sealing {
    const struct pc_sample_draft *draft;
    const struct pc_contexts *tree;
    struct pc_samples *samples;
    struct sealed {
        struct profconv_function function;
        struct pc_calls calls;
    } *sealed;
};

static pc_context inliner_of(const struct sealing *job, pc_context function)
{
    return job->samples->has_contexts ? PC_NO_CONTEXT
                                      : pc_context_node(job->tree, function)->key.caller;
}

/* Gives an array room for as many items as were counted, and sets the count back for filling it. */
static struct profconv_error *make_room(struct pc_arena *arena, void *items, uint32_t *count,
                                        size_t item_size)
{
    size_t room = *count;
    *count = 0;
    return room ? pc_arena_store(arena, items, NULL, room, item_size) : NULL;
}

static struct profconv_error *lay_out(const struct sealing *job, pc_context id)
{
    const struct pc_drafted_function *drafted = pc_drafted(job->draft, id);
    struct profconv_function *function = &job->sealed[id].function;
    struct pc_calls *calls = &job->sealed[id].calls;
    struct pc_arena *arena = &job->samples->arena;
    function->name = pc_context_node(job->tree, id)->key.name;
    function->attributes = drafted->attributes;
    function->total = drafted->total;
    function->head = drafted->head;
    function->checksum = drafted->checksum;
    function->line_count = drafted->line_count;
    job->sealed[inliner_of(job, id)].function.inlinee_count++;
    PC_TRY(make_room(arena, &function->lines, &function->line_count, sizeof *function->lines));
    PC_TRY(make_room(arena, &calls->targets, &calls->target_count, sizeof *calls->targets));
    PC_TRY(make_room(arena, &calls->vtables, &calls->vtable_count, sizeof *calls->vtables));
    return make_room(arena, &function->inlinees, &function->inlinee_count, sizeof *function);
}

static struct pc_target as_target(const struct pc_drafted_count *entry)
{
    return (struct pc_target){entry->key.location, entry->count, entry->key.name};
}

static void deal_out_counts(const struct pc_sample_draft *draft, struct sealed *sealed)
{
    for (size_t i = 0; i < draft->lines.count; i++) {
        const struct pc_drafted_count *line = &draft->lines.items[i];
        struct profconv_function *function = &sealed[line->key.function].function;
        function->lines[function->line_count++] = (struct pc_line){line->key.location, line->count};
    }
    for (size_t i = 0; i < draft->targets.count; i++) {
        struct pc_calls *calls = &sealed[draft->targets.items[i].key.function].calls;
        calls->targets[calls->target_count++] = as_target(&draft->targets.items[i]);
    }
    for (size_t i = 0; i < draft->vtables.count; i++) {
        struct pc_calls *calls = &sealed[draft->vtables.items[i].key.function].calls;
        calls->vtables[calls->vtable_count++] = as_target(&draft->vtables.items[i]);
    }
}

/* Hands a function whose inlinees have all arrived to its inliner, or to the profile. */
static struct profconv_error *place(const struct sealing *job, pc_context id)
{
    struct pc_samples *samples = job->samples;
    struct pc_context_key key = pc_context_node(job->tree, id)->key;
    struct profconv_function *function = &job->sealed[id].function;
    PC_TRY(pc_function_set_calls(&samples->arena, function, job->sealed[id].calls));
    PC_TRY(pc_function_normalize(&samples->arena, function));
    if (inliner_of(job, id) != PC_NO_CONTEXT) {
        struct profconv_function *inliner = &job->sealed[key.caller].function;
        function->location = key.call_site;
        inliner->inlinees[inliner->inlinee_count++] = *function;
        pc_add_count(&inliner->total, function->total);
        return NULL;
    }
    struct profconv_function *top_level = NULL;
    if (!samples->has_contexts)
        PC_TRY(pc_context_intern(&samples->contexts, key, &id));
    PC_TRY(pc_samples_function(samples, id, &top_level));
    *top_level = *function;
    return NULL;
}

/* From the last id down, so that inlinees come before their inliners. */
static struct profconv_error *for_each_function(const struct sealing *job,
                                                struct profconv_error *(*step)(const struct sealing *, pc_context))
{
    for (pc_context id = (pc_context)job->draft->functions.count; id-- > 1;) {
        if (pc_drafted(job->draft, id)->exists)
            PC_TRY(step(job, id));
    }
    return NULL;
}

struct profconv_error *pc_sample_draft_seal(struct pc_sample_draft *draft, struct pc_samples *samples)
{
    PC_FREED struct sealed *sealed = NULL;
    PC_TRY(pc_new(&sealed, draft->functions.count));
    struct sealing job = {draft, &draft->tree, samples, sealed};
    if (samples->has_contexts) {
        samples->contexts = draft->tree;
        draft->tree = (struct pc_contexts){0};
        job.tree = &samples->contexts;
    }
    for (size_t i = 0; i < draft->targets.count; i++)
        sealed[draft->targets.items[i].key.function].calls.target_count++;
    for (size_t i = 0; i < draft->vtables.count; i++)
        sealed[draft->vtables.items[i].key.function].calls.vtable_count++;
    PC_TRY(for_each_function(&job, lay_out));
    deal_out_counts(draft, sealed);
    return for_each_function(&job, place);
}
