/* A binary heap in an array, with the best item first. */
#ifndef PC_SUPPORT_BASE_PRIORITY_H
#define PC_SUPPORT_BASE_PRIORITY_H

#include <stddef.h>

/* Defines name_push and name_pop for an array of `count` items, which the caller then counts up or
 * down. is_worse(const type *, const type *, data) orders them. Popping sifts bottom-up and prefers
 * the right child, so that equal items leave in the order in which LLVM's queues give them. */
#define PC_DEFINE_PRIORITY_QUEUE(name, type, is_worse)                                             \
    static inline void name##_push(type items[], size_t count, type added, const void *data)       \
    {                                                                                              \
        size_t hole = count;                                                                       \
        for (; hole && is_worse(&items[(hole - 1) / 2], &added, data); hole = (hole - 1) / 2)      \
            items[hole] = items[(hole - 1) / 2];                                                   \
        items[hole] = added;                                                                       \
    }                                                                                              \
    static inline type name##_pop(type items[], size_t count, const void *data)                    \
    {                                                                                              \
        type best = items[0];                                                                      \
        size_t hole = 0;                                                                           \
        for (size_t child = 1; child + 1 < count; child = 2 * hole + 1) {                          \
            child += child + 2 < count && !is_worse(&items[child + 1], &items[child], data);       \
            items[hole] = items[child];                                                            \
            hole = child;                                                                          \
        }                                                                                          \
        name##_push(items, hole, items[count - 1], data);                                          \
        return best;                                                                               \
    }                                                                                              \
    struct pc_semicolon

#endif
