/* Writing the MemProf section, in versions 2 to 4. */
#include "indexed/disk_table.h"
#include "memprof/section.h"
#include "memprof/section_plan.h"

/* Neighbouring fields of the schema, as bytes of a block. */
struct run {
    size_t offset, size;
};

/* The ids that version 2 refers to frames and stacks by need only be unique. They are the model's.
 */
struct writer {
    const struct profconv_session *session;
    const struct pc_heap *heap;
    struct profconv_sink *file;
    struct pc_memprof_plan plan;
    struct run runs[PC_HEAP_FIELD_COUNT];
    size_t run_count, block_size;
    size_t next_offset_slot; /* in the header */

    /* What the records use, in order of first use. */
    PC_VECTOR(profconv_heap_stack) stacks;
    PC_VECTOR(uint32_t) frames;
    uint32_t *frame_index; /* into `frames`, for each of the model's */
    uint32_t *radix_index; /* for each stack */
};

static void writer_deinit(struct writer *writer)
{
    free(writer->stacks.items);
    free(writer->frames.items);
    free(writer->frame_index);
    free(writer->radix_index);
}

enum use { UNUSED, AS_CALLERS, AS_WHOLE_STACK };

static struct profconv_error *note_use(struct writer *writer, uint8_t *uses,
                                       profconv_heap_stack stack)
{
    const struct pc_stacks *stacks = &writer->heap->stacks;
    if (uses[stack] == AS_WHOLE_STACK)
        return NULL;
    for (profconv_heap_stack at = stack; at && !uses[at]; at = pc_stack_callers(stacks, at)) {
        uses[at] = AS_CALLERS;
        uint32_t frame = pc_stack_frame_id(stacks, at);
        if (writer->frame_index[frame] != UINT32_MAX)
            continue;
        writer->frame_index[frame] = (uint32_t)writer->frames.count;
        PC_TRY(pc_vector_push(&writer->frames, frame));
    }
    uses[stack] = AS_WHOLE_STACK;
    return pc_vector_push(&writer->stacks, stack);
}

static struct profconv_error *collect_stacks(struct writer *writer)
{
    const struct pc_heap *heap = writer->heap;
    PC_FREED uint8_t *uses = NULL;
    PC_TRY(pc_new(&uses, pc_stack_id_count(&heap->stacks)));
    PC_TRY(pc_new(&writer->frame_index, heap->stacks.frames.count));
    memset(writer->frame_index, 0xff, heap->stacks.frames.count * sizeof *writer->frame_index);
    for (size_t i = 0; i < heap->records.count; i++) {
        const struct pc_heap_record *record = &heap->records.items[i];
        for (size_t j = 0; j < record->allocations.count; j++)
            PC_TRY(note_use(writer, uses, record->allocations.items[j].stack));
        for (size_t j = 0; j < record->calls.count; j++)
            PC_TRY(note_use(writer, uses, record->calls.items[j].stack));
    }
    return NULL;
}

static void put_schema(struct writer *writer)
{
    pc_put_u64(writer->file, (uint64_t)__builtin_popcount(writer->plan.fields));
    for (uint32_t fields = writer->plan.fields; fields;) {
        unsigned field = pc_take_heap_field(&fields);
        pc_put_u64(writer->file, field);
        if (!(writer->plan.fields >> (field - 1) & 1))
            writer->runs[writer->run_count++].offset = pc_heap_fields[field].offset;
        writer->runs[writer->run_count - 1].size += pc_heap_fields[field].size;
        writer->block_size += pc_heap_fields[field].size;
    }
}

static struct profconv_error *put_header(struct writer *writer)
{
    static const size_t offset_counts[] = {
        [PC_MEMPROF_STACK_TABLE] = 5, [PC_MEMPROF_RADIX_TREE] = 3, [PC_MEMPROF_CALLEES] = 4};
    struct profconv_sink *file = writer->file;
    pc_put_u64(file, writer->plan.version);
    writer->next_offset_slot = file->used;
    pc_put_repeated(file, 0, offset_counts[writer->plan.version] * sizeof(uint64_t));
    if (writer->plan.version >= PC_MEMPROF_CALLEES) {
        struct pc_heap_summary summary;
        PC_TRY(pc_heap_summarize(writer->heap, &summary));
        pc_put_u32(file, PC_HEAP_FIGURE_COUNT);
        pc_put(file, summary.figures, sizeof summary.figures);
    }
    put_schema(writer);
    return NULL;
}

/* The header lists its offsets in the order in which they become known. */
static void set_next_offset(struct writer *writer, uint64_t offset)
{
    pc_buffer_patch_u64(writer->file, writer->next_offset_slot, offset);
    writer->next_offset_slot += sizeof offset;
}

static void put_frame(void *data, size_t item, struct profconv_sink *file)
{
    const struct writer *writer = data;
    struct pc_heap_frame frame = writer->heap->stacks.frames.items[writer->frames.items[item]].key;
    pc_put_u64(file, pc_name_guid(&writer->heap->names, frame.function));
    pc_put_u32(file, frame.line_offset);
    pc_put_u32(file, frame.column);
    pc_put_char(file, (char)frame.is_inline);
}

static void put_frame_list(void *data, size_t item, struct profconv_sink *file)
{
    const struct writer *writer = data;
    const struct pc_stacks *stacks = &writer->heap->stacks;
    for (profconv_heap_stack at = writer->stacks.items[item]; at; at = pc_stack_callers(stacks, at))
        pc_put_u64(file, pc_stack_frame_id(stacks, at));
}

static void put_stack_reference(const struct writer *writer, profconv_heap_stack stack,
                                struct profconv_sink *file)
{
    if (writer->plan.version >= PC_MEMPROF_RADIX_TREE)
        pc_put_u32(file, writer->radix_index[stack]);
    else
        pc_put_u64(file, stack);
}

static void put_record(void *data, size_t item, struct profconv_sink *file)
{
    const struct writer *writer = data;
    const struct pc_heap *heap = writer->heap;
    const struct pc_heap_record *record = &heap->records.items[item];
    pc_put_u64(file, record->allocations.count);
    for (size_t i = 0; i < record->allocations.count; i++) {
        const uint8_t *block = heap->blocks.items[record->allocations.items[i].block].bytes;
        put_stack_reference(writer, record->allocations.items[i].stack, file);
        for (size_t j = 0; j < writer->run_count; j++)
            pc_put(file, block + writer->runs[j].offset, writer->runs[j].size);
    }
    pc_put_u64(file, record->calls.count);
    for (size_t i = 0; i < record->calls.count; i++) {
        const struct pc_heap_call *call = &record->calls.items[i];
        put_stack_reference(writer, call->stack, file);
        if (writer->plan.version < PC_MEMPROF_CALLEES)
            continue;
        pc_put_u64(file, call->callees.count);
        for (size_t j = 0; j < call->callees.count; j++)
            pc_put_u64(file, pc_name_guid(&heap->names, call->callees.items[j]));
    }
}

static struct profconv_error *put_table(struct writer *writer, struct pc_disk_table table)
{
    uint64_t index_offset = 0;
    table.data = writer;
    PC_TRY(pc_disk_table_write(writer->session, &table, pc_sink_position(writer->file),
                               writer->file, &index_offset));
    set_next_offset(writer, index_offset);
    return NULL;
}

static struct profconv_error *put_record_table(struct writer *writer)
{
    const struct pc_heap_records *records = &writer->heap->records;
    PC_FREED uint64_t *guids = NULL;
    PC_TRY(pc_new(&guids, records->count));
    size_t allocation_count = 0;
    for (size_t i = 0; i < records->count; i++) {
        guids[i] = records->items[i].key;
        allocation_count += records->items[i].allocations.count;
    }
    /* Allocation sites are nearly all of a file, and growing into them would copy it. */
    (void)pc_sink_reserve(writer->file, allocation_count * (sizeof(uint64_t) + writer->block_size));
    return put_table(writer, (struct pc_disk_table){.item_count = records->count,
                                                    .hashes = guids,
                                                    .put_data = put_record});
}

/* A table of frames or stacks, whose keys are `ids`. */
static struct profconv_error *put_id_table(struct writer *writer, const uint32_t *ids,
                                           struct pc_disk_table table)
{
    PC_FREED uint64_t *wide_ids = NULL;
    PC_TRY(pc_new(&wide_ids, table.item_count));
    for (size_t i = 0; i < table.item_count; i++)
        wide_ids[i] = ids[i];
    table.hashes = wide_ids;
    set_next_offset(writer, pc_sink_position(writer->file));
    return put_table(writer, table);
}

static struct profconv_error *put_three_tables(struct writer *writer)
{
    PC_TRY(put_record_table(writer));
    PC_TRY(put_id_table(
        writer, writer->frames.items,
        (struct pc_disk_table){.item_count = writer->frames.count, .put_data = put_frame}));
    return put_id_table(writer, writer->stacks.items,
                        (struct pc_disk_table){.item_count = writer->stacks.count,
                                               .key_form = PC_UNSIZED_KEYS,
                                               .put_data = put_frame_list});
}

static struct profconv_error *put_tree_and_records(struct writer *writer)
{
    const struct pc_heap *heap = writer->heap;
    for (size_t i = 0; i < writer->frames.count; i++)
        put_frame(writer, i, writer->file);
    set_next_offset(writer, pc_sink_position(writer->file));
    PC_TRY(pc_new(&writer->radix_index, pc_stack_id_count(&heap->stacks)));
    PC_TRY(pc_radix_write(&heap->stacks, writer->stacks.items, writer->stacks.count,
                          writer->frame_index, writer->file, writer->radix_index));
    set_next_offset(writer, pc_sink_position(writer->file));
    PC_TRY(put_record_table(writer));
    if (writer->plan.version < PC_MEMPROF_CALLEES || pc_data_access_is_empty(&heap->data_access))
        return NULL;
    set_next_offset(writer, pc_sink_position(writer->file));
    return pc_data_access_write(&heap->data_access, writer->file);
}

struct profconv_error *pc_memprof_section_write(const struct profconv_session *session,
                                                const struct pc_heap *heap,
                                                const struct profconv_write_options *options,
                                                struct profconv_sink *file)
{
    PC_CLEANUP(writer_deinit) struct writer writer = {
        .session = session, .heap = heap, .file = file};
    PC_TRY(pc_memprof_plan(session, heap, options, &writer.plan));
    PC_TRY(collect_stacks(&writer));
    PC_TRY(put_header(&writer));
    return writer.plan.version >= PC_MEMPROF_RADIX_TREE ? put_tree_and_records(&writer)
                                                        : put_three_tables(&writer);
}
