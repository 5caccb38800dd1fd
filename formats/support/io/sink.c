/* Buffering, and the life of a sink. */
#include "support/io/sink.h"

/* Output leaves in whole blocks, which cost the kernel half of what unaligned ones do. The buffer
 * has some slack beyond one, so that little is left over. */
enum { BLOCK = 256 << 10, SLACK = 8 << 10 };

static void pass_on(struct profconv_sink *sink, const void *bytes, size_t size)
{
    if (sink->failed || size == 0)
        return;
    sink->error = pc_error_in_file(sink->write(sink->data, bytes, size), sink->name);
    sink->failed = sink->error != NULL;
    sink->flushed += size;
}

static void flush(struct profconv_sink *sink, size_t size)
{
    if (size == 0)
        return;
    pass_on(sink, sink->bytes, size);
    sink->used -= size;
    memmove(sink->bytes, sink->bytes + size, sink->used);
}

bool pc_sink_make_room(struct profconv_sink *sink, size_t size)
{
    if (sink->write)
        flush(sink, sink->used - sink->used % BLOCK);
    size_t room = pc_max(pc_saturating_add(size, 1), 256);
    if (sink->failed || room <= sink->capacity - sink->used)
        return !sink->failed;
    if (sink->write && sink->capacity < BLOCK / 2 && sink->used + size > SLACK)
        room = pc_max(room, BLOCK + SLACK - sink->used);
    sink->failed = pc_reserve_items(&sink->bytes, &sink->capacity, sink->used, room, 1) != NULL;
    return !sink->failed;
}

static void append(struct profconv_sink *sink, const void *bytes, size_t size)
{
    char *room = pc_sink_reserve(sink, size);
    if (room && size) {
        memcpy(room, bytes, size);
        sink->used += size;
    }
}

void profconv_sink_write(struct profconv_sink *sink, const void *bytes, size_t size)
{
    size_t filling = pc_padding(sink->used, BLOCK);
    if (!sink->write || size <= filling) {
        append(sink, bytes, size);
        return;
    }
    size_t rest = (size - filling) % BLOCK;
    append(sink, bytes, filling);
    flush(sink, sink->used);
    pass_on(sink, (const char *)bytes + filling, size - filling - rest);
    append(sink, (const char *)bytes + size - rest, rest);
}

void pc_put_buffer(struct profconv_sink *sink, const struct profconv_sink *buffer)
{
    if (buffer->failed)
        sink->failed = true;
    else
        pc_put(sink, buffer->bytes, buffer->used);
}

struct profconv_error *pc_sink_check(const struct profconv_sink *sink)
{
    if (!sink->error)
        return sink->failed ? pc_out_of_memory() : NULL;
    return pc_error_in_file(pc_error_copy(sink->error), sink->name);
}

struct profconv_error *profconv_sink_open_memory(struct profconv_sink **ret)
{
    return pc_new(ret, 1);
}

struct profconv_error *profconv_sink_open_callback(const char *name, profconv_write_fn *write,
                                                   void *data, struct profconv_sink **ret)
{
    PC_OWNED(sink) struct profconv_sink *sink = NULL;
    PC_TRY(pc_new(&sink, 1));
    PC_TRY(pc_copy_string(name, &sink->name));
    sink->write = write;
    sink->data = data;
    *ret = pc_take(&sink);
    return NULL;
}

void profconv_sink_close(struct profconv_sink *sink)
{
    if (!sink)
        return;
    if (sink->close)
        sink->close(sink->data);
    profconv_error_destroy(sink->error);
    free(sink->name);
    free(sink->bytes);
    free(sink);
}

struct profconv_error *profconv_sink_commit(struct profconv_sink *sink)
{
    if (sink->write)
        flush(sink, sink->used);
    PC_TRY(pc_sink_check(sink));
    return sink->commit ? pc_error_in_file(sink->commit(sink->data), sink->name) : NULL;
}

const void *profconv_sink_bytes(const struct profconv_sink *sink, size_t *ret_size)
{
    *ret_size = sink->used;
    return pc_buffer_text(sink).bytes;
}
