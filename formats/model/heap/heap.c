#include "model/heap/heap.h"

#include "model/table_prefetch.h"
#include "support/text/canonical_name.h"

struct profconv_error *pc_heap_create(struct pc_heap **ret)
{
    return pc_new(ret, 1);
}

void pc_heap_destroy(struct pc_heap *self)
{
    struct pc_heap_records records = pc_heap_take_records(self);
    pc_heap_records_free(&records);
    pc_names_deinit(&self->names);
    pc_stacks_deinit(&self->stacks);
    free(self->blocks.items);
    pc_data_access_deinit(&self->data_access);
    free(self);
}

struct pc_heap_records pc_heap_take_records(struct pc_heap *heap)
{
    struct pc_heap_records records = heap->records;
    heap->records = (struct pc_heap_records){0};
    heap->has_stored_summary = false;
    heap->has_callees = heap->has_call_index = false;
    pc_map_deinit(&heap->call_index);
    pc_map_deinit(&heap->callee_index);
    return records;
}

void pc_heap_records_free(struct pc_heap_records *records)
{
    for (size_t i = 0; i < records->count; i++) {
        struct pc_heap_record *record = &records->items[i];
        for (size_t j = 0; j < record->calls.count; j++)
            free(record->calls.items[j].callees.items);
        free(record->calls.items);
        free(record->allocations.items);
    }
    pc_heap_records_deinit(records);
}

struct profconv_error *pc_heap_intern_function(struct pc_heap *heap, struct pc_text name,
                                               uint64_t guid, pc_name *ret)
{
    return pc_names_intern_either(&heap->names, pc_canonical_name(name), guid, ret);
}

struct profconv_error *pc_heap_record(struct pc_heap *heap, pc_name function,
                                      struct pc_heap_record **ret)
{
    PC_TRY(pc_heap_records_insert(&heap->records, pc_name_guid(&heap->names, function), ret));
    (*ret)->function = function;
    heap->has_stored_summary = false;
    return NULL;
}

struct profconv_error *pc_heap_index_records(struct pc_heap *heap, bool *ret_repeats)
{
    struct pc_heap_records *records = &heap->records;
    PC_FREED pc_name *functions = NULL;
    PC_TRY(pc_new(&functions, records->count));
    PC_TRY(pc_names_intern_guids(&heap->names, (const uint8_t *)&records->items->key,
                                 records->count, sizeof *records->items, functions));
    PC_TRY(pc_slots_grow(&records->slots, 2 * records->count + 1));
    *ret_repeats = false;
    for (size_t i = 0; i < records->count && !*ret_repeats; i++) {
        uint64_t later = records->items[pc_min(i + PC_PREFETCH_DISTANCE, records->count - 1)].key;
        uint32_t hash = (uint32_t)pc_hash_u64(records->items[i].key);
        pc_prefetch_slot(&records->slots, (uint32_t)pc_hash_u64(later));
        *ret_repeats = pc_heap_records_find(records, records->items[i].key) != NULL;
        *pc_free_slot(&records->slots, hash) = (struct pc_slot){hash, (uint32_t)i + 1};
        records->items[i].function = functions[i];
    }
    return NULL;
}

struct profconv_error *pc_heap_new_block(struct pc_heap *heap, uint32_t *ret_id,
                                         struct pc_heap_block **ret)
{
    PC_TRY(pc_vector_append(&heap->blocks, NULL, 1));
    *ret_id = (uint32_t)(heap->blocks.count - 1);
    *ret = &heap->blocks.items[*ret_id];
    return NULL;
}

struct profconv_error *pc_heap_add_context(struct pc_heap *heap,
                                           struct pc_heap_allocation allocation)
{
    for (profconv_heap_stack at = allocation.stack; at; at = pc_stack_callers(&heap->stacks, at)) {
        struct pc_heap_frame frame = pc_stack_frame(&heap->stacks, at);
        struct pc_heap_record *record = NULL;
        PC_TRY(pc_heap_record(heap, frame.function, &record));
        PC_TRY(pc_vector_push(&record->allocations, allocation));
        if (!frame.is_inline)
            break;
    }
    return NULL;
}

static uint64_t call_key(const struct pc_heap *heap, const struct pc_heap_record *record,
                         profconv_heap_stack stack)
{
    return (uint64_t)(record - heap->records.items) << 32 | stack;
}

static uint64_t callee_key(const struct pc_heap *heap, const struct pc_map_entry *call,
                           pc_name callee)
{
    return (uint64_t)(call - heap->call_index.items) << 32 | callee;
}

static struct profconv_error *index_call(struct pc_heap *heap, const struct pc_heap_record *record,
                                         size_t position)
{
    const struct pc_heap_call *call = &record->calls.items[position];
    uint64_t key = call_key(heap, record, call->stack);
    struct pc_map_entry *first = pc_map_find(&heap->call_index, key);
    if (!first) {
        PC_TRY(pc_map_add(&heap->call_index, key, &first));
        first->value = position;
    }
    for (size_t i = 0; i < call->callees.count; i++) {
        struct pc_map_entry *callee = NULL;
        PC_TRY(pc_map_insert(&heap->callee_index, callee_key(heap, first, call->callees.items[i]),
                             &callee));
    }
    return NULL;
}

static struct profconv_error *index_all_calls(struct pc_heap *heap)
{
    for (size_t i = 0; i < heap->records.count; i++) {
        for (size_t j = 0; j < heap->records.items[i].calls.count; j++)
            PC_TRY(index_call(heap, &heap->records.items[i], j));
    }
    return NULL;
}

struct profconv_error *pc_heap_append_call(struct pc_heap *heap, struct pc_heap_record *record,
                                           profconv_heap_stack stack, const pc_name *callees,
                                           size_t callee_count)
{
    size_t position = record->calls.count;
    PC_TRY(pc_vector_push(&record->calls, {.stack = stack}));
    PC_TRY(pc_vector_append(&record->calls.items[position].callees, callees, callee_count));
    heap->has_callees |= callee_count > 0;
    return heap->has_call_index ? index_call(heap, record, position) : NULL;
}

struct profconv_error *pc_heap_unite_call(struct pc_heap *heap, struct pc_heap_record *record,
                                          profconv_heap_stack stack, const pc_name *callees,
                                          size_t callee_count)
{
    if (!heap->has_call_index)
        PC_TRY(index_all_calls(heap));
    heap->has_call_index = true;
    heap->has_callees |= callee_count > 0;
    const struct pc_map_entry *call = pc_map_find(&heap->call_index, call_key(heap, record, stack));
    if (!call)
        return pc_heap_append_call(heap, record, stack, callees, callee_count);
    for (size_t i = 0; i < callee_count; i++) {
        uint64_t key = callee_key(heap, call, callees[i]);
        struct pc_map_entry *callee = NULL;
        if (pc_map_find(&heap->callee_index, key))
            continue;
        PC_TRY(pc_map_add(&heap->callee_index, key, &callee));
        PC_TRY(pc_vector_push(&record->calls.items[call->value].callees, callees[i]));
    }
    return NULL;
}

static void count_context(uint64_t *figures, const struct pc_heap_block *block)
{
    bool is_cold = pc_heap_is_cold(block);
    uint64_t *largest = &figures[is_cold ? PC_LARGEST_COLD_SIZE : PC_LARGEST_WARM_SIZE];
    *largest = pc_max(*largest, pc_heap_get(block, PROFCONV_HEAP_TOTAL_SIZE));
    figures[PC_CONTEXT_COUNT]++;
    figures[PC_COLD_CONTEXT_COUNT] += is_cold;
}

struct profconv_error *pc_heap_summarize(const struct pc_heap *heap, struct pc_heap_summary *ret)
{
    PC_FREED bool *seen = NULL;
    PC_TRY(pc_new(&seen, pc_stack_id_count(&heap->stacks)));
    *ret = (struct pc_heap_summary){0};
    for (size_t i = 0; i < heap->records.count; i++) {
        const struct pc_heap_record *record = &heap->records.items[i];
        for (size_t j = 0; j < record->allocations.count; j++) {
            struct pc_heap_allocation allocation = record->allocations.items[j];
            if (!seen[allocation.stack])
                count_context(ret->figures, &heap->blocks.items[allocation.block]);
            seen[allocation.stack] = true;
        }
    }
    return NULL;
}

void pc_heap_warn_of_histograms(const struct profconv_session *session, const struct pc_heap *heap)
{
    if (heap->had_histograms)
        pc_warn(session, "access histograms were left out, since only a raw heap profile holds "
                         "them; LLVM's listing of that file prints them");
}
