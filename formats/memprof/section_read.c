/* Reading the MemProf section, in versions 0 to 4. The records are walked twice, side by side: one
 * worker interns their functions, and another their stacks. */
#include "encoding/disk_table.h"
#include "memprof/layout.h"
#include "memprof/section.h"
#include "model/table_prefetch.h"
#include "support/base/workers.h"

/* Version 0 begins with an offset, which lies past its three words. */
enum { LEAST_FIRST_OFFSET = 24 };

/* Starting a thread would take longer than reading such a file. */
enum { SMALL_FILE_SIZE = 256 << 10 };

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
    struct pc_block_layout layout;

    struct pc_map frames_by_id, stacks_by_id; /* before version 3 */
    PC_VECTOR(uint32_t) frame_list;
    struct pc_cursor frames; /* from version 3 on */
    struct pc_radix_reader radix;
    struct pc_disk_table_reader records;

    /* The records of the functions that a context was inlined into share its block. */
    PC_VECTOR(struct read_block) blocks;
    uint32_t *last_blocks;       /* for each element of the radix tree, an id plus one */
    PC_VECTOR(uint64_t) callees; /* of all calls, in order */
};

static void reader_deinit(struct reader *reader)
{
    pc_map_deinit(&reader->frames_by_id);
    pc_map_deinit(&reader->stacks_by_id);
    pc_radix_reader_deinit(&reader->radix);
    free(reader->blocks.items);
    free(reader->last_blocks);
    free(reader->frame_list.items);
    free(reader->callees.items);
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
        pc_block_layout_add(&reader->layout, (unsigned)field);
    }
    return NULL;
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
    reader->frame_list.count = 0;
    for (uint32_t frame = 0; depth > 0; depth--) {
        PC_TRY(read_reference(cursor, &reader->frames_by_id, "frame", &frame));
        PC_TRY(pc_vector_push(&reader->frame_list, frame));
    }
    *ret = 0;
    return pc_stacks_push(&reader->heap->stacks, reader->frame_list.items, reader->frame_list.count,
                          ret);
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
    if (pc_cursor_left(data) < sizeof(uint32_t) + reader->layout.size ||
        pc_load_u32(data->at) >= pc_radix_size(&reader->radix))
        return NULL;
    return &reader->last_blocks[pc_load_u32(data->at)];
}

static struct profconv_error *read_allocation(struct reader *reader, struct pc_cursor *data,
                                              struct pc_heap_allocation *ret)
{
    const struct pc_block_layout *layout = &reader->layout;
    uint32_t *last = last_block_of(reader, data);
    const struct read_block *known = last && *last ? &reader->blocks.items[*last - 1] : NULL;
    if (known && memcmp(known->bytes, data->at + sizeof(uint32_t), layout->size) == 0) {
        data->at += sizeof(uint32_t) + layout->size;
        *ret = (struct pc_heap_allocation){known->stack, *last - 1};
        return NULL;
    }

    struct pc_heap_block *block = NULL;
    const uint8_t *bytes = NULL;
    PC_TRY(read_stack(reader, data, &ret->stack));
    if (!ret->stack)
        return pc_cursor_error(data, MALFORMED, "an allocation has an empty call stack");
    PC_TRY(pc_read_bytes(data, layout->size, &bytes));
    PC_TRY(pc_heap_new_block(reader->heap, &ret->block, &block));
    if (last) {
        PC_TRY(pc_vector_push(&reader->blocks, {bytes, ret->stack}));
        *last = ret->block + 1;
    }
    for (size_t i = 0; i < layout->run_count; bytes += layout->runs[i++].size)
        memcpy(block->bytes + layout->runs[i].offset, bytes, layout->runs[i].size);
    return NULL;
}

/* Leaves the callees to name_callees. */
static struct profconv_error *read_call(struct reader *reader, struct pc_cursor *data,
                                        struct pc_heap_call *ret)
{
    uint64_t count = 0;
    const uint8_t *guids = NULL;
    PC_TRY(read_stack(reader, data, &ret->stack));
    if (!ret->stack)
        return pc_cursor_error(data, MALFORMED, "a call site has no frames");
    if (reader->version >= PC_MEMPROF_CALLEES)
        PC_TRY(pc_read_u64_count(data, sizeof(uint64_t), &count));
    PC_TRY(pc_read_bytes(data, count * sizeof(uint64_t), &guids));
    PC_TRY(pc_vector_append(&reader->callees, guids, count));
    return pc_vector_append(&ret->callees, NULL, count);
}

static struct profconv_error *read_sites(struct reader *reader, struct pc_cursor *data,
                                         struct pc_heap_record *record)
{
    uint64_t count = 0;
    PC_TRY(pc_read_u64_count(data, sizeof(uint32_t) + reader->layout.size, &count));
    if (count)
        PC_TRY(pc_new(&record->allocations.items, count));
    record->allocations.count = record->allocations.capacity = count;
    for (size_t i = 0; i < count; i++)
        PC_TRY(read_allocation(reader, data, &record->allocations.items[i]));

    PC_TRY(pc_read_u64_count(data, sizeof(uint32_t), &count));
    if (count)
        PC_TRY(pc_new(&record->calls.items, count));
    record->calls.count = record->calls.capacity = count;
    for (size_t i = 0; i < count; i++)
        PC_TRY(read_call(reader, data, &record->calls.items[i]));
    if (pc_cursor_left(data))
        return pc_cursor_error(data, MALFORMED, "a record is longer than its sites");
    return NULL;
}

/* A record starts with its number of allocations or, after a 0 for that, of calls. */
static void prefetch_first_stack(const struct reader *reader, const struct pc_cursor *data)
{
    if (pc_cursor_left(data) < 2 * sizeof(uint64_t) + sizeof(uint32_t))
        return;
    pc_radix_prefetch(&reader->radix, pc_load_u32(data->at + (pc_load_u64(data->at) ? 8 : 16)));
}

/* Records are taken a few at a time, so that the cache misses of their stacks overlap. */
static struct profconv_error *read_all_sites(struct reader *reader)
{
    struct pc_heap_record *record = reader->heap->records.items;
    for (struct pc_disk_table_reader table = reader->records; table.items_left;) {
        struct pc_disk_item items[2 * PC_PREFETCH_DISTANCE];
        size_t count = pc_min(table.items_left, PC_COUNT_OF(items));
        PC_TRY(pc_check_cancelled(reader->session));
        for (size_t i = 0; i < count; i++) {
            PC_TRY(pc_disk_table_next(&table, &items[i]));
            prefetch_first_stack(reader, &items[i].data);
        }
        for (size_t i = 0; i < count; i++)
            PC_TRY(read_sites(reader, &items[i].data, record++));
    }
    return NULL;
}

static struct profconv_error *read_frame_array(struct pc_cursor frames, struct pc_heap *heap)
{
    size_t count = pc_cursor_left(&frames) / PC_MEMPROF_FRAME_SIZE;
    PC_FREED pc_name *functions = NULL;
    PC_TRY(pc_new(&functions, count));
    PC_TRY(pc_names_intern_guids(&heap->names, frames.at, count, PC_MEMPROF_FRAME_SIZE, functions));
    struct pc_heap_frame_entry *added = NULL;
    PC_TRY(pc_stacks_add_frames(&heap->stacks, count, &added));
    for (size_t i = 0; i < count; i++)
        added[i].key = frame_at(frames.at + i * PC_MEMPROF_FRAME_SIZE, functions[i]);
    return NULL;
}

static struct profconv_error *read_functions(const struct reader *reader)
{
    struct pc_heap *heap = reader->heap;
    if (reader->version >= PC_MEMPROF_RADIX_TREE)
        PC_TRY(read_frame_array(reader->frames, heap));
    struct pc_heap_record *record = heap->records.items;
    for (struct pc_disk_table_reader table = reader->records; table.items_left; record++) {
        struct pc_disk_item item;
        PC_TRY(pc_disk_table_next(&table, &item));
        PC_TRY(pc_read_u64(&item.key, &record->key));
    }
    bool repeats = false;
    PC_TRY(pc_heap_index_records(heap, &repeats));
    return repeats
               ? pc_cursor_error(&reader->file, MALFORMED, "damaged: a function has two records")
               : NULL;
}

static struct profconv_error *read_half(void *reader, unsigned worker, size_t item)
{
    (void)worker;
    return item == 0 ? read_all_sites(reader) : read_functions(reader);
}

static struct profconv_error *name_callees(const struct reader *reader)
{
    struct pc_heap *heap = reader->heap;
    heap->has_callees = reader->callees.count > 0;
    for (size_t i = 0, next = 0; next < reader->callees.count; i++) {
        const struct pc_heap_record *record = &heap->records.items[i];
        for (size_t at = 0; at < record->calls.count; at++) {
            const struct pc_heap_call *call = &record->calls.items[at];
            for (size_t callee = 0; callee < call->callees.count; callee++)
                PC_TRY(pc_names_intern_guid(&heap->names, reader->callees.items[next++],
                                            &call->callees.items[callee]));
        }
    }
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

static struct profconv_error *open_table(struct reader *reader, uint64_t payload_offset,
                                         uint64_t index_offset, enum pc_disk_keys key_form,
                                         struct pc_disk_table_reader *ret)
{
    struct pc_cursor payload = reader->file;
    PC_TRY(pc_cursor_seek(&payload, payload_offset));
    PC_TRY(pc_disk_table_open(payload, index_offset, key_form, ret));
    reader->end = pc_max(reader->end, ret->end);
    return NULL;
}

static struct profconv_error *read_table(struct reader *reader, uint64_t payload_offset,
                                         uint64_t index_offset, enum pc_disk_keys key_form,
                                         struct profconv_error *(*read)(struct reader *,
                                                                        struct pc_disk_item *))
{
    struct pc_disk_table_reader table;
    PC_TRY(open_table(reader, payload_offset, index_offset, key_form, &table));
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
    PC_TRY(read_up_to(&reader->file, offsets->radix_tree, &reader->frames));
    size_t size = pc_cursor_left(&reader->frames);
    reader->radix.frame_count = (size + PC_MEMPROF_FRAME_SIZE - 1) / PC_MEMPROF_FRAME_SIZE;
    PC_TRY(pc_cursor_expect(&reader->frames, reader->radix.frame_count, PC_MEMPROF_FRAME_SIZE));
    PC_TRY(read_up_to(&reader->file, offsets->record_payload, &reader->radix.elements));
    PC_TRY(pc_new(&reader->last_blocks, pc_radix_size(&reader->radix)));
    pc_populate(reader->last_blocks, pc_radix_size(&reader->radix) * sizeof *reader->last_blocks);
    PC_TRY(pc_vector_reserve(&reader->heap->stacks.links, pc_radix_size(&reader->radix)));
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

static struct profconv_error *read_records(struct reader *reader, uint64_t index_offset)
{
    PC_TRY(open_table(reader, pc_cursor_offset(&reader->file), index_offset, PC_SIZED_KEYS,
                      &reader->records));
    struct pc_heap_records *records = &reader->heap->records;
    PC_TRY(pc_new(&records->items, reader->records.items_left));
    records->count = records->capacity = reader->records.items_left;
    pc_populate(records->items, records->count * sizeof *records->items);
    struct profconv_session alone = pc_single_threaded(reader->session);
    bool is_small = reader->end < SMALL_FILE_SIZE;
    PC_TRY(pc_for_each(is_small ? &alone : reader->session, 2, read_half, reader));
    return name_callees(reader);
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
