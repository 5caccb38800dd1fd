/* LLVM puts each item at the front of its bucket, and reverses all buckets whenever it resizes the
 * table. So of two items the later comes first, unless an odd number of resizes followed it. That
 * needs no sort of all keys: only which items come between which resizes (benchmark:
 * "merge of large counter files"). */
#include "encoding/disk_order.h"

#include "model/table_prefetch.h"

/* The table doubles for the item that would make it three quarters full. */
enum { FIRST_BUCKET_COUNT = 64, ITEMS_BEFORE_DOUBLING = 48 };

/* Selection ends with a sort, once few items are left or many pivots were poor. */
enum { FEW_ITEMS = 128, MAX_PARTITIONS = 64, SAMPLE_SIZE = 512 };

size_t pc_disk_bucket_count(size_t item_count)
{
    size_t count = 1;
    while (item_count > 2 && count <= item_count * 4 / 3)
        count *= 2;
    return count;
}

static int by_text(const void *a, const void *b, void *unused)
{
    (void)unused;
    return pc_text_compare(*(const struct pc_text *)a, *(const struct pc_text *)b);
}

void pc_sort_texts(struct pc_text *texts, size_t count)
{
    pc_sort(texts, count, sizeof *texts, by_text, NULL);
}

/* Moves the keys before `pivot` to the front, and returns their number. */
static size_t partition(struct pc_text *keys, size_t count, struct pc_text pivot)
{
    size_t earlier = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + PC_PREFETCH_DISTANCE < count)
            pc_prefetch(keys[i + PC_PREFETCH_DISTANCE].bytes);
        struct pc_text key = keys[i];
        keys[i] = keys[earlier];
        keys[earlier] = key;
        earlier += pc_text_compare(key, pivot) < 0;
    }
    return earlier;
}

/* A key of a sample whose rank is near `rank`, on the side that leaves fewer keys to go through. */
static struct pc_text choose_pivot(const struct pc_text *keys, size_t count, size_t rank)
{
    struct pc_text sample[SAMPLE_SIZE];
    size_t size = count < 64 * (size_t)SAMPLE_SIZE ? SAMPLE_SIZE / 16 : SAMPLE_SIZE;
    for (size_t i = 0; i < size; i++)
        sample[i] = keys[i * count / size];
    pc_sort_texts(sample, size);
    size_t margin = 1 + size / 32;
    size_t at = rank * size / count;
    return sample[rank < count / 2 ? at + margin : at - margin];
}

/* Moves the key that has `rank` others before it to that index, and those others to the front. */
static void select_rank(struct pc_text *keys, size_t count, size_t rank)
{
    for (int round = 0; round < MAX_PARTITIONS && count > FEW_ITEMS; round++) {
        size_t earlier = partition(keys, count, choose_pivot(keys, count, rank));
        if (rank < earlier) {
            count = earlier;
        } else {
            keys += earlier;
            count -= earlier;
            rank -= earlier;
        }
    }
    pc_sort_texts(keys, count);
}

void pc_disk_order_init(struct pc_disk_order *order, struct pc_text *keys, size_t item_count)
{
    *order = (struct pc_disk_order){item_count, .bucket_count = pc_disk_bucket_count(item_count)};
    for (size_t buckets = order->bucket_count / 2; buckets >= FIRST_BUCKET_COUNT; buckets /= 2) {
        size_t before = buckets / FIRST_BUCKET_COUNT * ITEMS_BEFORE_DOUBLING - 1;
        struct pc_disk_arrival *resize = &order->resizes[order->resize_count++];
        resize->index = before;
        if (keys) {
            select_rank(keys, item_count, before);
            resize->key = keys[before];
        }
        item_count = before;
    }
}

struct sorting {
    const struct pc_disk_order *order;
    const uint64_t *hashes;
    const struct pc_text *keys;
};

static struct pc_disk_arrival arrival_of(const struct sorting *sorting, uint32_t item)
{
    return (struct pc_disk_arrival){sorting->keys ? sorting->keys[item] : (struct pc_text){0},
                                    item};
}

static bool arrives_before(struct pc_disk_arrival a, struct pc_disk_arrival b)
{
    return a.key.bytes ? pc_text_compare(a.key, b.key) < 0 : a.index < b.index;
}

/* Whether the table is resized an odd number of times after an item came. A small table is shrunk
 * at the end. */
static bool is_turned(const struct pc_disk_order *order, struct pc_disk_arrival item)
{
    size_t later = 0;
    while (later < order->resize_count && arrives_before(item, order->resizes[later]))
        later++;
    return (later + (order->bucket_count < FIRST_BUCKET_COUNT)) % 2;
}

static int by_position(const void *a, const void *b, void *data)
{
    const struct sorting *sorting = data;
    struct pc_disk_arrival first = arrival_of(sorting, *(const uint32_t *)a);
    struct pc_disk_arrival second = arrival_of(sorting, *(const uint32_t *)b);
    /* Shrinking joins buckets, the last one first. */
    int joined = PC_COMPARE(sorting->hashes[second.index] % FIRST_BUCKET_COUNT,
                            sorting->hashes[first.index] % FIRST_BUCKET_COUNT);
    if (joined)
        return joined;
    bool is_earlier = arrives_before(first, second);
    return is_turned(sorting->order, is_earlier ? second : first) == is_earlier ? -1 : 1;
}

void pc_disk_order_sort(const struct pc_disk_order *order, const uint64_t *hashes,
                        const struct pc_text *keys, uint32_t *items, size_t count)
{
    pc_sort(items, count, sizeof *items, by_position, &(struct sorting){order, hashes, keys});
}
