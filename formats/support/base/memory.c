#include "support/base/memory.h"

#include "support/base/numbers.h"

struct profconv_error *pc_grow_items(void *items, size_t *capacity, size_t count, size_t more,
                                     size_t item_size)
{
    size_t needed = 0;
    if (__builtin_add_overflow(count, more, &needed))
        return pc_out_of_memory();
    size_t grown = pc_max(needed, pc_max(*capacity * 2, 4));
    void *old = NULL;
    memcpy(&old, items, sizeof old);
    void *moved = reallocarray(old, grown, item_size);
    if (!moved)
        return pc_out_of_memory();
    memcpy(items, &moved, sizeof moved);
    *capacity = grown;
    return NULL;
}

void pc_sort(void *items, size_t count, size_t item_size,
             int (*compare)(const void *, const void *, void *), void *data)
{
    const char *bytes = items;
    for (size_t i = 1; i < count; i++) {
        if (compare(bytes + (i - 1) * item_size, bytes + i * item_size, data) > 0) {
            qsort_r(items, count, item_size, compare, data);
            return;
        }
    }
}
