/* Line contexts have no addresses, so a call is known by its caller's name and its location. */
#include "symbolize/contexts/missing_frames.h"

#include "binary/code_walk.h"
#include "support/base/limits.h"
#include "symbolize/contexts/tail_calls.h"
#include "unwind/counting/transitions.h"

/* What is known of the calls from one location to one callee, or to any: PC_NO_NAME. */
struct call {
    struct call_key {
        pc_name caller;
        struct profconv_location location;
        pc_name callee;
    } key;
    enum {
        SAMPLED = 1 << 0,
        INLINED = 1 << 1,
        IN_CODE = 1 << 2,
        UNKNOWN_TARGET = 1 << 3,
    } evidence;
};

static uint64_t call_hash(struct call_key key)
{
    return pc_hash_pair((uint64_t)key.caller << 32 | key.callee, pc_location_order(key.location));
}
PC_DEFINE_TABLE(calls, struct call, call_hash, PC_SAME_BYTES);

struct pc_missing_frames {
    struct pc_generator *generator;
    struct calls calls;
    struct pc_map scopes;           /* whose inlined calls are in `calls` */
    struct pc_tail_calls *graph;    /* of names, and of indexes into `calls` */
    PC_VECTOR(pc_context) restored; /* for the contexts up to the highest that was asked for */
    struct pc_frame frames[PC_MAX_NESTING + 1];
};

void pc_missing_frames_destroy(struct pc_missing_frames *self)
{
    calls_deinit(&self->calls);
    pc_map_deinit(&self->scopes);
    pc_release_tail_calls(&self->graph);
    free(self->restored.items);
    free(self);
}

static struct call_key to_any_callee(struct call_key key)
{
    key.callee = PC_NO_NAME;
    return key;
}

static unsigned evidence_of(const struct pc_missing_frames *self, struct call_key key)
{
    const struct call *call = calls_find(&self->calls, key);
    return call ? call->evidence : 0;
}

static struct profconv_error *add_evidence(struct pc_missing_frames *self, struct call_key key,
                                           unsigned evidence)
{
    struct call *call = NULL;
    PC_TRY(calls_insert(&self->calls, key, &call));
    call->evidence |= evidence;
    return NULL;
}

/* PC_NO_NAME for a function that no context or sampled call has. */
static pc_name known_name(const struct pc_missing_frames *self, struct pc_text text)
{
    pc_name name = 0;
    text = pc_source_function_name(self->generator->session, text);
    return pc_names_find(self->generator->names, text, &name) ? name : PC_NO_NAME;
}

static struct call_key call_from(const struct pc_missing_frames *self, const struct pc_scope *scope,
                                 struct pc_position position, pc_name callee)
{
    return (struct call_key){known_name(self, scope->name),
                             pc_base_location(self->generator, scope, position), callee};
}

static struct profconv_error *add_inlined_calls(struct pc_missing_frames *self,
                                                const struct pc_scope *scope)
{
    for (; scope && scope->caller; scope = scope->caller) {
        struct pc_map_entry *entry = NULL;
        PC_TRY(pc_map_insert(&self->scopes, (uintptr_t)scope, &entry));
        if (entry->value++)
            break;
        pc_name callee = known_name(self, scope->name);
        PC_TRY(
            add_evidence(self, call_from(self, scope->caller, scope->call_site, callee), INLINED));
    }
    return NULL;
}

static struct profconv_error *add_to_graph(struct pc_missing_frames *self, struct call_key key)
{
    struct call *any = NULL;
    PC_TRY(calls_insert(&self->calls, to_any_callee(key), &any));
    return pc_tail_calls_add_call(self->graph, (uint64_t)(any - self->calls.items), key.callee);
}

static struct profconv_error *add_sampled_branch(struct pc_missing_frames *self, size_t index)
{
    struct pc_generator *generator = self->generator;
    const struct pc_sampled_pair *branch = &generator->sampled.branches.distinct.items[index];
    const struct pc_instruction *source = branch->from_instruction;
    if (generator->callees[index] == PC_NO_NAME || !source || source->class == PC_RETURN)
        return NULL;
    struct pc_span span;
    PC_TRY(pc_binary_span_at(generator->binary, source->address, &span));
    if (!span.scope)
        return NULL;
    PC_TRY(add_inlined_calls(self, span.scope));
    pc_name callee = 0;
    PC_TRY(pc_function_name(generator, pc_name_text(generator->names, generator->callees[index]),
                            &callee));
    struct call_key key = call_from(self, span.scope, span.position, callee);
    PC_TRY(add_evidence(self, key, SAMPLED));
    if (source->class == PC_CALL)
        return add_to_graph(self, key);
    const struct pc_scope *outermost = span.scope;
    while (outermost->caller)
        outermost = outermost->caller;
    pc_name jumper = 0;
    PC_TRY(pc_function_name(generator, outermost->name, &jumper));
    return pc_tail_calls_add_jump(self->graph, source->address, jumper, callee);
}

static struct profconv_error *add_call_instruction(struct pc_missing_frames *self,
                                                   const struct pc_instruction *call)
{
    const struct profconv_binary *binary = self->generator->binary;
    const struct pc_function_range *target = NULL;
    struct pc_span span;
    PC_TRY(pc_binary_span_at(binary, call->address, &span));
    if (!span.scope)
        return NULL;
    PC_TRY(add_inlined_calls(self, span.scope));
    if (call->is_direct)
        PC_TRY(pc_binary_range_at(binary, pc_direct_target(*call), &target));
    /* A stub may lead anywhere, and the frames of code with several names may have any of them. */
    bool is_known =
        target && !target->function->is_from_symbols && !target->function->is_mismatched;
    struct call_key key =
        call_from(self, span.scope, span.position,
                  is_known ? known_name(self, target->function->name) : PC_NO_NAME);
    PC_TRY(add_evidence(self, key, IN_CODE));
    if (key.callee != PC_NO_NAME)
        PC_TRY(add_to_graph(self, key));
    return add_evidence(self, to_any_callee(key), is_known ? IN_CODE : UNKNOWN_TARGET);
}

static struct profconv_error *add_calls_in_range(struct pc_missing_frames *self,
                                                 const struct pc_function_range *range)
{
    struct pc_code_walk walk;
    PC_TRY(pc_code_walk_start(&walk, self->generator->binary, range->start));
    while (walk.at && walk.at->address < range->end) {
        if (walk.at->class == PC_CALL)
            PC_TRY(add_call_instruction(self, walk.at));
        /* One more step might decode the next function for nothing. */
        if (walk.at->size >= range->end - walk.at->address)
            break;
        PC_TRY(pc_code_walk_next(&walk));
    }
    return NULL;
}

/* The call that leads to a context which has a caller. */
static struct call_key call_into(const struct pc_contexts *tree, pc_context context)
{
    struct pc_context_key key = pc_context_node(tree, context)->key;
    return (struct call_key){pc_context_node(tree, key.caller)->key.name, key.call_site, key.name};
}

static bool has_caller(const struct pc_contexts *tree, pc_context context)
{
    return pc_context_node(tree, context)->key.caller != PC_NO_CONTEXT;
}

/* A call that lasts long is seldom among the branches. Only its caller's code tells where it went.
 */
static struct profconv_error *add_unsampled_calls(struct pc_missing_frames *self)
{
    const struct pc_generator *generator = self->generator;
    const struct pc_contexts *tree = &generator->draft.tree;
    PC_FREED bool *is_wanted = NULL;
    PC_TRY(pc_new(&is_wanted, pc_names_count(generator->names)));
    for (pc_context id = 1; id <= tree->count; id++) {
        if (!has_caller(tree, id) || evidence_of(self, call_into(tree, id)))
            continue;
        pc_context caller = pc_context_node(tree, id)->key.caller;
        while (has_caller(tree, caller) && evidence_of(self, call_into(tree, caller)) == INLINED)
            caller = pc_context_node(tree, caller)->key.caller;
        is_wanted[pc_context_node(tree, caller)->key.name] = true;
    }
    size_t count = 0;
    const struct pc_binary_function *const *functions =
        pc_binary_functions(generator->binary, &count);
    for (size_t i = 0; i < count; i++) {
        pc_name name = known_name(self, functions[i]->name);
        for (size_t k = 0; name != PC_NO_NAME && is_wanted[name] && k < functions[i]->range_count;
             k++)
            PC_TRY(add_calls_in_range(self, functions[i]->ranges[k]));
    }
    return NULL;
}

struct profconv_error *pc_missing_frames_create(struct pc_generator *generator,
                                                const struct pc_runs *runs,
                                                struct pc_missing_frames **ret)
{
    PC_OWNED(missing_frames) struct pc_missing_frames *self = NULL;
    PC_TRY(pc_new(&self, 1));
    self->generator = generator;
    PC_TRY(pc_vector_push(&self->restored, PC_NO_CONTEXT));
    PC_TRY(pc_tail_calls_create(pc_number_or(generator->options->max_tail_call_depth, UINT64_MAX),
                                &self->graph));
    for (size_t i = 0; i < runs->count; i++)
        PC_TRY(add_inlined_calls(self, runs->items[i].scope));
    for (size_t i = 0; i < generator->sampled.branches.distinct.count; i++)
        PC_TRY(add_sampled_branch(self, i));
    PC_TRY(add_unsampled_calls(self));
    *ret = pc_take(&self);
    return NULL;
}

/* Interns a call as the unwinder would have. */
static struct profconv_error *intern_call(struct pc_missing_frames *self,
                                          struct pc_context_key call, pc_context *ret)
{
    struct pc_generator *generator = self->generator;
    struct pc_contexts *tree = &generator->draft.tree;
    bool is_full = pc_context_node(tree, call.caller)->depth == PC_MAX_NESTING;
    if (!is_full && !pc_may_shorten(generator, call))
        return pc_context_intern(tree, call, ret);
    size_t depth = pc_context_frames(tree, call.caller, self->frames);
    self->frames[depth - 1].location = call.call_site;
    self->frames[depth] = (struct pc_frame){.name = call.name};
    return pc_intern_shortened(generator, self->frames + is_full, depth + 1 - is_full, ret);
}

/* Makes `call` start from a position in a scope that it led to. */
static struct profconv_error *go_through(struct pc_missing_frames *self,
                                         const struct pc_scope *scope, struct pc_position position,
                                         struct pc_context_key *call)
{
    if (scope->caller)
        PC_TRY(go_through(self, scope->caller, scope->call_site, call));
    struct pc_context_key step = *call;
    PC_TRY(pc_function_name(self->generator, scope->name, &step.name));
    call->call_site = pc_base_location(self->generator, scope, position);
    return intern_call(self, step, &call->caller);
}

/* The context's caller has been restored. */
static struct profconv_error *restore_last_call(struct pc_missing_frames *self, pc_context context,
                                                pc_context *ret)
{
    struct pc_contexts *tree = &self->generator->draft.tree;
    *ret = context;
    if (!has_caller(tree, context))
        return NULL;
    struct pc_context_key call = pc_context_node(tree, context)->key;
    struct call_key key = call_into(tree, context);
    const struct call *any =
        evidence_of(self, key) ? NULL : calls_find(&self->calls, to_any_callee(key));
    struct pc_jumps jumps = {0};
    if (any) {
        PC_TRY(pc_tail_calls_find(self->graph, (uint64_t)(any - self->calls.items), call.name,
                                  &jumps));
        if (!jumps.count && (any->evidence & (IN_CODE | UNKNOWN_TARGET)) == IN_CODE)
            return pc_context_intern(tree, (struct pc_context_key){.name = call.name}, ret);
    }
    if (!jumps.count && self->restored.items[call.caller] == call.caller)
        return NULL;
    call.caller = self->restored.items[call.caller];
    for (size_t i = 0; i < jumps.count; i++) {
        struct pc_span span;
        PC_TRY(pc_binary_span_at(self->generator->binary, jumps.addresses[i], &span));
        PC_TRY(go_through(self, span.scope, span.position, &call));
    }
    return intern_call(self, call, ret);
}

/* Callers have lower ids than their callees. */
struct profconv_error *pc_restore_frames(struct pc_missing_frames *self, pc_context context,
                                         pc_context *ret)
{
    while (self->restored.count <= context) {
        PC_TRY(restore_last_call(self, (pc_context)self->restored.count, ret));
        PC_TRY(pc_vector_push(&self->restored, *ret));
    }
    *ret = self->restored.items[context];
    return NULL;
}
