/* A radix sort, from the lowest digit up. */
#include "support/base/keyed.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

/* Up to here, moving items costs less than going through all digits. */
enum { FEW_ITEMS = 64 };

static void sort_by_insertion(struct pc_keyed *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct pc_keyed item = items[i];
        size_t at = i;
        for (; at && items[at - 1].key > item.key; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

static void sort_by_digit(const struct pc_keyed *from, struct pc_keyed *to, size_t count,
                          unsigned shift)
{
    size_t places[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        places[(from[i].key >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        places[digit] += places[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[places[(from[i].key >> shift) % DIGITS]++] = from[i];
}

struct profconv_error *pc_sort_keyed(struct pc_keyed *items, size_t count)
{
    if (count <= FEW_ITEMS) {
        sort_by_insertion(items, count);
        return NULL;
    }
    uint64_t varying_bits = 0;
    for (size_t i = 1; i < count; i++)
        varying_bits |= items[i].key ^ items[0].key;
    if (!varying_bits)
        return NULL;

    PC_FREED struct pc_keyed *spare = NULL;
    PC_TRY(pc_new(&spare, count));
    struct pc_keyed *sorted = items;
    for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((varying_bits >> shift) % DIGITS == 0)
            continue;
        struct pc_keyed *other = sorted == items ? spare : items;
        sort_by_digit(sorted, other, count, shift);
        sorted = other;
    }
    if (sorted != items)
        memcpy(items, sorted, count * sizeof *items);
    return NULL;
}

struct tie_breaker {
    int (*compare)(const void *data, uint64_t a, uint64_t b);
    const void *data;
};

static int compare_tied(const void *a, const void *b, void *data)
{
    const struct tie_breaker *breaker = data;
    return breaker->compare(breaker->data, ((const struct pc_keyed *)a)->value,
                            ((const struct pc_keyed *)b)->value);
}

struct profconv_error *pc_rank_keyed(struct pc_keyed *items, size_t count, size_t wanted,
                                     int (*break_tie)(const void *data, uint64_t a, uint64_t b),
                                     const void *data)
{
    PC_TRY(pc_sort_keyed(items, count));
    for (size_t first = 0, end = 0; first < pc_min(wanted, count); first = end) {
        while (end < count && items[end].key == items[first].key)
            end++;
        pc_sort(items + first, end - first, sizeof *items, compare_tied,
                &(struct tie_breaker){break_tie, data});
    }
    return NULL;
}
