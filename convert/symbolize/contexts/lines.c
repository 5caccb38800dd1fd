/* Line profiles with one function for each calling context. The unwinder has already cut ranges
 * where their inline frames change, and put those frames into the contexts. */
#include "support/base/limits.h"
#include "symbolize/contexts/missing_frames.h"
#include "symbolize/contexts/sums.h"

struct job {
    struct pc_generator *generator;
    struct pc_runs runs;
    struct pc_context_sums sums;
    struct pc_missing_frames *missing_frames; /* NULL: they stay missing */
    struct pc_span *sources;                  /* for each sampled branch; zero until it is needed */
    struct pc_frame *frames;                  /* room for any context and one callee */

    /* One context can be reached both ways. The greater count gives it its attribute. */
    uint64_t inlined_count, called_count;
};

static void job_deinit(struct job *job)
{
    free(job->runs.items);
    pc_context_sums_deinit(&job->sums);
    pc_release_missing_frames(&job->missing_frames);
    free(job->sources);
    free(job->frames);
}

static struct profconv_error *prepare_lines(struct job *job)
{
    const struct pc_generator *generator = job->generator;
    const struct pc_sampled_pairs *ranges = &generator->sampled.ranges.distinct;
    const struct pc_sampled_pairs *branches = &generator->sampled.branches.distinct;
    PC_CLEANUP(pc_disjoint_ranges_deinit) struct pc_disjoint_ranges disjoint = {0};
    PC_TRY(pc_disjoint_ranges_add_sampled(&disjoint, &generator->sampled.ranges));
    PC_TRY(pc_disjoint_ranges_cut(&disjoint));
    PC_TRY(pc_disjoint_ranges_runs(generator->session, generator->binary, &disjoint, &job->runs));

    PC_TRY(pc_context_sums_init(&job->sums, generator, job->runs.count));
    for (size_t i = 0; i < ranges->count; i++) {
        struct pc_address_pair range = ranges->items[i].key;
        job->sums.spans[i].first = pc_count_below(job->runs.items, job->runs.count, range.from);
        job->sums.spans[i].end =
            pc_count_below(job->runs.items, job->runs.count, pc_range_end(range.to));
    }
    if (!generator->options->no_missing_frames && !generator->session->options.match_llvm)
        PC_TRY(pc_missing_frames_create(job->generator, &job->runs, &job->missing_frames));
    PC_TRY(pc_new(&job->sources, branches->count));
    return pc_new(&job->frames, PC_MAX_NESTING + 1);
}

/* Opens the function that counts for one of the unwinder's contexts. */
static struct profconv_error *open_function(struct job *job, pc_context context, pc_context *ret)
{
    *ret = context;
    if (job->missing_frames)
        PC_TRY(pc_restore_frames(job->missing_frames, context, ret));
    return pc_sample_draft_open(&job->generator->draft, *ret);
}

static void note_inlining(struct job *job, const struct pc_scope *scope, uint64_t count)
{
    if (scope)
        pc_add_count(scope->caller ? &job->inlined_count : &job->called_count, count);
}

static struct profconv_error *count_body(struct job *job, size_t context, pc_context function)
{
    pc_context_sums_add_up(&job->sums, context);
    for (size_t i = 0; i < job->sums.hits.count; i++) {
        const struct pc_run *run = &job->runs.items[job->sums.hits.items[i]];
        uint64_t count = job->sums.counts[job->sums.hits.items[i]];
        note_inlining(job, run->scope, count);
        PC_TRY(pc_count_line(job->generator, function, run, count));
        pc_add_count(&pc_drafted(&job->generator->draft, function)->total,
                     pc_saturating_multiply(count, run->instructions));
    }
    return NULL;
}

/* The context that gets the head count of a call. A context without one is taken for a call that
 * was not sampled, so it must be the one that the unwinder gave the callee's body: shortened, and
 * after a tail call without the frames of the function that jumped. LLVM takes neither step, and so
 * counts those calls twice. */
static struct profconv_error *callee_context(struct job *job, struct pc_context_key call,
                                             size_t branch, pc_context *ret)
{
    struct pc_generator *generator = job->generator;
    struct pc_sample_draft *draft = &generator->draft;
    const struct pc_scope *scope = job->sources[branch].scope;
    if (generator->session->options.match_llvm || call.caller == PC_NO_CONTEXT || !scope)
        return pc_context_intern(&draft->tree, call, ret);

    const struct pc_instruction *source =
        generator->sampled.branches.distinct.items[branch].from_instruction;
    bool is_tail_call = source && source->class != PC_CALL;
    if (!is_tail_call && !pc_may_shorten(generator, call))
        return pc_context_intern(&draft->tree, call, ret);
    size_t depth = pc_context_frames(&draft->tree, call.caller, job->frames);
    job->frames[depth - 1].location = call.call_site;
    if (is_tail_call)
        depth = pc_saturating_subtract(depth, scope->depth);
    job->frames[depth] = (struct pc_frame){.name = call.name};
    return pc_intern_shortened(generator, job->frames, depth + 1, ret);
}

static struct profconv_error *count_branch(struct job *job, const struct pc_pair_count *entry,
                                           pc_context unwound, pc_context function)
{
    struct pc_generator *generator = job->generator;
    size_t branch = pc_sampled_index(&generator->sampled.branches, entry);
    struct pc_span *source = &job->sources[branch];
    struct pc_context_key call = {.caller = unwound, .name = generator->callees[branch]};
    if (call.name == PC_NO_NAME && job->sums.hits.count)
        return NULL; /* the ranges have told whether the context was inlined */
    if (source->end == 0)
        PC_TRY(pc_binary_span_at(generator->binary,
                                 generator->sampled.branches.distinct.items[branch].key.from,
                                 source));
    note_inlining(job, source->scope, entry->count);
    if (call.name == PC_NO_NAME)
        return NULL;
    if (function != PC_NO_CONTEXT && source->scope) {
        struct pc_drafted_key target = {
            function, pc_base_location(generator, source->scope, source->position), call.name};
        PC_TRY(pc_sample_draft_add_target(&generator->draft, target, entry->count));
        call.call_site =
            pc_call_site(generator->session, generator->binary, source->scope, source->position);
    }
    pc_context callee = PC_NO_CONTEXT;
    PC_TRY(pc_function_name(generator, pc_name_text(generator->names, call.name), &call.name));
    PC_TRY(callee_context(job, call, branch, &callee));
    PC_TRY(open_function(job, callee, &callee));
    pc_add_count(&pc_drafted(&generator->draft, callee)->head, entry->count);
    return NULL;
}

static struct profconv_error *count_context(struct job *job, size_t context, pc_context unwound)
{
    pc_context function = PC_NO_CONTEXT;
    job->inlined_count = job->called_count = 0;
    if (unwound != PC_NO_CONTEXT) {
        PC_TRY(open_function(job, unwound, &function));
        PC_TRY(count_body(job, context, function));
    }
    for (size_t i = 0; i < pc_group_size(&job->sums.branches, context); i++)
        PC_TRY(
            count_branch(job, pc_group_entry(&job->sums.branches, context, i), unwound, function));
    if (function != PC_NO_CONTEXT && job->inlined_count > job->called_count)
        pc_drafted(&job->generator->draft, function)->attributes |= PROFCONV_WAS_INLINED;
    return NULL;
}

/* At least 1 for what is known to have run. */
static uint64_t estimate_entries(const struct pc_drafted_function *function)
{
    const struct pc_line *first = function->lines;
    if (function->line_count == 0)
        return 1;
    for (uint32_t i = 1; i < function->line_count; i++) {
        if (pc_location_order(function->lines[i].location) < pc_location_order(first->location))
            first = &function->lines[i];
    }
    return pc_max(first->count, function->total > 0);
}

/* Inlined calls leave no branch, so the callee's first line stands in for them. Callees come before
 * their callers, whose first line they may change. */
static struct profconv_error *infer_calls(struct pc_sample_draft *draft)
{
    for (pc_context id = (pc_context)draft->functions.count; id-- > 1;) {
        const struct pc_drafted_function *function = pc_drafted(draft, id);
        struct pc_context_key key = pc_context_node(&draft->tree, id)->key;
        if (!function->exists || function->head || key.caller == PC_NO_CONTEXT)
            continue;
        uint64_t count = estimate_entries(function);
        PC_TRY(pc_sample_draft_open(draft, key.caller));
        PC_TRY(pc_sample_draft_add_to_line(draft, key.caller, key.call_site, count));
        PC_TRY(pc_sample_draft_add_target(
            draft, (struct pc_drafted_key){key.caller, key.call_site, key.name}, count));
    }
    return NULL;
}

struct profconv_error *pc_generate_context_lines(struct pc_generator *generator)
{
    const struct pc_address_counts *counts = generator->counts;
    PC_CLEANUP(job_deinit) struct job job = {.generator = generator};
    PC_FREED pc_name *names = NULL;
    PC_FREED pc_context *functions = NULL;
    PC_TRY(pc_names_import_all(generator->names, &counts->names, &names));
    for (pc_name i = 0; i < pc_names_count(&counts->names); i++) {
        struct pc_text name = pc_name_text(&counts->names, i);
        if (name.bytes)
            PC_TRY(pc_function_name(generator, name, &names[i]));
    }
    PC_TRY(
        pc_contexts_import_all(&generator->draft.tree, &counts->line_contexts, names, &functions));
    PC_TRY(prepare_lines(&job));
    for (size_t context = 0; context < pc_address_context_limit(counts); context++) {
        PC_TRY(pc_check_cancelled(generator->session));
        if (pc_groups_have_counts(&job.sums.ranges, &job.sums.branches, context))
            PC_TRY(count_context(&job, context, functions[context]));
    }
    return infer_calls(&generator->draft);
}
