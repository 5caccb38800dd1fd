/* Sorted address intervals: searching them, and making overlapping ones disjoint. */
#ifndef PC_BINARY_INTERVALS_H
#define PC_BINARY_INTERVALS_H

#include "support/memory.h"
#include "support/numbers.h"

/* How many items start at or below `address`. An item's first member is its start. */
#define pc_count_up_to(items, count, address)                                                      \
    pc_count_starts_up_to(items, count, sizeof *(items), address)

static inline size_t pc_count_starts_up_to(const void *items, size_t count, size_t item_size,
                                           uint64_t address)
{
    if (count == 0)
        return 0;
    size_t low = 0;
    for (; count > 1; count -= count / 2) {
        size_t middle = low + count / 2;
        low = pc_load_u64((const char *)items + middle * item_size) <= address ? middle : low;
    }
    return low + (pc_load_u64((const char *)items + low * item_size) <= address);
}

/* How many start below it. */
#define pc_count_below(items, count, address)                                                      \
    ((address) ? pc_count_up_to(items, count, (address) - 1) : 0)

struct pc_interval {
    uint64_t start, end;
    size_t owner; /* an index into some other array */
};

typedef PC_VECTOR(struct pc_interval) pc_intervals;

enum pc_overlap_rule { PC_FIRST_OWNER_WINS, PC_LAST_OWNER_WINS };

/* Sorts the intervals and leaves each address with one owner. */
struct profconv_error *pc_intervals_flatten(pc_intervals *intervals, enum pc_overlap_rule rule);

/* In flattened intervals, the index of the one that holds `address`, or else of the next. */
static inline size_t pc_intervals_from(const pc_intervals *intervals, uint64_t address)
{
    size_t count = pc_count_up_to(intervals->items, intervals->count, address);
    return count - (count && address < intervals->items[count - 1].end);
}

#endif
