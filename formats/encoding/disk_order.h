/* The order in which LLVM stores the items of an on-disk table. */
#ifndef PC_ENCODING_DISK_ORDER_H
#define PC_ENCODING_DISK_ORDER_H

#include "support/base/memory.h"
#include "support/base/text.h"

/* Items arrive in the order of their keys, or where they have none, of their indexes. */
struct pc_disk_arrival {
    struct pc_text key;
    size_t index;
};

struct pc_disk_order {
    size_t item_count, bucket_count;
    size_t resize_count;
    struct pc_disk_arrival resizes[32]; /* the first item after each, the last resize first */
};

void pc_sort_texts(struct pc_text *texts, size_t count);

size_t pc_disk_bucket_count(size_t item_count);

/* Shuffles `keys`, whose bytes must outlast the order. It may be NULL. */
void pc_disk_order_init(struct pc_disk_order *order, struct pc_text *keys, size_t item_count);

/* Sorts the items of one bucket, which are indexes of `hashes` and, unless it is NULL, `keys`. */
void pc_disk_order_sort(const struct pc_disk_order *order, const uint64_t *hashes,
                        const struct pc_text *keys, uint32_t *items, size_t count);

#endif
