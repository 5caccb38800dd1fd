/* Probe profiles with one function for each calling context. The unwinder's contexts are stacks of
 * call instructions, and each call becomes the frames of its probe. */
#include "symbolize/contexts/sums.h"
#include "symbolize/contexts/tail_calls.h"

/* Adding the zeros of this many again costs less than remembering that they are there. */
enum { FEW_PROBES = 16 };

/* The frames of a stack of calls, as a list that runs from the innermost call outward. */
struct callers {
    uint32_t last; /* a link's index plus one; 0: there are no frames */
    bool is_cut;   /* frames were lost at a call without a probe */
};

struct link {
    const struct pc_probe *call;
    uint32_t previous;
};

/* The context of an instance, and the stack and function that it was worked out for. */
struct instance_context {
    size_t stack;
    const struct pc_binary_function *function;
    pc_context context;
    bool has_zeros;
};

struct job {
    struct pc_generator *generator;
    uint64_t base;
    struct pc_context_sums sums;
    struct pc_tail_calls *tail_calls; /* NULL: missing frames stay missing */
    const struct pc_probe **sources;  /* the call probe of each sampled branch */

    struct callers *stacks; /* for each stack of the address counts */
    PC_VECTOR(struct link) links;
    struct pc_map calls_without_probes;

    struct instance_context *instances; /* for each instance */
    struct pc_map filled;               /* functions and instances whose zeros are in the draft */
    PC_VECTOR(struct pc_frame) frames;

    size_t stack;                          /* that is being counted */
    const struct pc_function_range *range; /* of the address at hand; NULL outside functions */
    bool is_cut;
};

static void job_deinit(struct job *job)
{
    pc_context_sums_deinit(&job->sums);
    pc_release_tail_calls(&job->tail_calls);
    free(job->sources);
    free(job->stacks);
    free(job->links.items);
    pc_map_deinit(&job->calls_without_probes);
    free(job->instances);
    pc_map_deinit(&job->filled);
    free(job->frames.items);
}

static struct profconv_error *create_tail_calls(struct job *job)
{
    const struct pc_generator *generator = job->generator;
    const struct pc_sampled_pairs *branches = &generator->sampled.branches.distinct;
    PC_TRY(pc_tail_calls_create(pc_number_or(generator->options->max_tail_call_depth, UINT64_MAX),
                                &job->tail_calls));
    for (size_t i = 0; i < branches->count; i++) {
        const struct pc_sampled_pair *branch = &branches->items[i];
        if (!branch->from_instruction || !branch->from_range || !branch->to_range)
            continue;
        enum pc_instruction_class class = branch->from_instruction->class;
        uintptr_t from = (uintptr_t)branch->from_range->function;
        uintptr_t to = (uintptr_t)branch->to_range->function;
        if (class == PC_CALL)
            PC_TRY(pc_tail_calls_add_call(job->tail_calls, branch->key.from, to));
        else if (class == PC_DIRECT_JUMP || class == PC_INDIRECT_JUMP)
            PC_TRY(pc_tail_calls_add_jump(job->tail_calls, branch->key.from, from, to));
    }
    return NULL;
}

static struct profconv_error *prepare(struct job *job)
{
    const struct pc_generator *generator = job->generator;
    const struct pc_probes *probes = &generator->probes;
    const struct pc_sampled_pairs *ranges = &generator->sampled.ranges.distinct;
    const struct pc_sampled_pairs *branches = &generator->sampled.branches.distinct;
    PC_TRY(pc_context_sums_init(&job->sums, generator, probes->by_address.count));
    for (size_t i = 0; i < ranges->count; i++) {
        job->sums.spans[i].first = pc_probes_from(probes, ranges->items[i].key.from);
        job->sums.spans[i].end = pc_probes_from(probes, pc_range_end(ranges->items[i].key.to));
    }
    PC_TRY(pc_new(&job->sources, branches->count));
    for (size_t i = 0; i < branches->count; i++)
        job->sources[i] = pc_call_probe_at(probes, branches->items[i].key.from);
    if (!generator->options->no_missing_frames)
        PC_TRY(create_tail_calls(job));
    PC_TRY(pc_new(&job->stacks, pc_address_context_limit(generator->counts)));
    return pc_new(&job->instances, probes->instances.count);
}

/* The compiler cannot follow a context through a call without a probe, so it starts anew there. */
static struct profconv_error *add_call(struct job *job, struct callers *callers, uint64_t address)
{
    const struct pc_probe *probe = pc_call_probe_at(&job->generator->probes, address);
    if (probe) {
        PC_TRY(pc_vector_push(&job->links, {probe, callers->last}));
        callers->last = (uint32_t)job->links.count;
    } else if (callers->last) {
        struct pc_map_entry *entry = NULL;
        PC_TRY(pc_map_insert(&job->calls_without_probes, address, &entry));
        *callers = (struct callers){.is_cut = true};
    }
    return NULL;
}

static struct profconv_error *move_to(struct job *job, uint64_t address)
{
    if (job->range && job->range->start <= address && address < job->range->end)
        return NULL;
    return pc_binary_range_at(job->generator->binary, address, &job->range);
}

/* The callers of the address at hand, under a stack: its calls, and the tail calls after them. */
static struct profconv_error *find_callers(struct job *job, size_t stack, struct callers *ret)
{
    struct pc_jumps jumps = {0};
    *ret = job->stacks[stack];
    if (stack == PC_NO_CONTEXT || !job->tail_calls || !job->range)
        return NULL;
    uint64_t call = job->generator->counts->call_stacks.items[stack - 1].key.call + job->base;
    PC_TRY(pc_tail_calls_find(job->tail_calls, call, (uintptr_t)job->range->function, &jumps));
    for (size_t i = 0; i < jumps.count; i++)
        PC_TRY(add_call(job, ret, jumps.addresses[i]));
    return NULL;
}

static struct profconv_error *expand_stack(struct job *job, size_t stack)
{
    struct pc_call_list_key key = job->generator->counts->call_stacks.items[stack - 1].key;
    PC_TRY(move_to(job, key.call + job->base));
    PC_TRY(find_callers(job, key.callers, &job->stacks[stack]));
    return add_call(job, &job->stacks[stack], key.call + job->base);
}

/* Appends the frames of a probe in an instance, innermost first. *ret_whole is false where they end
 * at a lost call site. */
static struct profconv_error *push_frames(struct job *job, uint32_t index, uint32_t probe_index,
                                          bool *ret_whole)
{
    for (struct pc_frame frame = {.location.line = probe_index};;) {
        const struct pc_probe_instance *instance = &job->generator->probes.instances.items[index];
        PC_TRY(pc_instance_name(job->generator, index, &frame.name));
        PC_TRY(pc_vector_push(&job->frames, frame));
        *ret_whole = instance->caller == PC_NOT_INLINED;
        if (!pc_has_call_site(instance))
            return NULL;
        frame.location.line = instance->call_site;
        index = instance->caller;
    }
}

static struct profconv_error *intern_all_frames(struct job *job, uint32_t instance, pc_context *ret)
{
    struct callers callers;
    bool is_whole = true;
    PC_TRY(find_callers(job, job->stack, &callers));
    job->is_cut |= callers.is_cut;
    job->frames.count = 0;
    PC_TRY(push_frames(job, instance, 0, &is_whole));
    for (uint32_t link = callers.last; link && is_whole;
         link = job->links.items[link - 1].previous) {
        const struct pc_probe *call = job->links.items[link - 1].call;
        PC_TRY(push_frames(job, call->instance, call->location.line, &is_whole));
    }

    struct pc_frame *frames = job->frames.items;
    for (size_t low = 0, high = job->frames.count - 1; low < high; low++, high--) {
        struct pc_frame inner = frames[low];
        frames[low] = frames[high];
        frames[high] = inner;
    }
    return pc_intern_shortened(job->generator, frames, job->frames.count, ret);
}

/* Sets the instance's context under the stack at hand. Mostly it just extends its inliner's. */
static struct profconv_error *find_instance_context(struct job *job, uint32_t index)
{
    const struct pc_probe_instance *instance = &job->generator->probes.instances.items[index];
    struct instance_context *known = &job->instances[index];
    const struct pc_binary_function *function = job->range ? job->range->function : NULL;
    if (known->context != PC_NO_CONTEXT && known->stack == job->stack &&
        known->function == function)
        return NULL;
    *known = (struct instance_context){.stack = job->stack, .function = function};
    if (pc_has_call_site(instance)) {
        PC_TRY(find_instance_context(job, instance->caller));
        struct pc_context_key key = {
            job->instances[instance->caller].context, {instance->call_site, 0}, 0};
        PC_TRY(pc_instance_name(job->generator, index, &key.name));
        if (!pc_may_shorten(job->generator, key))
            return pc_context_intern(&job->generator->draft.tree, key, &known->context);
    }
    return intern_all_frames(job, index, &known->context);
}

static struct profconv_error *open_function(struct job *job, pc_context function, uint32_t instance)
{
    struct pc_generator *generator = job->generator;
    PC_TRY(pc_sample_draft_open(&generator->draft, function));
    pc_drafted(&generator->draft, function)->checksum =
        pc_instance_descriptor(&generator->probes, instance)->checksum;
    return NULL;
}

/* The function that a probe at `address` counts for. */
static struct profconv_error *open_probe(struct job *job, const struct pc_probe *probe,
                                         uint64_t address, pc_context *ret)
{
    struct pc_generator *generator = job->generator;
    PC_TRY(move_to(job, address));
    PC_TRY(find_instance_context(job, probe->instance));
    *ret = job->instances[probe->instance].context;
    PC_TRY(open_function(job, *ret, probe->instance));
    if (generator->probes.instances.items[probe->instance].caller != PC_NOT_INLINED)
        pc_drafted(&generator->draft, *ret)->attributes |= PROFCONV_WAS_INLINED;
    return NULL;
}

/* A count of 0 tells the compiler that a block is cold; no count, that it was optimized away. */
static struct profconv_error *add_zeros(struct job *job, pc_context function, uint32_t index)
{
    const struct pc_probes *probes = &job->generator->probes;
    const struct pc_probe_instance *instance = &probes->instances.items[index];
    if (instance->probe_count > FEW_PROBES) {
        struct pc_map_entry *filled = NULL;
        PC_TRY(pc_map_insert(&job->filled, (uint64_t)function << 32 | index, &filled));
        if (filled->value++)
            return NULL;
    }
    PC_TRY(pc_sample_draft_reserve(&job->generator->draft, function, instance->probe_count));
    for (uint32_t i = 0; i < instance->probe_count; i++)
        PC_TRY(pc_sample_draft_add_to_line(&job->generator->draft, function,
                                           probes->probes.items[instance->first_probe + i].location,
                                           0));
    return NULL;
}

/* An inlined call leaves no branch, so its callee's entry probe counts it. */
static struct profconv_error *count_entry(struct job *job, pc_context function, uint32_t instance,
                                          uint64_t count)
{
    struct pc_sample_draft *draft = &job->generator->draft;
    struct pc_context_key key = pc_context_node(&draft->tree, function)->key;
    uint32_t inliner = job->generator->probes.instances.items[instance].caller;
    pc_add_count(&pc_drafted(draft, function)->head, count);
    if (inliner == PC_NOT_INLINED || key.caller == PC_NO_CONTEXT)
        return NULL;
    PC_TRY(open_function(job, key.caller, inliner));
    PC_TRY(pc_sample_draft_add_to_line(draft, key.caller, key.call_site, count));
    return pc_sample_draft_add_target(
        draft, (struct pc_drafted_key){key.caller, key.call_site, key.name}, count);
}

static struct profconv_error *count_block(struct job *job, size_t rank)
{
    const struct pc_probes *probes = &job->generator->probes;
    const struct pc_probe *probe = pc_probe_in_order(probes, rank);
    uint64_t count = job->sums.counts[rank];
    pc_context function = PC_NO_CONTEXT;
    if (probe->type != PC_BLOCK_PROBE)
        return NULL;
    PC_TRY(open_probe(job, probe, probes->by_address.items[rank].key, &function));
    if (!job->instances[probe->instance].has_zeros)
        PC_TRY(add_zeros(job, function, probe->instance));
    job->instances[probe->instance].has_zeros = true;
    PC_TRY(pc_sample_draft_add_to_line(&job->generator->draft, function, probe->location, count));
    if (probe->location.line != PC_ENTRY_PROBE)
        return NULL;
    return count_entry(job, function, probe->instance, count);
}

static struct profconv_error *count_call(struct job *job, const struct pc_pair_count *entry)
{
    struct pc_generator *generator = job->generator;
    size_t branch = pc_sampled_index(&generator->sampled.branches, entry);
    const struct pc_probe *probe = job->sources[branch];
    pc_context function = PC_NO_CONTEXT;
    if (!probe)
        return NULL;
    PC_TRY(open_probe(job, probe, entry->key.from + job->base, &function));
    PC_TRY(pc_sample_draft_add_to_line(&generator->draft, function,
                                       (struct profconv_location){probe->location.line, 0},
                                       entry->count));
    struct pc_drafted_key target = {function, probe->location, generator->callees[branch]};
    return target.name == PC_NO_NAME
               ? NULL
               : pc_sample_draft_add_target(&generator->draft, target, entry->count);
}

static struct profconv_error *count_stack(struct job *job, size_t stack)
{
    job->stack = stack;
    job->is_cut = false;
    pc_context_sums_add_up(&job->sums, stack);
    for (size_t i = 0; i < job->sums.hits.count; i++)
        PC_TRY(count_block(job, job->sums.hits.items[i]));
    for (size_t i = 0; i < pc_group_size(&job->sums.branches, stack); i++)
        PC_TRY(count_call(job, pc_group_entry(&job->sums.branches, stack, i)));
    return NULL;
}

static int compare_addresses(const void *a, const void *b, void *unused)
{
    (void)unused;
    return PC_COMPARE(((const struct pc_map_entry *)a)->key, ((const struct pc_map_entry *)b)->key);
}

static void warn_of_cuts(struct job *job, uint64_t cut, uint64_t all)
{
    const struct profconv_session *session = job->generator->session;
    struct pc_map *calls = &job->calls_without_probes;
    pc_sort(calls->items, calls->count, sizeof *calls->items, compare_addresses, NULL);
    for (size_t i = 0; i < calls->count; i++)
        pc_detail(
            session,
            "Profile context truncated due to missing probe for call instruction at 0x%" PRIx64,
            calls->items[i].key);
    pc_warn_of_share(
        session, cut, all,
        "of profiled contexts are truncated due to missing probe for call instruction. "
        "Optimization drops some probes; the counts are kept, under shorter contexts.");
}

struct profconv_error *pc_generate_context_probes(struct pc_generator *generator)
{
    PC_CLEANUP(job_deinit) struct job job = {
        .generator = generator,
        .base = pc_address_base(generator->binary, generator->options),
    };
    uint64_t counted = 0;
    uint64_t cut = 0;
    PC_TRY(prepare(&job));
    for (size_t stack = 0; stack < pc_address_context_limit(generator->counts); stack++) {
        PC_TRY(pc_check_cancelled(generator->session));
        if (stack != PC_NO_CONTEXT)
            PC_TRY(expand_stack(&job, stack));
        if (!pc_groups_have_counts(&job.sums.ranges, &job.sums.branches, stack))
            continue;
        PC_TRY(count_stack(&job, stack));
        counted++;
        cut += job.is_cut;
    }
    warn_of_cuts(&job, cut, counted);
    return NULL;
}
