#include "symbolize/sampled.h"

#include "support/base/workers.h"
#include "unwind/counting/patch_sites.h"

/* The unwinder has mostly decoded the instructions, so a smaller batch is not worth a thread. */
enum { PAIRS_PER_BATCH = 2048 };

static void list_deinit(struct pc_sampled_list *list)
{
    pc_sampled_pairs_deinit(&list->distinct);
    free(list->index_of);
}

void pc_sampled_deinit(struct pc_sampled *sampled)
{
    list_deinit(&sampled->ranges);
    list_deinit(&sampled->branches);
    free(sampled->functions.items);
    *sampled = (struct pc_sampled){0};
}

static struct profconv_error *add_up_contexts(const struct profconv_binary *binary,
                                              const struct pc_pair_counts *pairs, uint64_t base,
                                              struct pc_sampled_list *list)
{
    list->entries = pairs->items;
    PC_TRY(pc_new(&list->index_of, pairs->count));
    for (size_t i = 0; i < pairs->count; i++) {
        struct pc_address_pair key = pairs->items[i].key;
        struct pc_sampled_pair *pair = NULL;
        PC_TRY(pc_sampled_pairs_insert(
            &list->distinct, (struct pc_address_pair){key.from + base, key.to + base, 0}, &pair));
        pc_add_count(&pair->count, pairs->items[i].count);
        list->index_of[i] = (uint32_t)(pair - list->distinct.items);
    }
    for (size_t i = 0; i < list->distinct.count; i++) {
        struct pc_sampled_pair *pair = &list->distinct.items[i];
        PC_TRY(pc_binary_range_at(binary, pair->key.from, &pair->from_range));
        PC_TRY(pc_binary_range_at(binary, pair->key.to, &pair->to_range));
    }
    return NULL;
}

static struct profconv_error *check_range(const struct profconv_binary *binary,
                                          struct pc_sampled_pair *range)
{
    const struct pc_instruction *last = NULL;
    PC_TRY(pc_binary_instruction_at(binary, range->key.from, &range->from_instruction));
    PC_TRY(pc_binary_instruction_at(binary, range->key.to, &last));
    range->fits = range->from_instruction && last && range->key.from <= range->key.to;
    return NULL;
}

static struct profconv_error *check_branch(const struct profconv_binary *binary,
                                           struct pc_sampled_pair *branch)
{
    const struct pc_instruction *target = NULL;
    PC_TRY(pc_binary_instruction_at(binary, branch->key.from, &branch->from_instruction));
    PC_TRY(pc_binary_instruction_at(binary, branch->key.to, &target));
    const struct pc_instruction *source = branch->from_instruction;
    struct pc_patch_site site = {0};
    if (source && source->class == PC_PLAIN)
        PC_TRY(pc_patch_site_at(binary, source->address, &site));
    branch->fits = target && (source ? source->class != PC_PLAIN || site.size
                                     : branch->key.from == PC_EXTERNAL_ADDRESS);
    return NULL;
}

struct decoding {
    const struct profconv_binary *binary;
    struct pc_sampled_pairs *ranges, *branches;
};

/* Batches run through the ranges and on through the branches. */
static struct profconv_error *check_batch(void *data, unsigned worker, size_t batch)
{
    (void)worker;
    const struct decoding *job = data;
    size_t range_count = job->ranges->count;
    size_t end = pc_min((batch + 1) * PAIRS_PER_BATCH, range_count + job->branches->count);
    for (size_t i = batch * PAIRS_PER_BATCH; i < end; i++)
        PC_TRY(i < range_count ? check_range(job->binary, &job->ranges->items[i])
                               : check_branch(job->binary, &job->branches->items[i - range_count]));
    return NULL;
}

static struct profconv_error *add_function(struct pc_sampled *sampled, struct pc_map *seen,
                                           const struct pc_function_range *range)
{
    if (!range || pc_map_find(seen, (uintptr_t)range->function))
        return NULL;
    struct pc_map_entry *entry = NULL;
    PC_TRY(pc_map_add(seen, (uintptr_t)range->function, &entry));
    return pc_vector_push(&sampled->functions, range->function);
}

static struct profconv_error *list_functions(const struct profconv_binary *binary,
                                             const struct pc_call_lists *stacks, uint64_t base,
                                             struct pc_sampled *sampled)
{
    PC_CLEANUP(pc_map_deinit) struct pc_map seen = {0};
    PC_TRY(pc_vector_reserve(&sampled->functions, 1)); /* NULL would mean all functions */
    for (size_t i = 0; i < sampled->ranges.distinct.count; i++)
        PC_TRY(add_function(sampled, &seen, sampled->ranges.distinct.items[i].from_range));
    sampled->functions_with_ranges = sampled->functions.count;
    for (size_t i = 0; i < sampled->branches.distinct.count; i++) {
        PC_TRY(add_function(sampled, &seen, sampled->branches.distinct.items[i].from_range));
        PC_TRY(add_function(sampled, &seen, sampled->branches.distinct.items[i].to_range));
    }
    for (size_t i = 0; i < stacks->count; i++) {
        const struct pc_function_range *range = NULL;
        PC_TRY(pc_binary_range_at(binary, stacks->items[i].key.call + base, &range));
        PC_TRY(add_function(sampled, &seen, range));
    }
    return NULL;
}

struct profconv_error *pc_sampled_collect(const struct profconv_binary *binary,
                                          const struct pc_address_counts *counts, uint64_t base,
                                          struct pc_sampled *ret)
{
    PC_TRY(add_up_contexts(binary, &counts->ranges, base, &ret->ranges));
    PC_TRY(add_up_contexts(binary, &counts->branches, base, &ret->branches));
    return list_functions(binary, &counts->call_stacks, base, ret);
}

struct profconv_error *pc_sampled_decode(const struct profconv_session *session,
                                         const struct profconv_binary *binary,
                                         struct pc_sampled *sampled)
{
    struct decoding job = {binary, &sampled->ranges.distinct, &sampled->branches.distinct};
    size_t count = job.ranges->count + job.branches->count;
    return pc_for_each(session, (count + PAIRS_PER_BATCH - 1) / PAIRS_PER_BATCH, check_batch, &job);
}

/* How many of the counts the code could not have given. */
static struct pc_mismatch mismatch_of(const struct pc_sampled_list *list, const char *unit)
{
    struct pc_mismatch mismatch = {.unit = unit};
    for (size_t i = 0; i < list->distinct.count; i++) {
        const struct pc_sampled_pair *pair = &list->distinct.items[i];
        pc_add_count(&mismatch.all, pair->count);
        pc_add_count(&mismatch.foreign, pair->fits ? 0 : pair->count);
    }
    return mismatch;
}

struct profconv_error *pc_sampled_check_fit(const struct profconv_binary *binary,
                                            const struct pc_sampled *sampled)
{
    struct pc_mismatch mismatch = mismatch_of(&sampled->ranges, "ranges");
    if (!pc_is_foreign(mismatch))
        mismatch = mismatch_of(&sampled->branches, "branches");
    if (!pc_is_foreign(mismatch))
        return NULL;
    return pc_error(MISMATCH,
                    "%.0f%% of the %s do not match the instructions of %s; give the binary that "
                    "was recorded, and choose `recording.absolute_addresses` and "
                    "`recording.offsets_from_first_segment` as when the counts were written",
                    100 * (double)mismatch.foreign / (double)mismatch.all, mismatch.unit,
                    profconv_binary_path(binary));
}
