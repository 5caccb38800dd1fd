/* Writing the MemProf section, in versions 0 and 2 to 4. Its hash tables are nearly all of it, so
 * they are only measured at first, and never held. */
#include "encoding/disk_table.h"
#include "memprof/section.h"
#include "memprof/section_plan.h"
#include "model/table_prefetch.h"
#include "support/base/workers.h"

enum { WORD = sizeof(uint64_t), MAX_TABLES = 3 };

struct table {
    struct pc_disk_table items;
    uint64_t *keys;
    uint64_t offset;
};

/* The ids of frames and stacks before version 3 need only be unique. They are the model's. */
struct pc_memprof_section {
    const struct pc_heap *heap;
    struct pc_memprof_plan plan;
    struct pc_block_layout layout;

    /* What the records use, in order of first use. */
    PC_VECTOR(profconv_heap_stack) stacks;
    PC_VECTOR(uint32_t) frames;
    uint32_t *frame_index; /* into `frames`, for each of the model's */
    uint32_t *radix_index; /* for each stack */

    /* The section is these three parts. */
    struct profconv_sink head;
    struct table tables[MAX_TABLES];
    struct profconv_sink data_access;
    size_t table_count;
    size_t next_offset_slot; /* in `head` */
    uint64_t end;            /* in the file, of what has been laid out */
};

void pc_memprof_section_destroy(struct pc_memprof_section *self)
{
    free(self->stacks.items);
    free(self->frames.items);
    free(self->frame_index);
    free(self->radix_index);
    pc_buffer_deinit(&self->head);
    for (size_t i = 0; i < MAX_TABLES; i++)
        free(self->tables[i].keys);
    pc_buffer_deinit(&self->data_access);
    free(self);
}

enum use { UNUSED, AS_CALLERS, AS_WHOLE_STACK };

static struct profconv_error *note_use(struct pc_memprof_section *self, uint8_t *uses,
                                       profconv_heap_stack stack)
{
    const struct pc_stacks *stacks = &self->heap->stacks;
    if (uses[stack] == AS_WHOLE_STACK)
        return NULL;
    for (profconv_heap_stack at = stack; at && !uses[at]; at = pc_stack_callers(stacks, at)) {
        uses[at] = AS_CALLERS;
        uint32_t frame = pc_stack_frame_id(stacks, at);
        if (self->frame_index[frame] != UINT32_MAX)
            continue;
        self->frame_index[frame] = (uint32_t)self->frames.count;
        PC_TRY(pc_vector_push(&self->frames, frame));
    }
    uses[stack] = AS_WHOLE_STACK;
    return pc_vector_push(&self->stacks, stack);
}

static struct profconv_error *collect_stacks(struct pc_memprof_section *self)
{
    const struct pc_heap *heap = self->heap;
    PC_FREED uint8_t *uses = NULL;
    PC_TRY(pc_new(&uses, pc_stack_id_count(&heap->stacks)));
    PC_TRY(pc_new(&self->frame_index, heap->stacks.frames.count));
    memset(self->frame_index, 0xff, heap->stacks.frames.count * sizeof *self->frame_index);
    for (size_t i = 0; i < heap->records.count; i++) {
        const struct pc_heap_record *record = &heap->records.items[i];
        for (size_t j = 0; j < record->allocations.count; j++)
            PC_TRY(note_use(self, uses, record->allocations.items[j].stack));
        for (size_t j = 0; j < record->calls.count; j++)
            PC_TRY(note_use(self, uses, record->calls.items[j].stack));
    }
    return NULL;
}

static void put_frame(void *data, size_t item, struct profconv_sink *file)
{
    const struct pc_memprof_section *self = data;
    struct pc_heap_frame frame = self->heap->stacks.frames.items[self->frames.items[item]].key;
    pc_put_u64(file, pc_name_guid(&self->heap->names, frame.function));
    pc_put_u32(file, frame.line_offset);
    pc_put_u32(file, frame.column);
    pc_put_char(file, (char)frame.is_inline);
}

static void put_frame_ids(const struct pc_stacks *stacks, profconv_heap_stack stack,
                          struct profconv_sink *file)
{
    for (; stack; stack = pc_stack_callers(stacks, stack))
        pc_put_u64(file, pc_stack_frame_id(stacks, stack));
}

static void put_stack(void *data, size_t item, struct profconv_sink *file)
{
    const struct pc_memprof_section *self = data;
    put_frame_ids(&self->heap->stacks, self->stacks.items[item], file);
}

static void put_reference(const struct pc_memprof_section *self, profconv_heap_stack stack,
                          struct profconv_sink *file)
{
    if (self->plan.version >= PC_MEMPROF_RADIX_TREE) {
        pc_put_u32(file, self->radix_index[stack]);
    } else if (self->plan.version == PC_MEMPROF_STACK_TABLE) {
        pc_put_u64(file, stack);
    } else {
        pc_put_u64(file, pc_stack_depth(&self->heap->stacks, stack));
        put_frame_ids(&self->heap->stacks, stack, file);
    }
}

static uint64_t reference_size(const struct pc_memprof_section *self, profconv_heap_stack stack)
{
    if (self->plan.version >= PC_MEMPROF_RADIX_TREE)
        return sizeof(uint32_t);
    if (self->plan.version == PC_MEMPROF_STACK_TABLE)
        return WORD;
    return WORD + (uint64_t)WORD * pc_stack_depth(&self->heap->stacks, stack);
}

static void put_record(void *data, size_t item, struct profconv_sink *file)
{
    const struct pc_memprof_section *self = data;
    const struct pc_heap *heap = self->heap;
    const struct pc_heap_record *record = &heap->records.items[item];
    pc_put_u64(file, record->allocations.count);
    for (size_t i = 0; i < record->allocations.count; i++) {
        const uint8_t *block = heap->blocks.items[record->allocations.items[i].block].bytes;
        const struct pc_heap_allocation *later =
            &record->allocations
                 .items[pc_min(i + PC_PREFETCH_DISTANCE, record->allocations.count - 1)];
        for (size_t at = 0; at < PC_HEAP_BLOCK_SIZE; at += PC_CACHE_LINE)
            pc_prefetch(heap->blocks.items[later->block].bytes + at);
        put_reference(self, record->allocations.items[i].stack, file);
        for (size_t j = 0; j < self->layout.run_count; j++)
            pc_put(file, block + self->layout.runs[j].offset, self->layout.runs[j].size);
    }
    pc_put_u64(file, record->calls.count);
    for (size_t i = 0; i < record->calls.count; i++) {
        const struct pc_heap_call *call = &record->calls.items[i];
        put_reference(self, call->stack, file);
        if (self->plan.version < PC_MEMPROF_CALLEES)
            continue;
        pc_put_u64(file, call->callees.count);
        for (size_t j = 0; j < call->callees.count; j++)
            pc_put_u64(file, pc_name_guid(&heap->names, call->callees.items[j]));
    }
}

static uint64_t record_size(void *data, size_t item)
{
    const struct pc_memprof_section *self = data;
    const struct pc_heap_record *record = &self->heap->records.items[item];
    uint64_t size = WORD + record->allocations.count * self->layout.size + WORD;
    for (size_t i = 0; i < record->allocations.count; i++)
        size += reference_size(self, record->allocations.items[i].stack);
    for (size_t i = 0; i < record->calls.count; i++) {
        size += reference_size(self, record->calls.items[i].stack);
        if (self->plan.version >= PC_MEMPROF_CALLEES)
            size += WORD + WORD * record->calls.items[i].callees.count;
    }
    return size;
}

static void put_schema(struct pc_memprof_section *self)
{
    pc_put_u64(&self->head, (uint64_t)__builtin_popcount(self->plan.fields));
    for (uint32_t fields = self->plan.fields; fields;) {
        unsigned field = pc_take_heap_field(&fields);
        pc_put_u64(&self->head, field);
        pc_block_layout_add(&self->layout, field);
    }
}

static struct profconv_error *put_header(struct pc_memprof_section *self)
{
    static const size_t offset_counts[] = {[PC_MEMPROF_UNNUMBERED] = 3,
                                           [PC_MEMPROF_STACK_TABLE] = 5,
                                           [PC_MEMPROF_RADIX_TREE] = 3,
                                           [PC_MEMPROF_CALLEES] = 4};
    struct profconv_sink *head = &self->head;
    if (self->plan.version != PC_MEMPROF_UNNUMBERED)
        pc_put_u64(head, self->plan.version);
    self->next_offset_slot = head->used;
    pc_put_repeated(head, 0, offset_counts[self->plan.version] * WORD);
    if (self->plan.version >= PC_MEMPROF_CALLEES) {
        struct pc_heap_summary summary;
        PC_TRY(pc_heap_summarize(self->heap, &summary));
        pc_put_u32(head, PC_HEAP_FIGURE_COUNT);
        pc_put(head, summary.figures, sizeof summary.figures);
    }
    put_schema(self);
    return NULL;
}

/* The header lists its offsets in the order in which they become known. */
static void set_next_offset(struct pc_memprof_section *self, uint64_t offset)
{
    pc_buffer_patch_u64(&self->head, self->next_offset_slot, offset);
    self->next_offset_slot += sizeof offset;
}

static struct profconv_error *put_radix_tree(struct pc_memprof_section *self, uint64_t start)
{
    const struct pc_stacks *stacks = &self->heap->stacks;
    for (size_t i = 0; i < self->frames.count; i++)
        put_frame(self, i, &self->head);
    set_next_offset(self, start + self->head.used);
    PC_TRY(pc_new(&self->radix_index, pc_stack_id_count(stacks)));
    PC_TRY(pc_radix_write(stacks, self->stacks.items, self->stacks.count, self->frame_index,
                          &self->head, self->radix_index));
    set_next_offset(self, start + self->head.used);
    return NULL;
}

/* Takes over *keys. The data of all items takes `data_size` bytes. */
static struct profconv_error *add_table(struct pc_memprof_section *self, struct pc_disk_table items,
                                        uint64_t **keys, uint64_t data_size)
{
    items.hashes = *keys;
    items.data = self;
    self->tables[self->table_count++] = (struct table){items, pc_take(keys), self->end};
    uint64_t index_offset = 0;
    PC_TRY(pc_disk_table_measure(&items, self->end, items.item_count * WORD + data_size,
                                 &index_offset, &self->end));
    set_next_offset(self, index_offset);
    return NULL;
}

static struct profconv_error *add_record_table(struct pc_memprof_section *self)
{
    const struct pc_heap_records *records = &self->heap->records;
    PC_FREED uint64_t *guids = NULL;
    PC_TRY(pc_new(&guids, records->count));
    uint64_t size = 0;
    for (size_t i = 0; i < records->count; i++) {
        guids[i] = records->items[i].key;
        size += record_size(self, i);
    }
    struct pc_disk_table items = {
        .item_count = records->count, .put_data = put_record, .data_size = record_size};
    return add_table(self, items, &guids, size);
}

static struct profconv_error *add_id_table(struct pc_memprof_section *self,
                                           struct pc_disk_table items, const uint32_t *ids,
                                           uint64_t data_size)
{
    PC_FREED uint64_t *keys = NULL;
    PC_TRY(pc_new(&keys, items.item_count));
    for (size_t i = 0; i < items.item_count; i++)
        keys[i] = ids[i];
    set_next_offset(self, self->end);
    return add_table(self, items, &keys, data_size);
}

static struct profconv_error *add_frame_table(struct pc_memprof_section *self)
{
    struct pc_disk_table items = {.item_count = self->frames.count, .put_data = put_frame};
    return add_id_table(self, items, self->frames.items,
                        self->frames.count * PC_MEMPROF_FRAME_SIZE);
}

static struct profconv_error *add_stack_table(struct pc_memprof_section *self)
{
    uint64_t frame_count = 0;
    for (size_t i = 0; i < self->stacks.count; i++)
        frame_count += pc_stack_depth(&self->heap->stacks, self->stacks.items[i]);
    struct pc_disk_table items = {
        .item_count = self->stacks.count, .key_form = PC_UNSIZED_KEYS, .put_data = put_stack};
    return add_id_table(self, items, self->stacks.items, frame_count * WORD);
}

static struct profconv_error *lay_out(struct pc_memprof_section *self, uint64_t start)
{
    enum pc_memprof_version version = self->plan.version;
    PC_TRY(put_header(self));
    if (version >= PC_MEMPROF_RADIX_TREE)
        PC_TRY(put_radix_tree(self, start));
    self->end = start + self->head.used;
    PC_TRY(add_record_table(self));
    if (version < PC_MEMPROF_RADIX_TREE)
        PC_TRY(add_frame_table(self));
    if (version == PC_MEMPROF_STACK_TABLE)
        PC_TRY(add_stack_table(self));
    if (version < PC_MEMPROF_CALLEES || pc_data_access_is_empty(&self->heap->data_access))
        return NULL;
    set_next_offset(self, self->end);
    PC_TRY(pc_data_access_write(&self->heap->data_access, &self->data_access));
    self->end += self->data_access.used;
    return NULL;
}

struct profconv_error *pc_memprof_section_lay_out(const struct profconv_session *session,
                                                  const struct pc_heap *heap,
                                                  const struct profconv_write_options *options,
                                                  uint32_t release, uint64_t *offset,
                                                  struct pc_memprof_section **ret)
{
    PC_OWNED(memprof_section) struct pc_memprof_section *self = NULL;
    PC_TRY(pc_new(&self, 1));
    self->heap = heap;
    PC_TRY(pc_memprof_plan(session, heap, options, release, &self->plan));
    PC_TRY(collect_stacks(self));
    PC_TRY(lay_out(self, *offset));
    *offset = self->end;
    *ret = pc_take(&self);
    return NULL;
}

struct profconv_error *pc_memprof_section_write(const struct profconv_session *session,
                                                const struct pc_memprof_section *self,
                                                struct profconv_sink *file)
{
    pc_put_buffer(file, &self->head);
    for (size_t i = 0; i < self->table_count; i++) {
        uint64_t index_offset = 0;
        PC_TRY(pc_disk_table_write(session, &self->tables[i].items, self->tables[i].offset, file,
                                   &index_offset));
    }
    pc_put_buffer(file, &self->data_access);
    return pc_sink_check(file);
}
