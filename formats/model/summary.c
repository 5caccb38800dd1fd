#include "model/summary.h"

#include "support/keyed.h"

static const uint32_t standard_cutoffs[PC_CUTOFF_COUNT] = {
    10000,  100000, 200000, 300000, 400000, 500000, 600000, 700000,
    800000, 900000, 950000, 990000, 999000, 999900, 999990, 999999,
};

static uint64_t total_of(const struct pc_histogram *histogram)
{
    uint64_t total = 0;
    for (size_t i = 0; i < histogram->occurrences.count; i++)
        total += histogram->occurrences.items[i].key * histogram->occurrences.items[i].value;
    return total;
}

struct profconv_error *pc_histogram_cut(const struct pc_histogram *histogram,
                                        struct pc_cutoff *cutoffs, size_t count)
{
    const struct pc_map *occurrences = &histogram->occurrences;
    PC_FREED struct pc_keyed *groups = NULL;
    PC_TRY(pc_new(&groups, occurrences->count));
    for (size_t i = 0; i < occurrences->count; i++)
        groups[i] = (struct pc_keyed){occurrences->items[i].key, occurrences->items[i].value};
    PC_TRY(pc_sort_keyed(groups, occurrences->count));

    uint64_t total = total_of(histogram);
    uint64_t sum = 0;
    struct pc_cutoff reached = {0};
    size_t left = occurrences->count;
    for (size_t i = 0; i < count; i++) {
        reached.cutoff = cutoffs[i].cutoff;
        uint64_t wanted = (uint64_t)((pc_uint128)total * reached.cutoff / PC_CUTOFF_SCALE);
        for (; sum < wanted && left; left--) {
            struct pc_keyed largest = groups[left - 1];
            reached.min_count = largest.key;
            reached.count_count += largest.value;
            sum += largest.key * largest.value;
        }
        cutoffs[i] = reached;
    }
    return NULL;
}

struct profconv_error *pc_histogram_summarize(const struct pc_histogram *histogram,
                                              struct pc_summary *summary)
{
    summary->total = total_of(histogram);
    summary->max_count = summary->count_count = 0;
    for (size_t i = 0; i < histogram->occurrences.count; i++) {
        summary->max_count = pc_max(summary->max_count, histogram->occurrences.items[i].key);
        summary->count_count += histogram->occurrences.items[i].value;
    }
    for (size_t i = 0; i < PC_CUTOFF_COUNT; i++)
        summary->cutoffs[i].cutoff = standard_cutoffs[i];
    return pc_histogram_cut(histogram, summary->cutoffs, PC_CUTOFF_COUNT);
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
