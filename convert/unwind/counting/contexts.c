/* From a list of callers and an address to a context, remembering each stage on the way. */
#include "unwind/counting/contexts.h"

#include "binary/code_walk.h"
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
    const struct run_part *parts;
    size_t count;
};
PC_DEFINE_TABLE(cut_runs, struct cut_run, pc_address_pair_hash, PC_SAME_BYTES);

struct site {
    uint64_t key; /* an address */
    const struct pc_scope *scope;
    struct pc_position position;
    const struct pc_frame *frames; /* outermost first; NULL until a context needs them */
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
    const struct profconv_session *session;
    const struct profconv_binary *binary;
    const struct pc_call_lists *lists;
    struct pc_address_counts *counts;
    uint64_t base, max_repeat, max_depth;

    struct cut_runs runs;
    PC_VECTOR(struct run_part) parts; /* of the run being cut */
    struct sites sites;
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
                                                struct pc_address_counts *counts,
                                                struct pc_context_counts **ret)
{
    PC_TRY(pc_new(ret, 1));
    struct pc_context_counts *self = *ret;
    self->session = session;
    self->binary = binary;
    self->lists = lists;
    self->counts = counts;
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
    self->parts.count = 0;
    struct pc_span span = {0};
    struct pc_code_walk walk;
    PC_TRY(pc_code_walk_start(&walk, self->binary, first));
    while (walk.at && walk.at->address <= last) {
        uint64_t address = walk.at->address;
        const struct pc_scope *previous = span.scope;
        if (address >= span.end)
            PC_TRY(pc_binary_span_at(self->binary, address, &span));
        if (inlined_alike(previous, span.scope))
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
    PC_TRY(cut_run(self, first, last));
    PC_TRY(cut_runs_add(&self->runs, key, ret));
    (*ret)->count = self->parts.count;
    return pc_arena_copy(&self->arena, &(*ret)->parts, self->parts.items, self->parts.count);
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
    **ret = (struct site){address, span.scope, span.position, NULL};
    return NULL;
}

static struct profconv_error *name_frames(struct pc_context_counts *self, struct site *site)
{
    struct pc_frame *frames = NULL;
    PC_TRY(pc_arena_new(&self->arena, &frames, site->scope->depth));
    struct pc_position position = site->position;
    for (const struct pc_scope *scope = site->scope; scope; scope = scope->caller) {
        struct pc_frame *frame = &frames[scope->depth - 1];
        struct pc_discriminator discriminator =
            pc_decode_discriminator(self->session, self->binary, scope, position.discriminator);
        PC_TRY(pc_names_intern(&self->counts->names, scope->name, &frame->name));
        frame->location = (struct profconv_location){line_offset(position), discriminator.base};
        position = scope->call_site;
    }
    site->frames = frames;
    return NULL;
}

/* Puts the address's frames before those from *start on. *ret_any: it has some. */
static struct profconv_error *prepend_frames(struct pc_context_counts *self, uint64_t address,
                                             size_t *start, bool *ret_any)
{
    struct site *site = NULL;
    PC_TRY(site_at(self, address, &site));
    *ret_any = site->scope;
    if (!site->scope)
        return NULL;
    if (!site->frames)
        PC_TRY(name_frames(self, site));
    size_t count = pc_min(site->scope->depth, *start);
    *start -= count;
    memcpy(&self->frames[*start], &site->frames[site->scope->depth - count],
           count * sizeof *site->frames);
    return NULL;
}

/* The innermost call of a list that goes on inside the binary, or NULL. */
static const struct pc_call_list_key *internal_call(const struct pc_context_counts *self,
                                                     uint64_t callers)
{
    const struct pc_call_list_key *key = callers ? &self->lists->items[callers - 1].key : NULL;
    return key && key->call != PC_EXTERNAL_ADDRESS ? key : NULL;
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
    for (const struct pc_call_list_key *caller = internal_call(self, callers);
         caller && has_frames && start; caller = internal_call(self, caller->callers))
        PC_TRY(prepend_frames(self, caller->call, &start, &has_frames));
    /* A caller without debug information ends the context. LLVM gives up all of it. */
    if (!has_frames && self->session->options.match_llvm)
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

static struct profconv_error *credit_part(struct pc_context_counts *self, uint32_t callers,
                                          struct run_part part, uint64_t count)
{
    struct pc_address_pair range = {part.first - self->base, part.last - self->base, 0};
    PC_TRY(context_of(self, callers, part.scope, part.first, &range.context));
    return pc_count_pair(&self->counts->ranges, range, count);
}

struct profconv_error *pc_credit_run(struct pc_context_counts *self, uint32_t callers,
                                     uint64_t first, uint64_t last, uint64_t count)
{
    if (self->counts->form == PC_PROBE_CONTEXTS)
        return credit_part(self, callers, (struct run_part){first, last, NULL}, count);
    struct cut_run *run = NULL;
    PC_TRY(parts_of(self, first, last, &run));
    for (size_t i = 0; i < run->count; i++)
        PC_TRY(credit_part(self, callers, run->parts[i], count));
    return NULL;
}

struct profconv_error *pc_credit_branch(struct pc_context_counts *self, uint32_t callers,
                                        uint64_t from, uint64_t to, uint64_t count)
{
    struct pc_address_pair branch = {from - self->base, to - self->base, PC_NO_CONTEXT};
    if (from != PC_EXTERNAL_ADDRESS) {
        struct site *site = NULL;
        if (self->counts->form == PC_LINE_CONTEXTS)
            PC_TRY(site_at(self, from, &site));
        PC_TRY(context_of(self, callers, site ? site->scope : NULL, from, &branch.context));
    }
    return pc_count_pair(&self->counts->branches, branch, count);
}
