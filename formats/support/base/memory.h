/* Allocation that can fail, scope guards, and growable arrays. */
#ifndef PC_SUPPORT_BASE_MEMORY_H
#define PC_SUPPORT_BASE_MEMORY_H

#include "support/base/error.h"
#include "support/base/numbers.h"

#include <stdlib.h>

#define PC_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Calls function(&variable) when the variable leaves its scope. */
#define PC_CLEANUP(function) __attribute__((cleanup(function)))

/* PC_DEFINE_OWNER(thing, struct thing, thing_destroy) allows `PC_OWNED(thing) struct thing *p`. */
#define PC_DEFINE_OWNER(name, type, destroy)                                                       \
    static inline void pc_release_##name(type **owner)                                             \
    {                                                                                              \
        if (*owner)                                                                                \
            destroy(*owner);                                                                       \
    }                                                                                              \
    struct pc_semicolon
#define PC_OWNED(name) PC_CLEANUP(pc_release_##name)

PC_DEFINE_OWNER(error, struct profconv_error, profconv_error_destroy);

/* Moves the pointer out of the variable at `owner`, whose guard then has nothing to free. */
static inline void *pc_take(void *owner)
{
    void *pointer = NULL;
    memcpy(&pointer, owner, sizeof pointer);
    memset(owner, 0, sizeof pointer);
    return pointer;
}

static inline void pc_free_owned(void *owner)
{
    free(pc_take(owner));
}

/* Guards a pointer from malloc, or a PC_VECTOR. */
#define PC_FREED PC_CLEANUP(pc_free_owned)

static inline struct profconv_error *pc_store_allocation(void *ret, void *allocation)
{
    memcpy(ret, &allocation, sizeof allocation);
    return allocation ? NULL : pc_out_of_memory();
}

static inline void *pc_calloc(size_t count, size_t size)
{
    return calloc(count ? count : 1, size);
}

/* Points *ret at `count` zeroed elements, to be freed with free. */
#define pc_new(ret, count) pc_store_allocation((ret), pc_calloc((count), sizeof **(ret)))

static inline struct profconv_error *pc_copy_string(const char *string, char **ret)
{
    return pc_store_allocation(ret, strdup(string));
}

/* Asks for pages that are about to be written, which is cheaper than a fault for each. It changes
 * no byte. */
void pc_populate(void *bytes, size_t size);

/* Asks for memory that is about to be read. Any address will do. */
static inline void pc_prefetch(const void *bytes)
{
    __builtin_prefetch(bytes);
    __asm__ volatile(""); /* or GCC finds that the calling function has no effect, and drops it */
}

/* A growable array. Zeroed it is empty, and free(items) releases it. */
#define PC_VECTOR(type)                                                                            \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

struct profconv_error *pc_grow_items(void *items, size_t *capacity, size_t count, size_t more,
                                     size_t item_size);

static inline struct profconv_error *pc_reserve_items(void *items, size_t *capacity, size_t count,
                                                      size_t more, size_t item_size)
{
    return more <= *capacity - count ? NULL
                                     : pc_grow_items(items, capacity, count, more, item_size);
}

static inline struct profconv_error *pc_append_items(void *items, size_t *capacity, size_t *count,
                                                     const void *added, size_t more,
                                                     size_t item_size)
{
    if (more == 0)
        return NULL;
    PC_TRY(pc_reserve_items(items, capacity, *count, more, item_size));
    char *first = NULL;
    memcpy(&first, items, sizeof first);
    if (added)
        memcpy(first + *count * item_size, added, more * item_size);
    else
        memset(first + *count * item_size, 0, more * item_size);
    *count += more;
    return NULL;
}

static inline struct profconv_error *pc_extend_items(void *items, size_t *capacity, size_t *count,
                                                     size_t total, size_t item_size)
{
    return total <= *count
               ? NULL
               : pc_append_items(items, capacity, count, NULL, total - *count, item_size);
}

/* These return an error. They name `vector` several times, and what is added must not lie in it. */

/* Makes room for `more` items after the present ones. */
#define pc_vector_reserve(vector, more)                                                            \
    pc_reserve_items(&(vector)->items, &(vector)->capacity, (vector)->count, (more),               \
                     sizeof *(vector)->items)
/* Copies `more` items to the end; zeros if `added` is NULL. */
#define pc_vector_append(vector, added, more)                                                      \
    pc_append_items(&(vector)->items, &(vector)->capacity, &(vector)->count, (added), (more),      \
                    sizeof *(vector)->items)
/* Adds zeros until there are at least `total` items. */
#define pc_vector_extend_to(vector, total)                                                         \
    pc_extend_items(&(vector)->items, &(vector)->capacity, &(vector)->count, (total),              \
                    sizeof *(vector)->items)
#define pc_vector_push(vector, ...)                                                                \
    pc_vector_append(vector, ((__typeof__ (*(vector)->items)[1]){__VA_ARGS__}), 1)

/* qsort_r, except that input which is already in order costs one pass. It is not stable: break ties
 * in `compare` wherever they could show in a result. */
void pc_sort(void *items, size_t count, size_t item_size,
             int (*compare)(const void *, const void *, void *), void *data);

#endif
