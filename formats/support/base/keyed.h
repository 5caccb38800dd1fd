/* Sorting by a 64-bit key, for arrays where a comparison function would be the main cost. */
#ifndef PC_SUPPORT_BASE_KEYED_H
#define PC_SUPPORT_BASE_KEYED_H

#include "support/base/memory.h"
#include "support/base/numbers.h"

struct pc_keyed {
    uint64_t key, value;
};

/* Items with equal keys keep their order. */
struct profconv_error *pc_sort_keyed(struct pc_keyed *items, size_t count);

/* Sorts by key, and then by `break_tie` as far as the first `wanted` items need it. That compares
 * two values, and should tell any two apart. */
struct profconv_error *pc_rank_keyed(struct pc_keyed *items, size_t count, size_t wanted,
                                     int (*break_tie)(const void *data, uint64_t a, uint64_t b),
                                     const void *data);

#endif
