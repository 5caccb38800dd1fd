#include "symbolize/sampled.h"

enum { PAIRS_PER_BATCH = 64 };

static void list_deinit(struct pc_sampled_list *list)
{
    pc_sampled_pairs_deinit(&list->distinct);
    free(list->index_of);
    free(list->by_address);
}

void pc_sampled_deinit(struct pc_sampled *sampled)
{
    list_deinit(&sampled->ranges);
    list_deinit(&sampled->branches);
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
    size_t lanes = pc_max(pc_min(pc_worker_count(session), item_count), 1);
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
    PC_TRY(pc_new(&list->by_address, list->distinct.count));
    for (size_t i = 0; i < list->distinct.count; i++)
        list->by_address[i] = (struct pc_keyed){list->distinct.items[i].key.from, i};
    return pc_sort_keyed(list->by_address, list->distinct.count);
}

typedef struct profconv_error *look_up_fn(const struct profconv_binary *binary,
                                          struct pc_sampled_pair *pair);

static struct profconv_error *find_start(const struct profconv_binary *binary,
                                         struct pc_sampled_pair *range)
{
    return pc_binary_range_at(binary, range->key.from, &range->from_range);
}

static struct profconv_error *find_ends(const struct profconv_binary *binary,
                                        struct pc_sampled_pair *branch)
{
    PC_TRY(find_start(binary, branch));
    return pc_binary_range_at(binary, branch->key.to, &branch->to_range);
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
    branch->fits =
        target && (source ? source->class != PC_PLAIN : branch->key.from == PC_EXTERNAL_ADDRESS);
    return NULL;
}

struct look_up {
    const struct profconv_binary *binary;
    const struct pc_sampled_list *list;
    look_up_fn *look_up;
};

static struct profconv_error *look_up_batch(void *data, unsigned worker, size_t batch)
{
    (void)worker;
    const struct look_up *job = data;
    const struct pc_sampled_list *list = job->list;
    size_t end = pc_min((batch + 1) * PAIRS_PER_BATCH, list->distinct.count);
    for (size_t i = batch * PAIRS_PER_BATCH; i < end; i++)
        PC_TRY(job->look_up(job->binary, &list->distinct.items[list->by_address[i].value]));
    return NULL;
}

static struct profconv_error *look_up_all(const struct profconv_session *session,
                                          const struct profconv_binary *binary,
                                          const struct pc_sampled_list *list, look_up_fn *look_up)
{
    struct look_up job = {binary, list, look_up};
    size_t batch_count = (list->distinct.count + PAIRS_PER_BATCH - 1) / PAIRS_PER_BATCH;
    return pc_for_each_spread(session, batch_count, look_up_batch, &job);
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
    PC_TRY(look_up_all(session, binary, &ret->ranges, find_start));
    PC_TRY(look_up_all(session, binary, &ret->branches, find_ends));
    return list_functions(binary, &counts->call_stacks, base, ret);
}

struct profconv_error *pc_sampled_decode(const struct profconv_session *session,
                                         const struct profconv_binary *binary,
                                         struct pc_sampled *sampled)
{
    PC_TRY(look_up_all(session, binary, &sampled->ranges, check_range));
    return look_up_all(session, binary, &sampled->branches, check_branch);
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
