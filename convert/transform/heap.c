/* Cutting a heap profile down to its largest or its cold contexts, and making contexts cold at
 * random. */
#include "transform/heap_contexts.h"
#include "transform/kinds.h"

/* A context is cold if it lives long and is seldom accessed, so each gets one extreme of both. */
static void toss_hotness(struct pc_heap *heap, uint64_t seed)
{
    for (size_t i = 0; i < heap->blocks.count; i++) {
        bool is_cold = pc_hash_u64(pc_hash_pair(seed, i)) >> 63;
        struct pc_heap_block *block = &heap->blocks.items[i];
        pc_heap_set(block, PROFCONV_HEAP_TOTAL_LIFETIME, is_cold ? UINT64_MAX : 0);
        pc_heap_set(block, PROFCONV_HEAP_TOTAL_LIFETIME_ACCESS_DENSITY, is_cold ? 0 : UINT64_MAX);
    }
    heap->fields |=
        1 << PROFCONV_HEAP_TOTAL_LIFETIME | 1 << PROFCONV_HEAP_TOTAL_LIFETIME_ACCESS_DENSITY;
    heap->has_stored_summary = false;
}

struct profconv_error *pc_cut_heap(const struct profconv_session *session,
                                   struct profconv_profile *profile,
                                   const struct profconv_transform_options *options)
{
    /* As elsewhere, a limit of 0 is none. */
    uint64_t limit = pc_number_or(options->largest_contexts, 0);
    struct pc_heap *heap = profile->heap;
    if (options->random_hotness_seed)
        toss_hotness(heap, options->random_hotness_seed);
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
