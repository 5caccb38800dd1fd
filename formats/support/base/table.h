/* The hash table. Entries lie in one array in order of insertion, so walking a table is
 * deterministic and an entry's index can serve as its interned id. */
#ifndef PC_SUPPORT_BASE_TABLE_H
#define PC_SUPPORT_BASE_TABLE_H

#include "support/base/memory.h"
#include "support/base/numbers.h"

/* The open-addressed index into a table's entries. */
struct pc_slots {
    struct pc_slot {
        uint32_t hash;
        uint32_t entry; /* its index plus one; 0 is a free slot */
    } *items;
    size_t count; /* a power of two, at most half of them in use */
};

/* To at least `least` slots, which is more than there are. */
struct profconv_error *pc_slots_grow(struct pc_slots *slots, size_t least);

static inline struct pc_slot *pc_free_slot(const struct pc_slots *slots, uint32_t hash)
{
    size_t at = hash & (slots->count - 1);
    while (slots->items[at].entry)
        at = (at + 1) & (slots->count - 1);
    return &slots->items[at];
}

/* Loops over the slots that hold `hash`, whose entries are the only ones worth comparing. */
#define PC_FOR_EACH_CANDIDATE(slot, slots, wanted_hash)                                            \
    for (const struct pc_slot *slot = pc_first_candidate(slots, wanted_hash); slot;                \
         slot = pc_candidate_from(slots, wanted_hash, (size_t)(slot - (slots)->items) + 1))

static inline const struct pc_slot *pc_candidate_from(const struct pc_slots *slots, uint32_t hash,
                                                      size_t at)
{
    for (;; at++) {
        const struct pc_slot *slot = &slots->items[at & (slots->count - 1)];
        if (!slot->entry)
            return NULL;
        if (slot->hash == hash)
            return slot;
    }
}

static inline const struct pc_slot *pc_first_candidate(const struct pc_slots *slots, uint32_t hash)
{
    return slots->count ? pc_candidate_from(slots, hash, hash) : NULL;
}

static inline void pc_prefetch_slot(const struct pc_slots *slots, uint32_t hash)
{
    if (slots->count)
        pc_prefetch(&slots->items[hash & (slots->count - 1)]);
}

uint64_t pc_hash_bytes(const void *bytes, size_t size);

static inline uint64_t pc_hash_u64(uint64_t value)
{
    pc_uint128 product = (pc_uint128)value * UINT64_C(0x9e3779b97f4a7c15);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t pc_hash_pair(uint64_t first, uint64_t second)
{
    return pc_hash_u64(pc_hash_u64(first) + second);
}

static inline uint64_t pc_hash_pointer(const void *pointer)
{
    return pc_hash_u64((uintptr_t)pointer);
}

/* Equality of scalar keys, and of struct keys that have no padding. */
#define PC_SAME_VALUE(a, b) ((a) == (b))
#define PC_SAME_BYTES(a, b) (memcmp(&(a), &(b), sizeof(a)) == 0)

/* Defines `struct table` over entries that have a member `key`, which `hash_of` and `equal` take by
 * value. Zeroed, a table is empty. Pointers to entries last until the next insertion.
 *
 *   table_find(t, key)            the entry, or NULL
 *   table_add(t, key, &entry)     appends a zeroed entry for a key that is not there
 *   table_insert(t, key, &entry)  finds or adds
 *   table_clear(t)                empties it and keeps its memory
 *   table_deinit(t) */
#define PC_DEFINE_TABLE(table, entry_type, hash_of, equal)                                         \
    struct table {                                                                                 \
        entry_type *items;                                                                         \
        size_t count, capacity;                                                                    \
        struct pc_slots slots;                                                                     \
    };                                                                                             \
    typedef __typeof__(((entry_type *)0)->key) table##_key;                                        \
                                                                                                   \
    __attribute__((unused)) static inline entry_type *table##_find(const struct table *self,       \
                                                                   table##_key key)                \
    {                                                                                              \
        if (self->count == 0)                                                                      \
            return NULL;                                                                           \
        uint32_t hash = (uint32_t)hash_of(key);                                                    \
        PC_FOR_EACH_CANDIDATE (slot, &self->slots, hash) {                                         \
            entry_type *entry = &self->items[slot->entry - 1];                                     \
            if (equal(entry->key, key))                                                            \
                return entry;                                                                      \
        }                                                                                          \
        return NULL;                                                                               \
    }                                                                                              \
                                                                                                   \
    __attribute__((unused)) static inline struct profconv_error *table##_add(                      \
        struct table *self, table##_key key, entry_type **ret)                                     \
    {                                                                                              \
        if (self->count >= self->slots.count / 2)                                                  \
            PC_TRY(pc_slots_grow(&self->slots, 2 * self->count + 1));                              \
        PC_TRY(pc_vector_append(self, NULL, 1));                                                   \
        uint32_t hash = (uint32_t)hash_of(key);                                                    \
        *pc_free_slot(&self->slots, hash) = (struct pc_slot){hash, (uint32_t)self->count};         \
        *ret = &self->items[self->count - 1];                                                      \
        (*ret)->key = key;                                                                         \
        return NULL;                                                                               \
    }                                                                                              \
                                                                                                   \
    __attribute__((unused)) static inline struct profconv_error *table##_insert(                   \
        struct table *self, table##_key key, entry_type **ret)                                     \
    {                                                                                              \
        *ret = table##_find(self, key);                                                            \
        return *ret ? NULL : table##_add(self, key, ret);                                          \
    }                                                                                              \
                                                                                                   \
    __attribute__((unused)) static inline void table##_clear(struct table *self)                   \
    {                                                                                              \
        if (self->count)                                                                           \
            memset(self->slots.items, 0, self->slots.count * sizeof *self->slots.items);           \
        self->count = 0;                                                                           \
    }                                                                                              \
                                                                                                   \
    __attribute__((unused)) static inline void table##_deinit(struct table *self)                  \
    {                                                                                              \
        free(self->items);                                                                         \
        free(self->slots.items);                                                                   \
        *self = (struct table){0};                                                                 \
    }                                                                                              \
    struct pc_semicolon

/* The common case: a number for each number. */
struct pc_map_entry {
    uint64_t key, value;
};
PC_DEFINE_TABLE(pc_map, struct pc_map_entry, pc_hash_u64, PC_SAME_VALUE);

#endif
