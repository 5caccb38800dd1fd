/* The summary from which compilers take their hot and cold thresholds. Sample and counter profiles
 * share it. Sums wrap, as LLVM's do, so that files come out the same. */
#ifndef PC_MODEL_SUMMARY_H
#define PC_MODEL_SUMMARY_H

#include "support/base/session.h"
#include "support/base/table.h"

/* Cutoffs are in millionths of the total. */
enum {
    PC_CUTOFF_SCALE = 1000000,
    PC_HOT_CUTOFF = 990000,
    PC_COLD_CUTOFF = 999999,
    PC_CUTOFF_COUNT = 16,
};

/* It takes the `count_count` largest counts, none below `min_count`, to reach `cutoff`. */
struct pc_cutoff {
    uint32_t cutoff;
    uint64_t min_count, count_count;
};

struct pc_summary {
    uint64_t total, max_count, count_count, function_count;
    uint64_t max_function_count; /* of head counts, or of first counters */
    uint64_t max_internal_count; /* of all counters but the first; 0 for samples */
    struct pc_cutoff cutoffs[PC_CUTOFF_COUNT];
};

/* Most counts are small, and those are tallied. In a large profile, so are those of medium size. */
enum { PC_SMALL_COUNTS = 1024, PC_MEDIUM_COUNTS = 1 << 18 };

typedef PC_VECTOR(uint64_t) pc_count_list;

/* What a summary is made from. Zeroed it is empty. */
struct pc_histogram {
    uint64_t small[PC_SMALL_COUNTS]; /* how often each count occurs */
    uint64_t *medium;                /* unless NULL, it has taken the place of `small` */
    /* Larger counts may all differ, so they are only listed, in ranges by their leading bits. Only
     * a range in which a cutoff falls is ever sorted. */
    PC_VECTOR(pc_count_list) ranges;
    size_t listed;
    uint64_t function_count, max_function_count, max_internal_count;
};

void pc_histogram_deinit(struct pc_histogram *histogram);

/* Where a count is tallied, or NULL. */
static inline uint64_t *pc_histogram_cell(struct pc_histogram *histogram, uint64_t count)
{
    if (histogram->medium)
        return count < PC_MEDIUM_COUNTS ? &histogram->medium[count] : NULL;
    return count < PC_SMALL_COUNTS ? &histogram->small[count] : NULL;
}

struct profconv_error *pc_histogram_add_large(struct pc_histogram *histogram, uint64_t count);

static inline struct profconv_error *pc_histogram_add(struct pc_histogram *histogram,
                                                      uint64_t count)
{
    uint64_t *cell = pc_histogram_cell(histogram, count);
    if (!cell)
        return pc_histogram_add_large(histogram, count);
    ++*cell;
    return NULL;
}

static inline void pc_histogram_add_function(struct pc_histogram *histogram, uint64_t entry_count)
{
    histogram->function_count++;
    histogram->max_function_count = pc_max(histogram->max_function_count, entry_count);
}

struct profconv_error *pc_histogram_merge(struct pc_histogram *whole,
                                          const struct pc_histogram *part);

/* Adds the items from `first` up to `end` to a histogram, on any worker. */
typedef struct profconv_error *pc_histogram_fn(const void *data, size_t first, size_t end,
                                               struct pc_histogram *histogram);

/* Fills an empty histogram with `count` items, on all workers. */
struct profconv_error *pc_histogram_fill(struct pc_histogram *histogram,
                                         const struct profconv_session *session, size_t count,
                                         pc_histogram_fn *add, const void *data);

/* Completes entries whose `cutoff` is set, in rising order. */
struct profconv_error *pc_histogram_cut(const struct pc_histogram *histogram,
                                        struct pc_cutoff *cutoffs, size_t count);

/* With the standard cutoffs. */
struct profconv_error *pc_histogram_summarize(const struct pc_histogram *histogram,
                                              struct pc_summary *ret);

/* The least count that is hot at the first standard cutoff from `cutoff`, at most PC_COLD_CUTOFF.
 * At 0 nothing is, which gives UINT64_MAX. */
uint64_t pc_summary_threshold(const struct pc_summary *summary, uint32_t cutoff);

#endif
