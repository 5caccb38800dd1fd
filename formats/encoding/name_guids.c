#include "encoding/name_guids.h"

#include "encoding/guids.h"

void pc_hash_names(const struct pc_names *names, const pc_name *ids, size_t count)
{
    for (size_t next = 0; next < count;) {
        struct pc_name_record *records[PC_GUID_BATCH];
        struct pc_text texts[PC_GUID_BATCH];
        uint64_t guids[PC_GUID_BATCH];
        size_t taken = 0;
        for (; next < count && taken < PC_GUID_BATCH; next++) {
            struct pc_name_record *record = &names->records.items[ids ? ids[next] : next];
            records[taken] = record;
            texts[taken] = record->text;
            taken +=
                record->text.bytes && !atomic_load_explicit(&record->guid, memory_order_relaxed);
        }
        pc_guids_of(texts, taken, guids);
        for (size_t i = 0; i < taken; i++)
            atomic_store_explicit(&records[i]->guid, guids[i], memory_order_relaxed);
    }
}
