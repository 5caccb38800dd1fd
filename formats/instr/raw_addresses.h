/* Turning the addresses in a raw profile's value sites into the GUIDs of functions and vtables. */
#ifndef PC_INSTR_RAW_ADDRESSES_H
#define PC_INSTR_RAW_ADDRESSES_H

#include "model/counters/counters.h"

struct pc_raw_vtable {
    uint64_t start, end, guid;
};

/* Those of one module. Zeroed it is empty. */
struct pc_raw_addresses {
    struct pc_map targets; /* the few addresses that were called, and their GUIDs or 0 */
    PC_VECTOR(struct pc_raw_vtable) vtables;
};

void pc_raw_addresses_deinit(struct pc_raw_addresses *addresses);
void pc_raw_addresses_clear(struct pc_raw_addresses *addresses);

struct profconv_error *pc_raw_addresses_add_targets(struct pc_raw_addresses *addresses,
                                                    const struct pc_counter_record *record);

/* Once all targets are added. Of functions that the linker folded into one, the first stands for
 * all. */
static inline void pc_raw_addresses_offer(struct pc_raw_addresses *addresses, uint64_t address,
                                          uint64_t guid)
{
    struct pc_map_entry *target = pc_map_find(&addresses->targets, address);
    if (target && address && !target->value)
        target->value = guid;
}

/* Changes the values of the records from `first` on. An address that is not known becomes 0. */
void pc_raw_addresses_resolve(struct pc_raw_addresses *addresses,
                              const struct pc_counter_records *records, size_t first);

#endif
