/* The public functions that build a heap profile. */
#include "model/heap/heap.h"

static struct profconv_error *ensure_heap(struct profconv_profile *profile)
{
    if (!profile->heap)
        PC_TRY(pc_heap_create(&profile->heap));
    profile->heap->fields |= PC_HEAP_DEFAULT_FIELDS;
    return NULL;
}

static struct profconv_error *intern_function(struct pc_heap *heap, struct profconv_name name,
                                              pc_name *ret)
{
    return pc_heap_intern_function(heap, pc_text_of_name(name), name.guid, ret);
}

static struct profconv_error *intern_stack(struct pc_heap *heap,
                                           const struct profconv_heap_frame *frames, size_t count,
                                           profconv_heap_stack *ret)
{
    if (count == 0)
        return pc_error(USAGE, "a call stack needs at least one frame");
    *ret = 0;
    while (count--) {
        struct pc_heap_frame frame = {0, frames[count].line_offset, frames[count].column,
                                      frames[count].is_inline};
        uint32_t id = 0;
        PC_TRY(intern_function(heap, frames[count].function, &frame.function));
        PC_TRY(pc_stacks_intern_frame(&heap->stacks, frame, &id));
        PC_TRY(pc_stacks_push(&heap->stacks, &id, 1, ret));
    }
    return NULL;
}

/* Gives the call site to the function of each frame after the first `skipped`. */
static struct profconv_error *add_call(struct pc_heap *heap,
                                       const struct profconv_heap_frame *frames, size_t count,
                                       size_t skipped, const pc_name *callee)
{
    profconv_heap_stack stack = 0;
    PC_TRY(intern_stack(heap, frames, count, &stack));
    for (size_t i = skipped; i < count; i++) {
        pc_name function = 0;
        struct pc_heap_record *record = NULL;
        PC_TRY(intern_function(heap, frames[i].function, &function));
        PC_TRY(pc_heap_record(heap, function, &record));
        PC_TRY(pc_heap_unite_call(heap, record, stack, callee, callee ? 1 : 0));
    }
    return NULL;
}

struct profconv_error *profconv_heap_add_call(struct profconv_profile *profile,
                                              const struct profconv_heap_frame *frames,
                                              size_t frame_count,
                                              const struct profconv_name *callee)
{
    pc_name name = 0;
    PC_TRY(ensure_heap(profile));
    if (callee)
        PC_TRY(intern_function(profile->heap, *callee, &name));
    return add_call(profile->heap, frames, frame_count, 0, callee ? &name : NULL);
}

static struct profconv_error *add_block(struct pc_heap *heap,
                                        const struct profconv_heap_block *given, uint32_t *ret)
{
    struct pc_heap_block *block = NULL;
    PC_TRY(pc_heap_new_block(heap, ret, &block));
    for (unsigned field = 1; field <= PC_HEAP_FIELD_COUNT; field++) {
        uint64_t value = given->values[field];
        if (value > pc_heap_field_max(field))
            return pc_error(USAGE, "%" PRIu64 " is too wide for %s", value,
                            pc_heap_field_names[field - 1]);
        pc_heap_set(block, field, value);
        heap->fields |= value ? UINT32_C(1) << field : 0;
    }
    return NULL;
}

struct profconv_error *profconv_heap_add_context(struct profconv_profile *profile,
                                                 const struct profconv_heap_frame *frames,
                                                 size_t frame_count,
                                                 const struct profconv_heap_block *block)
{
    PC_TRY(ensure_heap(profile));
    struct pc_heap *heap = profile->heap;
    struct pc_heap_allocation allocation = {0};
    PC_TRY(intern_stack(heap, frames, frame_count, &allocation.stack));
    PC_TRY(add_block(heap, block, &allocation.block));
    PC_TRY(pc_heap_add_context(heap, allocation));

    /* Each call instruction ends at a frame that was not inlined. The first frame allocates. */
    for (size_t start = 0, end = 1; end <= frame_count; end++) {
        if (frames[end - 1].is_inline && end < frame_count)
            continue;
        PC_TRY(add_call(heap, frames + start, end - start, start == 0, NULL));
        start = end;
    }
    return NULL;
}

struct profconv_error *profconv_heap_add_data_access(struct profconv_profile *profile,
                                                     const struct profconv_data_access *access)
{
    struct profconv_data_access full;
    PC_TRY(pc_copy_options(&full, access));
    PC_TRY(ensure_heap(profile));
    return pc_data_access_add(&profile->heap->data_access, &full);
}

struct profconv_error *profconv_heap_add_cold_symbol(struct profconv_profile *profile,
                                                     const char *symbol)
{
    PC_TRY(ensure_heap(profile));
    return pc_data_access_add_cold_symbol(&profile->heap->data_access, pc_text_of(symbol));
}

struct profconv_error *profconv_heap_add_cold_literal(struct profconv_profile *profile,
                                                      uint64_t hash)
{
    PC_TRY(ensure_heap(profile));
    return pc_data_access_add_cold_literal(&profile->heap->data_access, hash);
}
