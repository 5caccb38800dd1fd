/* From a list of callers and an address to a context, remembering each stage on the way. */
#include "unwind/counting/contexts.h"

#include "binary/code_walk.h"
#include "model/table_prefetch.h"
#include "support/base/limits.h"
#include "unwind/counting/recursion.h"

/* The innermost frames that a context can have, leaving room for a callee's. */
#define MAX_FRAMES (PC_MAX_NESTING - 1)

/* Instructions of a run that were all inlined by the same calls. */
struct run_part {
    uint64_t first, last;
    const struct pc_scope *scope; /* NULL: they have no frames */
};

struct cut_run {
    struct pc_address_pair key;
    uint32_t first_part, part_count;
};
PC_DEFINE_TABLE(cut_runs, struct cut_run, pc_address_pair_hash, PC_SAME_BYTES);

struct site {
    uint64_t key; /* an address */
    const struct pc_scope *scope;
    struct pc_position position;
};
PC_DEFINE_TABLE(sites, struct site, pc_hash_u64, PC_SAME_VALUE);

/* What the debug information says of a transition. */
struct described_transition {
    const struct pc_scope *source; /* of the branch */
    uint32_t first_part;           /* in `parts` */
    uint32_t part_count : 31, is_described : 1;
};

/* The frames of a scope or a call, outermost first. */
struct frame_span {
    const struct pc_frame *frames; /* NULL: not known, or it has none */
    uint32_t count;
    struct profconv_location location; /* of the last one, which `frames` lacks */
};

struct named_scope {
    const struct pc_scope *key;
    const struct pc_frame *frames;
};
PC_DEFINE_TABLE(named_scopes, struct named_scope, pc_hash_pointer, PC_SAME_VALUE);

/* Counts wait here while their entries are fetched, since the tables outgrow every cache. */
struct waiting_counts {
    struct pc_pair_counts *table;
    struct pc_pair_count items[32];
    size_t count;
};

struct known_context {
    struct known_context_key {
        uint64_t callers;
        const struct pc_scope *scope;
    } key;
    uint64_t context;
};

static uint64_t known_context_hash(struct known_context_key key)
{
    return pc_hash_pair(key.callers, (uintptr_t)key.scope);
}
PC_DEFINE_TABLE(known_contexts, struct known_context, known_context_hash, PC_SAME_BYTES);

struct pc_context_counts {
    const struct profconv_session *session;
    const struct profconv_binary *binary;
    const struct pc_call_lists *lists;
    const struct pc_transitions *transitions;
    struct pc_address_counts *counts;
    uint64_t base, max_repeat, max_depth;

    struct cut_runs runs;
    PC_VECTOR(struct run_part) parts;                 /* of all runs */
    PC_VECTOR(struct described_transition) described; /* by transition */
    PC_VECTOR(struct frame_span) call_frames;         /* by list, of its innermost call */
    struct waiting_counts ranges, branches;
    struct sites sites;
    struct named_scopes scopes;
    struct known_contexts known;
    struct pc_arena arena;

    /* Filled from the end, since lists lead outwards. */
    union {
        struct pc_frame frames[MAX_FRAMES];
        uint64_t calls[MAX_FRAMES];
    };
    pc_context path[MAX_FRAMES]; /* for pc_context_intern_frames */
};

struct profconv_error *pc_context_counts_create(const struct profconv_session *session,
                                                const struct profconv_recording_options *options,
                                                const struct profconv_binary *binary,
                                                const struct pc_call_lists *lists,
                                                const struct pc_transitions *transitions,
                                                struct pc_address_counts *counts,
                                                struct pc_context_counts **ret)
{
    PC_TRY(pc_new(ret, 1));
    struct pc_context_counts *self = *ret;
    self->session = session;
    self->binary = binary;
    self->lists = lists;
    self->transitions = transitions;
    self->counts = counts;
    self->ranges.table = &counts->ranges;
    self->branches.table = &counts->branches;
    self->base = pc_address_base(binary, options);
    self->max_repeat = pc_number_or(options->max_recursion_length, UINT64_MAX);
    self->max_depth = pc_number_or(options->max_context_depth, UINT64_MAX);
    if (self->counts->form == PC_PROBE_CONTEXTS)
        self->max_depth =
            pc_min(self->max_depth, pc_number_or(options->max_call_stack_depth, UINT64_MAX));
    return NULL;
}

void pc_context_counts_destroy(struct pc_context_counts *self)
{
    cut_runs_deinit(&self->runs);
    free(self->parts.items);
    free(self->described.items);
    free(self->call_frames.items);
    sites_deinit(&self->sites);
    named_scopes_deinit(&self->scopes);
    known_contexts_deinit(&self->known);
    pc_arena_deinit(&self->arena);
    free(self);
}

static struct profconv_error *add_waiting(struct waiting_counts *waiting)
{
    size_t count = waiting->count;
    waiting->count = 0;
    for (size_t i = 0; i < count; i++)
        pc_prefetch_entry(waiting->table, pc_address_pair_hash(waiting->items[i].key));
    for (size_t i = 0; i < count; i++)
        PC_TRY(pc_count_pair(waiting->table, waiting->items[i].key, waiting->items[i].count));
    return NULL;
}

static struct profconv_error *count_soon(struct waiting_counts *waiting,
                                         struct pc_address_pair pair, uint64_t count)
{
    if (waiting->count == PC_COUNT_OF(waiting->items))
        PC_TRY(add_waiting(waiting));
    pc_prefetch_slot(&waiting->table->slots, (uint32_t)pc_address_pair_hash(pair));
    waiting->items[waiting->count++] = (struct pc_pair_count){pair, count};
    return NULL;
}

struct profconv_error *pc_context_counts_flush(struct pc_context_counts *self)
{
    known_contexts_clear(&self->known);
    self->call_frames.count = 0;
    PC_TRY(add_waiting(&self->ranges));
    return add_waiting(&self->branches);
}

static uint32_t line_offset(struct pc_position position)
{
    return position.line_offset & UINT16_MAX;
}

/* LLVM leaves the innermost names out, and so counts two functions that were inlined at one call
 * site as the first. */
static bool inlined_alike(const struct profconv_session *session, const struct pc_scope *a,
                          const struct pc_scope *b)
{
    if (!a || !b || a->depth != b->depth)
        return false;
    if (a != b && !session->options.match_llvm && !pc_text_equal(a->name, b->name))
        return false;
    for (; a != b && a->caller; a = a->caller, b = b->caller) {
        if (line_offset(a->call_site) != line_offset(b->call_site) ||
            a->call_site.discriminator != b->call_site.discriminator ||
            !pc_text_equal(a->caller->name, b->caller->name))
            return false;
    }
    return true;
}

static struct profconv_error *cut_run(struct pc_context_counts *self, uint64_t first, uint64_t last)
{
    struct pc_span span = {0};
    struct pc_code_walk walk;
    PC_TRY(pc_code_walk_start(&walk, self->binary, first));
    while (walk.at && walk.at->address <= last) {
        uint64_t address = walk.at->address;
        const struct pc_scope *previous = span.scope;
        if (address >= span.end)
            PC_TRY(pc_binary_span_at(self->binary, address, &span));
        if (inlined_alike(self->session, previous, span.scope))
            self->parts.items[self->parts.count - 1].last = address;
        else
            PC_TRY(pc_vector_push(&self->parts, {address, address, span.scope}));
        PC_TRY(pc_code_walk_next(&walk));
    }
    return NULL;
}

static struct profconv_error *parts_of(struct pc_context_counts *self, uint64_t first,
                                       uint64_t last, struct cut_run **ret)
{
    struct pc_address_pair key = {first, last, PC_NO_CONTEXT};
    *ret = cut_runs_find(&self->runs, key);
    if (*ret)
        return NULL;
    size_t first_part = self->parts.count;
    PC_TRY(cut_run(self, first, last));
    if (self->parts.count > INT32_MAX)
        return pc_error(LIMIT, "more than 2^31 distinct ranges; split the input");
    PC_TRY(cut_runs_add(&self->runs, key, ret));
    (*ret)->first_part = (uint32_t)first_part;
    (*ret)->part_count = (uint32_t)(self->parts.count - first_part);
    return NULL;
}

static inline struct profconv_error *site_at(struct pc_context_counts *self, uint64_t address,
                                             struct site **ret)
{
    *ret = sites_find(&self->sites, address);
    if (*ret)
        return NULL;
    struct pc_span span;
    PC_TRY(pc_binary_span_at(self->binary, address, &span));
    PC_TRY(sites_add(&self->sites, address, ret));
    **ret = (struct site){address, span.scope, span.position};
    return NULL;
}

static struct profconv_location location_in(const struct pc_context_counts *self,
                                            const struct pc_scope *scope,
                                            struct pc_position position)
{
    struct pc_discriminator discriminator =
        pc_decode_discriminator(self->session, self->binary, scope, position.discriminator);
    return (struct profconv_location){line_offset(position), discriminator.base};
}

static struct profconv_error *frames_of(struct pc_context_counts *self,
                                        const struct pc_scope *scope, struct frame_span *ret)
{
    struct named_scope *named = named_scopes_find(&self->scopes, scope);
    if (!named) {
        struct pc_frame *frames = NULL;
        PC_TRY(pc_arena_new(&self->arena, &frames, scope->depth));
        if (scope->caller) {
            PC_TRY(frames_of(self, scope->caller, ret));
            memcpy(frames, ret->frames, ret->count * sizeof *frames);
            frames[ret->count - 1].location = location_in(self, scope->caller, scope->call_site);
        }
        PC_TRY(pc_names_intern(&self->counts->names, scope->name, &frames[scope->depth - 1].name));
        PC_TRY(named_scopes_add(&self->scopes, scope, &named));
        named->frames = frames;
    }
    *ret = (struct frame_span){.frames = named->frames, .count = scope->depth};
    return NULL;
}

/* Leaves *ret as it is for a call without debug information. */
static struct profconv_error *frames_of_call(struct pc_context_counts *self, uint64_t address,
                                             struct frame_span *ret)
{
    struct site *site = NULL;
    PC_TRY(site_at(self, address, &site));
    if (!site->scope)
        return NULL;
    PC_TRY(frames_of(self, site->scope, ret));
    ret->location = location_in(self, site->scope, site->position);
    return NULL;
}

/* Puts the frames before those from `start` on, and returns the new start. */
static size_t prepend_frames(struct pc_context_counts *self, struct frame_span span, size_t start)
{
    if (span.count && start)
        self->frames[--start] = (struct pc_frame){span.frames[--span.count].name, span.location};
    while (span.count && start)
        self->frames[--start] = span.frames[--span.count];
    return start;
}

/* The innermost call of a list that goes on inside the binary, or NULL. */
static const struct pc_call_list_key *internal_call(const struct pc_context_counts *self,
                                                    uint64_t callers)
{
    const struct pc_call_list_key *key = callers ? &self->lists->items[callers - 1].key : NULL;
    return key && key->call != PC_EXTERNAL_ADDRESS ? key : NULL;
}

static struct profconv_error *line_context(struct pc_context_counts *self, uint64_t callers,
                                           const struct pc_scope *scope, uint64_t *ret)
{
    *ret = PC_NO_CONTEXT;
    if (!scope)
        return NULL;
    struct frame_span span;
    PC_TRY(frames_of(self, scope, &span));
    PC_TRY(pc_vector_extend_to(&self->call_frames, callers + 1));
    size_t start = prepend_frames(self, span, MAX_FRAMES);
    for (const struct pc_call_list_key *caller;
         span.count && start && (caller = internal_call(self, callers));
         callers = caller->callers) {
        struct frame_span *known = &self->call_frames.items[callers];
        if (!known->frames)
            PC_TRY(frames_of_call(self, caller->call, known));
        span = *known;
        start = prepend_frames(self, span, start);
    }
    /* A caller without debug information ends the context. LLVM gives up all of it. */
    if (span.count == 0 && self->session->options.match_llvm)
        return NULL;

    struct pc_frame *frames = &self->frames[start];
    size_t count = pc_shorten_callers(frames, MAX_FRAMES - 1 - start, sizeof *frames,
                                      self->max_repeat, self->max_depth);
    frames[count] = self->frames[MAX_FRAMES - 1];
    pc_context context = PC_NO_CONTEXT;
    PC_TRY(pc_context_intern_frames(&self->counts->line_contexts, frames, count + 1, self->path,
                                    &context));
    *ret = context;
    return NULL;
}

static struct profconv_error *probe_context(struct pc_context_counts *self, uint64_t callers,
                                            uint64_t *ret)
{
    uint64_t *calls = self->calls;
    size_t start = MAX_FRAMES;
    for (const struct pc_call_list_key *caller = internal_call(self, callers); caller && start;
         caller = internal_call(self, caller->callers))
        calls[--start] = caller->call - self->base;
    size_t depth = MAX_FRAMES - start;
    memmove(calls, calls + start, depth * sizeof *calls);
    size_t count =
        pc_shorten_callers(calls, depth, sizeof *calls, self->max_repeat, self->max_depth);
    *ret = PC_NO_CONTEXT;
    for (size_t i = 0; i < count; i++)
        PC_TRY(pc_call_list_intern(&self->counts->call_stacks, *ret, calls[i], ret));
    return NULL;
}

static struct profconv_error *context_of(struct pc_context_counts *self, uint32_t callers,
                                         const struct pc_scope *scope, uint64_t *ret)
{
    struct known_context_key key = {callers, scope};
    struct known_context *known = known_contexts_find(&self->known, key);
    if (known) {
        *ret = known->context;
        return NULL;
    }
    PC_TRY(self->counts->form == PC_LINE_CONTEXTS ? line_context(self, callers, scope, ret)
                                                  : probe_context(self, callers, ret));
    PC_TRY(known_contexts_add(&self->known, key, &known));
    known->context = *ret;
    return NULL;
}

static struct profconv_error *credit_part(struct pc_context_counts *self, uint32_t callers,
                                          struct run_part part, uint64_t count)
{
    struct pc_address_pair range = {part.first - self->base, part.last - self->base, 0};
    PC_TRY(context_of(self, callers, part.scope, &range.context));
    return count_soon(&self->ranges, range, count);
}

static struct profconv_error *describe(struct pc_context_counts *self,
                                       const struct pc_transition *transition,
                                       struct described_transition *ret)
{
    struct cut_run *run = NULL;
    struct site *site = NULL;
    if (transition->run == PC_RUN_VALID)
        PC_TRY(
            parts_of(self, pc_transition_target(transition), pc_transition_end(transition), &run));
    if (pc_transition_counts_branch(transition) &&
        pc_transition_source(transition) != PC_EXTERNAL_ADDRESS)
        PC_TRY(site_at(self, pc_transition_source(transition), &site));
    *ret = (struct described_transition){site ? site->scope : NULL, run ? run->first_part : 0,
                                         run ? run->part_count & INT32_MAX : 0, true};
    return NULL;
}

static struct profconv_error *description_of(struct pc_context_counts *self, uint32_t index,
                                             struct described_transition *ret)
{
    PC_TRY(pc_vector_extend_to(&self->described, self->transitions->count));
    struct described_transition *known = &self->described.items[index];
    if (!known->is_described)
        PC_TRY(describe(self, &self->transitions->items[index], known));
    *ret = *known;
    return NULL;
}

void pc_prefetch_transition(const struct pc_context_counts *self, uint32_t index)
{
    __builtin_prefetch(&self->transitions->items[index]);
    if (index < self->described.count)
        __builtin_prefetch(&self->described.items[index]);
}

struct profconv_error *pc_credit_transition(struct pc_context_counts *self, uint32_t index,
                                            uint32_t before, uint32_t during, uint64_t count)
{
    const struct pc_transition *transition = &self->transitions->items[index];
    uint64_t from = pc_transition_source(transition);
    uint64_t to = pc_transition_target(transition);
    struct described_transition described = {0};
    if (self->counts->form == PC_LINE_CONTEXTS)
        PC_TRY(description_of(self, index, &described));
    else if (transition->run == PC_RUN_VALID)
        PC_TRY(credit_part(self, during, (struct run_part){to, pc_transition_end(transition), NULL},
                           count));
    for (size_t i = 0; i < described.part_count; i++)
        PC_TRY(credit_part(self, during, self->parts.items[described.first_part + i], count));
    if (!pc_transition_counts_branch(transition))
        return NULL;
    struct pc_address_pair branch = {from - self->base, to - self->base, PC_NO_CONTEXT};
    if (from != PC_EXTERNAL_ADDRESS)
        PC_TRY(context_of(self, before, described.source, &branch.context));
    return count_soon(&self->branches, branch, count);
}
