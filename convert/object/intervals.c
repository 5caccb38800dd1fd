#include "object/intervals.h"

#include "support/base/priority.h"

void pc_directory_fill(struct pc_directory *directory, const void *items, size_t count,
                       size_t item_size)
{
    const char *bytes = items;
    uint64_t base = count ? pc_load_u64(bytes) : 0;
    uint64_t extent = count ? pc_load_u64(bytes + (count - 1) * item_size) - base : 0;
    uint32_t shift = 0;
    while (extent >> shift > count / 2 + 1)
        shift++;
    *directory = (struct pc_directory){base, shift, (uint32_t)(extent >> shift)};
    size_t bucket = 0;
    for (size_t i = 0; i < count; i++) {
        for (uint64_t own = (pc_load_u64(bytes + i * item_size) - base) >> shift; bucket <= own;
             bucket++)
            directory->firsts[bucket] = (uint32_t)i;
    }
    for (; bucket <= directory->last_bucket + 1; bucket++)
        directory->firsts[bucket] = (uint32_t)count;
}

struct profconv_error *pc_directory_create(const void *items, size_t count, size_t item_size,
                                           struct pc_directory **ret)
{
    PC_TRY(pc_store_allocation(ret, malloc(pc_directory_size(count))));
    pc_directory_fill(*ret, items, count, item_size);
    return NULL;
}

static bool loses(const struct pc_interval *a, const struct pc_interval *b, const void *data)
{
    const enum pc_overlap_rule *rule = data;
    return *rule == PC_FIRST_OWNER_WINS ? a->owner > b->owner : a->owner < b->owner;
}

PC_DEFINE_PRIORITY_QUEUE(contenders, struct pc_interval, loses);

static int compare_starts(const void *a, const void *b, void *data)
{
    (void)data;
    const struct pc_interval *first = a;
    const struct pc_interval *second = b;
    return PC_COMPARE(first->start, second->start);
}

static struct profconv_error *append(pc_intervals *flat, struct pc_interval part)
{
    struct pc_interval *last = flat->count ? &flat->items[flat->count - 1] : NULL;
    if (!last || last->owner != part.owner || last->end != part.start)
        return pc_vector_push(flat, part);
    last->end = part.end;
    return NULL;
}

struct profconv_error *pc_intervals_flatten(pc_intervals *intervals, enum pc_overlap_rule rule)
{
    struct pc_interval *sorted = intervals->items;
    size_t count = intervals->count;
    pc_sort(sorted, count, sizeof *sorted, compare_starts, NULL);

    /* The intervals that have begun queue up in the place of those that the sweep has passed. */
    struct pc_interval *winner = sorted;
    size_t begun = 0;
    PC_FREED pc_intervals flat = {0};
    uint64_t at = 0;
    for (size_t next = 0; next < count || begun;) {
        if (begun == 0)
            at = sorted[next].start;
        while (next < count && sorted[next].start == at)
            contenders_push(winner, begun++, sorted[next++], &rule);
        while (begun && winner->end <= at)
            contenders_pop(winner, begun--, &rule);
        if (begun == 0)
            continue;
        uint64_t end = pc_min(winner->end, next < count ? sorted[next].start : UINT64_MAX);
        PC_TRY(append(&flat, (struct pc_interval){at, end, winner->owner}));
        at = end;
    }
    free(sorted);
    *intervals = flat;
    flat.items = NULL;
    return NULL;
}
