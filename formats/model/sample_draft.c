#include "model/sample_draft.h"

/* Most functions have no more, and searching them is cheaper than a large table's cache miss. */
enum { FIRST_LINES = 16 };

void pc_sample_draft_deinit(struct pc_sample_draft *draft)
{
    pc_contexts_deinit(&draft->tree);
    free(draft->functions.items);
    pc_drafted_lines_deinit(&draft->later_lines);
    free(draft->targets.items);
    free(draft->vtables.items);
}

struct profconv_error *pc_sample_draft_open(struct pc_sample_draft *draft, pc_context function)
{
    if (function >= draft->functions.count)
        PC_TRY(pc_vector_append(&draft->functions, NULL, function + 1 - draft->functions.count));
    draft->functions.items[function].exists = true;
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
    struct pc_drafted_function *drafted = &draft->functions.items[function];
    if (line_count <= drafted->line_capacity)
        return NULL;
    uint32_t capacity = (uint32_t)pc_max(line_count, 2 * (size_t)drafted->line_capacity);
    struct pc_line *lines = NULL;
    PC_TRY(pc_arena_new(&draft->samples->arena, &lines, capacity));
    for (uint32_t i = 0; i < drafted->function.line_count; i++)
        lines[i] = drafted->function.lines[i];
    drafted->function.lines = lines;
    drafted->line_capacity = capacity;
    return NULL;
}

struct profconv_error *pc_sample_draft_line(struct pc_sample_draft *draft, pc_context function,
                                            struct profconv_location location, uint64_t **ret)
{
    struct profconv_function *owner = pc_drafted(draft, function);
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
    pc_add_count(line, count);
    pc_add_count(&pc_drafted(draft, function)->total, count);
    return NULL;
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

/* Gives each function its share of one array. */
static struct profconv_error *deal_out(struct pc_sample_draft *draft,
                                       const pc_drafted_targets *drafted, bool are_vtables)
{
    struct pc_arena *arena = &draft->samples->arena;
    PC_FREED size_t *ends = NULL;
    struct pc_target *all = NULL;
    PC_TRY(pc_new(&ends, draft->functions.count + 1));
    PC_TRY(pc_arena_new(arena, &all, drafted->count));
    for (size_t i = 0; i < drafted->count; i++)
        ends[drafted->items[i].key.function + 1]++;
    for (size_t id = 1; id < draft->functions.count; id++)
        ends[id] += ends[id - 1];
    for (size_t i = 0; i < drafted->count; i++) {
        struct pc_drafted_key key = drafted->items[i].key;
        all[ends[key.function]++] = (struct pc_target){key.location, drafted->items[i].count, key.name};
    }
    for (pc_context id = 1; id < draft->functions.count; id++) {
        struct pc_calls calls = pc_function_calls(pc_drafted(draft, id));
        *(are_vtables ? &calls.vtables : &calls.targets) = all + ends[id - 1];
        *(are_vtables ? &calls.vtable_count : &calls.target_count) = (uint32_t)(ends[id] - ends[id - 1]);
        PC_TRY(pc_function_set_calls(arena, pc_drafted(draft, id), calls));
    }
    return NULL;
}

static struct profconv_error *add_top_level(struct pc_samples *samples, pc_context context,
                                            struct profconv_function *function)
{
    struct profconv_function *added = NULL;
    PC_TRY(pc_function_normalize(&samples->arena, function));
    PC_TRY(pc_samples_function(samples, context, &added));
    function->name = added->name;
    *added = *function;
    return NULL;
}

static struct profconv_error *seal_contexts(struct pc_sample_draft *draft)
{
    draft->samples->contexts = draft->tree;
    draft->tree = (struct pc_contexts){0};
    for (pc_context id = 1; id < draft->functions.count; id++) {
        if (draft->functions.items[id].exists)
            PC_TRY(add_top_level(draft->samples, id, pc_drafted(draft, id)));
    }
    return NULL;
}

/* Hands a function whose own inlinees have all arrived to its inliner. */
static struct profconv_error *add_inlinee(struct pc_sample_draft *draft, struct pc_context_key key,
                                          struct profconv_function *function)
{
    struct profconv_function *inliner = pc_drafted(draft, key.caller);
    PC_TRY(pc_function_normalize(&draft->samples->arena, function));
    function->name = key.name;
    function->location = key.call_site;
    inliner->inlinees[inliner->inlinee_count++] = *function;
    pc_add_count(&inliner->total, function->total);
    return NULL;
}

static struct profconv_error *seal_nested(struct pc_sample_draft *draft)
{
    struct pc_samples *samples = draft->samples;
    for (size_t i = 0; i < draft->tree.count; i++)
        pc_drafted(draft, draft->tree.items[i].key.caller)->inlinee_count++;
    for (pc_context id = 1; id <= draft->tree.count; id++) {
        struct profconv_function *function = pc_drafted(draft, id);
        if (function->inlinee_count)
            PC_TRY(pc_arena_new(&samples->arena, &function->inlinees, function->inlinee_count));
        function->inlinee_count = 0;
    }
    for (pc_context id = (pc_context)draft->tree.count; id != PC_NO_CONTEXT; id--) {
        struct pc_context_key key = pc_context_node(&draft->tree, id)->key;
        pc_context context = PC_NO_CONTEXT;
        if (key.caller != PC_NO_CONTEXT) {
            PC_TRY(add_inlinee(draft, key, pc_drafted(draft, id)));
        } else {
            PC_TRY(pc_context_intern(&samples->contexts, key, &context));
            PC_TRY(add_top_level(samples, context, pc_drafted(draft, id)));
        }
    }
    return NULL;
}

struct profconv_error *pc_sample_draft_seal(struct pc_sample_draft *draft)
{
    pc_drafted_lines_deinit(&draft->later_lines);
    PC_TRY(deal_out(draft, &draft->targets, false));
    if (draft->vtables.count)
        PC_TRY(deal_out(draft, &draft->vtables, true));
    return draft->samples->has_contexts ? seal_contexts(draft) : seal_nested(draft);
}
