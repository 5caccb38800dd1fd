#include "model/summary.h"

#include "support/base/keyed.h"
#include "support/base/workers.h"

static const uint32_t standard_cutoffs[PC_CUTOFF_COUNT] = {
    10000,  100000, 200000, 300000, 400000, 500000, 600000, 700000,
    800000, 900000, 950000, 990000, 999000, 999900, 999990, 999999,
};

/* With so many listed counts, the pages of the medium ones cost less than listing does. */
enum { MANY_COUNTS = 1 << 15 };

/* Each power of two is cut into 2^RANGE_BITS ranges. */
enum { RANGE_BITS = 4 };

void pc_histogram_deinit(struct pc_histogram *histogram)
{
    for (size_t i = 0; i < histogram->ranges.count; i++)
        free(histogram->ranges.items[i].items);
    free(histogram->ranges.items);
    free(histogram->medium);
}

static size_t range_of(uint64_t large_count)
{
    unsigned shift = 63 - RANGE_BITS - (unsigned)__builtin_clzll(large_count);
    return ((size_t)shift << RANGE_BITS) + (large_count >> shift);
}

static struct profconv_error *start_tallying_medium(struct pc_histogram *histogram)
{
    PC_TRY(pc_new(&histogram->medium, PC_MEDIUM_COUNTS));
    memcpy(histogram->medium, histogram->small, sizeof histogram->small);
    for (size_t i = 0; i < pc_min(histogram->ranges.count, range_of(PC_MEDIUM_COUNTS)); i++) {
        for (pc_count_list *range = &histogram->ranges.items[i]; range->count;)
            histogram->medium[range->items[--range->count]]++;
    }
    return NULL;
}

struct profconv_error *pc_histogram_add_large(struct pc_histogram *histogram, uint64_t count)
{
    size_t range = range_of(count);
    PC_TRY(pc_vector_extend_to(&histogram->ranges, range + 1));
    PC_TRY(pc_vector_push(&histogram->ranges.items[range], count));
    return !histogram->medium && ++histogram->listed == MANY_COUNTS
               ? start_tallying_medium(histogram)
               : NULL;
}

static const uint64_t *tallies_of(const struct pc_histogram *histogram, size_t *ret_count)
{
    *ret_count = histogram->medium ? PC_MEDIUM_COUNTS : PC_SMALL_COUNTS;
    return histogram->medium ? histogram->medium : histogram->small;
}

struct filling {
    pc_histogram_fn *add;
    const void *data;
    struct pc_histogram *whole; /* the first worker's */
    PC_VECTOR(struct pc_histogram) others;
};

static void filling_deinit(struct filling *filling)
{
    for (size_t i = 0; i < filling->others.count; i++)
        pc_histogram_deinit(&filling->others.items[i]);
    free(filling->others.items);
}

static struct profconv_error *add_batch(void *data, unsigned worker, size_t first, size_t end)
{
    const struct filling *filling = data;
    return filling->add(filling->data, first, end,
                        worker ? &filling->others.items[worker - 1] : filling->whole);
}

struct profconv_error *pc_histogram_merge(struct pc_histogram *whole,
                                          const struct pc_histogram *part)
{
    whole->function_count += part->function_count;
    whole->max_function_count = pc_max(whole->max_function_count, part->max_function_count);
    whole->max_internal_count = pc_max(whole->max_internal_count, part->max_internal_count);
    if (part->medium && !whole->medium)
        PC_TRY(start_tallying_medium(whole));
    size_t tallied = 0;
    const uint64_t *tallies = tallies_of(part, &tallied);
    for (size_t count = 0; count < tallied; count++) {
        if (tallies[count])
            *pc_histogram_cell(whole, count) += tallies[count];
    }
    for (size_t i = 0; i < part->ranges.count; i++) {
        for (size_t at = 0; at < part->ranges.items[i].count; at++)
            PC_TRY(pc_histogram_add(whole, part->ranges.items[i].items[at]));
    }
    return NULL;
}

struct profconv_error *pc_histogram_fill(struct pc_histogram *histogram,
                                         const struct profconv_session *session, size_t count,
                                         pc_histogram_fn *add, const void *data)
{
    PC_CLEANUP(filling_deinit) struct filling filling = {
        .add = add, .data = data, .whole = histogram};
    PC_TRY(pc_vector_append(&filling.others, NULL, pc_worker_count(session) - 1));
    PC_TRY(pc_for_each_batch(session, count, add_batch, &filling));
    for (size_t i = 0; i < filling.others.count; i++)
        PC_TRY(pc_histogram_merge(histogram, &filling.others.items[i]));
    return NULL;
}

static pc_uint128 sum_of(const pc_count_list *range)
{
    pc_uint128 sum = 0;
    for (size_t i = 0; i < range->count; i++)
        sum += range->items[i];
    return sum;
}

/* Sets the total, the largest count and the number of counts. */
static void add_up(const struct pc_histogram *histogram, struct pc_summary *summary)
{
    size_t tallied = 0;
    const uint64_t *tallies = tallies_of(histogram, &tallied);
    for (size_t count = 0; count < tallied; count++) {
        summary->total += count * tallies[count];
        summary->count_count += tallies[count];
        summary->max_count = tallies[count] ? count : summary->max_count;
    }
    for (size_t i = 0; i < histogram->ranges.count; i++) {
        const pc_count_list *range = &histogram->ranges.items[i];
        summary->count_count += range->count;
        for (size_t at = 0; at < range->count; at++) {
            summary->total += range->items[at];
            summary->max_count = pc_max(summary->max_count, range->items[at]);
        }
    }
}

/* A walk from the largest count down, which completes each cutoff as it reaches it. */
struct descent {
    struct pc_cutoff *next, *end;
    uint64_t total;
    uint64_t wanted; /* by the next cutoff */
    uint64_t sum, min_count, count_count;
};

static void complete_reached(struct descent *self, bool is_at_end)
{
    for (; self->next < self->end; self->next++) {
        self->wanted = (uint64_t)((pc_uint128)self->total * self->next->cutoff / PC_CUTOFF_SCALE);
        if (self->sum < self->wanted && !is_at_end)
            return;
        self->next->min_count = self->min_count;
        self->next->count_count = self->count_count;
    }
}

static void descend_to(struct descent *self, uint64_t count, uint64_t times)
{
    self->min_count = count;
    self->count_count += times;
    self->sum += count * times;
    if (self->sum >= self->wanted)
        complete_reached(self, false);
}

static struct profconv_error *descend_through(struct descent *self, const pc_count_list *range)
{
    pc_uint128 sum_after = self->sum + sum_of(range);
    if (sum_after < self->wanted) {
        self->sum = (uint64_t)sum_after;
        self->count_count += range->count;
        self->min_count = range->items[0];
        for (size_t i = 1; i < range->count; i++)
            self->min_count = pc_min(self->min_count, range->items[i]);
        return NULL;
    }
    PC_FREED struct pc_keyed *sorted = NULL;
    PC_TRY(pc_new(&sorted, range->count));
    for (size_t i = 0; i < range->count; i++)
        sorted[i].key = range->items[i];
    PC_TRY(pc_sort_keyed(sorted, range->count));
    for (size_t end = range->count, first = end; end > 0; end = first) {
        while (first > 0 && sorted[first - 1].key == sorted[end - 1].key)
            first--;
        descend_to(self, sorted[first].key, end - first);
    }
    return NULL;
}

static struct profconv_error *descend(const struct pc_histogram *histogram, struct descent self)
{
    complete_reached(&self, false);
    for (size_t i = histogram->ranges.count; i-- > 0 && self.next < self.end;) {
        if (histogram->ranges.items[i].count)
            PC_TRY(descend_through(&self, &histogram->ranges.items[i]));
    }
    size_t count = 0;
    for (const uint64_t *tallies = tallies_of(histogram, &count); count-- > 0;) {
        if (tallies[count])
            descend_to(&self, count, tallies[count]);
    }
    complete_reached(&self, true);
    return NULL;
}

struct profconv_error *pc_histogram_cut(const struct pc_histogram *histogram,
                                        struct pc_cutoff *cutoffs, size_t count)
{
    struct pc_summary sums = {0};
    add_up(histogram, &sums);
    return descend(histogram, (struct descent){cutoffs, cutoffs + count, .total = sums.total});
}

struct profconv_error *pc_histogram_summarize(const struct pc_histogram *histogram,
                                              struct pc_summary *ret)
{
    *ret = (struct pc_summary){
        .function_count = histogram->function_count,
        .max_function_count = histogram->max_function_count,
        .max_internal_count = histogram->max_internal_count,
    };
    add_up(histogram, ret);
    for (size_t i = 0; i < PC_CUTOFF_COUNT; i++)
        ret->cutoffs[i].cutoff = standard_cutoffs[i];
    return descend(histogram, (struct descent){ret->cutoffs, ret->cutoffs + PC_CUTOFF_COUNT,
                                               .total = ret->total});
}

uint64_t pc_summary_threshold(const struct pc_summary *summary, uint32_t cutoff)
{
    if (cutoff == 0)
        return UINT64_MAX;
    size_t i = 0;
    while (i + 1 < PC_CUTOFF_COUNT && summary->cutoffs[i].cutoff < cutoff)
        i++;
    return summary->cutoffs[i].min_count;
}
