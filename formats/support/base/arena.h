/* Memory that is handed out in order and freed all at once. */
#ifndef PC_SUPPORT_BASE_ARENA_H
#define PC_SUPPORT_BASE_ARENA_H

#include "support/base/memory.h"
#include "support/base/numbers.h"

/* Zeroed it is empty. */
struct pc_arena {
    struct pc_arena_block *blocks;
    char *next;
    size_t room;     /* bytes from `next` to the end of its block */
    size_t reserved; /* bytes in all blocks */
};

void pc_arena_deinit(struct pc_arena *arena);

/* Empties it, and keeps its newest block for the next use. */
void pc_arena_clear(struct pc_arena *arena);

/* Moves all memory of `from`, such as a worker's arena, to `into`. */
void pc_arena_adopt(struct pc_arena *into, struct pc_arena *from);

void *pc_arena_alloc_block(struct pc_arena *arena, size_t size);

/* Starts a block from which the next `size` bytes will be handed out, at `next`. */
struct profconv_error *pc_arena_reserve(struct pc_arena *arena, size_t size);

/* Uninitialized bytes, aligned to 8. NULL when out of memory. */
static inline void *pc_arena_alloc(struct pc_arena *arena, size_t size)
{
    if (size >= arena->room)
        return pc_arena_alloc_block(arena, size);
    size += pc_padding(size, 8);
    void *bytes = arena->next;
    arena->next += size;
    arena->room -= size;
    return bytes;
}

static inline struct profconv_error *
pc_arena_store(struct pc_arena *arena, void *ret, const void *items, size_t count, size_t item_size)
{
    size_t size = pc_saturating_multiply(count, item_size);
    void *copy = pc_arena_alloc(arena, size);
    if (!copy)
        return pc_out_of_memory();
    if (items)
        memcpy(copy, items, size);
    else
        memset(copy, 0, size);
    memcpy(ret, &copy, sizeof copy);
    return NULL;
}

/* Points *ret at `count` zeroed elements. */
#define pc_arena_new(arena, ret, count) pc_arena_store(arena, ret, NULL, count, sizeof **(ret))

/* Points *ret at a copy of `count` elements. */
#define pc_arena_copy(arena, ret, items, count)                                                    \
    pc_arena_store(arena, ret, items, count, sizeof **(ret))

/* Adds a NUL. */
struct profconv_error *pc_arena_copy_text(struct pc_arena *arena, const char *text, size_t length,
                                          const char **ret);

#endif
