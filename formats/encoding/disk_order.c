/* LLVM puts each item at the front of its bucket, and reverses all buckets whenever it resizes the
 * table. So of two items the later comes first, unless an odd number of resizes followed it. That
 * needs no sort of all keys: only which items come between which resizes (benchmark:
 * instr/merge-large). */
#include "encoding/disk_order.h"

#include "model/table_prefetch.h"

/* The table doubles for the item that would make it three quarters full. */
enum { FIRST_BUCKET_COUNT = 64, ITEMS_BEFORE_DOUBLING = 48 };

/* Selection ends with a sort, once few items are left or many pivots were poor. */
enum { FEW_ITEMS = 256, MAX_PARTITIONS = 64 };

size_t pc_disk_bucket_count(size_t item_count)
{
    size_t count = 1;
    while (item_count > 2 && count <= item_count * 4 / 3)
        count *= 2;
    return count;
}

static inline int compare_arrival(const struct pc_disk_order *order, uint32_t a, uint32_t b)
{
    int by_key = order->keys ? pc_text_compare(order->keys[a], order->keys[b]) : 0;
    return by_key ? by_key : PC_COMPARE(a, b);
}

static int by_arrival(const void *a, const void *b, void *order)
{
    return compare_arrival(order, *(const uint32_t *)a, *(const uint32_t *)b);
}

/* Moves the items that arrive before `pivot` to the front, and returns their number. */
static size_t partition(const struct pc_disk_order *order, uint32_t *items, size_t count,
                        uint32_t pivot)
{
    size_t earlier = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + 2 * PC_PREFETCH_DISTANCE < count) {
            __builtin_prefetch(&order->keys[items[i + 2 * PC_PREFETCH_DISTANCE]]);
            __builtin_prefetch(order->keys[items[i + PC_PREFETCH_DISTANCE]].bytes);
        }
        uint32_t item = items[i];
        items[i] = items[earlier];
        items[earlier] = item;
        earlier += compare_arrival(order, item, pivot) < 0;
    }
    return earlier;
}

/* The item of a small sample that is likeliest to have `wanted` items before it. */
static uint32_t choose_pivot(const struct pc_disk_order *order, const uint32_t *items, size_t count,
                             size_t wanted)
{
    uint32_t sample[63];
    for (size_t i = 0; i < PC_COUNT_OF(sample); i++)
        sample[i] = items[i * count / PC_COUNT_OF(sample)];
    pc_sort(sample, PC_COUNT_OF(sample), sizeof *sample, by_arrival, pc_unconst(order));
    return sample[1 + wanted * (PC_COUNT_OF(sample) - 1) / count];
}

/* Moves the `wanted` earliest items to the front. */
static void select_earliest(const struct pc_disk_order *order, uint32_t *items, size_t count,
                            size_t wanted)
{
    for (int round = 0; round < MAX_PARTITIONS && count > FEW_ITEMS; round++) {
        size_t earlier = partition(order, items, count, choose_pivot(order, items, count, wanted));
        if (wanted < earlier) {
            count = earlier;
        } else {
            items += earlier;
            count -= earlier;
            wanted -= earlier;
        }
    }
    pc_sort(items, count, sizeof *items, by_arrival, pc_unconst(order));
}

static void mark_turned(struct pc_disk_order *order)
{
    size_t count = order->item_count;
    for (uint32_t item = 0; item < count; item++)
        order->items[item] = item;
    /* A small table is shrunk at the end. */
    memset(order->is_turned, order->bucket_count < FIRST_BUCKET_COUNT, count);
    for (size_t buckets = order->bucket_count / 2; buckets >= FIRST_BUCKET_COUNT; buckets /= 2) {
        size_t before = buckets / FIRST_BUCKET_COUNT * ITEMS_BEFORE_DOUBLING - 1;
        if (order->keys)
            select_earliest(order, order->items, count, before);
        count = before;
        for (size_t i = 0; i < count; i++)
            order->is_turned[order->items[i]] ^= true;
    }
}

struct profconv_error *pc_disk_order_init(struct pc_disk_order *order)
{
    order->bucket_count = pc_disk_bucket_count(order->item_count);
    PC_TRY(pc_new(&order->items, order->item_count));
    PC_TRY(pc_new(&order->is_turned, order->item_count));
    PC_TRY(pc_new(&order->starts, order->bucket_count + 1));
    mark_turned(order);

    size_t mask = order->bucket_count - 1;
    for (size_t item = 0; item < order->item_count; item++)
        order->starts[order->hashes[item] & mask]++;
    for (size_t bucket = 0; bucket < order->bucket_count; bucket++)
        order->starts[bucket + 1] += order->starts[bucket];
    for (uint32_t item = 0; item < order->item_count; item++)
        order->items[--order->starts[order->hashes[item] & mask]] = item;
    return NULL;
}

void pc_disk_order_deinit(struct pc_disk_order *order)
{
    free(order->items);
    free(order->starts);
    free(order->is_turned);
}

static int by_position(const void *a, const void *b, void *data)
{
    const struct pc_disk_order *order = data;
    uint32_t first = *(const uint32_t *)a;
    uint32_t second = *(const uint32_t *)b;
    /* Shrinking joins buckets, the last one first. */
    int joined = PC_COMPARE(order->hashes[second] % FIRST_BUCKET_COUNT,
                            order->hashes[first] % FIRST_BUCKET_COUNT);
    if (joined)
        return joined;
    int arrival = compare_arrival(order, first, second);
    return order->is_turned[arrival > 0 ? first : second] ? arrival : -arrival;
}

void pc_disk_order_sort_bucket(const struct pc_disk_order *order, size_t bucket)
{
    const uint32_t *start = &order->starts[bucket];
    pc_sort(order->items + start[0], start[1] - start[0], sizeof *order->items, by_position,
            pc_unconst(order));
}
