/* Cutting a heap profile down to its largest or its cold contexts. */
#include "transform/heap_contexts.h"
#include "transform/kinds.h"

const char *pc_heap_cut_option(const struct profconv_transform_options *options)
{
    if (options->cold_only)
        return "`transform.cold_only`";
    return options->largest_contexts.given ? "`transform.largest_contexts`" : NULL;
}

struct profconv_error *pc_cut_heap(const struct profconv_session *session,
                                   struct profconv_profile *profile,
                                   const struct profconv_transform_options *options)
{
    /* As elsewhere, a limit of 0 is none. */
    uint64_t limit = pc_number_or(options->largest_contexts, 0);
    struct pc_heap *heap = profile->heap;
    if ((!limit && !options->cold_only) || heap->records.count == 0)
        return NULL;
    PC_FREED pc_heap_contexts contexts = {0};
    PC_FREED bool *is_kept = NULL;
    PC_TRY(pc_heap_list_contexts(heap, &contexts));
    PC_TRY(pc_new(&is_kept, pc_stack_id_count(&heap->stacks)));
    for (size_t i = 0, kept = 0; i < contexts.count && (!limit || kept < limit); i++) {
        if (contexts.items[i].is_cold || !options->cold_only) {
            is_kept[contexts.items[i].stack] = true;
            kept++;
        }
    }
    PC_TRY(pc_heap_retain(heap, is_kept, NULL));
    if (!pc_profile_is_empty(profile))
        return NULL;
    struct profconv_error *refusal =
        pc_error(EMPTY, "there is no %sallocation context", options->cold_only ? "cold " : "");
    return pc_unless_forced(session, pc_error_in_file(refusal, profile->name));
}
