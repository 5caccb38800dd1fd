#include "support/base/table.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t pc_hash_bytes(const void *bytes, size_t size)
{
    return XXH3_64bits(bytes, size);
}

struct profconv_error *pc_slots_grow(struct pc_slots *slots, size_t least)
{
    if (least - 1 > UINT32_MAX)
        return pc_error(LIMIT, "more than 2^31 distinct items of one sort; split the input");
    struct pc_slots grown = {.count = 16};
    while (grown.count < least)
        grown.count *= 2;
    /* Pages from calloc would fault twice, since a slot is read before it is written. */
    size_t size = grown.count * sizeof *grown.items;
    PC_TRY(pc_store_allocation(&grown.items, malloc(size)));
    pc_populate(grown.items, size);
    explicit_bzero(grown.items, size);
    /* Gathering the slots in use first saves a branch that no processor could predict. */
    size_t used = 0;
    for (size_t i = 0; i < slots->count; i++) {
        slots->items[used] = slots->items[i];
        used += slots->items[i].entry != 0;
    }
    for (size_t i = 0; i < used; i++)
        *pc_free_slot(&grown, slots->items[i].hash) = slots->items[i];
    free(slots->items);
    *slots = grown;
    return NULL;
}
