#include "model/summary.h"

#include "support/base/keyed.h"
#include "support/base/workers.h"

static const uint32_t standard_cutoffs[PC_CUTOFF_COUNT] = {
    10000,  100000, 200000, 300000, 400000, 500000, 600000, 700000,
    800000, 900000, 950000, 990000, 999000, 999900, 999990, 999999,
};

/* With so many distinct counts, an array's pages cost less than hashing does. */
enum { MANY_COUNTS = 4096 };

struct profconv_error *pc_histogram_add_large(struct pc_histogram *histogram, uint64_t count,
                                              uint64_t times)
{
    struct pc_map_entry *entry = NULL;
    PC_TRY(pc_map_insert(&histogram->large, count, &entry));
    entry->value += times;
    bool wants_array = histogram->large.count >= MANY_COUNTS && !histogram->medium;
    return wants_array ? pc_new(&histogram->medium, PC_MEDIUM_COUNTS) : NULL;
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
    for (size_t count = 0; count < PC_SMALL_COUNTS; count++)
        whole->small[count] += part->small[count];
    for (size_t count = 0; part->medium && count < PC_MEDIUM_COUNTS; count++) {
        if (part->medium[count])
            PC_TRY(pc_histogram_add(whole, count, part->medium[count]));
    }
    for (size_t i = 0; i < part->large.count; i++)
        PC_TRY(pc_histogram_add(whole, part->large.items[i].key, part->large.items[i].value));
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

/* Each count that occurs, from the smallest up, and how often it does. It may be listed twice. */
typedef PC_VECTOR(struct pc_keyed) occurrences;

static struct profconv_error *list_counts(const struct pc_histogram *histogram, occurrences *ret)
{
    for (size_t count = 0; count < PC_SMALL_COUNTS; count++) {
        if (histogram->small[count])
            PC_TRY(pc_vector_push(ret, {count, histogram->small[count]}));
    }
    for (size_t count = 0; histogram->medium && count < PC_MEDIUM_COUNTS; count++) {
        if (histogram->medium[count])
            PC_TRY(pc_vector_push(ret, {count, histogram->medium[count]}));
    }
    for (size_t i = 0; i < histogram->large.count; i++)
        PC_TRY(
            pc_vector_push(ret, {histogram->large.items[i].key, histogram->large.items[i].value}));
    return histogram->large.count ? pc_sort_keyed(ret->items, ret->count) : NULL;
}

static uint64_t total_of(const occurrences *counts)
{
    uint64_t total = 0;
    for (size_t i = 0; i < counts->count; i++)
        total += counts->items[i].key * counts->items[i].value;
    return total;
}

static void complete_cutoffs(const occurrences *counts, struct pc_cutoff *cutoffs,
                             size_t cutoff_count)
{
    uint64_t total = total_of(counts);
    uint64_t sum = 0;
    struct pc_cutoff reached = {0};
    size_t left = counts->count;
    for (size_t i = 0; i < cutoff_count; i++) {
        reached.cutoff = cutoffs[i].cutoff;
        uint64_t wanted = (uint64_t)((pc_uint128)total * reached.cutoff / PC_CUTOFF_SCALE);
        for (; left && (sum < wanted ||
                        (reached.count_count && counts->items[left - 1].key == reached.min_count));
             left--) {
            struct pc_keyed largest = counts->items[left - 1];
            reached.min_count = largest.key;
            reached.count_count += largest.value;
            sum += largest.key * largest.value;
        }
        cutoffs[i] = reached;
    }
}

struct profconv_error *pc_histogram_cut(const struct pc_histogram *histogram,
                                        struct pc_cutoff *cutoffs, size_t count)
{
    PC_FREED occurrences counts = {0};
    PC_TRY(list_counts(histogram, &counts));
    complete_cutoffs(&counts, cutoffs, count);
    return NULL;
}

struct profconv_error *pc_histogram_summarize(const struct pc_histogram *histogram,
                                              struct pc_summary *ret)
{
    PC_FREED occurrences counts = {0};
    PC_TRY(list_counts(histogram, &counts));
    *ret = (struct pc_summary){
        .total = total_of(&counts),
        .max_count = counts.count ? counts.items[counts.count - 1].key : 0,
        .function_count = histogram->function_count,
        .max_function_count = histogram->max_function_count,
        .max_internal_count = histogram->max_internal_count,
    };
    for (size_t i = 0; i < counts.count; i++)
        ret->count_count += counts.items[i].value;
    for (size_t i = 0; i < PC_CUTOFF_COUNT; i++)
        ret->cutoffs[i].cutoff = standard_cutoffs[i];
    complete_cutoffs(&counts, ret->cutoffs, PC_CUTOFF_COUNT);
    return NULL;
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
