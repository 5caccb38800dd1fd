/* Cutting a heap profile down to some of its contexts, and the call sites on their stacks. */
#include "model/heap/heap.h"

#include "support/text/name_filter.h"

struct cut {
    struct pc_heap *heap;
    const bool *is_kept;      /* for each stack, as a context */
    const bool *is_call_kept; /* for each stack, as a call site; may be NULL */

    /* On the stacks of the kept contexts. */
    bool *is_frame_kept;
    struct pc_map kept_steps; /* as keys: a frame and its caller's */
};

static void cut_deinit(struct cut *cut)
{
    free(cut->is_frame_kept);
    pc_map_deinit(&cut->kept_steps);
}

/* For a stack of two frames or more. */
static uint64_t first_step(const struct pc_stacks *stacks, profconv_heap_stack stack)
{
    return (uint64_t)pc_stack_frame_id(stacks, stack) << 32 |
           pc_stack_frame_id(stacks, pc_stack_callers(stacks, stack));
}

static struct profconv_error *mark_kept_frames(struct cut *cut)
{
    const struct pc_stacks *stacks = &cut->heap->stacks;
    PC_FREED bool *leads_to_kept = NULL;
    PC_TRY(pc_new(&leads_to_kept, pc_stack_id_count(stacks)));
    PC_TRY(pc_new(&cut->is_frame_kept, stacks->frames.count));
    for (profconv_heap_stack stack = (uint32_t)stacks->links.count; stack; stack--) {
        if (!cut->is_kept[stack] && !leads_to_kept[stack])
            continue;
        cut->is_frame_kept[pc_stack_frame_id(stacks, stack)] = true;
        leads_to_kept[pc_stack_callers(stacks, stack)] = true;
        struct pc_map_entry *step = NULL;
        if (pc_stack_callers(stacks, stack))
            PC_TRY(pc_map_insert(&cut->kept_steps, first_step(stacks, stack), &step));
    }
    return NULL;
}

static bool lies_on_kept_stack(const struct cut *cut, profconv_heap_stack call)
{
    const struct pc_stacks *stacks = &cut->heap->stacks;
    for (; pc_stack_callers(stacks, call); call = pc_stack_callers(stacks, call)) {
        if (!pc_map_find(&cut->kept_steps, first_step(stacks, call)))
            return false;
    }
    return cut->is_frame_kept[pc_stack_frame_id(stacks, call)];
}

static bool keeps_call(const struct cut *cut, profconv_heap_stack call)
{
    return (cut->is_call_kept && cut->is_call_kept[call]) || lies_on_kept_stack(cut, call);
}

static struct profconv_error *restore_kept_sites(const struct cut *cut,
                                                 const struct pc_heap_record *old)
{
    struct pc_heap_record *record = NULL;
    for (size_t i = 0; i < old->allocations.count; i++) {
        if (!cut->is_kept[old->allocations.items[i].stack])
            continue;
        PC_TRY(pc_heap_record(cut->heap, old->function, &record));
        PC_TRY(pc_vector_push(&record->allocations, old->allocations.items[i]));
    }
    for (size_t i = 0; i < old->calls.count; i++) {
        const struct pc_heap_call *call = &old->calls.items[i];
        if (!keeps_call(cut, call->stack))
            continue;
        PC_TRY(pc_heap_record(cut->heap, old->function, &record));
        PC_TRY(pc_heap_append_call(cut->heap, record, call->stack, call->callees.items,
                                   call->callees.count));
    }
    return NULL;
}

struct profconv_error *pc_heap_retain(struct pc_heap *heap, const bool *is_kept,
                                      const bool *is_call_kept)
{
    PC_CLEANUP(cut_deinit) struct cut cut = {
        .heap = heap, .is_kept = is_kept, .is_call_kept = is_call_kept};
    PC_TRY(mark_kept_frames(&cut));
    PC_CLEANUP(pc_heap_records_free) struct pc_heap_records old = pc_heap_take_records(heap);
    for (size_t i = 0; i < old.count; i++)
        PC_TRY(restore_kept_sites(&cut, &old.items[i]));
    return NULL;
}

/* A stack passes or fails as a whole, by all of its functions. */
struct profconv_error *pc_heap_filter(const struct profconv_session *session,
                                      struct profconv_profile *profile,
                                      const struct pc_name_filter *filter)
{
    struct pc_heap *heap = profile->heap;
    size_t stack_count = pc_stack_id_count(&heap->stacks);
    PC_FREED uint8_t *of_names = NULL;
    PC_FREED uint8_t *of_stacks = NULL;
    PC_FREED bool *passes = NULL;
    PC_FREED bool *is_kept = NULL;
    PC_TRY(pc_filter_names(session, filter, &heap->names, &of_names));
    PC_TRY(pc_stacks_through(&heap->stacks, of_names, &of_stacks));
    PC_TRY(pc_new(&passes, stack_count));
    PC_TRY(pc_new(&is_kept, stack_count));
    of_stacks[0] = filter->keep.count ? 0 : PC_IS_WANTED;
    for (size_t i = 0; i < stack_count; i++)
        passes[i] = pc_passes(of_stacks[i]);
    for (size_t i = 0; i < heap->records.count; i++) {
        const struct pc_heap_record *record = &heap->records.items[i];
        for (size_t at = 0; at < record->allocations.count; at++) {
            profconv_heap_stack stack = record->allocations.items[at].stack;
            is_kept[stack] = passes[stack];
        }
    }
    return pc_heap_retain(heap, is_kept, passes);
}
