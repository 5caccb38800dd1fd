#include "model/samples/draft.h"

#include "model/samples/function_sum.h"
#include "model/saturation.h"
#include "model/table_prefetch.h"

/* Most functions have no more, and searching them is cheaper than a large table's cache miss. */
enum { FIRST_LINES = 16 };

void pc_sample_draft_deinit(struct pc_sample_draft *draft)
{
    pc_arena_deinit(&draft->arena);
    pc_contexts_deinit(&draft->tree);
    free(draft->functions.items);
    pc_drafted_lines_deinit(&draft->later_lines);
    free(draft->targets.items);
    free(draft->vtables.items);
}

struct profconv_error *pc_sample_draft_open(struct pc_sample_draft *draft, pc_context function)
{
    PC_TRY(pc_vector_extend_to(&draft->functions, function + 1));
    pc_drafted(draft, function)->exists = true;
    return NULL;
}

struct profconv_error *pc_sample_draft_open_callee(struct pc_sample_draft *draft,
                                                   struct pc_context_key key, pc_context *ret)
{
    PC_TRY(pc_context_intern(&draft->tree, key, ret));
    return pc_sample_draft_open(draft, *ret);
}

struct profconv_error *pc_sample_draft_reserve(struct pc_sample_draft *draft, pc_context function,
                                               uint32_t line_count)
{
    struct pc_drafted_function *drafted = pc_drafted(draft, function);
    if (line_count <= drafted->line_capacity)
        return NULL;
    uint32_t capacity = (uint32_t)pc_max(line_count, 2 * (size_t)drafted->line_capacity);
    struct pc_line *lines = NULL;
    PC_TRY(pc_arena_new(&draft->arena, &lines, capacity));
    for (uint32_t i = 0; i < drafted->line_count; i++)
        lines[i] = drafted->lines[i];
    drafted->lines = lines;
    drafted->line_capacity = capacity;
    return NULL;
}

struct profconv_error *pc_sample_draft_line(struct pc_sample_draft *draft, pc_context function,
                                            struct profconv_location location, uint64_t **ret)
{
    struct pc_drafted_function *owner = pc_drafted(draft, function);
    uint32_t searched = (uint32_t)pc_min(owner->line_count, FIRST_LINES);
    uint32_t index = 0;
    while (index < searched && !PC_SAME_BYTES(owner->lines[index].location, location))
        index++;
    if (index == FIRST_LINES) {
        struct pc_drafted_line *line = NULL;
        PC_TRY(pc_drafted_lines_insert(&draft->later_lines,
                                       (struct pc_drafted_key){function, location, 0}, &line));
        index = line->index = line->index ? line->index : owner->line_count;
    }
    if (index == owner->line_count) {
        PC_TRY(pc_sample_draft_reserve(draft, function, index + 1));
        owner->lines[owner->line_count++].location = location;
    }
    *ret = &owner->lines[index].count;
    return NULL;
}

struct profconv_error *pc_sample_draft_add_to_line(struct pc_sample_draft *draft,
                                                   pc_context function,
                                                   struct profconv_location location,
                                                   uint64_t count)
{
    uint64_t *line = NULL;
    PC_TRY(pc_sample_draft_line(draft, function, location, &line));
    pc_add_weighted(line, count, 1, &draft->has_saturated);
    pc_add_weighted(&pc_drafted(draft, function)->total, count, 1, &draft->has_saturated);
    return NULL;
}

void pc_sample_draft_add_head(struct pc_sample_draft *draft, pc_context function, uint64_t count)
{
    pc_add_weighted(&pc_drafted(draft, function)->head, count, 1, &draft->has_saturated);
}

struct profconv_error *pc_sample_draft_add_target(struct pc_sample_draft *draft,
                                                  struct pc_drafted_key target, uint64_t count)
{
    PC_TRY(pc_sample_draft_add_to_line(draft, target.function, target.location, 0));
    return pc_vector_push(&draft->targets, {target, count});
}

struct profconv_error *pc_sample_draft_add_vtable(struct pc_sample_draft *draft,
                                                  struct pc_drafted_key vtable, uint64_t count)
{
    return pc_vector_push(&draft->vtables, {vtable, count});
}

/* The items of function f lie from ends[f - 1] up to ends[f]. */
struct grouped_targets {
    struct pc_call_target *items;
    uint32_t *ends;
};

struct sealing {
    struct pc_sample_draft *draft;
    struct pc_samples *samples;
    struct grouped_targets targets, vtables;
};

/* Frees `drafted`. */
static struct profconv_error *group_targets(const struct sealing *job, pc_drafted_targets *drafted,
                                            struct grouped_targets *ret)
{
    size_t function_count = job->draft->functions.count;
    if (drafted->count > UINT32_MAX)
        return pc_error(LIMIT, "a profile has more than 2^32 call targets");
    PC_TRY(pc_arena_new(&job->samples->arena, &ret->items, drafted->count));
    for (size_t i = 0; i < drafted->count; i++)
        ret->ends[drafted->items[i].key.function + 1]++;
    for (size_t id = 1; drafted->count && id < function_count; id++)
        ret->ends[id] += ret->ends[id - 1];
    for (size_t i = 0; i < drafted->count; i++) {
        struct pc_drafted_key key = drafted->items[i].key;
        ret->items[ret->ends[key.function]++] =
            (struct pc_call_target){key.location, drafted->items[i].count, key.name};
    }
    free(drafted->items);
    *drafted = (pc_drafted_targets){0};
    return NULL;
}

/* `function` has its name, and its inlinees with their totals, already. */
static struct profconv_error *complete(const struct sealing *job, pc_context id,
                                       struct profconv_function *function)
{
    const struct pc_drafted_function *drafted = pc_drafted(job->draft, id);
    struct pc_arena *arena = &job->samples->arena;
    struct pc_calls calls = {
        .targets = job->targets.items + job->targets.ends[id - 1],
        .target_count = job->targets.ends[id] - job->targets.ends[id - 1],
        .vtables = job->vtables.items + job->vtables.ends[id - 1],
        .vtable_count = job->vtables.ends[id] - job->vtables.ends[id - 1],
    };
    function->attributes = drafted->attributes;
    function->checksum = drafted->checksum;
    function->lines = drafted->lines;
    function->line_count = drafted->line_count;
    pc_add_weighted(&function->total, drafted->total, 1, &job->draft->has_saturated);
    PC_TRY(pc_function_set_head(arena, function, drafted->head));
    PC_TRY(pc_function_set_calls(arena, function, calls));
    struct pc_adder adder = pc_absorbing_adder(arena);
    PC_TRY(pc_adder_normalize(&adder, function));
    job->draft->has_saturated |= adder.losses.saturated;
    return NULL;
}

static struct profconv_error *seal_contexts(const struct sealing *job)
{
    job->samples->contexts = job->draft->tree;
    job->draft->tree = (struct pc_contexts){0};
    size_t count = job->draft->functions.count;
    size_t existing = 0;
    for (pc_context id = 1; id < count; id++)
        existing += pc_drafted(job->draft, id)->exists;
    PC_TRY(pc_samples_reserve(job->samples, existing));
    for (pc_context id = 1; id < count; id++) {
        struct profconv_function *function = NULL;
        pc_context ahead = (pc_context)pc_min(id + PC_PREFETCH_DISTANCE, count - 1);
        pc_prefetch_slot(&job->samples->functions.slots, (uint32_t)pc_hash_u64(ahead));
        pc_prefetch(pc_drafted(job->draft, ahead)->lines);
        if (!pc_drafted(job->draft, id)->exists)
            continue;
        PC_TRY(pc_samples_function(job->samples, id, &function));
        PC_TRY(complete(job, id, function));
    }
    return NULL;
}

struct inlinee_links {
    pc_context first, next;
    uint32_t count;
};

static struct profconv_error *seal_with_inlinees(const struct sealing *job,
                                                 const struct inlinee_links *links, pc_context id,
                                                 struct profconv_function *function)
{
    if (links[id].count)
        PC_TRY(pc_arena_new(&job->samples->arena, &function->inlinees, links[id].count));
    for (pc_context next = links[id].first; next != PC_NO_CONTEXT; next = links[next].next) {
        struct pc_context_key key = pc_context_node(&job->draft->tree, next)->key;
        struct profconv_function *inlinee = &function->inlinees[function->inlinee_count++];
        inlinee->name = key.name;
        inlinee->location = key.call_site;
        PC_TRY(seal_with_inlinees(job, links, next, inlinee));
        pc_add_weighted(&function->total, inlinee->total, 1, &job->draft->has_saturated);
    }
    return complete(job, id, function);
}

static struct profconv_error *seal_nested(const struct sealing *job)
{
    const struct pc_contexts *tree = &job->draft->tree;
    PC_FREED struct inlinee_links *links = NULL;
    PC_TRY(pc_new(&links, tree->count + 1));
    for (pc_context id = (pc_context)tree->count; id != PC_NO_CONTEXT; id--) {
        struct inlinee_links *inliner = &links[pc_context_node(tree, id)->key.caller];
        links[id].next = inliner->first;
        inliner->first = id;
        inliner->count++;
    }
    for (pc_context id = links[PC_NO_CONTEXT].first; id != PC_NO_CONTEXT; id = links[id].next) {
        struct profconv_function *function = NULL;
        pc_context context = PC_NO_CONTEXT;
        PC_TRY(
            pc_context_intern(&job->samples->contexts, pc_context_node(tree, id)->key, &context));
        PC_TRY(pc_samples_function(job->samples, context, &function));
        PC_TRY(seal_with_inlinees(job, links, id, function));
    }
    return NULL;
}

struct profconv_error *pc_sample_draft_seal(struct pc_sample_draft *draft,
                                            struct pc_samples *samples)
{
    PC_FREED uint32_t *ends = NULL;
    size_t end_count = draft->functions.count + 1;
    PC_TRY(pc_new(&ends, 2 * end_count));
    struct sealing job = {draft, samples, {.ends = ends}, {.ends = ends + end_count}};
    pc_drafted_lines_deinit(&draft->later_lines);
    pc_arena_adopt(&samples->arena, &draft->arena);
    PC_TRY(group_targets(&job, &draft->targets, &job.targets));
    PC_TRY(group_targets(&job, &draft->vtables, &job.vtables));
    PC_TRY(samples->has_contexts ? seal_contexts(&job) : seal_nested(&job));
    samples->has_saturated_unheard = draft->has_saturated;
    return NULL;
}
