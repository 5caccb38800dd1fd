/* What the reader and the writer of the MemProf section share. */
#ifndef PC_MEMPROF_LAYOUT_H
#define PC_MEMPROF_LAYOUT_H

#include "model/heap/heap.h"
#include "support/io/cursor.h"
#include "support/io/sink.h"

/* Each version is named for what it brought. */
enum pc_memprof_version {
    PC_MEMPROF_UNNUMBERED,
    PC_MEMPROF_NUMBERED,
    PC_MEMPROF_STACK_TABLE,
    PC_MEMPROF_RADIX_TREE,
    PC_MEMPROF_CALLEES, /* and the summary, and data-access profiles */
};

/* A frame is a u64 GUID, a u32 line offset, a u32 column and a byte that says if it is inlined. */
enum { PC_MEMPROF_FRAME_SIZE = 17 };

/* The fields of a schema, as stretches of a block. Zeroed it is empty. */
struct pc_block_layout {
    struct pc_block_run {
        size_t offset, size;
    } runs[PC_HEAP_FIELD_COUNT];
    size_t run_count, size;
};

static inline void pc_block_layout_add(struct pc_block_layout *layout, unsigned field)
{
    struct pc_block_run *next = &layout->runs[layout->run_count];
    if (layout->run_count == 0 || next[-1].offset + next[-1].size != pc_heap_fields[field].offset)
        layout->runs[layout->run_count++].offset = pc_heap_fields[field].offset;
    layout->runs[layout->run_count - 1].size += pc_heap_fields[field].size;
    layout->size += pc_heap_fields[field].size;
}

/* The radix tree is an array of u32. A stack is its depth and then its frames, innermost first. A
 * negative element jumps ahead, to where the remaining frames are shared with another stack. */

struct pc_radix_reader {
    struct pc_cursor elements;
    size_t frame_count;              /* a frame has its index for its id */
    profconv_heap_stack *stack_from; /* what the frames from each element on make, once known */
    PC_VECTOR(uint32_t) path;
};

/* Set the first two members, and zero the rest. */
struct profconv_error *pc_radix_reader_init(struct pc_radix_reader *reader);
void pc_radix_reader_deinit(struct pc_radix_reader *reader);

static inline size_t pc_radix_size(const struct pc_radix_reader *reader)
{
    return pc_cursor_left(&reader->elements) / sizeof(uint32_t);
}

void pc_radix_prefetch(const struct pc_radix_reader *reader, uint32_t index);

/* Reads a u32 index into the tree from `record`, and interns the stack that is there. */
struct profconv_error *pc_radix_read_stack(struct pc_radix_reader *reader, struct pc_cursor *record,
                                           struct pc_stacks *stacks, profconv_heap_stack *ret);

/* `used` lists distinct stacks, and `frame_index` gives each frame's index in the file. Sets
 * ret_index[stack] for each of them. */
struct profconv_error *pc_radix_write(const struct pc_stacks *stacks,
                                      const profconv_heap_stack *used, size_t used_count,
                                      const uint32_t *frame_index, struct profconv_sink *file,
                                      uint32_t *ret_index);

struct profconv_error *pc_data_access_read(struct pc_cursor *cursor, struct pc_data_access *into);
struct profconv_error *pc_data_access_write(const struct pc_data_access *access,
                                            struct profconv_sink *file);

#endif
