/* Sorting what comes in runs that are in order already, and that often repeat each other, as the
 * instantiations of a template do. */
#ifndef PC_MODEL_COVERAGE_SORT_H
#define PC_MODEL_COVERAGE_SORT_H

#include "support/base/memory.h"

/* A header of macros has regions from every use. Combining them whenever they have doubled keeps
 * them few, and in the cache. */
static inline bool pc_is_time_to_combine(size_t count, size_t count_when_combined)
{
    return count >= 2 * count_when_combined + 1024;
}

/* Defines `size_t name(type *items, type *spare, size_t count)`, which sorts `items`, makes those
 * that compare equal into one with combine(&into, &other), and returns how many are left. `spare`
 * has room for as many. Each round merges neighbouring runs, so repeats vanish early. */
#define PC_DEFINE_COMBINING_SORT(name, type, compare, combine)                                     \
    typedef type name##_item;                                                                      \
                                                                                                   \
    static inline name##_item *name##_run_end(name##_item *at, const name##_item *end)             \
    {                                                                                              \
        if (at < end)                                                                              \
            at++;                                                                                  \
        while (at < end && compare(at - 1, at) < 0)                                                \
            at++;                                                                                  \
        return at;                                                                                 \
    }                                                                                              \
                                                                                                   \
    static inline name##_item *name##_merge(name##_item *to, const name##_item *a,                 \
                                            const name##_item *b, const name##_item *end)          \
    {                                                                                              \
        const name##_item *middle = b;                                                             \
        for (; a < middle || b < end; to++) {                                                      \
            int order = a == middle ? 1 : b == end ? -1 : compare(a, b);                           \
            *to = order <= 0 ? *a++ : *b++;                                                        \
            if (order == 0)                                                                        \
                combine(to, b++);                                                                  \
        }                                                                                          \
        return to;                                                                                 \
    }                                                                                              \
                                                                                                   \
    static size_t name(name##_item *items, name##_item *spare, size_t count)                       \
    {                                                                                              \
        if (count < 2 || name##_run_end(items, items + count) == items + count)                    \
            return count;                                                                          \
        name##_item *from = items;                                                                 \
        for (size_t merges = 2; merges > 1;) {                                                     \
            name##_item *merged = from == items ? spare : items;                                   \
            name##_item *to = merged;                                                              \
            merges = 0;                                                                            \
            for (name##_item *at = from, *end = from + count; at < end; merges++) {                \
                name##_item *middle = name##_run_end(at, end);                                     \
                name##_item *next = name##_run_end(middle, end);                                   \
                to = name##_merge(to, at, middle, next);                                           \
                at = next;                                                                         \
            }                                                                                      \
            count = (size_t)(to - merged);                                                         \
            from = merged;                                                                         \
        }                                                                                          \
        if (from != items)                                                                         \
            memcpy(items, from, count * sizeof *items);                                            \
        return count;                                                                              \
    }                                                                                              \
    struct pc_semicolon

#endif
