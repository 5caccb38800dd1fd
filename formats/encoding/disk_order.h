/* The order in which LLVM stores the items of an on-disk table. */
#ifndef PC_ENCODING_DISK_ORDER_H
#define PC_ENCODING_DISK_ORDER_H

#include "support/base/memory.h"
#include "support/base/text.h"

/* Set the first three members, as in struct pc_disk_table, and zero the rest. */
struct pc_disk_order {
    size_t item_count;
    const uint64_t *hashes;
    const struct pc_text *keys;

    size_t bucket_count;
    uint32_t *items;  /* by bucket */
    uint32_t *starts; /* of each bucket in `items`, and the end of the last */
    bool *is_turned;  /* of each item: the table is resized an odd number of times after it came */
};

size_t pc_disk_bucket_count(size_t item_count);

/* Finds all of the order but that within each bucket. */
struct profconv_error *pc_disk_order_init(struct pc_disk_order *order);
void pc_disk_order_deinit(struct pc_disk_order *order);

/* Several buckets may be sorted at once. */
void pc_disk_order_sort_bucket(const struct pc_disk_order *order, size_t bucket);

#endif
