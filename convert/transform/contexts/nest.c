/* Contexts become inlinees. */
#include "support/base/limits.h"
#include "transform/contexts/context_tree.h"
#include "transform/contexts/layout.h"

struct nesting {
    struct pc_context_tree tree;
    struct pc_samples_filler filler;
    bool merged_bases;
    pc_node_list children; /* of all nodes on the way to the present one */
    PC_VECTOR(bool) gone;  /* for one caller: its lines, then its call targets */
};

static void nesting_deinit(struct nesting *self)
{
    pc_context_tree_deinit(&self->tree);
    pc_samples_filler_deinit(&self->filler);
    free(self->children.items);
    free(self->gone.items);
}

/* The calls that an inlinee stands for come off the caller's line, and a line left at 0 goes. */
static void take_off_call(struct profconv_function *caller, const struct profconv_function *inlinee,
                          bool *gone)
{
    pc_add_count(&caller->total, inlinee->total);
    struct pc_line *line = pc_function_line(caller, inlinee->location);
    if (!line)
        return;
    const struct pc_call_target *target =
        pc_function_target(caller, inlinee->location, inlinee->name);
    if (target) {
        uint64_t calls = pc_min(target->count, line->count);
        line->count -= calls;
        caller->total = pc_saturating_subtract(caller->total, calls);
        gone[caller->line_count + (target - caller->linkage->calls.targets)] = true;
    }
    gone[line - caller->lines] = line->count == 0;
}

static struct profconv_error *remove_gone(struct pc_arena *arena, struct profconv_function *caller,
                                          const bool *gone)
{
    struct pc_calls calls = pc_function_calls(caller);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < calls.target_count; i++) {
        const struct pc_line *line = pc_function_line(caller, calls.targets[i].location);
        if (!gone[caller->line_count + i] && !gone[line - caller->lines])
            calls.targets[kept++] = calls.targets[i];
    }
    calls.target_count = kept;
    kept = 0;
    for (uint32_t i = 0; i < caller->line_count; i++) {
        if (!gone[i])
            caller->lines[kept++] = caller->lines[i];
    }
    caller->line_count = kept;
    return pc_function_set_calls(arena, caller, calls);
}

static struct profconv_error *take_in(struct nesting *self, struct profconv_function *caller,
                                      const pc_node *callees, size_t count)
{
    struct pc_adder *adder = &self->filler.workers[0].adder;
    struct pc_arena *arena = adder->arena;
    struct profconv_function *inlinees = NULL;
    PC_TRY(pc_arena_new(arena, &inlinees, caller->inlinee_count + count));
    if (caller->inlinee_count)
        memcpy(inlinees, caller->inlinees, caller->inlinee_count * sizeof *inlinees);
    caller->inlinees = inlinees;

    self->gone.count = 0;
    PC_TRY(pc_vector_append(&self->gone, NULL,
                            (size_t)caller->line_count + pc_function_calls(caller).target_count));
    for (size_t i = 0; i < count; i++) {
        const struct pc_tree_node *callee = pc_tree_node(&self->tree, callees[i]);
        if (!callee->samples)
            continue;
        struct profconv_function *inlinee = &inlinees[caller->inlinee_count++];
        *inlinee = callee->samples->function;
        inlinee->location = callee->key.call_site;
        PC_TRY(pc_function_set_head(arena, inlinee, 0));
        inlinee->attributes |= self->merged_bases ? PROFCONV_DUPLICATED_INTO_BASE : 0;
        take_off_call(caller, inlinee, self->gone.items);
    }
    PC_TRY(remove_gone(arena, caller, self->gone.items));
    return pc_adder_normalize(adder, caller);
}

static bool fits_depth(const struct profconv_function *function, size_t levels)
{
    for (uint32_t i = 0; i < function->inlinee_count && levels; i++) {
        if (!fits_depth(&function->inlinees[i], levels - 1))
            return false;
    }
    return levels > 0;
}

static struct profconv_error *nest_below(struct nesting *self, pc_node node, size_t depth)
{
    struct pc_node_samples *caller = pc_tree_node(&self->tree, node)->samples;
    if (caller && !fits_depth(&caller->function, PC_MAX_NESTING + 1 - depth))
        return pc_error(LIMIT, "nesting would exceed the limit of %d levels; keep the contexts",
                        PC_MAX_NESTING);
    size_t first = self->children.count;
    PC_TRY(pc_tree_children(&self->tree, node, &self->children));
    size_t end = self->children.count;
    for (size_t i = first; i < end; i++) {
        pc_node child = self->children.items[i];
        PC_TRY(nest_below(self, child, depth + 1));
        const struct pc_node_samples *callee = pc_tree_node(&self->tree, child)->samples;
        if (callee && (!caller || self->merged_bases))
            PC_TRY(pc_add_to_base(&self->filler, &callee->function));
    }
    self->children.count = first;
    return caller && end > first
               ? take_in(self, &caller->function, self->children.items + first, end - first)
               : NULL;
}

struct profconv_error *pc_nest(const struct profconv_session *session, struct pc_samples *samples,
                               bool merged_bases)
{
    if (!samples->has_contexts)
        return NULL;
    PC_CLEANUP(nesting_deinit) struct nesting self = {.merged_bases = merged_bases};
    PC_TRY(pc_context_tree_init(&self.tree, samples));
    PC_TRY(pc_samples_filler_init(&self.filler, session, samples));
    self.filler.workers[0].adder.takes_arrays = !merged_bases;
    samples->has_contexts = false;
    PC_TRY(nest_below(&self, PC_ROOT, 0));
    return pc_samples_filler_finish(&self.filler, NULL);
}
