/* Counters as the items of a table that is to be written. Each holds all records of one name. */
#ifndef PC_INDEXED_ITEMS_H
#define PC_INDEXED_ITEMS_H

#include "encoding/disk_table.h"
#include "model/counters/counters.h"

/* Zeroed it is empty. */
struct pc_indexed_items {
    uint32_t version; /* to be set before they are written */
    size_t count;
    const struct pc_counter_record **records;
    uint32_t *starts; /* each item's first record, and the end of the last */
    uint64_t *guids;
    struct pc_text *names;
};

void pc_indexed_items_deinit(struct pc_indexed_items *items);

/* The counters are settled. */
struct profconv_error *pc_indexed_items_list(struct pc_indexed_items *items,
                                             const struct pc_counters *counters);

struct pc_disk_table pc_table_of_items(struct pc_indexed_items *items);

#endif
