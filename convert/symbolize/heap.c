/* Symbolizing a raw heap profile: each address becomes the inlined frames that DWARF has for it.
 * While one worker reads those, another finds the callers that stacks share, so that each is turned
 * into frames once. */
#include "model/heap/heap.h"
#include "object/intervals.h"
#include "support/base/workers.h"
#include "support/io/sink.h"
#include "symbolize/heap_modules.h"

#include <profconv/symbolize.h>

/* One distinct address of the process being symbolized. */
struct site {
    bool is_known;
    uint32_t first_frame, frame_count; /* without frames, it is left out of stacks */
    uint32_t callers_from; /* the frames from this one on have been given their call site */
    const struct pc_raw_segment *missing; /* its segment, if no binary was given for that */
};

struct call {
    pc_name function;
    profconv_heap_stack stack;
};

struct symbolizer {
    const struct profconv_session *session;
    const struct pc_raw_heap *raw;
    struct pc_heap *heap;

    /* Of the process being symbolized. */
    const struct pc_raw_process *process;
    size_t first_context, end_context;
    struct pc_module *modules;
    PC_VECTOR(struct site) sites;              /* for each of its addresses */
    struct pc_source_location *locations;      /* of those */
    PC_VECTOR(uint32_t) frames;                /* of all sites, each innermost first */
    PC_VECTOR(profconv_heap_stack) symbolized; /* for each stack of `tree`; 0 if not known yet */
    PC_VECTOR(profconv_heap_stack) path;       /* within `tree` */
    char apart[PC_CACHE_LINE];
    struct pc_stacks tree;        /* whose frames are sites */
    profconv_heap_stack *in_tree; /* for each context of any process */

    PC_VECTOR(struct call) calls; /* added last, so that records which allocate come first */
    size_t calls_of_first_process;

    uint64_t contexts_with_gaps;
    const struct pc_raw_segment *first_gap;
};

static void symbolizer_deinit(struct symbolizer *self)
{
    free(self->modules);
    free(self->sites.items);
    free(self->locations);
    free(self->frames.items);
    free(self->symbolized.items);
    free(self->path.items);
    pc_stacks_deinit(&self->tree);
    free(self->in_tree);
    free(self->calls.items);
}

/* The allocators of the profiling runtime, where that was built with debug information. */
static bool is_runtime_file(struct pc_text file)
{
    const char *slash = file.length ? memrchr(file.bytes, '/', file.length) : NULL;
    if (slash)
        file = pc_text_between(slash + 1, file.bytes + file.length);
    return pc_text_is(file, "memprof_malloc_linux.cpp") ||
           pc_text_is(file, "memprof_interceptors.cpp") ||
           pc_text_is(file, "memprof_new_delete.cpp");
}

static struct profconv_error *add_frames(struct symbolizer *self,
                                         const struct pc_source_location *location)
{
    if (!location->scope || is_runtime_file(pc_file_of_location(location)))
        return NULL;
    struct pc_position position = location->position;
    for (const struct pc_scope *scope = location->scope; scope; scope = scope->caller) {
        struct pc_heap_frame frame = {0, position.line_offset, position.column,
                                      scope->caller != NULL};
        uint32_t id = 0;
        PC_TRY(pc_heap_intern_function(self->heap, scope->name, 0, &frame.function));
        PC_TRY(pc_stacks_intern_frame(&self->heap->stacks, frame, &id));
        PC_TRY(pc_vector_push(&self->frames, id));
        position = scope->call_site;
    }
    return NULL;
}

/* A stack's address lies past the start of a call, so a segment has its end and not its start. */
static const struct pc_module *module_at(const struct symbolizer *self, uint64_t address)
{
    size_t count = pc_count_below(self->modules, self->process->segment_count, address);
    const struct pc_module *module = count ? &self->modules[count - 1] : NULL;
    return module && address <= module->segment->end ? module : NULL;
}

static struct profconv_error *locate_sites(struct symbolizer *self)
{
    const uint64_t *addresses = &self->raw->addresses.items[self->process->first_address];
    pc_free_owned(&self->locations);
    PC_TRY(pc_new(&self->locations, self->sites.count));
    for (size_t i = 0; i < self->sites.count; i++) {
        const struct pc_module *module = module_at(self, addresses[i]);
        if (module && module->binary)
            self->locations[i] = pc_binary_location(module->binary, addresses[i] - module->bias);
        else if (module)
            self->sites.items[i].missing = module->segment;
    }
    struct profconv_error *fault = NULL;
    PC_TRY(pc_locate_code(self->session, self->locations, self->sites.count, &fault));
    return fault;
}

static struct profconv_error *look_up_site(struct symbolizer *self, uint32_t index)
{
    struct site *site = &self->sites.items[index];
    PC_TRY(pc_check_cancelled(self->session));
    site->is_known = true;
    site->first_frame = (uint32_t)self->frames.count;
    PC_TRY(add_frames(self, &self->locations[index]));
    site->callers_from = site->frame_count = (uint32_t)self->frames.count - site->first_frame;
    return NULL;
}

/* Item 0 looks up the sites, and item 1 builds the tree. */
static struct profconv_error *prepare_contexts(void *data, unsigned worker, size_t item)
{
    (void)worker;
    struct symbolizer *self = data;
    if (item == 0)
        PC_TRY(locate_sites(self));
    for (size_t i = self->first_context; i < self->end_context; i++) {
        struct pc_raw_context context = self->raw->contexts.items[i];
        if (item == 1)
            PC_TRY(pc_stacks_push(&self->tree, context.frames, context.depth, &self->in_tree[i]));
        for (size_t j = 0; item == 0 && j < context.depth; j++) {
            if (!self->sites.items[context.frames[j]].is_known)
                PC_TRY(look_up_site(self, context.frames[j]));
        }
    }
    return NULL;
}

static pc_name function_of(const struct symbolizer *self, uint32_t frame)
{
    return self->heap->stacks.frames.items[frame].key.function;
}

/* Gives an address, as a call site, to each of its functions from frame `first` on, and to each
 * once.
 */
static struct profconv_error *note_calls(struct symbolizer *self, struct site *site, uint32_t first)
{
    const uint32_t *frames = &self->frames.items[site->first_frame];
    profconv_heap_stack stack = 0;
    PC_TRY(pc_stacks_push(&self->heap->stacks, frames, site->frame_count, &stack));
    for (uint32_t i = first; i < site->callers_from; i++) {
        pc_name function = function_of(self, frames[i]);
        uint32_t same = i + 1;
        while (same < site->frame_count && function_of(self, frames[same]) != function)
            same++;
        if (same == site->frame_count)
            PC_TRY(pc_vector_push(&self->calls, {function, stack}));
    }
    site->callers_from = first;
    return NULL;
}

/* Code without a binary is a gap only below a frame: every stack starts in libc. */
static struct profconv_error *note_calls_and_gaps(struct symbolizer *self,
                                                  const struct pc_raw_context *context)
{
    const struct pc_raw_segment *missing = NULL;
    const struct pc_raw_segment *gap = NULL;
    uint32_t first_caller = 1; /* the very first frame allocates */
    for (size_t i = 0; i < context->depth; i++) {
        struct site *site = &self->sites.items[context->frames[i]];
        missing = missing ? missing : site->missing;
        if (site->frame_count == 0)
            continue;
        gap = missing;
        if (first_caller < site->callers_from)
            PC_TRY(note_calls(self, site, first_caller));
        first_caller = 0;
    }
    if (gap && self->contexts_with_gaps++ == 0)
        self->first_gap = gap;
    return NULL;
}

static struct profconv_error *symbolize_stack(struct symbolizer *self, profconv_heap_stack stack,
                                              profconv_heap_stack *ret)
{
    self->path.count = 0;
    for (; stack && !self->symbolized.items[stack]; stack = pc_stack_callers(&self->tree, stack))
        PC_TRY(pc_vector_push(&self->path, stack));
    *ret = self->symbolized.items[stack];
    for (size_t i = self->path.count; i-- > 0;) {
        const struct site *site =
            &self->sites.items[pc_stack_frame_id(&self->tree, self->path.items[i])];
        if (site->frame_count)
            PC_TRY(pc_stacks_push(&self->heap->stacks, &self->frames.items[site->first_frame],
                                  site->frame_count, ret));
        self->symbolized.items[self->path.items[i]] = *ret;
    }
    return NULL;
}

static struct profconv_error *add_context(struct symbolizer *self, size_t index)
{
    struct pc_heap *heap = self->heap;
    struct pc_heap_allocation allocation = {.block = (uint32_t)index};
    PC_TRY(pc_check_cancelled(self->session));
    PC_TRY(note_calls_and_gaps(self, &self->raw->contexts.items[index]));
    PC_TRY(symbolize_stack(self, self->in_tree[index], &allocation.stack));
    if (allocation.stack && self->raw->contexts.items[index].histogram)
        heap->had_histograms = true;
    return pc_heap_add_context(heap, allocation);
}

/* Two addresses with the same frames are two call sites, as in LLVM. Later processes only repeat
 * the same addresses. */
static struct profconv_error *add_calls(struct symbolizer *self)
{
    for (size_t i = 0; i < self->calls.count; i++) {
        struct call call = self->calls.items[i];
        struct pc_heap_record *record = NULL;
        PC_TRY(pc_heap_record(self->heap, call.function, &record));
        if (i < self->calls_of_first_process)
            PC_TRY(pc_heap_append_call(self->heap, record, call.stack, NULL, 0));
        else
            PC_TRY(pc_heap_unite_call(self->heap, record, call.stack, NULL, 0));
    }
    return NULL;
}

static struct profconv_error *add_process(struct symbolizer *self, size_t process)
{
    const struct pc_raw_heap *raw = self->raw;
    self->first_context = self->end_context;
    while (self->end_context < raw->contexts.count &&
           raw->contexts.items[self->end_context].process == process)
        self->end_context++;
    size_t end_address =
        process + 1 < raw->processes.count ? self->process[1].first_address : raw->addresses.count;
    self->sites.count = self->frames.count = self->symbolized.count = 0;
    PC_TRY(pc_vector_extend_to(&self->sites, end_address - self->process->first_address));
    PC_TRY(pc_for_each(self->session, 2, prepare_contexts, self));
    pc_free_owned(&self->tree.branches.items); /* nothing more is pushed */
    PC_TRY(pc_vector_extend_to(&self->symbolized, pc_stack_id_count(&self->tree)));
    for (size_t i = self->first_context; i < self->end_context; i++)
        PC_TRY(add_context(self, i));
    pc_stacks_deinit(&self->tree);
    self->tree = (struct pc_stacks){0};
    return NULL;
}

static struct profconv_error *add_processes(struct symbolizer *self,
                                            const struct profconv_binary *const *binaries,
                                            size_t binary_count)
{
    const struct pc_raw_heap *raw = self->raw;
    PC_TRY(pc_new(&self->in_tree, raw->contexts.count));
    for (size_t process = 0; process < raw->processes.count; process++) {
        self->process = &raw->processes.items[process];
        free(pc_take(&self->modules));
        PC_TRY(
            pc_find_modules(self->session, self->process, binaries, binary_count, &self->modules));
        PC_TRY(add_process(self, process));
        if (process == 0)
            self->calls_of_first_process = self->calls.count;
    }
    return add_calls(self);
}

static struct profconv_error *tell_of_gaps(const struct symbolizer *self)
{
    PC_BUFFER(library);
    pc_put_build_id(&library, self->first_gap->build_id, self->first_gap->build_id_size);
    PC_TRY(pc_sink_check(&library));
    pc_note(self->session,
            "%" PRIu64
            " of %zu contexts lack the frames of libraries that no `job.binary_paths` names, such "
            "as the one with %.*s",
            self->contexts_with_gaps, self->raw->contexts.count, (int)library.used, library.bytes);
    return NULL;
}

static struct profconv_error *nothing_left(const struct pc_raw_heap *raw)
{
    if (raw->contexts.count == 0)
        return pc_error(EMPTY, "the profiled program allocated nothing");
    return pc_error(EMPTY,
                    "none of its %zu call stacks has a frame with debug information; build with "
                    "-gmlt -fdebug-info-for-profiling -fno-omit-frame-pointer",
                    raw->contexts.count);
}

struct profconv_error *profconv_symbolize_heap(const struct profconv_session *session,
                                               const struct profconv_binary *const *binaries,
                                               size_t binary_count,
                                               struct profconv_profile *profile)
{
    PC_TRY(pc_profile_require(profile, PROFCONV_RAW_HEAP));
    if (profile->heap)
        return pc_error_in_file(pc_error(USAGE, "is already symbolized"), profile->name);
    struct pc_raw_heap *raw = profile->raw_heap;
    PC_OWNED(heap) struct pc_heap *heap = NULL;
    PC_TRY(pc_heap_create(&heap));
    heap->makers = profile->raw_heap->makers;
    heap->fields = PC_HEAP_MEASURED_FIELDS;

    PC_CLEANUP(symbolizer_deinit) struct symbolizer self = {
        .session = session, .raw = raw, .heap = heap};
    PC_TRY(pc_error_in_file(add_processes(&self, binaries, binary_count), profile->name));
    if (heap->records.count == 0)
        PC_TRY(pc_unless_forced(session, pc_error_in_file(nothing_left(raw), profile->name)));
    if (self.contexts_with_gaps)
        PC_TRY(tell_of_gaps(&self));
    heap->blocks = raw->blocks;
    raw->blocks = (pc_heap_blocks){0};
    profile->heap = pc_take(&heap);
    return NULL;
}
