/* The call stacks of versions 3 and 4. Shared frames are visited once, in either direction. */
#include "memprof/layout.h"

enum { ELEMENT_SIZE = sizeof(uint32_t) };

static uint32_t element_at(const struct pc_radix_reader *reader, size_t index)
{
    return pc_load_u32(reader->elements.at + index * ELEMENT_SIZE);
}

struct profconv_error *pc_radix_reader_init(struct pc_radix_reader *reader)
{
    if (pc_radix_size(reader) > INT32_MAX)
        return pc_cursor_error(&reader->elements, MALFORMED, "the call stacks exceed 8 GiB");
    PC_TRY(pc_new(&reader->stack_from, pc_radix_size(reader)));
    pc_populate(reader->stack_from, pc_radix_size(reader) * sizeof *reader->stack_from);
    return NULL;
}

void pc_radix_reader_deinit(struct pc_radix_reader *reader)
{
    free(reader->stack_from);
    free(reader->path.items);
}

void pc_radix_prefetch(const struct pc_radix_reader *reader, uint32_t index)
{
    if (index >= pc_radix_size(reader))
        return;
    pc_prefetch(reader->elements.at + (size_t)index * ELEMENT_SIZE);
    pc_prefetch(&reader->stack_from[index]);
}

/* Lists in `path` the elements of a stack's frames, up to callers that are already known. */
static struct profconv_error *trace_path(struct pc_radix_reader *reader,
                                         const struct pc_cursor *record, size_t at,
                                         profconv_heap_stack *ret_callers)
{
    reader->path.count = 0;
    *ret_callers = 0;
    for (uint32_t left = element_at(reader, at); left && !*ret_callers; left--) {
        at++;
        if (at < pc_radix_size(reader) && element_at(reader, at) > INT32_MAX)
            at += UINT32_MAX - element_at(reader, at) + 1;
        if (at >= pc_radix_size(reader) || element_at(reader, at) >= reader->frame_count)
            return pc_cursor_error(record, MALFORMED,
                                   "a call stack leads outside the stacks or the frames");
        *ret_callers = reader->stack_from[at];
        if (!*ret_callers)
            PC_TRY(pc_vector_push(&reader->path, (uint32_t)at));
    }
    return NULL;
}

struct profconv_error *pc_radix_read_stack(struct pc_radix_reader *reader, struct pc_cursor *record,
                                           struct pc_stacks *stacks, profconv_heap_stack *ret)
{
    uint32_t start = 0;
    PC_TRY(pc_read_u32(record, &start));
    if (start >= pc_radix_size(reader))
        return pc_cursor_error(record, MALFORMED,
                               "call stack index %" PRIu32 " exceeds the table of %zu", start,
                               pc_radix_size(reader));
    PC_TRY(trace_path(reader, record, start, ret));
    for (size_t i = reader->path.count; i-- > 0;) {
        uint32_t at = reader->path.items[i];
        PC_TRY(pc_stacks_push(stacks, &(uint32_t){element_at(reader, at)}, 1, ret));
        reader->stack_from[at] = *ret;
    }
    if (pc_stack_depth(stacks, *ret) != element_at(reader, start))
        return pc_cursor_error(record, MALFORMED,
                               "call stacks that share frames disagree about their number");
    return NULL;
}

struct profconv_error *pc_radix_write(const struct pc_stacks *stacks,
                                      const profconv_heap_stack *used, size_t used_count,
                                      const uint32_t *frame_index, struct profconv_sink *file,
                                      uint32_t *ret_index)
{
    /* Jumps lead ahead to what was placed before, so the array fills from its end. */
    size_t room = pc_stack_id_count(stacks) + 2 * used_count;
    if (room > INT32_MAX)
        return pc_error(LIMIT, "the call stacks are too many for an indexed profile");
    PC_FREED uint32_t *elements = NULL;
    PC_FREED uint32_t *placed_at = NULL; /* a stack's innermost frame; 0: not yet */
    PC_TRY(pc_new(&elements, room));
    PC_TRY(pc_new(&placed_at, pc_stack_id_count(stacks)));

    uint32_t start = (uint32_t)room;
    for (size_t i = 0; i < used_count; i++) {
        profconv_heap_stack shared = used[i];
        for (; shared && !placed_at[shared]; shared = pc_stack_callers(stacks, shared))
            start--;
        start -= shared ? 2 : 1;
        uint32_t at = ret_index[used[i]] = start;
        elements[at++] = pc_stack_depth(stacks, used[i]);
        for (profconv_heap_stack own = used[i]; own != shared;
             own = pc_stack_callers(stacks, own)) {
            placed_at[own] = at;
            elements[at++] = frame_index[pc_stack_frame_id(stacks, own)];
        }
        if (shared)
            elements[at] = at - placed_at[shared];
    }
    for (size_t i = 0; i < used_count; i++)
        ret_index[used[i]] -= start;
    pc_put(file, elements + start, (room - start) * ELEMENT_SIZE);
    return NULL;
}
