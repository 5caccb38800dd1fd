/* Walking address counts context by context. */
#include "model/address_counts/address_counts.h"
#include "support/base/workers.h"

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

/* The text that a context adds to its caller's, or that all contexts below it start with. */
struct step {
    size_t label; /* an offset into the walk's labels */
    uint32_t context;
    bool descends;
};

struct sorted_pairs {
    struct pc_grouped_pairs grouped;
    PC_VECTOR(struct profconv_address_count) block;
};

/* Contexts go in the order of their texts. Those can be gigabytes in all, so only the way to the
 * context at hand is spelled out, with the steps that branch off it. */
struct walk {
    const struct pc_address_counts *counts;
    struct profconv_error *(*visit)(void *data, const struct profconv_address_block *block);
    void *data;
    struct sorted_pairs ranges, branches;
    struct relatives {
        uint32_t first_callee, next_sibling;
    } *relatives; /* for each context */
    PC_VECTOR(struct step) steps;
    struct profconv_sink labels, path;
};

static void walk_deinit(struct walk *walk)
{
    pc_grouped_pairs_deinit(&walk->ranges.grouped);
    pc_grouped_pairs_deinit(&walk->branches.grouped);
    free(walk->ranges.block.items);
    free(walk->branches.block.items);
    free(walk->relatives);
    free(walk->steps.items);
    pc_buffer_deinit(&walk->labels);
    pc_buffer_deinit(&walk->path);
}

static struct profconv_error *find_relatives(struct walk *walk)
{
    const struct pc_address_counts *counts = walk->counts;
    PC_TRY(pc_new(&walk->relatives, pc_address_context_limit(counts)));
    for (uint32_t id = 1; id < pc_address_context_limit(counts); id++) {
        uint64_t caller = counts->form == PC_PROBE_CONTEXTS
                              ? counts->call_stacks.items[id - 1].key.callers
                              : pc_context_node(&counts->line_contexts, id)->key.caller;
        walk->relatives[id].next_sibling = walk->relatives[caller].first_callee;
        walk->relatives[caller].first_callee = id;
    }
    return NULL;
}

static struct profconv_error *add_step(struct walk *walk, uint32_t context, bool descends)
{
    const struct pc_address_counts *counts = walk->counts;
    struct profconv_sink *label = &walk->labels;
    PC_TRY(pc_vector_push(&walk->steps, {label->used, context, descends}));
    if (counts->form == PC_PROBE_CONTEXTS) {
        pc_put_string(label, "0x");
        pc_put_hex(label, counts->call_stacks.items[context - 1].key.call);
        pc_put_string(label, descends ? PC_FRAME_SEPARATOR : "");
    } else {
        pc_put_call(label, &counts->names, pc_context_node(&counts->line_contexts, context)->key);
        pc_put_string(label, descends ? ":" : "");
    }
    pc_put_char(label, '\0');
    return pc_sink_check(label);
}

static int compare_labels(const void *a, const void *b, void *labels)
{
    return strcmp((char *)labels + ((const struct step *)a)->label,
                  (char *)labels + ((const struct step *)b)->label);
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

static struct profconv_error *visit_context(struct walk *walk, uint32_t context)
{
    const struct pc_address_counts *counts = walk->counts;
    pc_put_char(&walk->path, '\0');
    PC_TRY(pc_sink_check(&walk->path));
    PC_TRY(sort_block(&walk->ranges, context, counts->first_in_order));
    PC_TRY(sort_block(&walk->branches, context, counts->first_in_order));
    struct profconv_address_block block;
    PROFCONV_INIT(block);
    block.context = pc_form_has_contexts(counts->form) ? walk->path.bytes : NULL;
    block.ranges = walk->ranges.block.items;
    block.range_count = walk->ranges.block.count;
    block.branches = walk->branches.block.items;
    block.branch_count = walk->branches.block.count;
    block.holds_pointers = counts->form == PC_POINTERS;
    return walk->visit(walk->data, &block);
}

static struct profconv_error *visit_callees(struct walk *walk, uint32_t caller)
{
    size_t first = walk->steps.count;
    size_t labels_before = walk->labels.used;
    size_t path_before = walk->path.used;
    for (uint32_t callee = walk->relatives[caller].first_callee; callee;
         callee = walk->relatives[callee].next_sibling) {
        if (pc_groups_have_counts(&walk->ranges.grouped, &walk->branches.grouped, callee))
            PC_TRY(add_step(walk, callee, false));
        if (walk->relatives[callee].first_callee)
            PC_TRY(add_step(walk, callee, true));
    }
    if (walk->steps.count == first)
        return NULL;
    pc_sort(&walk->steps.items[first], walk->steps.count - first, sizeof *walk->steps.items,
            compare_labels, walk->labels.bytes);
    for (size_t i = first; i < walk->steps.count; i++) {
        struct step step = walk->steps.items[i];
        pc_put_string(&walk->path, walk->labels.bytes + step.label);
        PC_TRY((step.descends ? visit_callees : visit_context)(walk, step.context));
        walk->path.used = path_before;
    }
    walk->steps.count = first;
    walk->labels.used = labels_before;
    return NULL;
}

static struct profconv_error *visit_all(void *data)
{
    struct walk *walk = data;
    if (pc_groups_have_counts(&walk->ranges.grouped, &walk->branches.grouped, PC_NO_CONTEXT))
        PC_TRY(visit_context(walk, PC_NO_CONTEXT));
    walk->path.used = 0;
    return visit_callees(walk, PC_NO_CONTEXT);
}

struct profconv_error *profconv_address_counts_visit(
    const struct profconv_profile *profile,
    struct profconv_error *(*visit)(void *data, const struct profconv_address_block *block),
    void *data)
{
    PC_TRY(pc_profile_require(profile, PROFCONV_ADDRESS_COUNTS));
    const struct pc_address_counts *counts = profile->address_counts;
    if (counts->form == PC_BY_BINARY)
        return pc_error_in_file(
            pc_error(UNSUPPORTED, "its counts name their binaries, which an unsymbolized profile "
                                  "cannot; convert it to a sample profile"),
            profile->name);
    PC_CLEANUP(walk_deinit) struct walk walk = {.counts = counts, .visit = visit, .data = data};
    PC_TRY(pc_group_by_context(counts, &counts->ranges, &walk.ranges.grouped));
    PC_TRY(pc_group_by_context(counts, &counts->branches, &walk.branches.grouped));
    PC_TRY(find_relatives(&walk));
    return pc_with_deep_stack(visit_all, &walk);
}
