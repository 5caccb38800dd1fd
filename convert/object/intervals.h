/* Sorted address intervals: searching them, and making overlapping ones disjoint. */
#ifndef PC_OBJECT_INTERVALS_H
#define PC_OBJECT_INTERVALS_H

#include "support/base/memory.h"
#include "support/base/numbers.h"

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

/* Tells where in a long sorted array to search, which saves most of a search's cache misses. It
 * cuts the items' addresses into equal buckets, about one for every two items. */
struct pc_directory {
    uint64_t base;
    uint32_t shift, last_bucket;
    uint32_t firsts[]; /* the index of each bucket's first item, and then the count */
};

/* The bytes that a directory of `count` items takes. */
static inline size_t pc_directory_size(size_t count)
{
    return sizeof(struct pc_directory) + (count / 2 + 3) * sizeof(uint32_t);
}

void pc_directory_fill(struct pc_directory *directory, const void *items, size_t count,
                       size_t item_size);

/* *ret is to be freed. */
struct profconv_error *pc_directory_create(const void *items, size_t count, size_t item_size,
                                           struct pc_directory **ret);

/* pc_count_up_to, for the items of a directory. */
#define pc_look_up(directory, items, address)                                                      \
    pc_look_up_start(directory, items, sizeof *(items), address)

static inline size_t pc_look_up_start(const struct pc_directory *directory, const void *items,
                                      size_t item_size, uint64_t address)
{
    if (address < directory->base)
        return 0;
    const uint32_t *bucket = &directory->firsts[pc_min(
        (address - directory->base) >> directory->shift, directory->last_bucket)];
    if (bucket[0] == bucket[1])
        return bucket[0];
    return bucket[0] + pc_count_starts_up_to((const char *)items + bucket[0] * item_size,
                                             bucket[1] - bucket[0], item_size, address);
}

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

/* In flattened intervals, the one that holds `address`, or NULL. */
static inline const struct pc_interval *pc_interval_at(const pc_intervals *intervals,
                                                       uint64_t address)
{
    size_t at = pc_intervals_from(intervals, address);
    return at < intervals->count && intervals->items[at].start <= address ? &intervals->items[at]
                                                                          : NULL;
}

#endif
