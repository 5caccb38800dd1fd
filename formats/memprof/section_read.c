/* Reading the MemProf section, in versions 0 to 4. */
#include "encoding/disk_table.h"
#include "memprof/layout.h"
#include "memprof/section.h"

/* Version 0 begins with an offset, which lies past its three words. */
enum { LEAST_FIRST_OFFSET = 24 };

/* Where the parts lie. A version has only some of them. */
struct offsets {
    uint64_t record_payload, record_index;
    uint64_t frame_payload, frame_index;
    uint64_t stack_payload, stack_index;
    uint64_t radix_tree, data_access;
};

struct read_block {
    const uint8_t *bytes; /* in the file */
    profconv_heap_stack stack;
};

struct reader {
    const struct profconv_session *session;
    struct pc_heap *heap;
    struct pc_cursor file;
    uint64_t version;
    uint64_t end; /* of the last table */
    uint8_t schema[PC_HEAP_FIELD_COUNT];
    size_t schema_length, block_size;

    struct pc_map frames_by_id, stacks_by_id; /* before version 3 */
    struct pc_radix_reader radix;
    /* A context is in the record of each function that it was inlined into, and they share a block.
     */
    PC_VECTOR(struct read_block) blocks;
    PC_VECTOR(uint32_t) last_blocks; /* for each element of the radix tree, an id plus one */
    PC_VECTOR(uint64_t) record_guids;
    pc_name *record_functions; /* for each of those */
    size_t next_record;
    PC_VECTOR(uint32_t) ids; /* the frames or callees being read */
};

static void reader_deinit(struct reader *reader)
{
    pc_map_deinit(&reader->frames_by_id);
    pc_map_deinit(&reader->stacks_by_id);
    pc_radix_reader_deinit(&reader->radix);
    free(reader->blocks.items);
    free(reader->last_blocks.items);
    free(reader->record_guids.items);
    free(reader->record_functions);
    free(reader->ids.items);
}

static struct profconv_error *read_version(struct reader *reader)
{
    struct pc_cursor after = reader->file;
    PC_TRY(pc_read_u64(&after, &reader->version));
    if (reader->version >= LEAST_FIRST_OFFSET) {
        reader->version = PC_MEMPROF_UNNUMBERED;
        return NULL;
    }
    if (reader->version == PC_MEMPROF_UNNUMBERED || reader->version > PC_MEMPROF_CALLEES)
        return pc_cursor_error(&reader->file, UNSUPPORTED,
                               "MemProf version %" PRIu64 " is unknown; versions 0 to %d are read",
                               reader->version, PC_MEMPROF_CALLEES);
    reader->file = after;
    return NULL;
}

static struct profconv_error *read_offsets(struct reader *reader, struct offsets *ret)
{
    struct pc_cursor *file = &reader->file;
    if (reader->version >= PC_MEMPROF_RADIX_TREE) {
        PC_TRY(pc_read_u64(file, &ret->radix_tree));
        PC_TRY(pc_read_u64(file, &ret->record_payload));
        PC_TRY(pc_read_u64(file, &ret->record_index));
        return reader->version >= PC_MEMPROF_CALLEES ? pc_read_u64(file, &ret->data_access) : NULL;
    }
    PC_TRY(pc_read_u64(file, &ret->record_index));
    PC_TRY(pc_read_u64(file, &ret->frame_payload));
    PC_TRY(pc_read_u64(file, &ret->frame_index));
    if (reader->version < PC_MEMPROF_STACK_TABLE)
        return NULL;
    PC_TRY(pc_read_u64(file, &ret->stack_payload));
    return pc_read_u64(file, &ret->stack_index);
}

/* Later releases may add figures. */
static struct profconv_error *read_summary(struct pc_cursor *file, struct pc_heap_summary *ret)
{
    uint32_t count = 0;
    struct pc_cursor figures;
    PC_TRY(pc_read_u32(file, &count));
    PC_TRY(pc_read_part(file, count * sizeof(uint64_t), &figures));
    for (size_t i = 0; i < PC_HEAP_FIGURE_COUNT; i++)
        PC_TRY(pc_read_u64(&figures, &ret->figures[i]));
    return NULL;
}

static struct profconv_error *read_schema(struct reader *reader)
{
    uint64_t count = 0;
    PC_TRY(pc_read_u64_count(&reader->file, sizeof(uint64_t), &count));
    for (uint64_t field = 0; count > 0; count--) {
        PC_TRY(pc_read_u64(&reader->file, &field));
        if (field == 0 || field > PC_HEAP_FIELD_COUNT || reader->heap->fields >> field & 1)
            return pc_cursor_error(&reader->file, MALFORMED,
                                   "the schema has an unknown or repeated field, %" PRIu64, field);
        reader->heap->fields |= UINT32_C(1) << field;
        reader->block_size += pc_heap_fields[field].size;
        reader->schema[reader->schema_length++] = (uint8_t)field;
    }
    return NULL;
}

static struct profconv_error *read_function(struct reader *reader, struct pc_cursor *cursor,
                                            pc_name *ret)
{
    uint64_t guid = 0;
    PC_TRY(pc_read_u64(cursor, &guid));
    return pc_names_intern_guid(&reader->heap->names, guid, ret);
}

static struct pc_heap_frame frame_at(const uint8_t *bytes, pc_name function)
{
    return (struct pc_heap_frame){function, pc_load_u32(bytes + 8), pc_load_u32(bytes + 12),
                                  bytes[16] != 0};
}

static struct profconv_error *read_frame(struct reader *reader, struct pc_cursor *cursor,
                                         uint32_t *ret)
{
    const uint8_t *bytes = NULL;
    pc_name function = 0;
    PC_TRY(pc_read_bytes(cursor, PC_MEMPROF_FRAME_SIZE, &bytes));
    PC_TRY(pc_names_intern_guid(&reader->heap->names, pc_load_u64(bytes), &function));
    return pc_stacks_intern_frame(&reader->heap->stacks, frame_at(bytes, function), ret);
}

static struct profconv_error *read_reference(struct pc_cursor *cursor, const struct pc_map *by_id,
                                             const char *what, uint32_t *ret)
{
    uint64_t id = 0;
    PC_TRY(pc_read_u64(cursor, &id));
    const struct pc_map_entry *entry = pc_map_find(by_id, id);
    if (!entry)
        return pc_cursor_error(cursor, MALFORMED, "no %s has the id 0x%" PRIx64, what, id);
    *ret = (uint32_t)entry->value;
    return NULL;
}

static struct profconv_error *read_frame_list(struct reader *reader, struct pc_cursor *cursor,
                                              uint64_t depth, profconv_heap_stack *ret)
{
    reader->ids.count = 0;
    for (uint32_t frame = 0; depth > 0; depth--) {
        PC_TRY(read_reference(cursor, &reader->frames_by_id, "frame", &frame));
        PC_TRY(pc_vector_push(&reader->ids, frame));
    }
    *ret = 0;
    return pc_stacks_push(&reader->heap->stacks, reader->ids.items, reader->ids.count, ret);
}

static struct profconv_error *read_stack(struct reader *reader, struct pc_cursor *record,
                                         profconv_heap_stack *ret)
{
    if (reader->version >= PC_MEMPROF_RADIX_TREE)
        return pc_radix_read_stack(&reader->radix, record, &reader->heap->stacks, ret);
    if (reader->version == PC_MEMPROF_STACK_TABLE)
        return read_reference(record, &reader->stacks_by_id, "call stack", ret);
    uint64_t depth = 0;
    PC_TRY(pc_read_u64(record, &depth));
    return read_frame_list(reader, record, depth, ret);
}

/* Where the last block with the stack that `data` begins with is noted, or NULL. */
static uint32_t *last_block_of(const struct reader *reader, const struct pc_cursor *data)
{
    if (pc_cursor_left(data) < sizeof(uint32_t) + reader->block_size ||
        pc_load_u32(data->at) >= reader->last_blocks.count)
        return NULL;
    return &reader->last_blocks.items[pc_load_u32(data->at)];
}

static struct profconv_error *read_allocation(struct reader *reader, struct pc_cursor *data,
                                              struct pc_heap_record *record)
{
    uint32_t *last = last_block_of(reader, data);
    const struct read_block *known = last && *last ? &reader->blocks.items[*last - 1] : NULL;
    if (known && memcmp(known->bytes, data->at + sizeof(uint32_t), reader->block_size) == 0) {
        data->at += sizeof(uint32_t) + reader->block_size;
        return pc_vector_push(&record->allocations, {known->stack, *last - 1});
    }

    struct pc_heap_allocation allocation = {0};
    struct pc_heap_block *block = NULL;
    const uint8_t *value = NULL;
    PC_TRY(read_stack(reader, data, &allocation.stack));
    if (!allocation.stack)
        return pc_cursor_error(data, MALFORMED, "an allocation has an empty call stack");
    PC_TRY(pc_read_bytes(data, reader->block_size, &value));
    PC_TRY(pc_heap_new_block(reader->heap, &allocation.block, &block));
    if (last) {
        PC_TRY(pc_vector_push(&reader->blocks, {value, allocation.stack}));
        *last = allocation.block + 1;
    }
    for (size_t i = 0; i < reader->schema_length; i++) {
        unsigned field = reader->schema[i];
        pc_heap_set(block, field,
                    pc_heap_fields[field].size == 4 ? pc_load_u32(value) : pc_load_u64(value));
        value += pc_heap_fields[field].size;
    }
    return pc_vector_push(&record->allocations, allocation);
}

static struct profconv_error *read_call(struct reader *reader, struct pc_cursor *data,
                                        struct pc_heap_record *record)
{
    profconv_heap_stack stack = 0;
    uint64_t count = 0;
    PC_TRY(read_stack(reader, data, &stack));
    if (!stack)
        return pc_cursor_error(data, MALFORMED, "a call site has no frames");
    if (reader->version >= PC_MEMPROF_CALLEES)
        PC_TRY(pc_read_u64(data, &count));
    reader->ids.count = 0;
    for (pc_name callee = 0; count > 0; count--) {
        PC_TRY(read_function(reader, data, &callee));
        PC_TRY(pc_vector_push(&reader->ids, callee));
    }
    return pc_heap_append_call(reader->heap, record, stack, reader->ids.items, reader->ids.count);
}

typedef struct profconv_error *item_fn(struct reader *reader, struct pc_disk_item *item);

static struct profconv_error *read_record_key(struct reader *reader, struct pc_disk_item *item)
{
    uint64_t guid = 0;
    PC_TRY(pc_read_u64(&item->key, &guid));
    return pc_vector_push(&reader->record_guids, guid);
}

static struct profconv_error *read_record_item(struct reader *reader, struct pc_disk_item *item)
{
    pc_name function = reader->record_functions[reader->next_record++];
    struct pc_heap_record *record = NULL;
    uint64_t count = 0;
    PC_TRY(pc_check_cancelled(reader->session));
    if (reader->next_record < reader->record_guids.count)
        __builtin_prefetch(
            &reader->heap->names.records.items[reader->record_functions[reader->next_record]].guid);
    PC_TRY(pc_heap_record(reader->heap, function, &record));
    PC_TRY(pc_read_u64(&item->data, &count));
    for (; count > 0; count--)
        PC_TRY(read_allocation(reader, &item->data, record));
    PC_TRY(pc_read_u64(&item->data, &count));
    for (; count > 0; count--)
        PC_TRY(read_call(reader, &item->data, record));
    if (pc_cursor_left(&item->data))
        return pc_cursor_error(&item->data, MALFORMED, "a record is longer than its sites");
    return NULL;
}

static struct profconv_error *remember(struct pc_map *by_id, struct pc_cursor *key, uint32_t value)
{
    uint64_t id = 0;
    struct pc_map_entry *entry = NULL;
    PC_TRY(pc_read_u64(key, &id));
    PC_TRY(pc_map_insert(by_id, id, &entry));
    entry->value = value;
    return NULL;
}

static struct profconv_error *read_frame_item(struct reader *reader, struct pc_disk_item *item)
{
    uint32_t frame = 0;
    PC_TRY(read_frame(reader, &item->data, &frame));
    return remember(&reader->frames_by_id, &item->key, frame);
}

static struct profconv_error *read_stack_item(struct reader *reader, struct pc_disk_item *item)
{
    profconv_heap_stack stack = 0;
    uint64_t depth = pc_cursor_left(&item->data) / sizeof(uint64_t);
    PC_TRY(read_frame_list(reader, &item->data, depth, &stack));
    return remember(&reader->stacks_by_id, &item->key, stack);
}

static struct profconv_error *read_table(struct reader *reader, uint64_t payload_offset,
                                         uint64_t index_offset, enum pc_disk_keys key_form,
                                         item_fn *read)
{
    struct pc_cursor payload = reader->file;
    struct pc_disk_table_reader table;
    PC_TRY(pc_cursor_seek(&payload, payload_offset));
    PC_TRY(pc_disk_table_open(payload, index_offset, key_form, &table));
    reader->end = pc_max(reader->end, table.end);
    while (table.items_left) {
        struct pc_disk_item item;
        PC_TRY(pc_disk_table_next(&table, &item));
        PC_TRY(read(reader, &item));
    }
    return NULL;
}

/* Takes what lies between the cursor and an offset. */
static struct profconv_error *read_up_to(struct pc_cursor *file, uint64_t end,
                                         struct pc_cursor *ret)
{
    if (end < pc_cursor_offset(file))
        return pc_cursor_error(file, MALFORMED, "the parts of the MemProf section overlap");
    return pc_read_part(file, end - pc_cursor_offset(file), ret);
}

static struct profconv_error *open_radix_tree(struct reader *reader, const struct offsets *offsets)
{
    struct pc_cursor frames = {0};
    PC_TRY(read_up_to(&reader->file, offsets->radix_tree, &frames));
    size_t count = (pc_cursor_left(&frames) + PC_MEMPROF_FRAME_SIZE - 1) / PC_MEMPROF_FRAME_SIZE;
    PC_FREED pc_name *functions = NULL;
    PC_TRY(pc_cursor_expect(&frames, count, PC_MEMPROF_FRAME_SIZE));
    PC_TRY(pc_new(&functions, count));
    PC_TRY(pc_names_intern_guids(&reader->heap->names, frames.at, count, PC_MEMPROF_FRAME_SIZE,
                                 functions));
    for (size_t i = 0; i < count; i++)
        PC_TRY(pc_stacks_add_frame(&reader->heap->stacks,
                                   frame_at(frames.at + i * PC_MEMPROF_FRAME_SIZE, functions[i])));
    reader->radix.frame_count = count;
    PC_TRY(read_up_to(&reader->file, offsets->record_payload, &reader->radix.elements));
    PC_TRY(pc_vector_extend_to(&reader->last_blocks,
                               pc_cursor_left(&reader->radix.elements) / sizeof(uint32_t)));
    return pc_radix_reader_init(&reader->radix);
}

/* Leaves the file's cursor at the records. */
static struct profconv_error *read_stacks(struct reader *reader, const struct offsets *offsets)
{
    if (reader->version >= PC_MEMPROF_RADIX_TREE)
        return open_radix_tree(reader, offsets);
    PC_TRY(read_table(reader, offsets->frame_payload, offsets->frame_index, PC_SIZED_KEYS,
                      read_frame_item));
    if (reader->version < PC_MEMPROF_STACK_TABLE)
        return NULL;
    return read_table(reader, offsets->stack_payload, offsets->stack_index, PC_UNSIZED_KEYS,
                      read_stack_item);
}

/* Their functions come first, so that the cache misses of finding those overlap. */
static struct profconv_error *read_records(struct reader *reader, uint64_t index_offset)
{
    uint64_t start = pc_cursor_offset(&reader->file);
    PC_TRY(read_table(reader, start, index_offset, PC_SIZED_KEYS, read_record_key));
    PC_TRY(pc_new(&reader->record_functions, reader->record_guids.count));
    PC_TRY(pc_names_intern_guids(&reader->heap->names, (const uint8_t *)reader->record_guids.items,
                                 reader->record_guids.count, sizeof(uint64_t),
                                 reader->record_functions));
    return read_table(reader, start, index_offset, PC_SIZED_KEYS, read_record_item);
}

struct profconv_error *pc_memprof_section_read(const struct profconv_session *session,
                                               struct pc_cursor file, struct pc_heap **ret,
                                               uint64_t *end)
{
    PC_OWNED(heap) struct pc_heap *heap = NULL;
    PC_TRY(pc_heap_create(&heap));
    PC_CLEANUP(reader_deinit) struct reader reader = {
        .session = session, .heap = heap, .file = file};
    struct offsets offsets = {0};
    PC_TRY(read_version(&reader));
    PC_TRY(read_offsets(&reader, &offsets));
    if (reader.version >= PC_MEMPROF_CALLEES)
        PC_TRY(read_summary(&reader.file, &heap->stored_summary));
    PC_TRY(read_schema(&reader));
    PC_TRY(read_stacks(&reader, &offsets));
    PC_TRY(read_records(&reader, offsets.record_index));
    if (offsets.data_access) {
        PC_TRY(pc_cursor_seek(&file, offsets.data_access));
        PC_TRY(pc_data_access_read(&file, &heap->data_access));
    }
    *end = pc_max(*end, pc_max(reader.end, pc_cursor_offset(&file)));
    heap->has_stored_summary = reader.version >= PC_MEMPROF_CALLEES;
    *ret = pc_take(&heap);
    return NULL;
}
