/* The public functions that walk and query a heap profile. */
#include "model/heap/heap.h"
#include "support/base/session.h"

static const struct pc_heap *heap_of(const struct profconv_profile *profile)
{
    static const struct pc_heap empty;
    return profile->heap ? profile->heap : &empty;
}

static const struct pc_heap_record *record_at(const struct pc_heap *heap, size_t index)
{
    return index < heap->records.count ? &heap->records.items[index] : NULL;
}

static const struct pc_heap_call *call_at(const struct pc_heap *heap, size_t record, size_t index)
{
    const struct pc_heap_record *owner = record_at(heap, record);
    return owner && index < owner->calls.count ? &owner->calls.items[index] : NULL;
}

bool profconv_heap_take_frame(const struct profconv_profile *profile, profconv_heap_stack *stack,
                              struct profconv_heap_frame *ret)
{
    const struct pc_heap *heap = heap_of(profile);
    if (*stack == 0 || *stack >= pc_stack_id_count(&heap->stacks))
        return false;
    struct pc_heap_frame frame = pc_stack_frame(&heap->stacks, *stack);
    *ret = (struct profconv_heap_frame){pc_public_name(&heap->names, frame.function),
                                        frame.line_offset, frame.column, frame.is_inline};
    *stack = pc_stack_callers(&heap->stacks, *stack);
    return true;
}

size_t profconv_heap_record_count(const struct profconv_profile *profile)
{
    return heap_of(profile)->records.count;
}

bool profconv_heap_find(const struct profconv_profile *profile, uint64_t guid, size_t *ret_record)
{
    const struct pc_heap_records *records = &heap_of(profile)->records;
    const struct pc_heap_record *record = pc_heap_records_find(records, guid);
    if (record)
        *ret_record = (size_t)(record - records->items);
    return record != NULL;
}

bool profconv_heap_record_at(const struct profconv_profile *profile, size_t record,
                             struct profconv_heap_record *ret)
{
    const struct pc_heap *heap = heap_of(profile);
    const struct pc_heap_record *found = record_at(heap, record);
    if (!found)
        return false;
    struct profconv_heap_record result = {.function = pc_public_name(&heap->names, found->function),
                                          .allocation_count = found->allocations.count,
                                          .call_count = found->calls.count};
    pc_copy_result(ret, &result);
    return true;
}

bool profconv_heap_allocation_at(const struct profconv_profile *profile, size_t record,
                                 size_t index, struct profconv_heap_allocation *ret)
{
    const struct pc_heap *heap = heap_of(profile);
    const struct pc_heap_record *owner = record_at(heap, record);
    if (!owner || index >= owner->allocations.count)
        return false;
    struct pc_heap_allocation allocation = owner->allocations.items[index];
    const struct pc_heap_block *block = &heap->blocks.items[allocation.block];
    struct profconv_heap_allocation result = {.stack = allocation.stack,
                                              .is_cold = pc_heap_is_cold(block)};
    for (unsigned field = 1; field <= PC_HEAP_FIELD_COUNT; field++)
        result.block.values[field] = pc_heap_get(block, field);
    pc_copy_result(ret, &result);
    return true;
}

bool profconv_heap_call_at(const struct profconv_profile *profile, size_t record, size_t index,
                           struct profconv_heap_call *ret)
{
    const struct pc_heap_call *call = call_at(heap_of(profile), record, index);
    if (!call)
        return false;
    struct profconv_heap_call result = {.callee_count = call->callees.count, .stack = call->stack};
    pc_copy_result(ret, &result);
    return true;
}

bool profconv_heap_callee_at(const struct profconv_profile *profile, size_t record, size_t call,
                             size_t index, struct profconv_name *ret)
{
    const struct pc_heap_call *site = call_at(heap_of(profile), record, call);
    if (!site || index >= site->callees.count)
        return false;
    *ret = pc_public_name(&profile->heap->names, site->callees.items[index]);
    return true;
}

bool profconv_heap_data_access_at(const struct profconv_profile *profile, size_t index,
                                  struct profconv_data_access *ret)
{
    const struct pc_data_access *access = &heap_of(profile)->data_access;
    if (index >= access->records.count)
        return false;
    struct profconv_data_access result = pc_data_access_at(access, index);
    pc_copy_result(ret, &result);
    return true;
}

bool profconv_heap_cold_symbol_at(const struct profconv_profile *profile, size_t index,
                                  const char **ret)
{
    const struct pc_data_access *access = &heap_of(profile)->data_access;
    if (index >= access->cold_symbols.count)
        return false;
    *ret = pc_data_string(access, access->cold_symbols.items[index].key).bytes;
    return true;
}

bool profconv_heap_cold_literal_at(const struct profconv_profile *profile, size_t index,
                                   uint64_t *ret_hash)
{
    const struct pc_data_access *access = &heap_of(profile)->data_access;
    if (index >= access->cold_literals.count)
        return false;
    *ret_hash = access->cold_literals.items[index].key;
    return true;
}
