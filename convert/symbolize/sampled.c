#include "symbolize/sampled.h"

#include "support/keyed.h"

enum { PAIRS_PER_BATCH = 64 };

void pc_sampled_deinit(struct pc_sampled *sampled)
{
    pc_sampled_pairs_deinit(&sampled->ranges.distinct);
    pc_sampled_pairs_deinit(&sampled->branches.distinct);
    free(sampled->ranges.index_of);
    free(sampled->branches.index_of);
    free(sampled->functions.items);
    *sampled = (struct pc_sampled){0};
}

struct spread {
    size_t item_count, lanes, lane_length;
    pc_work_fn *run;
    void *data;
};

static struct profconv_error *run_in_lane(void *data, unsigned worker, size_t turn)
{
    const struct spread *spread = data;
    size_t item = turn % spread->lanes * spread->lane_length + turn / spread->lanes;
    return item < spread->item_count ? spread->run(spread->data, worker, item) : NULL;
}

struct profconv_error *pc_for_each_spread(const struct profconv_session *session, size_t item_count,
                                          pc_work_fn *run, void *data)
{
    size_t lanes = pc_min(pc_worker_count(session), pc_max(item_count, 1));
    struct spread spread = {item_count, lanes, (item_count + lanes - 1) / lanes, run, data};
    return pc_for_each(session, lanes * spread.lane_length, run_in_lane, &spread);
}

static struct profconv_error *add_up_contexts(const struct pc_pair_counts *pairs, uint64_t base,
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
    return NULL;
}

struct look_up {
    const struct profconv_binary *binary;
    struct pc_sampled_pairs *pairs;
    const struct pc_keyed *order;
    bool are_branches;
};

static struct profconv_error *look_up_pair(const struct look_up *job, struct pc_sampled_pair *pair)
{
    struct pc_address_pair key = pair->key;
    const struct pc_instruction *to = NULL;
    PC_TRY(pc_binary_range_at(job->binary, key.from, &pair->from_range));
    PC_TRY(pc_binary_instruction_at(job->binary, key.from, &pair->from_instruction));
    PC_TRY(pc_binary_instruction_at(job->binary, key.to, &to));
    const struct pc_instruction *from = pair->from_instruction;
    if (!job->are_branches) {
        pair->fits = from && to && key.from <= key.to;
        return NULL;
    }
    pair->fits = to && (from ? from->class != PC_PLAIN : key.from == PC_EXTERNAL_ADDRESS);
    return pc_binary_range_at(job->binary, key.to, &pair->to_range);
}

static struct profconv_error *look_up_batch(void *data, unsigned worker, size_t batch)
{
    (void)worker;
    const struct look_up *job = data;
    size_t end = pc_min((batch + 1) * PAIRS_PER_BATCH, job->pairs->count);
    for (size_t i = batch * PAIRS_PER_BATCH; i < end; i++)
        PC_TRY(look_up_pair(job, &job->pairs->items[job->order[i].value]));
    return NULL;
}

static struct profconv_error *look_up_all(const struct profconv_session *session,
                                          const struct profconv_binary *binary,
                                          struct pc_sampled_pairs *pairs, bool are_branches)
{
    PC_FREED struct pc_keyed *order = NULL;
    PC_TRY(pc_new(&order, pairs->count));
    for (size_t i = 0; i < pairs->count; i++)
        order[i] = (struct pc_keyed){pairs->items[i].key.from, i};
    PC_TRY(pc_sort_keyed(order, pairs->count));
    struct look_up job = {binary, pairs, order, are_branches};
    return pc_for_each_spread(session, (pairs->count + PAIRS_PER_BATCH - 1) / PAIRS_PER_BATCH,
                              look_up_batch, &job);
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
                                             const struct pc_call_stacks *stacks, uint64_t base,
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

struct profconv_error *pc_sampled_collect(const struct profconv_session *session,
                                          const struct profconv_binary *binary,
                                          const struct pc_address_counts *counts, uint64_t base,
                                          struct pc_sampled *ret)
{
    PC_TRY(add_up_contexts(&counts->ranges, base, &ret->ranges));
    PC_TRY(add_up_contexts(&counts->branches, base, &ret->branches));
    PC_TRY(look_up_all(session, binary, &ret->ranges.distinct, false));
    PC_TRY(look_up_all(session, binary, &ret->branches.distinct, true));
    return list_functions(binary, &counts->call_stacks, base, ret);
}

double pc_sampled_misfit(const struct pc_sampled_list *list)
{
    pc_uint128 all = 0;
    pc_uint128 misfits = 0;
    for (size_t i = 0; i < list->distinct.count; i++) {
        all += list->distinct.items[i].count;
        misfits += list->distinct.items[i].fits ? 0 : list->distinct.items[i].count;
    }
    return all ? (double)misfits / (double)all : 0;
}
