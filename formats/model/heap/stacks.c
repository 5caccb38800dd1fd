#include "model/heap/stacks.h"

void pc_stacks_deinit(struct pc_stacks *stacks)
{
    pc_heap_frames_deinit(&stacks->frames);
    free(stacks->links.items);
    free(stacks->outermost.items);
    free(stacks->branches.items);
}

static struct profconv_error *index_frames(struct pc_stacks *stacks)
{
    struct pc_heap_frames *frames = &stacks->frames;
    if (frames->slots.count < 2 * frames->count)
        PC_TRY(pc_slots_grow(&frames->slots, 2 * frames->count));
    for (size_t i = stacks->indexed_frames; i < frames->count; i++) {
        if (pc_heap_frames_find(frames, frames->items[i].key))
            continue; /* a damaged file may repeat one */
        uint32_t hash = (uint32_t)pc_heap_frame_hash(frames->items[i].key);
        *pc_free_slot(&frames->slots, hash) = (struct pc_slot){hash, (uint32_t)i + 1};
    }
    return NULL;
}

struct profconv_error *pc_stacks_intern_frame(struct pc_stacks *stacks, struct pc_heap_frame frame,
                                              uint32_t *ret)
{
    struct pc_heap_frame_entry *entry = NULL;
    if (stacks->indexed_frames < stacks->frames.count)
        PC_TRY(index_frames(stacks));
    PC_TRY(pc_heap_frames_insert(&stacks->frames, frame, &entry));
    stacks->indexed_frames = stacks->frames.count;
    *ret = (uint32_t)(entry - stacks->frames.items);
    return NULL;
}

struct profconv_error *pc_stacks_add_frames(struct pc_stacks *stacks, size_t count,
                                            struct pc_heap_frame_entry **ret)
{
    PC_TRY(pc_vector_reserve(&stacks->frames, count + 1));
    *ret = stacks->frames.items + stacks->frames.count;
    stacks->frames.count += count;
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

/* `first_callee` is taken, so a stack that is not found here is new. */
static struct profconv_error *push_branch(struct pc_stacks *stacks, uint32_t frame,
                                          profconv_heap_stack *stack)
{
    uint32_t hash = (uint32_t)pc_hash_u64((uint64_t)frame << 32 | *stack);
    PC_FOR_EACH_CANDIDATE (slot, &stacks->branches, hash) {
        const struct pc_stack_link *link = &stacks->links.items[slot->entry - 1];
        if (link->frame == frame && link->callers == *stack) {
            *stack = slot->entry;
            return NULL;
        }
    }
    if (stacks->branch_count >= stacks->branches.count / 2)
        PC_TRY(pc_slots_grow(&stacks->branches, 2 * stacks->branch_count + 1));
    PC_TRY(add_link(stacks, frame, stack));
    *pc_free_slot(&stacks->branches, hash) = (struct pc_slot){hash, *stack};
    stacks->branch_count++;
    return NULL;
}

static struct profconv_error *push_outermost(struct pc_stacks *stacks, uint32_t frame,
                                             profconv_heap_stack *stack)
{
    PC_TRY(pc_vector_extend_to(&stacks->outermost, (size_t)frame + 1));
    if (!stacks->outermost.items[frame])
        PC_TRY(add_link(stacks, frame, &stacks->outermost.items[frame]));
    *stack = stacks->outermost.items[frame];
    return NULL;
}

static inline struct profconv_error *push_frame(struct pc_stacks *stacks, uint32_t frame,
                                                profconv_heap_stack *stack)
{
    profconv_heap_stack callers = *stack;
    if (!callers)
        return push_outermost(stacks, frame, stack);
    profconv_heap_stack first = stacks->links.items[callers - 1].first_callee;
    if (first && pc_stack_frame_id(stacks, first) == frame) {
        *stack = first;
        return NULL;
    }
    if (first)
        return push_branch(stacks, frame, stack);
    PC_TRY(add_link(stacks, frame, stack));
    stacks->links.items[callers - 1].first_callee = *stack;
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
