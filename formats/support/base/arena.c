#include "support/base/arena.h"

/* Huge pages are not asked for. They save a little at best, and cost three times as much where the
 * host of a virtual machine has taken them back. */
enum { SMALLEST_BLOCK = 4096, LARGEST_BLOCK = 4 << 20 };

struct pc_arena_block {
    struct pc_arena_block *older;
    size_t size;
};

void *pc_arena_alloc_block(struct pc_arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        return NULL;
    size_t used = sizeof(struct pc_arena_block) + size + pc_padding(size, 8);
    size_t block_size = SMALLEST_BLOCK;
    while (block_size < pc_min(arena->reserved + 1, LARGEST_BLOCK))
        block_size *= 2;
    block_size = pc_max(block_size, used);

    struct pc_arena_block *block = malloc(block_size);
    if (!block)
        return NULL;
    *block = (struct pc_arena_block){arena->blocks, block_size};
    arena->blocks = block;
    arena->reserved += block_size;
    if (block_size - used > arena->room) {
        arena->next = (char *)block + used;
        arena->room = block_size - used;
    }
    return block + 1;
}

struct profconv_error *pc_arena_reserve(struct pc_arena *arena, size_t size)
{
    char *room = pc_arena_alloc_block(arena, size);
    if (!room)
        return pc_out_of_memory();
    arena->next = room;
    arena->room = size + pc_padding(size, 8);
    return NULL;
}

void pc_arena_deinit(struct pc_arena *arena)
{
    while (arena->blocks) {
        struct pc_arena_block *older = arena->blocks->older;
        free(arena->blocks);
        arena->blocks = older;
    }
    *arena = (struct pc_arena){0};
}

void pc_arena_clear(struct pc_arena *arena)
{
    struct pc_arena_block *newest = arena->blocks;
    if (!newest)
        return;
    arena->blocks = pc_take(&newest->older);
    pc_arena_deinit(arena);
    *arena = (struct pc_arena){newest, (char *)(newest + 1), newest->size - sizeof *newest,
                               newest->size};
}

void pc_arena_adopt(struct pc_arena *into, struct pc_arena *from)
{
    struct pc_arena_block **oldest = &from->blocks;
    while (*oldest)
        oldest = &(*oldest)->older;
    *oldest = into->blocks;
    into->blocks = from->blocks;
    into->reserved += from->reserved;
    *from = (struct pc_arena){0};
}

struct profconv_error *pc_arena_copy_text(struct pc_arena *arena, const char *text, size_t length,
                                          const char **ret)
{
    char *copy = pc_arena_alloc(arena, length + 1);
    if (!copy)
        return pc_out_of_memory();
    if (length)
        memcpy(copy, text, length);
    copy[length] = '\0';
    *ret = copy;
    return NULL;
}
