/* Walking address counts context by context. */
#include "model/address_counts.h"

struct profconv_error *pc_group_by_context(const struct pc_address_counts *counts,
                                           const struct pc_pair_counts *pairs,
                                           struct pc_grouped_pairs *ret)
{
    size_t limit = pc_address_context_limit(counts);
    PC_TRY(pc_new(&ret->starts, limit + 1));
    PC_TRY(pc_new(&ret->indexes, pairs->count));
    for (size_t i = 0; i < pairs->count; i++)
        ret->starts[pairs->items[i].key.context]++;
    for (size_t context = 1; context <= limit; context++)
        ret->starts[context] += ret->starts[context - 1];
    for (size_t i = pairs->count; i-- > 0;)
        ret->indexes[--ret->starts[pairs->items[i].key.context]] = (uint32_t)i;
    ret->items = pairs->items;
    return NULL;
}

void pc_grouped_pairs_deinit(struct pc_grouped_pairs *grouped)
{
    free(grouped->indexes);
    free(grouped->starts);
}

struct named_context {
    size_t text_offset;
    size_t id;
};

struct sorted_pairs {
    struct pc_grouped_pairs grouped;
    PC_VECTOR(struct profconv_address_count) block;
};

struct walk {
    const struct pc_address_counts *counts;
    struct sorted_pairs ranges, branches;
    PC_VECTOR(struct named_context) contexts;
    struct profconv_sink texts;
};

static void walk_deinit(struct walk *walk)
{
    pc_grouped_pairs_deinit(&walk->ranges.grouped);
    pc_grouped_pairs_deinit(&walk->branches.grouped);
    free(walk->ranges.block.items);
    free(walk->branches.block.items);
    free(walk->contexts.items);
    pc_buffer_deinit(&walk->texts);
}

static void put_call_stack(struct profconv_sink *sink, const struct pc_call_stacks *stacks,
                           uint64_t id)
{
    struct pc_call_stack_key key = stacks->items[id - 1].key;
    if (key.callers) {
        put_call_stack(sink, stacks, key.callers);
        pc_put_string(sink, " @ ");
    }
    pc_put_string(sink, "0x");
    pc_put_hex(sink, key.call);
}

static int compare_texts(const void *a, const void *b, void *texts)
{
    return strcmp((char *)texts + ((const struct named_context *)a)->text_offset,
                  (char *)texts + ((const struct named_context *)b)->text_offset);
}

/* Those that have counts, by their text. */
static struct profconv_error *list_contexts(struct walk *walk)
{
    const struct pc_address_counts *counts = walk->counts;
    for (size_t id = 0; id < pc_address_context_limit(counts); id++) {
        if (!pc_group_size(&walk->ranges.grouped, id) &&
            !pc_group_size(&walk->branches.grouped, id))
            continue;
        PC_TRY(pc_vector_push(&walk->contexts, {walk->texts.used, id}));
        if (id != PC_NO_CONTEXT && counts->form == PC_PROBE_CONTEXTS)
            put_call_stack(&walk->texts, &counts->call_stacks, id);
        else if (id != PC_NO_CONTEXT)
            pc_put_context(&walk->texts, &counts->line_contexts, &counts->names, (pc_context)id);
        pc_put_char(&walk->texts, '\0');
    }
    PC_TRY(pc_sink_check(&walk->texts));
    pc_sort(walk->contexts.items, walk->contexts.count, sizeof *walk->contexts.items, compare_texts,
            walk->texts.bytes);
    return NULL;
}

static int compare_addresses(const void *a, const void *b, void *first_in_order)
{
    const struct profconv_address_count *x = a;
    const struct profconv_address_count *y = b;
    uint64_t first = *(const uint64_t *)first_in_order;
    return x->from != y->from ? PC_COMPARE(x->from - first, y->from - first)
                              : PC_COMPARE(x->to - first, y->to - first);
}

static struct profconv_error *sort_block(struct sorted_pairs *pairs, size_t context,
                                         uint64_t first_in_order)
{
    pairs->block.count = 0;
    for (size_t i = 0; i < pc_group_size(&pairs->grouped, context); i++) {
        const struct pc_pair_count *entry = pc_group_entry(&pairs->grouped, context, i);
        PC_TRY(pc_vector_push(&pairs->block, {entry->key.from, entry->key.to, entry->count}));
    }
    pc_sort(pairs->block.items, pairs->block.count, sizeof *pairs->block.items, compare_addresses,
            &first_in_order);
    return NULL;
}

struct profconv_error *profconv_address_counts_visit(
    const struct profconv_profile *profile,
    struct profconv_error *(*visit)(void *data, const struct profconv_address_block *block),
    void *data)
{
    PC_TRY(pc_profile_require(profile, PROFCONV_ADDRESS_COUNTS));
    const struct pc_address_counts *counts = profile->address_counts;
    PC_CLEANUP(walk_deinit) struct walk walk = {.counts = counts};
    PC_TRY(pc_group_by_context(counts, &counts->ranges, &walk.ranges.grouped));
    PC_TRY(pc_group_by_context(counts, &counts->branches, &walk.branches.grouped));
    PC_TRY(list_contexts(&walk));

    for (size_t i = 0; i < walk.contexts.count; i++) {
        struct named_context context = walk.contexts.items[i];
        PC_TRY(sort_block(&walk.ranges, context.id, counts->first_in_order));
        PC_TRY(sort_block(&walk.branches, context.id, counts->first_in_order));
        struct profconv_address_block block;
        PROFCONV_INIT(block);
        if (pc_form_has_contexts(counts->form))
            block.context = walk.texts.bytes + context.text_offset;
        block.ranges = walk.ranges.block.items;
        block.range_count = walk.ranges.block.count;
        block.branches = walk.branches.block.items;
        block.branch_count = walk.branches.block.count;
        block.holds_pointers = counts->form == PC_POINTERS;
        PC_TRY(visit(data, &block));
    }
    return NULL;
}
