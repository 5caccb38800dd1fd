/* A look-up in a large table misses the cache twice, at the slot and at the entry. A caller with
 * many keys hides both: it fetches all slots with pc_prefetch_slot, then all entries, and only then
 * looks the keys up. */
#ifndef PC_MODEL_TABLE_PREFETCH_H
#define PC_MODEL_TABLE_PREFETCH_H

#include "support/base/table.h"

/* How many items ahead a loop fetches. */
enum { PC_PREFETCH_DISTANCE = 8 };

/* The entry of the first slot that the hash leads to, which is usually the one wanted. */
#define pc_prefetch_entry(table, hash)                                                             \
    pc_prefetch_item(&(table)->slots, (uint32_t)(hash), (table)->items, sizeof *(table)->items)

static inline void pc_prefetch_item(const struct pc_slots *slots, uint32_t hash, const void *items,
                                    size_t item_size)
{
    if (slots->count == 0 || !items)
        return;
    uint32_t entry = slots->items[hash & (slots->count - 1)].entry;
    pc_prefetch((const char *)items + (entry - (entry > 0)) * item_size);
}

#endif
