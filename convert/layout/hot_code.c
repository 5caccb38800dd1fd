#include "layout/hot_code.h"

#include "unwind/counting/estimate.h"

#define NO_FUNCTION UINT32_MAX

struct position {
    uint32_t function;
    const struct pc_block_part *part; /* NULL where the function has no blocks */
    uint32_t block;                   /* the first with code at or after the address */
};

void pc_hot_code_deinit(struct pc_hot_code *code)
{
    for (size_t i = 0; i < code->functions.count; i++) {
        free(code->functions.items[i].blocks.items);
        free(code->functions.items[i].counts);
        free(code->functions.items[i].edges.items);
    }
    pc_hot_functions_deinit(&code->functions);
    free(code->calls.items);
}

static struct profconv_error *load_blocks(struct pc_hot_function *function,
                                          const struct pc_block_record *record)
{
    PC_TRY(pc_block_record_decode(record, &function->blocks));
    return pc_new(&function->counts, function->blocks.count);
}

/* The map comes first, since it knows the parts of a function that was split before. A function
 * that is not hot yet is passed over, unless `makes_hot`. */
static struct profconv_error *find_function(struct pc_hot_code *code,
                                            const struct pc_block_record *record, uint64_t address,
                                            bool makes_hot, struct pc_hot_function **ret)
{
    struct pc_interval extent = {0};
    *ret = record ? pc_hot_functions_find(&code->functions, record->address) : NULL;
    if (*ret && (*ret)->counts)
        return NULL;
    *ret = NULL;
    PC_TRY(pc_function_around(code->symbols, record ? record->address : address, &extent));
    if (!extent.end || (record && extent.start != record->address))
        return NULL;
    *ret = pc_hot_functions_find(&code->functions, extent.start);
    if (!*ret && !makes_hot)
        return NULL;
    if (!*ret)
        PC_TRY(pc_hot_functions_add(&code->functions, extent.start, ret));
    (*ret)->size = pc_max((*ret)->size, extent.end - extent.start);
    return record ? load_blocks(*ret, record) : NULL;
}

static struct profconv_error *locate(struct pc_hot_code *code, uint64_t address, bool makes_hot,
                                     struct position *ret)
{
    const struct pc_block_part *part = pc_block_part_at(code->map, address);
    const struct pc_block_record *record = part ? &code->map->records.items[part->record] : NULL;
    struct pc_hot_function *function = NULL;
    PC_TRY(find_function(code, record, address, makes_hot, &function));
    *ret = (struct position){.function = function ? (uint32_t)(function - code->functions.items)
                                                  : NO_FUNCTION};
    if (!function || !part)
        return NULL;
    const struct pc_mapped_block *blocks = function->blocks.items;
    ret->part = part;
    ret->block = part->first_block +
                 (uint32_t)pc_count_up_to(blocks + part->first_block, part->block_count, address);
    while (blocks[ret->block].size == 0)
        ret->block++;
    return NULL;
}

static struct pc_hot_function *function_at(const struct pc_hot_code *code, struct position position)
{
    return &code->functions.items[position.function];
}

/* Whether nothing but padding lies between the address and the start of its block. */
static bool starts_block(const struct pc_hot_code *code, struct position position, uint64_t address)
{
    const struct pc_mapped_block *block =
        &function_at(code, position)->blocks.items[position.block];
    return address <= block->end - block->size;
}

static struct profconv_error *add_edge(struct pc_hot_function *function, uint32_t from, uint32_t to,
                                       uint64_t count)
{
    return from == to || to == 0 || count == 0
               ? NULL
               : pc_vector_push(&function->edges, {pc_edge_key(from, to), count});
}

/* One that leaves its part tells only that its first block ran. */
static void count_blocks(const struct pc_hot_code *code, struct position first,
                         struct position last, uint64_t count)
{
    struct pc_block_count *counts = function_at(code, first)->counts;
    counts[first.block].has_run = true;
    if (last.part != first.part || last.block < first.block)
        return;
    counts[first.block].change += count;
    counts[last.block].change -= count;
}

static struct profconv_error *add_range(struct pc_hot_code *code, struct pc_address_pair range,
                                        uint64_t count, bool is_estimate)
{
    struct position first;
    struct position last;
    PC_TRY(locate(code, range.from, !is_estimate, &first));
    if (first.function == NO_FUNCTION)
        return NULL;
    PC_TRY(locate(code, range.to, false, &last));
    struct pc_hot_function *function = function_at(code, first);
    if (!is_estimate && range.from <= range.to)
        pc_add_count(
            &function->weight,
            pc_saturating_multiply(count, pc_min(range.to - range.from + 1, function->size)));
    if (!first.part)
        return NULL;
    count_blocks(code, first, last, count);
    bool has_empty_entry = range.from == function->key && first.block;
    return has_empty_entry ? add_edge(function, 0, first.block, count) : NULL;
}

static struct profconv_error *add_jump(struct pc_hot_code *code, struct position from,
                                       struct position to, uint64_t target, uint64_t count)
{
    if (!from.part || !to.part || from.function != to.function || !starts_block(code, to, target))
        return NULL;
    struct pc_hot_function *function = function_at(code, to);
    function->counts[from.block].has_run = function->counts[to.block].has_run = true;
    return add_edge(function, from.block, to.block, count);
}

/* A call that ends a block, as those in a C++ try do, hides the fall-through after it: the range
 * before ends at the call, and the next begins in the following block. */
static struct profconv_error *add_return(struct pc_hot_code *code, struct position to,
                                         uint64_t target, uint64_t count)
{
    if (!to.part || !starts_block(code, to, target) ||
        function_at(code, to)->blocks.items[to.block].is_landing_pad)
        return NULL;
    const struct pc_instruction *call = NULL;
    struct position from;
    PC_TRY(pc_binary_instruction_before(code->symbols->binary, target, &call));
    if (!call || call->class != PC_CALL || call->address + call->size != target)
        return NULL;
    PC_TRY(locate(code, call->address, false, &from));
    return add_jump(code, from, to, target, count);
}

static struct profconv_error *add_branch(struct pc_hot_code *code,
                                         const struct pc_sampled_pair *branch)
{
    uint64_t target = branch->key.to;
    struct position from;
    struct position to;
    PC_TRY(locate(code, branch->key.from, true, &from));
    PC_TRY(locate(code, target, true, &to));
    if (from.part)
        function_at(code, from)->counts[from.block].has_run = true;
    if (to.function == NO_FUNCTION)
        return NULL;
    if (to.part)
        function_at(code, to)->counts[to.block].has_run = true;
    const struct pc_instruction *source = branch->from_instruction;
    if (from.function == NO_FUNCTION || (source && source->class == PC_RETURN))
        return add_return(code, to, target, branch->count);
    if (from.function != to.function && target == function_at(code, to)->key)
        return pc_vector_push(&code->calls, {branch->key.from, branch->count, from.function,
                                             to.function, from.block});
    return source && source->class == PC_CALL ? NULL
                                              : add_jump(code, from, to, target, branch->count);
}

struct profconv_error *pc_hot_code_add_branches(struct pc_hot_code *code,
                                                const struct pc_sampled *sampled)
{
    const struct pc_sampled_pairs *ranges = &sampled->ranges.distinct;
    const struct pc_sampled_pairs *branches = &sampled->branches.distinct;
    for (size_t i = 0; i < branches->count; i++) {
        if (branches->items[i].count)
            PC_TRY(add_branch(code, &branches->items[i]));
    }
    for (size_t i = 0; i < ranges->count; i++) {
        if (ranges->items[i].count)
            PC_TRY(add_range(code, ranges->items[i].key, ranges->items[i].count, false));
    }
    return NULL;
}

static struct profconv_error *add_estimated_jump(struct pc_hot_code *code, uint64_t source,
                                                 uint64_t target, uint64_t count)
{
    struct position from;
    struct position to;
    PC_TRY(locate(code, source, false, &from));
    PC_TRY(locate(code, target, false, &to));
    return count ? add_jump(code, from, to, target, count) : NULL;
}

static uint64_t count_from(const struct pc_map *counts, uint64_t address)
{
    const struct pc_map_entry *entry = pc_map_find(counts, address);
    return entry ? entry->value : 0;
}

/* Shares the count of a block among its successors. The one that ran more often may be where both
 * ways meet, so the other's count is the one to believe. */
static struct profconv_error *estimate_edges(struct pc_hot_code *code, const struct pc_map *counts,
                                             uint64_t last_address, uint64_t count)
{
    const struct pc_instruction *last = NULL;
    PC_TRY(pc_binary_instruction_at(code->symbols->binary, last_address, &last));
    if (!last || last->class == PC_RETURN || last->class == PC_INDIRECT_JUMP)
        return NULL;
    bool can_jump = last->class == PC_CONDITIONAL_JUMP || last->class == PC_DIRECT_JUMP;
    uint64_t targets[] = {last->address + last->size, pc_direct_target(*last)};
    uint64_t shares[] = {last->class == PC_DIRECT_JUMP ? 0 : count_from(counts, targets[0]),
                         can_jump ? count_from(counts, targets[1]) : 0};
    unsigned rarer = shares[1] < shares[0];
    shares[rarer] = pc_min(shares[rarer], count / 2);
    shares[!rarer] = pc_min(shares[!rarer], count - shares[rarer]);
    for (size_t i = 0; i < PC_COUNT_OF(targets); i++)
        PC_TRY(add_estimated_jump(code, last_address, targets[i], shares[i]));
    return NULL;
}

struct profconv_error *pc_hot_code_add_pointers(const struct profconv_session *session,
                                                struct pc_hot_code *code,
                                                const struct pc_address_counts *pointers,
                                                uint64_t base)
{
    for (size_t i = 0; i < pointers->ranges.count; i++) {
        const struct pc_pair_count *sample = &pointers->ranges.items[i];
        struct position position;
        PC_TRY(locate(code, sample->key.from + base, true, &position));
        if (position.function != NO_FUNCTION)
            pc_add_count(&function_at(code, position)->weight, sample->count);
    }
    if (code->map->parts.count == 0)
        return NULL;
    PC_OWNED(address_counts) struct pc_address_counts *estimates = NULL;
    PC_CLEANUP(pc_map_deinit) struct pc_map counts = {0}; /* by the start of each range */
    PC_TRY(pc_estimate_counts(session, code->symbols->binary, pointers, base, &estimates));
    const struct pc_pair_count *ranges = estimates->ranges.items;
    for (size_t i = 0; i < estimates->ranges.count; i++) {
        struct pc_address_pair range = {ranges[i].key.from + base, ranges[i].key.to + base, 0};
        struct pc_map_entry *entry = NULL;
        PC_TRY(pc_map_insert(&counts, range.from, &entry));
        pc_add_count(&entry->value, ranges[i].count);
        PC_TRY(add_range(code, range, ranges[i].count, true));
    }
    for (size_t i = 0; i < estimates->ranges.count; i++)
        PC_TRY(estimate_edges(code, &counts, ranges[i].key.to + base, ranges[i].count));
    return NULL;
}

struct profconv_error *pc_hot_function_finish(struct pc_hot_function *function)
{
    pc_uint128 falling = 0;
    uint32_t previous = 0;
    for (uint32_t i = 0; i < function->blocks.count; i++) {
        if (function->blocks.items[i].size == 0)
            continue;
        PC_TRY(add_edge(function, previous, i, pc_saturated(falling)));
        function->counts[i].has_run |= falling != 0;
        falling += function->counts[i].change;
        previous = i;
    }
    return NULL;
}
