#include "support/base/names.h"

#include <md5.h>

/* How many names ahead a slot is fetched. */
enum { LOOKAHEAD = 8 };

uint64_t profconv_guid(const char *name, size_t length)
{
    MD5_CTX state;
    uint8_t digest[MD5_DIGEST_LENGTH];
    MD5Init(&state);
    MD5Update(&state, (const uint8_t *)name, length);
    MD5Final(digest, &state);
    return pc_load_u64(digest);
}

void pc_names_deinit(struct pc_names *names)
{
    free(names->records.items);
    free(names->by_text.items);
    pc_map_deinit(&names->by_guid);
    pc_arena_deinit(&names->arena);
    *names = (struct pc_names){0};
}

uint64_t pc_name_guid(const struct pc_names *names, pc_name name)
{
    struct pc_name_record *record = &names->records.items[name];
    uint64_t guid = atomic_load_explicit(&record->guid, memory_order_relaxed);
    if (guid == 0 && record->text.bytes) {
        guid = profconv_guid(record->text.bytes, record->text.length);
        atomic_store_explicit(&record->guid, guid, memory_order_relaxed);
    }
    return guid;
}

static struct profconv_error *add_record(struct pc_names *names, uint64_t guid, pc_name *ret)
{
    PC_TRY(pc_vector_append(&names->records, NULL, 1));
    *ret = (pc_name)(names->records.count - 1);
    atomic_init(&names->records.items[*ret].guid, guid);
    names->bare_guids++;
    return NULL;
}

/* A text on its way into the table. */
struct arrival {
    struct pc_text text;
    uint32_t hash;
    uint64_t guid; /* saves hashing the text, unless it is 0 */
};

static struct arrival arrival_of(struct pc_text text)
{
    return (struct arrival){.text = text, .hash = (uint32_t)pc_text_hash(text)};
}

/* The records serve as the index's entries: a table of its own would hold each text twice. */
static inline bool find_text(const struct pc_names *names, const struct arrival *arrival,
                             pc_name *ret)
{
    PC_FOR_EACH_CANDIDATE (slot, &names->by_text, arrival->hash) {
        if (pc_text_equal(pc_name_text(names, slot->entry - 1), arrival->text)) {
            *ret = slot->entry - 1;
            return true;
        }
    }
    return false;
}

/* The index is fuller than a table's, since passing a slot is cheap beside hashing a name. */
static struct profconv_error *reserve_slots(struct pc_names *names, size_t more)
{
    size_t least = (names->records.count + more + 2) / 3 * 4;
    return names->by_text.count < least ? pc_slots_grow(&names->by_text, least) : NULL;
}

struct profconv_error *pc_names_reserve(struct pc_names *names, size_t more)
{
    PC_TRY(pc_vector_reserve(&names->records, more));
    return reserve_slots(names, more);
}

static struct profconv_error *give_text(struct pc_names *names, pc_name name,
                                        const struct arrival *arrival)
{
    struct pc_text text = arrival->text;
    PC_TRY(reserve_slots(names, 0));
    PC_TRY(pc_arena_copy_text(&names->arena, text.bytes, text.length, &text.bytes));
    *pc_free_slot(&names->by_text, arrival->hash) = (struct pc_slot){arrival->hash, name + 1};
    names->records.items[name].text = text;
    names->bare_guids--;
    return NULL;
}

static struct profconv_error *index_by_guid(struct pc_names *names, pc_name name)
{
    uint64_t guid = pc_name_guid(names, name);
    if (pc_map_find(&names->by_guid, guid))
        return NULL;
    struct pc_map_entry *entry = NULL;
    PC_TRY(pc_map_add(&names->by_guid, guid, &entry));
    entry->value = name;
    return NULL;
}

struct profconv_error *pc_names_index_guids(struct pc_names *names)
{
    if (names->by_guid.count)
        return NULL;
    for (pc_name name = 0; name < names->records.count; name++) {
        struct profconv_error *error = index_by_guid(names, name);
        if (error) {
            pc_map_deinit(&names->by_guid);
            return error;
        }
    }
    return NULL;
}

struct profconv_error *pc_names_intern_guid(struct pc_names *names, uint64_t guid, pc_name *ret)
{
    PC_TRY(pc_names_index_guids(names));
    const struct pc_map_entry *known = pc_map_find(&names->by_guid, guid);
    if (known) {
        *ret = (pc_name)known->value;
        return NULL;
    }
    struct pc_map_entry *entry = NULL;
    PC_TRY(add_record(names, guid, ret));
    PC_TRY(pc_map_add(&names->by_guid, guid, &entry));
    entry->value = *ret;
    return NULL;
}

struct profconv_error *pc_names_intern_guids(struct pc_names *names, const uint8_t *guids,
                                             size_t count, size_t stride, pc_name *ids)
{
    PC_TRY(pc_vector_reserve(&names->records, pc_saturating_subtract(count, names->records.count)));
    PC_TRY(pc_vector_reserve(&names->by_guid, pc_saturating_subtract(count, names->by_guid.count)));
    if (names->by_guid.slots.count < 2 * count)
        PC_TRY(pc_slots_grow(&names->by_guid.slots, 2 * count));
    for (size_t i = 0; i < count; i++) {
        uint64_t later = pc_load_u64(guids + pc_min(i + 2 * (size_t)LOOKAHEAD, count - 1) * stride);
        pc_prefetch_slot(&names->by_guid.slots, (uint32_t)pc_hash_u64(later));
        PC_TRY(pc_names_intern_guid(names, pc_load_u64(guids + i * stride), &ids[i]));
    }
    return NULL;
}

static bool find_bare_guid(const struct pc_names *names, uint64_t guid, pc_name *ret)
{
    const struct pc_map_entry *known = pc_map_find(&names->by_guid, guid);
    if (!known || pc_name_text(names, (pc_name)known->value).bytes)
        return false;
    *ret = (pc_name)known->value;
    return true;
}

static struct profconv_error *add_text(struct pc_names *names, const struct arrival *arrival,
                                       pc_name *ret)
{
    uint64_t guid = arrival->guid;
    bool keeps_guids = names->by_guid.count > 0;
    if (keeps_guids && guid == 0)
        guid = profconv_guid(arrival->text.bytes, arrival->text.length);
    if (!find_bare_guid(names, guid, ret))
        PC_TRY(add_record(names, guid, ret));
    PC_TRY(give_text(names, *ret, arrival));
    return keeps_guids ? index_by_guid(names, *ret) : NULL;
}

static inline struct profconv_error *intern_text(struct pc_names *names, struct arrival arrival,
                                                 pc_name *ret)
{
    return find_text(names, &arrival, ret) ? NULL : add_text(names, &arrival, ret);
}

struct profconv_error *pc_names_intern(struct pc_names *names, struct pc_text text, pc_name *ret)
{
    return intern_text(names, arrival_of(text), ret);
}

bool pc_spells_guid(struct pc_text text, uint64_t *ret)
{
    bool has_leading_zero = text.length > 1 && text.bytes[0] == '0';
    return !has_leading_zero && pc_take_decimal(&text, ret) && text.length == 0;
}

static inline struct profconv_error *intern_spelled(struct pc_names *names, struct arrival arrival,
                                                    pc_name *ret)
{
    uint64_t guid = 0;
    if (pc_spells_guid(arrival.text, &guid) && guid > UINT32_MAX)
        return pc_names_intern_guid(names, guid, ret);
    return intern_text(names, arrival, ret);
}

struct profconv_error *pc_names_intern_spelled(struct pc_names *names, struct pc_text text,
                                               pc_name *ret)
{
    return intern_spelled(names, arrival_of(text), ret);
}

struct profconv_error *pc_names_take_numbers_for_guids(struct pc_names *names)
{
    if (names->bare_guids == pc_names_count(names))
        return NULL;
    PC_CLEANUP(pc_names_deinit) struct pc_names guids = {0};
    for (pc_name name = 0; name < pc_names_count(names); name++) {
        struct pc_text text = pc_name_text(names, name);
        uint64_t guid = text.bytes ? 0 : pc_name_guid(names, name);
        pc_name id = 0;
        if (text.bytes && !pc_spells_guid(text, &guid))
            return NULL;
        PC_TRY(pc_names_intern_guid(&guids, guid, &id));
    }
    struct pc_names texts = *names;
    *names = guids;
    guids = texts;
    return NULL;
}

struct profconv_error *pc_names_intern_spellings(struct pc_names *names,
                                                 const struct pc_spelling *spellings, size_t count,
                                                 pc_name *ids)
{
    for (size_t i = 0; i < count; i++) {
        if (i + LOOKAHEAD < count)
            pc_prefetch_slot(&names->by_text, spellings[i + LOOKAHEAD].hash);
        struct pc_text text = {spellings[i].bytes, spellings[i].length};
        PC_TRY(intern_spelled(names, (struct arrival){text, spellings[i].hash, 0}, &ids[i]));
    }
    return NULL;
}

static struct profconv_error *import_hashed(struct pc_names *names,
                                            const struct pc_name_record *record, uint32_t hash,
                                            pc_name *ret)
{
    uint64_t guid = atomic_load_explicit(&record->guid, memory_order_relaxed);
    if (!record->text.bytes)
        return pc_names_intern_guid(names, guid, ret);
    return intern_text(names, (struct arrival){record->text, hash, guid}, ret);
}

struct profconv_error *pc_names_import(struct pc_names *names, const struct pc_names *other,
                                       pc_name name, pc_name *ret)
{
    const struct pc_name_record *record = &other->records.items[name];
    return import_hashed(names, record, record->text.bytes ? arrival_of(record->text).hash : 0,
                         ret);
}

struct profconv_error *pc_names_import_all(struct pc_names *names, const struct pc_names *other,
                                           pc_name **ret)
{
    /* Each id starts as the name's hash, which the other table's index still knows. */
    size_t count = pc_names_count(other);
    PC_FREED pc_name *ids = NULL;
    PC_TRY(pc_new(&ids, count));
    for (size_t i = 0; i < other->by_text.count; i++) {
        if (other->by_text.items[i].entry)
            ids[other->by_text.items[i].entry - 1] = other->by_text.items[i].hash;
    }
    for (size_t i = 0; i < count; i++) {
        if (i + LOOKAHEAD < count)
            pc_prefetch_slot(&names->by_text, ids[i + LOOKAHEAD]);
        PC_TRY(import_hashed(names, &other->records.items[i], ids[i], &ids[i]));
    }
    *ret = pc_take(&ids);
    return NULL;
}

bool pc_names_find(const struct pc_names *names, struct pc_text text, pc_name *ret)
{
    struct arrival arrival = arrival_of(text);
    return find_text(names, &arrival, ret) ||
           (names->bare_guids &&
            find_bare_guid(names, profconv_guid(text.bytes, text.length), ret));
}

bool pc_names_find_guid(const struct pc_names *names, uint64_t guid, pc_name *ret)
{
    if (names->by_guid.count) {
        const struct pc_map_entry *known = pc_map_find(&names->by_guid, guid);
        if (known)
            *ret = (pc_name)known->value;
        return known != NULL;
    }
    for (pc_name name = 0; name < pc_names_count(names); name++) {
        if (pc_name_guid(names, name) == guid) {
            *ret = name;
            return true;
        }
    }
    return false;
}

struct profconv_error *pc_names_recover(struct pc_names *names, struct pc_text text)
{
    pc_name name = 0;
    if (!names->bare_guids || !find_bare_guid(names, profconv_guid(text.bytes, text.length), &name))
        return NULL;
    struct arrival arrival = arrival_of(text);
    return give_text(names, name, &arrival);
}

int pc_name_compare(const struct pc_names *names, pc_name a, pc_name b)
{
    if (a == b)
        return 0;
    struct pc_text first = pc_name_text(names, a);
    struct pc_text second = pc_name_text(names, b);
    if (first.bytes && second.bytes)
        return pc_text_compare(first, second);
    if (first.bytes || second.bytes)
        return first.bytes ? 1 : -1;
    return PC_COMPARE(pc_name_guid(names, a), pc_name_guid(names, b));
}
