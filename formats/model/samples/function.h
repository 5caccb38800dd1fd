/* The order of a function's arrays, and searching them. */
#ifndef PC_MODEL_SAMPLES_FUNCTION_H
#define PC_MODEL_SAMPLES_FUNCTION_H

#include "model/samples/samples.h"

/* What an array is sorted by: the location, then the name's id. */
typedef pc_uint128 pc_location_key;
typedef pc_location_key pc_place_fn(const void *item);

static inline pc_location_key pc_place_of(struct profconv_location location, pc_name name)
{
    return (pc_location_key)pc_location_order(location) << 64 | name;
}

static inline pc_location_key pc_line_place(const void *item)
{
    return pc_place_of(((const struct pc_line *)item)->location, 0);
}

static inline pc_location_key pc_target_place(const void *item)
{
    const struct pc_call_target *target = item;
    return pc_place_of(target->location, target->name);
}

static inline pc_location_key pc_inlinee_place(const void *item)
{
    const struct profconv_function *inlinee = item;
    return pc_place_of(inlinee->location, inlinee->name);
}

/* Walks in step with another array, so it tries the `next` item before it searches. */
struct pc_finder {
    void *items;
    size_t count, item_size;
    pc_place_fn *place_of;
    size_t next; /* the first item past the place that was last looked for */
};

#define PC_FINDER(items, count, place_of)                                                          \
    ((struct pc_finder){items, count, sizeof *(items), place_of, 0})

/* Inlined by force, so that `place_of` is too. */
__attribute__((always_inline)) static inline void *pc_find_place(struct pc_finder *finder,
                                                                 pc_location_key place)
{
    size_t low = 0;
    size_t high = finder->count;
    for (size_t at = pc_min(finder->next, high - 1); low < high; at = low + (high - low) / 2) {
        void *item = (char *)finder->items + at * finder->item_size;
        pc_location_key found = finder->place_of(item);
        if (found == place) {
            finder->next = at + 1;
            return item;
        }
        if (found < place)
            low = at + 1;
        else
            high = at;
    }
    finder->next = low;
    return NULL;
}

#endif
