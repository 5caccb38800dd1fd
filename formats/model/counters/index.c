/* Finding counter records and names. One index serves both: the first record of a name is filed
 * under its GUID alone, and any other under its whole key. */
#include "model/counters/counters.h"

#include "model/table_prefetch.h"

static uint32_t hash_of_name(struct pc_counter_key key)
{
    return (uint32_t)pc_hash_u64(key.guid);
}

static uint32_t hash_of_key(struct pc_counter_key key)
{
    return (uint32_t)pc_hash_pair(key.guid, key.hash);
}

static inline const struct pc_counter_record *look_under(const struct pc_counters *counters,
                                                         uint32_t hash, struct pc_counter_key key,
                                                         bool any_hash)
{
    PC_FOR_EACH_CANDIDATE (slot, &counters->index, hash) {
        const struct pc_counter_record *record = &counters->records.items[slot->entry - 1];
        if (record->key.guid == key.guid && (any_hash || record->key.hash == key.hash))
            return record;
    }
    return NULL;
}

const struct pc_counter_record *pc_counters_find(const struct pc_counters *counters,
                                                 struct pc_counter_key key)
{
    const struct pc_counter_record *record = look_under(counters, hash_of_name(key), key, false);
    return record ? record : look_under(counters, hash_of_key(key), key, false);
}

const struct pc_counter_record *pc_counters_find_name(const struct pc_counters *counters,
                                                      uint64_t guid)
{
    struct pc_counter_key key = {.guid = guid};
    return look_under(counters, hash_of_name(key), key, true);
}

struct pc_text pc_counters_name(const struct pc_counters *counters, uint64_t guid)
{
    const struct pc_counter_record *record = pc_counters_find_name(counters, guid);
    if (record)
        return record->name;
    const struct pc_counter_symbol *symbol = pc_counter_symbols_find(&counters->symbols, guid);
    return symbol ? symbol->name : (struct pc_text){0};
}

static struct profconv_error *reserve_slots(struct pc_counters *counters, size_t record_count)
{
    size_t least = 2 * record_count;
    return counters->index.count < least ? pc_slots_grow(&counters->index, least) : NULL;
}

/* False if an earlier record has its key. */
static bool file_record(struct pc_counters *counters, size_t index)
{
    struct pc_counter_key key = counters->records.items[index].key;
    bool is_first = !pc_counters_find_name(counters, key.guid);
    if (!is_first && pc_counters_find(counters, key))
        return false;
    counters->has_namesakes |= !is_first;
    uint32_t hash = is_first ? hash_of_name(key) : hash_of_key(key);
    *pc_free_slot(&counters->index, hash) = (struct pc_slot){hash, (uint32_t)index + 1};
    return true;
}

struct profconv_error *pc_counters_append(struct pc_counters *counters,
                                          const struct pc_counter_record *record)
{
    PC_TRY(reserve_slots(counters, counters->records.count + 1));
    PC_TRY(pc_vector_append(&counters->records, record, 1));
    (void)file_record(counters, counters->records.count - 1);
    return NULL;
}

static void empty_index(struct pc_counters *counters)
{
    counters->has_namesakes = false;
    if (counters->index.items)
        memset(counters->index.items, 0, counters->index.count * sizeof *counters->index.items);
}

/* False if a key repeats. */
static bool file_all(struct pc_counters *counters)
{
    const struct pc_counter_records *records = &counters->records;
    for (size_t i = 0; i < records->count; i++) {
        if (i + PC_PREFETCH_DISTANCE < records->count)
            pc_prefetch_slot(&counters->index,
                             hash_of_name(records->items[i + PC_PREFETCH_DISTANCE].key));
        if (!file_record(counters, i))
            return false;
    }
    return true;
}

struct profconv_error *pc_counters_index(struct pc_counters *counters, bool *ret_repeats)
{
    empty_index(counters);
    PC_TRY(reserve_slots(counters, counters->records.count));
    *ret_repeats = !file_all(counters);
    return NULL;
}

struct profconv_error *pc_counters_settle(const struct profconv_session *session,
                                          struct pc_counters *counters)
{
    free(counters->origin.listing.items);
    counters->origin.listing = (struct pc_counter_records){0};
    bool repeats = false;
    PC_TRY(pc_counters_index(counters, &repeats));
    if (!repeats)
        return NULL;
    counters->origin.listing = counters->records;
    counters->records = (struct pc_counter_records){0};
    empty_index(counters);
    return pc_counters_add_all(session, counters, &counters->origin.listing, 1,
                               counters->origin.name);
}
