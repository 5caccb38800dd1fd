#include "instr/raw_addresses.h"

/* In a sparse table, nearly every function that is no target is turned away in one step. */
enum { SPARSE_SLOTS = 2048 };

void pc_raw_addresses_deinit(struct pc_raw_addresses *addresses)
{
    pc_map_deinit(&addresses->targets);
    free(addresses->vtables.items);
}

void pc_raw_addresses_clear(struct pc_raw_addresses *addresses)
{
    /* Clearing takes as long as the table is large, however few targets a module had. */
    if (addresses->targets.count < addresses->targets.capacity / 64)
        pc_map_deinit(&addresses->targets);
    pc_map_clear(&addresses->targets);
    addresses->vtables.count = 0;
}

struct profconv_error *pc_raw_addresses_add_targets(struct pc_raw_addresses *addresses,
                                                    const struct pc_counter_record *record)
{
    if (addresses->targets.slots.count == 0)
        PC_TRY(pc_slots_grow(&addresses->targets.slots, SPARSE_SLOTS));
    for (size_t i = 0; i < record->site_counts[PROFCONV_CALL_TARGETS]; i++) {
        const struct profconv_value_site *site = pc_record_site(record, PROFCONV_CALL_TARGETS, i);
        struct pc_map_entry *target = NULL;
        for (size_t at = 0; at < site->value_count; at++)
            PC_TRY(pc_map_insert(&addresses->targets, site->values[at].value, &target));
    }
    return NULL;
}

static int by_start(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct pc_raw_vtable *first = a;
    const struct pc_raw_vtable *second = b;
    int order = PC_COMPARE(first->start, second->start);
    return order ? order : PC_COMPARE(first->guid, second->guid);
}

static uint64_t vtable_at(const struct pc_raw_addresses *addresses, uint64_t address)
{
    size_t low = 0;
    for (size_t high = addresses->vtables.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (addresses->vtables.items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address < addresses->vtables.items[low - 1].end
               ? addresses->vtables.items[low - 1].guid
               : 0;
}

static uint64_t function_at(const struct pc_raw_addresses *addresses, uint64_t address)
{
    const struct pc_map_entry *entry = pc_map_find(&addresses->targets, address);
    return entry ? entry->value : 0;
}

static inline void resolve_kind(const struct pc_raw_addresses *addresses,
                                const struct pc_counter_record *record, unsigned kind,
                                uint64_t (*guid_at)(const struct pc_raw_addresses *, uint64_t))
{
    for (size_t i = 0; i < record->site_counts[kind]; i++) {
        const struct profconv_value_site *site = pc_record_site(record, kind, i);
        struct profconv_value *values = pc_unconst(site->values);
        for (size_t at = 0; at < site->value_count; at++)
            values[at].value = guid_at(addresses, values[at].value);
    }
}

void pc_raw_addresses_resolve(struct pc_raw_addresses *addresses,
                              const struct pc_counter_records *records, size_t first)
{
    pc_sort(addresses->vtables.items, addresses->vtables.count, sizeof *addresses->vtables.items,
            by_start, NULL);
    for (size_t i = first; i < records->count; i++) {
        if (!records->items[i].sites)
            continue;
        resolve_kind(addresses, &records->items[i], PROFCONV_CALL_TARGETS, function_at);
        resolve_kind(addresses, &records->items[i], PROFCONV_VTABLES, vtable_at);
    }
}
