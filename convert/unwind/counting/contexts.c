/* From a list of callers and an address to a context, remembering each stage on the way. */
#include "unwind/counting/contexts.h"

#include "binary/code_walk.h"
#include "model/table_prefetch.h"
#include "support/base/limits.h"
#include "unwind/counting/recursion.h"

/* The innermost frames that a context can have, leaving room for a callee's. */
#define MAX_FRAMES (PC_MAX_NESTING - 1)

/* An index into the scopes, plus one. Code without frames has 0. */
typedef uint32_t scope_id;

struct named_scope {
    const struct pc_scope *key;
    const struct pc_frame *frames; /* outermost first; the last has no location */
    uint64_t visit;                /* to the callers under which it has `context` */
    pc_context context;
    uint32_t depth;
};
PC_DEFINE_TABLE(named_scopes, struct named_scope, pc_hash_pointer, PC_SAME_VALUE);

/* Instructions of a run that were all inlined by the same calls. */
struct run_part {
    uint64_t first, last;
    scope_id scope;
};

struct cut_run {
    struct pc_address_pair key;
    uint32_t first_part, part_count;
};
PC_DEFINE_TABLE(cut_runs, struct cut_run, pc_address_pair_hash, PC_SAME_BYTES);

struct site {
    uint64_t key; /* an address */
    struct profconv_location location;
    scope_id scope;
};
PC_DEFINE_TABLE(sites, struct site, pc_hash_u64, PC_SAME_VALUE);

/* What the debug information says of a transition. */
struct described_transition {
    scope_id source;     /* of the branch */
    uint32_t first_part; /* in `parts` */
    uint32_t part_count : 31, is_described : 1;
};

/* Counts wait here while their entries are fetched, since the tables outgrow every cache. */
struct waiting_counts {
    struct pc_pair_counts *table;
    struct pc_pair_count items[32];
    size_t count;
};

struct pc_context_counts {
    const struct profconv_session *session;
    const struct profconv_binary *binary;
    const struct pc_call_lists *lists;
    const struct pc_transitions *transitions;
    struct pc_address_counts *counts;
    uint64_t base, max_repeat, max_depth;
    struct waiting_counts ranges, branches;

    struct cut_runs runs;
    PC_VECTOR(struct run_part) parts;                 /* of all runs */
    PC_VECTOR(struct described_transition) described; /* by transition */
    PC_VECTOR(uint32_t) call_sites; /* by list, its innermost call in `sites` plus one, or 0 */
    struct sites sites;
    struct named_scopes scopes;
    struct pc_arena arena;

    /* The callers at hand. They are filled from the end, since lists lead outwards. */
    uint64_t visit;
    uint64_t probe_context;
    size_t first_caller;
    bool has_lost_callers;
    union {
        struct pc_frame callers[MAX_FRAMES];
        uint64_t calls[MAX_FRAMES];
    };
    struct pc_frame frames[MAX_FRAMES]; /* of a context that is being shortened */
    pc_context path[MAX_FRAMES];        /* for pc_context_intern_frames */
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
    free(self->call_sites.items);
    sites_deinit(&self->sites);
    named_scopes_deinit(&self->scopes);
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
    self->call_sites.count = 0;
    PC_TRY(add_waiting(&self->ranges));
    return add_waiting(&self->branches);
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
        if (pc_profile_line(a->call_site) != pc_profile_line(b->call_site) ||
            a->call_site.discriminator != b->call_site.discriminator ||
            !pc_text_equal(a->caller->name, b->caller->name))
            return false;
    }
    return true;
}

static struct profconv_location location_in(const struct pc_context_counts *self,
                                            const struct pc_scope *scope,
                                            struct pc_position position)
{
    struct pc_discriminator discriminator =
        pc_decode_discriminator(self->session, self->binary, scope, position.discriminator);
    return (struct profconv_location){pc_profile_line(position), discriminator.base};
}

static struct named_scope *scope_at(const struct pc_context_counts *self, scope_id scope)
{
    return &self->scopes.items[scope - 1];
}

static struct profconv_error *name_scope(struct pc_context_counts *self,
                                         const struct pc_scope *scope, scope_id *ret)
{
    struct named_scope *named = scope ? named_scopes_find(&self->scopes, scope) : NULL;
    if (scope && !named) {
        struct pc_frame *frames = NULL;
        uint32_t callers = scope->depth - 1;
        PC_TRY(pc_arena_new(&self->arena, &frames, scope->depth));
        if (scope->caller) {
            PC_TRY(name_scope(self, scope->caller, ret));
            memcpy(frames, scope_at(self, *ret)->frames, callers * sizeof *frames);
            frames[callers - 1].location = location_in(self, scope->caller, scope->call_site);
        }
        PC_TRY(pc_names_intern(&self->counts->names, scope->name, &frames[callers].name));
        PC_TRY(named_scopes_add(&self->scopes, scope, &named));
        named->frames = frames;
        named->depth = scope->depth;
    }
    *ret = named ? (scope_id)(named - self->scopes.items) + 1 : 0;
    return NULL;
}

static struct profconv_error *cut_run(struct pc_context_counts *self, uint64_t first, uint64_t last)
{
    struct pc_span span = {0};
    struct pc_code_walk walk;
    PC_TRY(pc_code_walk_start(&walk, self->binary, first));
    while (walk.at && walk.at->address <= last) {
        struct run_part part = {walk.at->address, walk.at->address, 0};
        const struct pc_scope *previous = span.scope;
        if (part.first >= span.end)
            PC_TRY(pc_binary_span_at(self->binary, part.first, &span));
        if (inlined_alike(self->session, previous, span.scope)) {
            self->parts.items[self->parts.count - 1].last = part.last;
        } else {
            PC_TRY(name_scope(self, span.scope, &part.scope));
            PC_TRY(pc_vector_push(&self->parts, part));
        }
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

static struct profconv_error *site_at(struct pc_context_counts *self, uint64_t address,
                                      struct site **ret)
{
    *ret = sites_find(&self->sites, address);
    if (*ret)
        return NULL;
    struct pc_span span;
    struct site site = {.key = address};
    PC_TRY(pc_binary_span_at(self->binary, address, &span));
    PC_TRY(name_scope(self, span.scope, &site.scope));
    if (span.scope)
        site.location = location_in(self, span.scope, span.position);
    PC_TRY(sites_add(&self->sites, address, ret));
    **ret = site;
    return NULL;
}

/* The innermost call of a list that goes on inside the binary, or NULL. */
static const struct pc_call_list_key *internal_call(const struct pc_context_counts *self,
                                                    uint64_t callers)
{
    const struct pc_call_list_key *key = callers ? &self->lists->items[callers - 1].key : NULL;
    return key && key->call != PC_EXTERNAL_ADDRESS ? key : NULL;
}

static struct profconv_error *list_caller_frames(struct pc_context_counts *self, uint64_t callers)
{
    size_t start = MAX_FRAMES;
    PC_TRY(pc_vector_extend_to(&self->call_sites, callers + 1));
    self->has_lost_callers = false;
    for (const struct pc_call_list_key *caller; start && (caller = internal_call(self, callers));
         callers = caller->callers) {
        uint32_t *known = &self->call_sites.items[callers];
        struct site *site = *known ? &self->sites.items[*known - 1] : NULL;
        if (!site)
            PC_TRY(site_at(self, caller->call, &site));
        *known = (uint32_t)(site - self->sites.items) + 1;
        self->has_lost_callers = !site->scope;
        if (self->has_lost_callers)
            break;
        const struct named_scope *scope = scope_at(self, site->scope);
        size_t innermost = start - 1;
        for (size_t i = scope->depth; i && start;)
            self->callers[--start] = scope->frames[--i];
        self->callers[innermost].location = site->location;
    }
    self->first_caller = start;
    return NULL;
}

static struct profconv_error *intern_calls(struct pc_context_counts *self, uint64_t callers)
{
    size_t start = MAX_FRAMES;
    for (const struct pc_call_list_key *caller = internal_call(self, callers); caller && start;
         caller = internal_call(self, caller->callers))
        self->calls[--start] = caller->call - self->base;
    size_t count = pc_shorten_callers(&self->calls[start], MAX_FRAMES - start, sizeof *self->calls,
                                      self->max_repeat, self->max_depth);
    self->probe_context = PC_NO_CONTEXT;
    for (size_t i = start; i < pc_min(start + count, MAX_FRAMES); i++)
        PC_TRY(pc_call_list_intern(&self->counts->call_stacks, self->probe_context, self->calls[i],
                                   &self->probe_context));
    return NULL;
}

struct profconv_error *pc_context_counts_visit(struct pc_context_counts *self, uint32_t callers)
{
    self->visit++;
    return self->counts->form == PC_LINE_CONTEXTS ? list_caller_frames(self, callers)
                                                  : intern_calls(self, callers);
}

static struct profconv_error *intern_frames(struct pc_context_counts *self,
                                            struct named_scope *scope)
{
    size_t own = pc_min(scope->depth, MAX_FRAMES);
    size_t outer = pc_min(MAX_FRAMES - self->first_caller, MAX_FRAMES - own);
    struct pc_frame *frames = self->frames;
    memcpy(frames, &self->callers[MAX_FRAMES - outer], outer * sizeof *frames);
    memcpy(frames + outer, scope->frames + (scope->depth - own), own * sizeof *frames);
    size_t count = pc_shorten_callers(frames, outer + own - 1, sizeof *frames, self->max_repeat,
                                      self->max_depth);
    frames[count] = scope->frames[scope->depth - 1];
    scope->visit = self->visit;
    return pc_context_intern_frames(&self->counts->line_contexts, frames, count + 1, self->path,
                                    &scope->context);
}

/* A caller without debug information ends the context. LLVM gives up all of it. */
static struct profconv_error *line_context(struct pc_context_counts *self, scope_id id,
                                           uint64_t *ret)
{
    *ret = PC_NO_CONTEXT;
    if (!id || (self->has_lost_callers && self->session->options.match_llvm))
        return NULL;
    struct named_scope *scope = scope_at(self, id);
    if (scope->visit != self->visit)
        PC_TRY(intern_frames(self, scope));
    *ret = scope->context;
    return NULL;
}

static struct profconv_error *describe(struct pc_context_counts *self, uint32_t index,
                                       struct described_transition *ret)
{
    PC_TRY(pc_vector_extend_to(&self->described, self->transitions->count));
    *ret = self->described.items[index];
    if (ret->is_described)
        return NULL;
    const struct pc_transition *transition = &self->transitions->items[index];
    struct cut_run *run = NULL;
    struct site *site = NULL;
    if (transition->run == PC_RUN_VALID)
        PC_TRY(
            parts_of(self, pc_transition_target(transition), pc_transition_end(transition), &run));
    if (pc_transition_counts_branch(transition) &&
        pc_transition_source(transition) != PC_EXTERNAL_ADDRESS)
        PC_TRY(site_at(self, pc_transition_source(transition), &site));
    *ret = self->described.items[index] =
        (struct described_transition){site ? site->scope : 0, run ? run->first_part : 0,
                                      run ? run->part_count & INT32_MAX : 0, true};
    return NULL;
}

void pc_prefetch_transition(const struct pc_context_counts *self, uint32_t index)
{
    pc_prefetch(&self->transitions->items[index]);
    if (index < self->described.count)
        pc_prefetch(&self->described.items[index]);
}

struct profconv_error *pc_credit_run(struct pc_context_counts *self, uint32_t index, uint64_t count)
{
    const struct pc_transition *transition = &self->transitions->items[index];
    if (self->counts->form == PC_PROBE_CONTEXTS) {
        struct pc_address_pair range = {pc_transition_target(transition) - self->base,
                                        pc_transition_end(transition) - self->base,
                                        self->probe_context};
        return count_soon(&self->ranges, range, count);
    }
    struct described_transition described;
    PC_TRY(describe(self, index, &described));
    for (size_t i = 0; i < described.part_count; i++) {
        struct run_part part = self->parts.items[described.first_part + i];
        struct pc_address_pair range = {part.first - self->base, part.last - self->base, 0};
        PC_TRY(line_context(self, part.scope, &range.context));
        PC_TRY(count_soon(&self->ranges, range, count));
    }
    return NULL;
}

struct profconv_error *pc_credit_branch(struct pc_context_counts *self, uint32_t index,
                                        uint64_t count)
{
    const struct pc_transition *transition = &self->transitions->items[index];
    uint64_t from = pc_transition_source(transition);
    struct pc_address_pair branch = {from - self->base,
                                     pc_transition_target(transition) - self->base, PC_NO_CONTEXT};
    if (self->counts->form == PC_LINE_CONTEXTS) {
        struct described_transition described;
        PC_TRY(describe(self, index, &described));
        PC_TRY(line_context(self, described.source, &branch.context));
    } else if (from != PC_EXTERNAL_ADDRESS) {
        branch.context = self->probe_context;
    }
    return count_soon(&self->branches, branch, count);
}
