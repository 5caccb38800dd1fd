/* Ordering the values of a site. With pc_sort instead, merging profiles that are rich in value
 * sites takes over 1.6 times as long. */
#include "model/counters/counters.h"

enum { SHORT_RUN = 8 };

static inline bool is_before(struct profconv_value a, struct profconv_value b,
                             enum pc_value_order order)
{
    if (order == PC_BY_FALLING_COUNT_THEN_VALUE && a.count == b.count)
        return a.value < b.value;
    return order == PC_BY_VALUE ? a.value < b.value : a.count > b.count;
}

static inline void sort_short_run(struct profconv_value *values, size_t count,
                                  enum pc_value_order order)
{
    for (size_t i = 1; i < count; i++) {
        struct profconv_value moved = values[i];
        size_t at = i;
        for (; at > 0 && is_before(moved, values[at - 1], order); at--)
            values[at] = values[at - 1];
        values[at] = moved;
    }
}

/* Which run comes next cannot be predicted, so no branch depends on it. */
static inline void merge_halves(struct profconv_value *values, size_t count,
                                enum pc_value_order order)
{
    struct profconv_value first_half[PROFCONV_MAX_SITE_VALUES];
    const struct profconv_value *left = memcpy(first_half, values, count / 2 * sizeof *values);
    const struct profconv_value *right = values + count / 2;
    const struct profconv_value *end = values + count;
    while (left < first_half + count / 2 && right < end) {
        bool takes_right = is_before(*right, *left, order);
        *values++ = *(takes_right ? right : left);
        right += takes_right;
        left += !takes_right;
    }
    memcpy(values, left, (size_t)(first_half + count / 2 - left) * sizeof *values);
}

/* A merge sort of its own, since qsort is neither stable nor quick on the usual two or three. */
static void merge_sort(struct profconv_value *values, size_t count, enum pc_value_order order)
{
    if (count <= SHORT_RUN) {
        sort_short_run(values, count, order);
        return;
    }
    merge_sort(values, count / 2, order);
    merge_sort(values + count / 2, count - count / 2, order);
    if (is_before(values[count / 2], values[count / 2 - 1], order))
        merge_halves(values, count, order);
}

/* Indexed files and sums hold their values in order already. */
void pc_sort_values(struct profconv_value *values, size_t count, enum pc_value_order order)
{
    size_t sorted = 1;
    while (sorted < count && !is_before(values[sorted], values[sorted - 1], order))
        sorted++;
    if (sorted < count)
        merge_sort(values, count, order);
}

void pc_site_sorted(const struct profconv_value_site *site, enum pc_value_order order,
                    struct profconv_value ret[PROFCONV_MAX_SITE_VALUES])
{
    for (size_t i = 0; i < site->value_count; i++)
        ret[i] = site->values[i];
    pc_sort_values(ret, site->value_count, order);
}

/* Every target without counters is 0, so a value may repeat. Repeats pair off in order, which on
 * our side is by falling count. */
void pc_pair_values(const struct profconv_value_site *ours,
                    const struct profconv_value_site *theirs, struct pc_value_pairs *ret)
{
    struct profconv_value sorted[PROFCONV_MAX_SITE_VALUES];
    pc_site_sorted(ours, PC_BY_FALLING_COUNT, sorted);

    /* A hash table with a chain for each bucket, of our values that are not paired yet. A link is
     * an index plus one. */
    uint8_t buckets[4 * (PROFCONV_MAX_SITE_VALUES + 1)];
    uint8_t next[PROFCONV_MAX_SITE_VALUES];
    size_t bucket_count = ours->value_count > SHORT_RUN ? PC_COUNT_OF(buckets) : SHORT_RUN;
    memset(buckets, 0, bucket_count);
    for (size_t i = ours->value_count; i-- > 0;) {
        uint8_t *bucket = &buckets[pc_hash_u64(sorted[i].value) & (bucket_count - 1)];
        next[i] = *bucket;
        *bucket = (uint8_t)(i + 1);
        ret->items[i] = (struct pc_value_pair){sorted[i].value, sorted[i].count, 0, true};
    }

    ret->count = ours->value_count;
    for (size_t i = 0; i < theirs->value_count; i++) {
        struct profconv_value value = theirs->values[i];
        uint8_t *link = &buckets[pc_hash_u64(value.value) & (bucket_count - 1)];
        while (*link && ret->items[*link - 1].value != value.value)
            link = &next[*link - 1];
        if (*link) {
            ret->items[*link - 1].theirs = value.count;
            *link = next[*link - 1];
        } else {
            ret->items[ret->count++] = (struct pc_value_pair){value.value, 0, value.count, false};
        }
    }
}
