/* Merging heap profiles. Allocation sites stay apart, as in LLVM, and all else is united. */
#include "model/heap/heap.h"
#include "model/saturation.h"

/* The ids in the sum of what one input has. */
struct translation {
    const pc_name *names;
    const profconv_heap_stack *stacks;
    uint32_t first_block;
};

static struct profconv_error *merge_record(struct pc_heap *into, const struct pc_heap_record *from,
                                           const struct translation *ids)
{
    struct pc_heap_record *record = NULL;
    PC_TRY(pc_heap_record(into, ids->names[from->function], &record));
    for (size_t i = 0; i < from->allocations.count; i++) {
        struct pc_heap_allocation allocation = from->allocations.items[i];
        PC_TRY(pc_vector_push(&record->allocations, {ids->stacks[allocation.stack],
                                                     ids->first_block + allocation.block}));
    }
    PC_FREED PC_VECTOR(pc_name) callees = {0};
    for (size_t i = 0; i < from->calls.count; i++) {
        const struct pc_heap_call *call = &from->calls.items[i];
        callees.count = 0;
        for (size_t j = 0; j < call->callees.count; j++)
            PC_TRY(pc_vector_push(&callees, ids->names[call->callees.items[j]]));
        PC_TRY(pc_heap_unite_call(into, record, ids->stacks[call->stack], callees.items,
                                  callees.count));
    }
    return NULL;
}

/* LLVM accepts a weight for a heap profile, and ignores it. */
static uint64_t applied_weight(const struct profconv_session *session, uint64_t weight)
{
    return session->options.match_llvm ? 1 : weight;
}

struct profconv_error *pc_heap_merge(const struct profconv_session *session, struct pc_heap *into,
                                     const struct pc_heap *from, uint64_t weight)
{
    PC_FREED pc_name *names = NULL;
    PC_FREED profconv_heap_stack *stacks = NULL;
    PC_TRY(pc_names_import_all(&into->names, &from->names, &names));
    PC_TRY(pc_stacks_import(&into->stacks, &from->stacks, names, PC_KEEP_INLINE_MARKS, &stacks));
    struct translation ids = {names, stacks, (uint32_t)into->blocks.count};

    weight = applied_weight(session, weight);
    PC_TRY(pc_vector_append(&into->blocks, from->blocks.items, from->blocks.count));
    size_t capped = 0;
    for (size_t i = ids.first_block; weight != 1 && i < into->blocks.count; i++)
        capped += !pc_heap_block_scale(&into->blocks.items[i], weight);
    if (capped)
        pc_warn(session,
                "%zu of %zu allocation sites got less than the weight %" PRIu64
                ", since their counts would overflow; give smaller weights",
                capped, from->blocks.count, weight);
    into->fields |= from->fields;
    pc_releases_widen(&into->makers, from->makers);
    into->had_histograms |= from->had_histograms;

    for (size_t i = 0; i < from->records.count; i++)
        PC_TRY(merge_record(into, &from->records.items[i], &ids));
    bool has_saturated = false;
    PC_TRY(pc_data_access_merge(&into->data_access, &from->data_access, weight, &has_saturated));
    if (has_saturated)
        pc_warn_of_saturation(session, NULL);
    return NULL;
}
