#include "model/heap/stacks.h"

void pc_stacks_deinit(struct pc_stacks *stacks)
{
    pc_heap_frames_deinit(&stacks->frames);
    free(stacks->links.items);
    pc_map_deinit(&stacks->branches);
}

struct profconv_error *pc_stacks_intern_frame(struct pc_stacks *stacks, struct pc_heap_frame frame,
                                              uint32_t *ret)
{
    struct pc_heap_frame_entry *entry = NULL;
    PC_TRY(pc_heap_frames_insert(&stacks->frames, frame, &entry));
    *ret = (uint32_t)(entry - stacks->frames.items);
    return NULL;
}

static struct profconv_error *add_link(struct pc_stacks *stacks, uint32_t frame,
                                       profconv_heap_stack *stack)
{
    if (stacks->links.count == INT32_MAX)
        return pc_error(LIMIT, "the call stacks have more than %d distinct frames", INT32_MAX);
    PC_TRY(pc_vector_push(&stacks->links, {frame, *stack, pc_stack_depth(stacks, *stack) + 1, 0}));
    *stack = (profconv_heap_stack)stacks->links.count;
    return NULL;
}

static struct profconv_error *push_frame(struct pc_stacks *stacks, uint32_t frame,
                                         profconv_heap_stack *stack)
{
    profconv_heap_stack callers = *stack;
    profconv_heap_stack first = callers ? stacks->links.items[callers - 1].first_callee : 0;
    if (first && pc_stack_frame_id(stacks, first) == frame) {
        *stack = first;
    } else if (callers && !first) {
        PC_TRY(add_link(stacks, frame, stack));
        stacks->links.items[callers - 1].first_callee = *stack;
    } else {
        struct pc_map_entry *branch = NULL;
        PC_TRY(pc_map_insert(&stacks->branches, (uint64_t)frame << 32 | callers, &branch));
        if (branch->value)
            *stack = (profconv_heap_stack)branch->value;
        else
            PC_TRY(add_link(stacks, frame, stack));
        branch->value = *stack;
    }
    return NULL;
}

struct profconv_error *pc_stacks_push(struct pc_stacks *stacks, const uint32_t *frames,
                                      size_t count, profconv_heap_stack *stack)
{
    while (count--)
        PC_TRY(push_frame(stacks, frames[count], stack));
    return NULL;
}

struct profconv_error *pc_stacks_import(struct pc_stacks *into, const struct pc_stacks *from,
                                        const pc_name *names, enum pc_inline_marks marks,
                                        profconv_heap_stack **ret)
{
    PC_FREED uint32_t *frames = NULL;
    PC_TRY(pc_new(&frames, from->frames.count));
    for (size_t i = 0; i < from->frames.count; i++) {
        struct pc_heap_frame frame = from->frames.items[i].key;
        frame.function = names[frame.function];
        frame.is_inline = frame.is_inline && marks == PC_KEEP_INLINE_MARKS;
        PC_TRY(pc_stacks_intern_frame(into, frame, &frames[i]));
    }

    PC_FREED profconv_heap_stack *ids = NULL;
    PC_TRY(pc_new(&ids, pc_stack_id_count(from)));
    for (profconv_heap_stack stack = 1; stack < pc_stack_id_count(from); stack++) {
        ids[stack] = ids[pc_stack_callers(from, stack)];
        PC_TRY(pc_stacks_push(into, &frames[pc_stack_frame_id(from, stack)], 1, &ids[stack]));
    }
    *ret = pc_take(&ids);
    return NULL;
}

struct profconv_error *pc_stacks_through(const struct pc_stacks *stacks, const uint8_t *flags,
                                         uint8_t **ret)
{
    uint8_t *through = NULL;
    PC_TRY(pc_new(&through, pc_stack_id_count(stacks)));
    for (profconv_heap_stack stack = 1; stack < pc_stack_id_count(stacks); stack++)
        through[stack] = flags[pc_stack_frame(stacks, stack).function] |
                         through[pc_stack_callers(stacks, stack)];
    *ret = through;
    return NULL;
}
