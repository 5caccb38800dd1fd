/* Line profiles without contexts, where inlined code is nested in the function that holds it. */
#include "symbolize/gcc/functions.h"
#include "symbolize/generator.h"
#include "symbolize/vtables.h"

static struct profconv_error *name_scope(struct pc_generator *generator,
                                         const struct pc_scope *scope, uint64_t address,
                                         pc_name *ret)
{
    const struct pc_function_range *range = NULL;
    if (generator->uses_gcc_functions && !scope->caller)
        PC_TRY(pc_binary_range_at(generator->binary, address, &range));
    return pc_function_name(
        generator, range ? pc_gcc_function_of(generator->binary, range).name : scope->name, ret);
}

/* `opened` remembers the function of each scope. `address` is one of the scope's. */
static struct profconv_error *open_scope(struct pc_generator *generator, struct pc_map *opened,
                                         const struct pc_scope *scope, uint64_t address,
                                         pc_context *ret)
{
    if (generator->uses_gcc_functions && pc_is_rejoined_part(scope))
        return open_scope(generator, opened, scope->caller, address, ret);
    struct pc_map_entry *known = pc_map_find(opened, (uintptr_t)scope);
    if (known) {
        *ret = (pc_context)known->value;
        return NULL;
    }
    struct pc_context_key key = {0};
    if (scope->caller) {
        PC_TRY(open_scope(generator, opened, scope->caller, address, &key.caller));
        key.call_site = pc_base_location(generator, scope->caller, scope->call_site);
    }
    PC_TRY(name_scope(generator, scope, address, &key.name));
    PC_TRY(pc_sample_draft_open_callee(&generator->draft, key, ret));
    PC_TRY(pc_map_add(opened, (uintptr_t)scope, &known));
    known->value = *ret;
    return NULL;
}

struct line_counting {
    struct pc_generator *generator;
    struct pc_map *opened;
};

static struct profconv_error *count_runs(void *data, const struct pc_runs *runs)
{
    const struct line_counting *job = data;
    struct pc_generator *generator = job->generator;
    pc_context function = PC_NO_CONTEXT;
    /* Few scopes reach into another batch, and a small table stays in the cache. */
    pc_map_clear(job->opened);
    for (size_t i = 0; i < runs->count; i++) {
        const struct pc_run *run = &runs->items[i];
        if (i == 0 || run->scope != run[-1].scope)
            PC_TRY(open_scope(generator, job->opened, run->scope, run->address, &function));
        PC_TRY(pc_count_line(generator, function, run, run->count));
        pc_add_count(&pc_drafted(&generator->draft, function)->total,
                     pc_saturating_multiply(run->count, run->bytes));
    }
    return NULL;
}

static struct profconv_error *count_lines(struct pc_generator *generator, struct pc_map *opened)
{
    PC_CLEANUP(pc_disjoint_ranges_deinit) struct pc_disjoint_ranges disjoint = {0};
    PC_TRY(pc_cut_sampled_code(generator, &disjoint));
    return pc_disjoint_ranges_visit(generator->session, generator->binary, &disjoint, count_runs,
                                    &(struct line_counting){generator, opened});
}

/* Sets the function and location of `key`. The function stays PC_NO_CONTEXT without frames. */
static struct profconv_error *locate(struct pc_generator *generator, struct pc_map *opened,
                                     uint64_t address, struct pc_drafted_key *key)
{
    struct pc_span span;
    PC_TRY(pc_binary_span_at(generator->binary, address, &span));
    if (!span.scope)
        return NULL;
    key->location = pc_base_location(generator, span.scope, span.position);
    return open_scope(generator, opened, span.scope, address, &key->function);
}

static struct profconv_error *count_line_calls(struct pc_generator *generator,
                                               struct pc_map *opened)
{
    for (size_t i = 0; i < generator->sampled.branches.distinct.count; i++) {
        const struct pc_sampled_pair *branch = &generator->sampled.branches.distinct.items[i];
        struct pc_drafted_key target = {.name = generator->callees[i]};
        pc_context callee = PC_NO_CONTEXT;
        if (target.name == PC_NO_NAME)
            continue;
        PC_TRY(locate(generator, opened, branch->key.from, &target));
        if (target.function != PC_NO_CONTEXT)
            PC_TRY(pc_sample_draft_add_target(&generator->draft, target, branch->count));
        struct pc_context_key key = {0};
        PC_TRY(pc_function_name(generator, pc_name_text(generator->names, target.name), &key.name));
        PC_TRY(pc_sample_draft_open_callee(&generator->draft, key, &callee));
        pc_add_count(&pc_drafted(&generator->draft, callee)->head, branch->count);
    }
    return NULL;
}

static struct profconv_error *count_vtables(struct pc_generator *generator, struct pc_map *opened)
{
    PC_CLEANUP(pc_vtable_loads_deinit) struct pc_vtable_loads loads = {0};
    PC_TRY(pc_vtable_loads_read(generator->session, generator->binary, generator->options, &loads));
    for (size_t i = 0; i < loads.count; i++) {
        struct pc_drafted_key vtable = {0};
        PC_TRY(locate(generator, opened, loads.items[i].key.address, &vtable));
        if (vtable.function == PC_NO_CONTEXT)
            continue;
        PC_TRY(pc_names_intern(generator->names, loads.items[i].key.vtable->name, &vtable.name));
        PC_TRY(pc_sample_draft_add_vtable(&generator->draft, vtable, loads.items[i].count));
    }
    return NULL;
}

struct profconv_error *pc_generate_flat_lines(struct pc_generator *generator)
{
    PC_CLEANUP(pc_map_deinit) struct pc_map opened = {0};
    PC_TRY(count_lines(generator, &opened));
    PC_TRY(count_line_calls(generator, &opened));
    return generator->options->data_access_trace ? count_vtables(generator, &opened) : NULL;
}
