#include "transform/heap_contexts.h"

/* A stack is counted in the first record that has it. */
struct tally {
    uint32_t context; /* its index plus one */
    uint32_t record;
    uint32_t sites_seen;
};

static struct profconv_heap_context context_of_site(const struct pc_heap *heap,
                                                    struct pc_heap_allocation site)
{
    const struct pc_heap_block *block = &heap->blocks.items[site.block];
    float lifetime = pc_heap_average_lifetime(block);
    float density = pc_heap_access_density(block);
    return (struct profconv_heap_context){
        .allocations = pc_heap_get(block, PROFCONV_HEAP_ALLOC_COUNT),
        .bytes = pc_heap_get(block, PROFCONV_HEAP_TOTAL_SIZE),
        .stack = site.stack,
        .sites = 1,
        .lifetime = lifetime,
        .access_density = density,
        .is_short_lived = lifetime < PC_COLD_LIFETIME_MS,
        .is_often_accessed = density >= PC_COLD_ACCESS_DENSITY,
        .is_cold = pc_heap_is_cold(block),
    };
}

void pc_heap_context_add(struct profconv_heap_context *context,
                         const struct profconv_heap_context *more)
{
    struct profconv_heap_context sum = context->is_cold && !more->is_cold ? *more : *context;
    sum.stack = context->stack;
    sum.sites = context->sites + more->sites;
    sum.allocations = pc_saturating_add(context->allocations, more->allocations);
    sum.bytes = pc_saturating_add(context->bytes, more->bytes);
    *context = sum;
}

/* A function that was inlined into itself has each site once for each of those frames. */
static uint32_t copies_of_site(const struct pc_stacks *stacks, profconv_heap_stack stack,
                               pc_name function)
{
    uint32_t copies = 0;
    for (bool is_inline = true; stack && is_inline; stack = pc_stack_callers(stacks, stack)) {
        copies += pc_stack_frame(stacks, stack).function == function;
        is_inline = pc_stack_frame(stacks, stack).is_inline;
    }
    return copies ? copies : 1;
}

static struct profconv_error *count_record(const struct pc_heap *heap, uint32_t index,
                                           struct tally *tallies, pc_heap_contexts *contexts)
{
    const struct pc_heap_record *record = &heap->records.items[index];
    for (size_t i = 0; i < record->allocations.count; i++) {
        struct pc_heap_allocation site = record->allocations.items[i];
        struct tally *tally = &tallies[site.stack];
        if (tally->context && tally->record != index)
            continue;
        struct profconv_heap_context context = context_of_site(heap, site);
        if (!tally->context) {
            PC_TRY(pc_vector_push(contexts, context));
            *tally = (struct tally){(uint32_t)contexts->count, index, 0};
        } else if (tally->sites_seen %
                       copies_of_site(&heap->stacks, site.stack, record->function) ==
                   0) {
            pc_heap_context_add(&contexts->items[tally->context - 1], &context);
        }
        tally->sites_seen++;
    }
    return NULL;
}

static int compare_contexts(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct profconv_heap_context *first = a;
    const struct profconv_heap_context *second = b;
    return first->bytes != second->bytes ? PC_COMPARE(second->bytes, first->bytes)
                                         : PC_COMPARE(first->stack, second->stack);
}

struct profconv_error *pc_heap_list_contexts(const struct pc_heap *heap, pc_heap_contexts *ret)
{
    PC_FREED struct tally *tallies = NULL;
    PC_TRY(pc_new(&tallies, pc_stack_id_count(&heap->stacks)));
    for (uint32_t i = 0; i < heap->records.count; i++)
        PC_TRY(count_record(heap, i, tallies, ret));
    pc_sort(ret->items, ret->count, sizeof *ret->items, compare_contexts, NULL);
    return NULL;
}
