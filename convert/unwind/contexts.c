/* From a list of callers and an address to a context, remembering each stage on the way. */
#include "unwind/contexts.h"

#include "binary/code_walk.h"
#include "support/limits.h"
#include "unwind/recursion.h"

/* The innermost frames that a context can have, leaving room for a callee's. */
#define MAX_FRAMES (PC_MAX_NESTING - 1)

/* Instructions of a run that were all inlined by the same calls. */
struct piece {
    uint64_t first, last;
    const struct pc_scope *scope; /* NULL: they have no frames */
};

/* Where a transition lies in the source. Probes need one piece and no scopes. */
struct outline {
    const struct piece *pieces;
    size_t piece_count;
    const struct pc_scope *source;
    bool is_known;
};

/* The frames of an address, outermost first. */
struct site {
    uint64_t key;
    const struct pc_frame *frames;
    size_t depth;
};
PC_DEFINE_TABLE(sites, struct site, pc_hash_u64, PC_SAME_VALUE);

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
    const struct pc_counter *counter;
    const struct pc_call_stacks *lists;
    struct pc_address_counts *counts;
    uint64_t base, max_repeat, max_depth;

    PC_VECTOR(struct outline) outlines; /* by transition */
    PC_VECTOR(struct piece) pieces;     /* of the run being cut */
    struct sites sites;
    struct known_contexts known;
    struct pc_arena arena;

    /* Filled from the end, since lists lead outwards. */
    union {
        struct pc_frame frames[MAX_FRAMES];
        uint64_t calls[MAX_FRAMES];
    };
    /* The last line context and its callers, most of which the next one shares. */
    pc_context last[MAX_FRAMES];
};

struct profconv_error *pc_context_counts_create(struct pc_counter *counter,
                                                const struct pc_call_stacks *lists,
                                                struct pc_context_counts **ret)
{
    const struct profconv_recording_options *options = counter->options;
    PC_TRY(pc_new(ret, 1));
    struct pc_context_counts *self = *ret;
    self->counter = counter;
    self->lists = lists;
    self->counts = counter->findings.counts;
    self->base = pc_address_base(counter->binary, options);
    self->max_repeat = pc_number_or(options->max_recursion_length, UINT64_MAX);
    self->max_depth = pc_number_or(options->max_context_depth, UINT64_MAX);
    if (self->counts->form == PC_PROBE_CONTEXTS)
        self->max_depth =
            pc_min(self->max_depth, pc_number_or(options->max_call_stack_depth, UINT64_MAX));
    return NULL;
}

void pc_context_counts_destroy(struct pc_context_counts *self)
{
    free(self->outlines.items);
    free(self->pieces.items);
    sites_deinit(&self->sites);
    known_contexts_deinit(&self->known);
    pc_arena_deinit(&self->arena);
    free(self);
}

void pc_context_counts_forget_lists(struct pc_context_counts *self)
{
    known_contexts_clear(&self->known);
}

static uint32_t line_offset(struct pc_position position)
{
    return position.line_offset & UINT16_MAX;
}

static bool inlined_alike(const struct pc_scope *a, const struct pc_scope *b)
{
    if (!a || !b || a->depth != b->depth)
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
    PC_TRY(pc_code_walk_start(&walk, self->counter->binary, first));
    while (walk.at && walk.at->address <= last) {
        uint64_t address = walk.at->address;
        const struct pc_scope *previous = span.scope;
        if (address >= span.end)
            PC_TRY(pc_binary_span_at(self->counter->binary, address, &span));
        if (inlined_alike(previous, span.scope))
            self->pieces.items[self->pieces.count - 1].last = address;
        else
            PC_TRY(pc_vector_push(&self->pieces, {address, address, span.scope}));
        PC_TRY(pc_code_walk_next(&walk));
    }
    return NULL;
}

static struct profconv_error *draw_outline(struct pc_context_counts *self,
                                           const struct pc_transition *transition,
                                           struct outline *outline)
{
    struct pc_transition_key key = transition->key;
    bool has_lines = self->counts->form == PC_LINE_CONTEXTS;
    self->pieces.count = 0;
    if (transition->run == PC_RUN_VALID)
        PC_TRY(has_lines ? cut_run(self, key.to, key.end)
                         : pc_vector_push(&self->pieces, {key.to, key.end, NULL}));
    struct pc_span span = {0};
    if (has_lines && transition->from_is_code)
        PC_TRY(pc_binary_span_at(self->counter->binary, key.from, &span));
    *outline = (struct outline){NULL, self->pieces.count, span.scope, true};
    return pc_arena_copy(&self->arena, &outline->pieces, self->pieces.items, self->pieces.count);
}

static struct profconv_error *outline_of(struct pc_context_counts *self, size_t transition,
                                         const struct outline **ret)
{
    PC_TRY(pc_vector_append(&self->outlines, NULL,
                            pc_saturating_subtract(transition + 1, self->outlines.count)));
    struct outline *outline = &self->outlines.items[transition];
    if (!outline->is_known)
        PC_TRY(draw_outline(self, &self->counter->transitions.items[transition], outline));
    *ret = outline;
    return NULL;
}

static struct profconv_error *add_site(struct pc_context_counts *self, uint64_t address,
                                       struct site **ret)
{
    const struct pc_counter *counter = self->counter;
    struct pc_span span;
    PC_TRY(pc_binary_span_at(counter->binary, address, &span));
    size_t depth = span.scope ? span.scope->depth : 0;
    struct pc_frame *frames = NULL;
    PC_TRY(pc_arena_new(&self->arena, &frames, depth));
    struct pc_position position = span.position;
    for (const struct pc_scope *scope = span.scope; scope; scope = scope->caller) {
        struct pc_frame *frame = &frames[scope->depth - 1];
        PC_TRY(pc_names_intern(&self->counts->names, scope->name, &frame->name));
        frame->location.line = line_offset(position);
        frame->location.discriminator = pc_decode_discriminator(counter->session, counter->binary,
                                                                scope, position.discriminator)
                                            .base;
        position = scope->call_site;
    }
    PC_TRY(sites_add(&self->sites, address, ret));
    **ret = (struct site){address, frames, depth};
    return NULL;
}

/* Puts the address's frames before those from *start on. *ret_any: it has some. */
static struct profconv_error *prepend_frames(struct pc_context_counts *self, uint64_t address,
                                             size_t *start, bool *ret_any)
{
    struct site *site = sites_find(&self->sites, address);
    if (!site)
        PC_TRY(add_site(self, address, &site));
    for (size_t i = site->depth; i && *start; i--)
        self->frames[--*start] = site->frames[i - 1];
    *ret_any = site->depth;
    return NULL;
}

/* The innermost call of a list that goes on inside the binary, or NULL. */
static const struct pc_call_stack_key *internal_call(const struct pc_context_counts *self,
                                                     uint64_t callers)
{
    const struct pc_call_stack_key *key = callers ? &self->lists->items[callers - 1].key : NULL;
    return key && key->call != PC_EXTERNAL_ADDRESS ? key : NULL;
}

static struct profconv_error *intern_frames(struct pc_context_counts *self,
                                            const struct pc_frame *frames, size_t count,
                                            uint64_t *ret)
{
    struct pc_contexts *contexts = &self->counts->line_contexts;
    struct pc_context_key key = {0};
    for (size_t i = 0; i < count; i++) {
        key.name = frames[i].name;
        if (!self->last[i] || !PC_SAME_BYTES(pc_context_node(contexts, self->last[i])->key, key))
            PC_TRY(pc_context_intern(contexts, key, &self->last[i]));
        key = (struct pc_context_key){self->last[i], frames[i].location, 0};
    }
    *ret = key.caller;
    return NULL;
}

static struct profconv_error *line_context(struct pc_context_counts *self, uint64_t callers,
                                           uint64_t address, uint64_t *ret)
{
    *ret = PC_NO_CONTEXT;
    size_t start = MAX_FRAMES;
    bool has_frames = false;
    PC_TRY(prepend_frames(self, address, &start, &has_frames));
    if (!has_frames)
        return NULL;
    for (const struct pc_call_stack_key *caller = internal_call(self, callers);
         caller && has_frames && start; caller = internal_call(self, caller->callers))
        PC_TRY(prepend_frames(self, caller->call, &start, &has_frames));
    /* A caller without debug information ends the context. LLVM gives up all of it. */
    if (!has_frames && self->counter->session->options.match_llvm)
        return NULL;

    struct pc_frame *frames = &self->frames[start];
    size_t count = pc_shorten_callers(frames, MAX_FRAMES - 1 - start, sizeof *frames,
                                      self->max_repeat, self->max_depth);
    frames[count] = self->frames[MAX_FRAMES - 1];
    return intern_frames(self, frames, count + 1, ret);
}

static struct profconv_error *probe_context(struct pc_context_counts *self, uint64_t callers,
                                            uint64_t *ret)
{
    size_t start = MAX_FRAMES;
    for (const struct pc_call_stack_key *caller = internal_call(self, callers); caller && start;
         caller = internal_call(self, caller->callers))
        self->calls[--start] = caller->call - self->base;
    uint64_t *calls = &self->calls[start];
    size_t count = pc_shorten_callers(calls, MAX_FRAMES - start, sizeof *calls, self->max_repeat,
                                      self->max_depth);
    *ret = PC_NO_CONTEXT;
    for (size_t i = 0; i < count; i++)
        PC_TRY(pc_call_stack_intern(&self->counts->call_stacks, *ret, calls[i], ret));
    return NULL;
}

/* `address` lies in `scope`. */
static struct profconv_error *context_of(struct pc_context_counts *self, uint32_t callers,
                                         const struct pc_scope *scope, uint64_t address,
                                         uint64_t *ret)
{
    struct known_context_key key = {callers, scope};
    struct known_context *known = known_contexts_find(&self->known, key);
    if (known) {
        *ret = known->context;
        return NULL;
    }
    PC_TRY(self->counts->form == PC_LINE_CONTEXTS ? line_context(self, callers, address, ret)
                                                  : probe_context(self, callers, ret));
    PC_TRY(known_contexts_add(&self->known, key, &known));
    known->context = *ret;
    return NULL;
}

struct profconv_error *pc_credit_run(struct pc_context_counts *self, uint32_t callers,
                                     uint32_t transition, uint64_t count)
{
    const struct outline *outline = NULL;
    PC_TRY(outline_of(self, transition, &outline));
    for (size_t i = 0; i < outline->piece_count; i++) {
        struct piece piece = outline->pieces[i];
        struct pc_address_pair range = {piece.first - self->base, piece.last - self->base, 0};
        PC_TRY(context_of(self, callers, piece.scope, piece.first, &range.context));
        PC_TRY(pc_count_pair(&self->counts->ranges, range, count));
    }
    return NULL;
}

struct profconv_error *pc_credit_branch(struct pc_context_counts *self, uint32_t callers,
                                        uint32_t transition, uint64_t count)
{
    const struct pc_transition *taken = &self->counter->transitions.items[transition];
    struct pc_address_pair branch = {pc_transition_source(taken) - self->base,
                                     taken->key.to - self->base, PC_NO_CONTEXT};
    if (taken->from_is_code) {
        const struct outline *outline = NULL;
        PC_TRY(outline_of(self, transition, &outline));
        PC_TRY(context_of(self, callers, outline->source, taken->key.from, &branch.context));
    }
    return pc_count_pair(&self->counts->branches, branch, count);
}
