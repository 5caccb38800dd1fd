#include "report/figures/heap_overview.h"

#include "report/figures/name_search.h"

struct profconv_error *pc_require_symbolized_heap(const struct profconv_profile *profile)
{
    if (profile->raw_heap && !profile->heap)
        return pc_error_in_file(pc_error(USAGE, "a raw heap profile must be symbolized first"),
                                profile->name);
    return pc_profile_require(profile, PROFCONV_HEAP);
}

struct profconv_error *pc_search_stacks(const struct profconv_session *session,
                                        const struct pc_heap *heap, const char *pattern,
                                        uint8_t **ret)
{
    PC_FREED uint8_t *matches = NULL;
    PC_TRY(pc_search_names(session, &heap->names, pattern, &matches));
    return pc_stacks_through(&heap->stacks, matches, ret);
}

static struct profconv_heap_totals add_up(const struct pc_heap *heap,
                                          const pc_heap_contexts *contexts)
{
    const struct pc_data_access *access = &heap->data_access;
    struct profconv_heap_totals totals = {
        .contexts = contexts->count,
        .functions = heap->records.count,
        .accessed_data = access->records.count,
        .cold_data = access->cold_symbols.count + access->cold_literals.count,
    };
    for (size_t i = 0; i < heap->records.count; i++)
        totals.call_sites += heap->records.items[i].calls.count;
    for (size_t i = 0; i < contexts->count; i++) {
        const struct profconv_heap_context *context = &contexts->items[i];
        pc_add_count(&totals.allocations, context->allocations);
        pc_add_count(&totals.bytes, context->bytes);
        pc_add_count(&totals.cold_bytes, context->is_cold ? context->bytes : 0);
        totals.cold_contexts += context->is_cold;
    }
    return totals;
}

static struct profconv_error *keep_matching(const struct profconv_session *session,
                                            const struct profconv_profile *profile,
                                            const char *pattern, pc_heap_contexts *contexts)
{
    PC_FREED uint8_t *matches = NULL;
    PC_TRY(pc_search_stacks(session, profile->heap, pattern, &matches));
    size_t kept = 0;
    for (size_t i = 0; i < contexts->count; i++) {
        if (matches[contexts->items[i].stack])
            contexts->items[kept++] = contexts->items[i];
    }
    contexts->count = kept;
    return kept ? NULL : pc_nothing_matches(&profile->heap->names, pattern, profile->name);
}

struct profconv_error *profconv_heap_overview_create(const struct profconv_session *session,
                                                     const struct profconv_profile *profile,
                                                     const struct profconv_show_options *options,
                                                     struct profconv_heap_overview **ret)
{
    struct profconv_show_options full;
    PC_TRY(pc_copy_options(&full, options));
    PC_TRY(pc_require_symbolized_heap(profile));
    PC_OWNED(heap_overview) struct profconv_heap_overview *overview = NULL;
    PC_TRY(pc_new(&overview, 1));
    PC_TRY(pc_heap_list_contexts(profile->heap, &overview->contexts));
    overview->totals = add_up(profile->heap, &overview->contexts);
    if (full.function)
        PC_TRY(keep_matching(session, profile, full.function, &overview->contexts));
    *ret = pc_take(&overview);
    return NULL;
}

void profconv_heap_overview_destroy(struct profconv_heap_overview *overview)
{
    if (overview)
        free(overview->contexts.items);
    free(overview);
}

const struct profconv_heap_totals *
profconv_heap_overview_totals(const struct profconv_heap_overview *overview)
{
    return &overview->totals;
}

const struct profconv_heap_context *
profconv_heap_overview_context(const struct profconv_heap_overview *overview, size_t rank)
{
    return rank < overview->contexts.count ? &overview->contexts.items[rank] : NULL;
}
