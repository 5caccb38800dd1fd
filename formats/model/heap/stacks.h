/* Interned call stacks. A stack is its innermost frame and the stack of its callers, so that stacks
 * share what they have in common, and callers always have the lower id. */
#ifndef PC_MODEL_HEAP_STACKS_H
#define PC_MODEL_HEAP_STACKS_H

#include "support/base/names.h"

#include <profconv/heap.h>

struct pc_heap_frame {
    pc_name function;
    uint32_t line_offset, column;
    uint32_t is_inline; /* 0 or 1 */
};

static inline uint64_t pc_heap_frame_hash(struct pc_heap_frame frame)
{
    return pc_hash_pair((uint64_t)frame.function << 32 | frame.line_offset,
                        (uint64_t)frame.column << 1 | frame.is_inline);
}

struct pc_heap_frame_entry {
    struct pc_heap_frame key;
};
PC_DEFINE_TABLE(pc_heap_frames, struct pc_heap_frame_entry, pc_heap_frame_hash, PC_SAME_BYTES);

/* A stack that is not empty. */
struct pc_stack_link {
    uint32_t frame;
    profconv_heap_stack callers;
    uint32_t depth;
    profconv_heap_stack first_callee; /* the first stack to have this one for its callers, or 0 */
};

/* Zeroed it is empty. */
struct pc_stacks {
    struct pc_heap_frames frames;
    size_t indexed_frames;
    PC_VECTOR(struct pc_stack_link) links;    /* a stack's id is its index here plus one */
    PC_VECTOR(profconv_heap_stack) outermost; /* for a frame, the stack of it alone, or 0 */
    /* Most stacks have one callee. The others are found here, by the hash of frame and callers. */
    struct pc_slots branches;
    size_t branch_count;
};

void pc_stacks_deinit(struct pc_stacks *stacks);

struct profconv_error *pc_stacks_intern_frame(struct pc_stacks *stacks, struct pc_heap_frame frame,
                                              uint32_t *ret);

/* Adds frames that are known to be new, for the caller to fill in. They are only indexed once
 * another is interned. Another thread may push stacks meanwhile. */
struct profconv_error *pc_stacks_add_frames(struct pc_stacks *stacks, size_t count,
                                            struct pc_heap_frame_entry **ret);

/* Puts frames, given innermost first, on top of *stack. */
struct profconv_error *pc_stacks_push(struct pc_stacks *stacks, const uint32_t *frames,
                                      size_t count, profconv_heap_stack *stack);

enum pc_inline_marks { PC_KEEP_INLINE_MARKS, PC_DROP_INLINE_MARKS };

/* Interns all stacks of `from`, whose functions have the ids `names` here. *ret, to be freed, gives
 * the new id for each old one. */
struct profconv_error *pc_stacks_import(struct pc_stacks *into, const struct pc_stacks *from,
                                        const pc_name *names, enum pc_inline_marks marks,
                                        profconv_heap_stack **ret);

/* *ret, to be freed, gives each stack the union of the `flags` of its functions. */
struct profconv_error *pc_stacks_through(const struct pc_stacks *stacks, const uint8_t *flags,
                                         uint8_t **ret);

/* The length of an array that has an element for each id. */
static inline size_t pc_stack_id_count(const struct pc_stacks *stacks)
{
    return stacks->links.count + 1;
}

static inline uint32_t pc_stack_depth(const struct pc_stacks *stacks, profconv_heap_stack stack)
{
    return stack ? stacks->links.items[stack - 1].depth : 0;
}

/* These are for a stack that is not empty. */

static inline profconv_heap_stack pc_stack_callers(const struct pc_stacks *stacks,
                                                   profconv_heap_stack stack)
{
    return stacks->links.items[stack - 1].callers;
}

static inline uint32_t pc_stack_frame_id(const struct pc_stacks *stacks, profconv_heap_stack stack)
{
    return stacks->links.items[stack - 1].frame;
}

static inline struct pc_heap_frame pc_stack_frame(const struct pc_stacks *stacks,
                                                  profconv_heap_stack stack)
{
    return stacks->frames.items[pc_stack_frame_id(stacks, stack)].key;
}

#endif
