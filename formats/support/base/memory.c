#include "support/base/memory.h"

#include "support/base/numbers.h"

#include <sys/mman.h>
#include <unistd.h>

/* Newer than some C libraries. A kernel before 5.14 refuses the advice, which does no harm. */
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

enum { LEAST_POPULATED = 32 << 10 };

void pc_populate(void *bytes, size_t size)
{
    if (size < LEAST_POPULATED)
        return;
    size_t unaligned = pc_padding((uintptr_t)bytes, (uint64_t)getpagesize());
    madvise((char *)bytes + unaligned, pc_saturating_subtract(size, unaligned),
            MADV_POPULATE_WRITE);
}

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
