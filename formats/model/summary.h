/* The summary from which compilers take their hot and cold thresholds. Sample and counter profiles
 * share it. Sums wrap, as LLVM's do, so that files come out the same. */
#ifndef PC_MODEL_SUMMARY_H
#define PC_MODEL_SUMMARY_H

#include "support/table.h"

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

/* How often each count occurs. Zeroed it is empty. */
struct pc_histogram {
    struct pc_map occurrences;
};

static inline void pc_histogram_deinit(struct pc_histogram *histogram)
{
    pc_map_deinit(&histogram->occurrences);
}

static inline struct profconv_error *pc_histogram_add(struct pc_histogram *histogram,
                                                      uint64_t count, uint64_t times)
{
    struct pc_map_entry *entry = NULL;
    PC_TRY(pc_map_insert(&histogram->occurrences, count, &entry));
    entry->value += times;
    return NULL;
}

/* Completes entries whose `cutoff` is set, in rising order. */
struct profconv_error *pc_histogram_cut(const struct pc_histogram *histogram,
                                        struct pc_cutoff *cutoffs, size_t count);

/* Sets the total, max_count, count_count and the standard cutoffs. */
struct profconv_error *pc_histogram_summarize(const struct pc_histogram *histogram,
                                              struct pc_summary *summary);

/* The least count that is hot at the first standard cutoff from `cutoff`, at most PC_COLD_CUTOFF.
 * At 0 nothing is, which gives UINT64_MAX. */
uint64_t pc_summary_threshold(const struct pc_summary *summary, uint32_t cutoff);

#endif
