/* The order of a function's arrays, and searching them. */
#ifndef PC_MODEL_SAMPLES_FUNCTION_H
#define PC_MODEL_SAMPLES_FUNCTION_H

#include "model/samples/samples.h"

/* What an array is sorted by: the location, then the name's id. */
typedef pc_uint128 pc_location_key;
typedef pc_location_key pc_key_fn(const void *item);

static inline pc_location_key pc_key_of(struct profconv_location location, pc_name name)
{
    return (pc_location_key)pc_location_order(location) << 64 | name;
}

static inline pc_location_key pc_line_key(const void *item)
{
    return pc_key_of(((const struct pc_line *)item)->location, 0);
}

static inline pc_location_key pc_target_key(const void *item)
{
    const struct pc_call_target *target = item;
    return pc_key_of(target->location, target->name);
}

static inline pc_location_key pc_inlinee_key(const void *item)
{
    const struct profconv_function *inlinee = item;
    return pc_key_of(inlinee->location, inlinee->name);
}

/* Walks in step with another array, so it tries the `next` item before it searches. */
struct pc_finder {
    void *items;
    size_t count, item_size;
    pc_key_fn *key_of;
    size_t next; /* the first item past the key that was last looked for */
};

#define PC_FINDER(items, count, key_of)                                                            \
    ((struct pc_finder){items, count, sizeof *(items), key_of, 0})

/* Inlined by force, so that `key_of` is too. */
__attribute__((always_inline)) static inline void *pc_find_key(struct pc_finder *finder,
                                                               pc_location_key key)
{
    size_t low = 0;
    size_t high = finder->count;
    for (size_t at = pc_min(finder->next, high - 1); low < high; at = low + (high - low) / 2) {
        void *item = (char *)finder->items + at * finder->item_size;
        pc_location_key found = finder->key_of(item);
        if (found == key) {
            finder->next = at + 1;
            return item;
        }
        if (found < key)
            low = at + 1;
        else
            high = at;
    }
    finder->next = low;
    return NULL;
}

#endif
