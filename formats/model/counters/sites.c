/* Ordering the values of a site. With pc_sort instead, merging profiles that are rich in value
 * sites takes over 1.6 times as long. */
#include "model/counters/counters.h"

enum { SHORT_RUN = 8 };

static inline bool is_before(struct profconv_value a, struct profconv_value b,
                             enum pc_value_order order)
{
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
void pc_sort_values(struct profconv_value *values, size_t count, enum pc_value_order order)
{
    if (count <= SHORT_RUN) {
        sort_short_run(values, count, order);
        return;
    }
    pc_sort_values(values, count / 2, order);
    pc_sort_values(values + count / 2, count - count / 2, order);
    if (is_before(values[count / 2], values[count / 2 - 1], order))
        merge_halves(values, count, order);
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
    struct profconv_value left[PROFCONV_MAX_SITE_VALUES];
    struct profconv_value right[PROFCONV_MAX_SITE_VALUES];
    pc_site_sorted(ours, PC_BY_FALLING_COUNT, left);
    pc_sort_values(left, ours->value_count, PC_BY_VALUE);
    pc_site_sorted(theirs, PC_BY_VALUE, right);

    ret->count = 0;
    for (size_t l = 0, r = 0; l < ours->value_count || r < theirs->value_count;) {
        bool is_ours =
            r == theirs->value_count || (l < ours->value_count && left[l].value <= right[r].value);
        bool is_theirs = !is_ours || (r < theirs->value_count && left[l].value == right[r].value);
        ret->items[ret->count++] = (struct pc_value_pair){is_ours ? left[l].value : right[r].value,
                                                          is_ours ? left[l].count : 0,
                                                          is_theirs ? right[r].count : 0, is_ours};
        l += is_ours;
        r += is_theirs;
    }
}
