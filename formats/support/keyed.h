/* Sorting by a 64-bit key, for arrays where a comparison function would be the main cost. */
#ifndef PC_SUPPORT_KEYED_H
#define PC_SUPPORT_KEYED_H

#include "support/memory.h"
#include "support/numbers.h"

struct pc_keyed {
    uint64_t key, value;
};

/* Items with equal keys keep their order. */
struct profconv_error *pc_sort_keyed(struct pc_keyed *items, size_t count);

#endif
