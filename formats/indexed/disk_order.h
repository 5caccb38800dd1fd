/* The order in which LLVM stores the items of an on-disk table. */
#ifndef PC_INDEXED_DISK_ORDER_H
#define PC_INDEXED_DISK_ORDER_H

#include "indexed/disk_table.h"

struct pc_disk_order {
    const struct pc_disk_table *table;
    size_t bucket_count;
    uint32_t *items;  /* by bucket */
    uint32_t *starts; /* of each bucket in `items`, and the end of the last */
    bool *is_turned;  /* of each item: the table is resized an odd number of times after it came */
};

size_t pc_disk_bucket_count(size_t item_count);

/* Fills a zeroed order, all but that within each bucket. */
struct profconv_error *pc_disk_order_init(struct pc_disk_order *order,
                                          const struct pc_disk_table *table);
void pc_disk_order_deinit(struct pc_disk_order *order);

/* Several buckets may be sorted at once. */
void pc_disk_order_sort_bucket(const struct pc_disk_order *order, size_t bucket);

#endif
