/* Buffering, and the life of a sink. */
#include "support/io/sink.h"

enum { FLUSH_SIZE = 256 << 10 };

static void pass_on(struct profconv_sink *sink, const void *bytes, size_t size)
{
    if (sink->failed || size == 0)
        return;
    sink->error = pc_error_in_file(sink->write(sink->data, bytes, size), sink->name);
    sink->failed = sink->error != NULL;
    sink->flushed += size;
}

static void flush(struct profconv_sink *sink)
{
    pass_on(sink, sink->bytes, sink->used);
    sink->used = 0;
}

bool pc_sink_make_room(struct profconv_sink *sink, size_t size)
{
    if (sink->write && sink->capacity >= FLUSH_SIZE)
        flush(sink);
    if (!sink->failed) {
        size_t room = pc_max(pc_saturating_add(size, 1), 256);
        sink->failed = pc_reserve_items(&sink->bytes, &sink->capacity, sink->used, room, 1) != NULL;
    }
    return !sink->failed;
}

void profconv_sink_write(struct profconv_sink *sink, const void *bytes, size_t size)
{
    if (sink->write && size >= FLUSH_SIZE / 4) {
        flush(sink);
        pass_on(sink, bytes, size);
        return;
    }
    char *room = pc_sink_reserve(sink, size);
    if (room && size) {
        memcpy(room, bytes, size);
        sink->used += size;
    }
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
        flush(sink);
    PC_TRY(pc_sink_check(sink));
    return sink->commit ? pc_error_in_file(sink->commit(sink->data), sink->name) : NULL;
}

const void *profconv_sink_bytes(const struct profconv_sink *sink, size_t *ret_size)
{
    *ret_size = sink->used;
    return pc_buffer_text(sink).bytes;
}
