/* Cutting a heap profile down to some of its contexts, and the call sites on their stacks. */
#include "transform/heap_contexts.h"
#include "transform/kinds.h"

struct cut {
    struct pc_heap *heap;
    const struct profconv_transform_options *options;
    const struct pc_name_filter *filter;

    /* For each stack. */
    bool *has_wanted, *has_unwanted; /* a function that the filter keeps, or drops */
    bool *is_kept;                   /* as a context */

    /* On the stacks of the kept contexts. */
    bool *is_frame_kept;
    struct pc_map kept_steps; /* as keys: a frame and its caller's */
};

static void cut_deinit(struct cut *cut)
{
    free(cut->has_wanted);
    free(cut->has_unwanted);
    free(cut->is_kept);
    free(cut->is_frame_kept);
    pc_map_deinit(&cut->kept_steps);
}

static struct profconv_error *find_stacks(const struct pc_heap *heap,
                                          const struct pc_pattern *pattern, bool **ret)
{
    PC_FREED uint8_t *matches = NULL;
    PC_TRY(pc_new(&matches, pc_names_count(&heap->names)));
    for (pc_name name = 0; name < pc_names_count(&heap->names); name++)
        matches[name] = pc_pattern_matches(pattern, &heap->names, name);
    PC_TRY(pc_pattern_check(pattern));
    return pc_stacks_through(&heap->stacks, matches, ret);
}

static bool passes_filter(const struct cut *cut, profconv_heap_stack stack)
{
    return (!cut->filter->keep.source || cut->has_wanted[stack]) && !cut->has_unwanted[stack];
}

static struct profconv_error *choose_contexts(struct cut *cut)
{
    PC_FREED pc_heap_contexts contexts = {0};
    PC_TRY(pc_heap_list_contexts(cut->heap, &contexts));
    PC_TRY(pc_new(&cut->is_kept, pc_stack_id_count(&cut->heap->stacks)));
    /* As elsewhere, a limit of 0 is none. */
    uint64_t limit = pc_number_or(cut->options->largest_contexts, 0);
    for (size_t i = 0, kept = 0; i < contexts.count && (!limit || kept < limit); i++) {
        const struct profconv_heap_context *context = &contexts.items[i];
        if (passes_filter(cut, context->stack) && (context->is_cold || !cut->options->cold_only)) {
            cut->is_kept[context->stack] = true;
            kept++;
        }
    }
    return NULL;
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

/* A function that is chosen by its name alone keeps all its call sites. */
static bool keeps_call(const struct cut *cut, profconv_heap_stack call)
{
    bool is_by_name = !cut->options->cold_only && !pc_number_or(cut->options->largest_contexts, 0);
    return (is_by_name && passes_filter(cut, call)) || lies_on_kept_stack(cut, call);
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

static struct profconv_error *nothing_left(const struct cut *cut)
{
    const char *verdict = cut->options->cold_only ? "cold " : "";
    if (!pc_name_filter_is_set(cut->filter))
        return pc_error(EMPTY, "there is no %sallocation context", verdict);
    return pc_error(EMPTY, "no %sallocation context passes the function filter%s", verdict,
                    cut->heap->names.bare_guids ? "; functions are known by GUID, so give a whole "
                                                  "mangled name, or --binary to recover the names"
                                                : "");
}

struct profconv_error *pc_transform_heap(const struct profconv_session *session,
                                         struct profconv_profile *profile,
                                         const struct profconv_transform_options *options,
                                         const struct pc_name_filter *filter)
{
    if (!pc_name_filter_is_set(filter) && !options->largest_contexts.given && !options->cold_only)
        return NULL;
    struct pc_heap *heap = profile->heap;
    PC_CLEANUP(cut_deinit) struct cut cut = {.heap = heap, .options = options, .filter = filter};
    PC_TRY(find_stacks(heap, &filter->keep, &cut.has_wanted));
    PC_TRY(find_stacks(heap, &filter->drop, &cut.has_unwanted));
    PC_TRY(choose_contexts(&cut));
    PC_TRY(mark_kept_frames(&cut));

    PC_CLEANUP(pc_heap_records_free) struct pc_heap_records old = pc_heap_take_records(heap);
    for (size_t i = 0; i < old.count; i++)
        PC_TRY(restore_kept_sites(&cut, &old.items[i]));
    if (heap->records.count || old.count == 0 || profile->counters)
        return NULL;
    return pc_unless_forced(session, pc_error_in_file(nothing_left(&cut), profile->name));
}
