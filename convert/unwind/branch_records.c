#include "unwind/branch_records.h"

/* Where only user code is recorded, some processors give 0 for the kernel's end of a branch. */
static bool touches_kernel(struct profconv_branch branch)
{
    return (int64_t)branch.from <= 0 || (int64_t)branch.to <= 0;
}

static struct profconv_error *drop_kernel_branches(pc_branch_list *scratch,
                                                   struct profconv_sample *sample)
{
    size_t first = 0;
    while (first < sample->branch_count && !touches_kernel(sample->branches[first]))
        first++;
    if (first == sample->branch_count)
        return NULL;
    scratch->count = 0;
    for (size_t i = 0; i < sample->branch_count; i++) {
        if (!touches_kernel(sample->branches[i]))
            PC_TRY(pc_vector_push(scratch, sample->branches[i]));
    }
    sample->branches = scratch->items;
    sample->branch_count = (uint32_t)scratch->count;
    return NULL;
}

/* For fear of a repeated entry, perf2bolt drops the newest two of Skylake's 32, but only in a
 * binary that BOLT has rewritten. The aggregator drops just those that are repeated. */
static uint32_t entries_to_skip(const struct pc_aggregator *aggregator,
                                const struct profconv_sample *sample)
{
    bool skips = aggregator->session->options.match_llvm && sample->branch_count == 32 &&
                 pc_object_section(pc_binary_object(aggregator->code.binary), ".note.bolt_bat");
    return skips ? 2 : 0;
}

struct profconv_error *pc_prepare_branch_records(struct pc_locator *locator,
                                                 const struct pc_target *target,
                                                 struct pc_aggregator *aggregator,
                                                 const uint64_t *flags, pc_branch_list *scratch,
                                                 struct profconv_sample *sample)
{
    bool keeps_kernel = pc_target_is_kernel(target);
    uint32_t skipped = entries_to_skip(aggregator, sample);
    sample->branches += skipped;
    sample->branch_count -= skipped;
    scratch->count = 0;
    for (size_t i = 0; flags && i < sample->branch_count; i++) {
        if ((flags[skipped + i] & PROFCONV_BRANCH_MISPREDICTED) &&
            (keeps_kernel || !touches_kernel(sample->branches[i])))
            PC_TRY(pc_vector_push(scratch, sample->branches[i]));
    }
    if (scratch->count) {
        struct profconv_sample mispredicted = {.branches = scratch->items,
                                               .branch_count = (uint32_t)scratch->count,
                                               .weight = sample->weight};
        PC_TRY(pc_link_sample(locator, target, &mispredicted));
        PC_TRY(pc_count_mispredictions(aggregator, &mispredicted));
    }
    return keeps_kernel ? NULL : drop_kernel_branches(scratch, sample);
}
