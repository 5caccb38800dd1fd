#include "sample_binary/region.h"

struct profconv_error *pc_region_of_source(struct profconv_source *source, struct pc_region *ret)
{
    if (pc_source_is_seekable(source)) {
        uint64_t start = pc_source_position(source);
        *ret = (struct pc_region){source, NULL, start,
                                  pc_saturating_subtract(pc_source_size(source), start)};
        return NULL;
    }
    struct pc_cursor cursor;
    PC_TRY(pc_source_cursor(source, &cursor));
    *ret = pc_region_of_cursor(source, &cursor);
    return NULL;
}

static struct pc_cursor cursor_over(struct pc_region region, const void *bytes)
{
    struct pc_cursor cursor =
        pc_cursor_over(profconv_source_name(region.source), bytes, region.size);
    cursor.start_offset = region.offset;
    return cursor;
}

struct profconv_error *pc_region_copy(struct pc_region region, void *bytes, struct pc_cursor *ret)
{
    size_t size = region.size;
    if (region.bytes)
        memcpy(bytes, region.bytes, size);
    else
        PC_TRY(pc_source_read_at(region.source, region.offset, bytes, size, &size));
    if (size < region.size)
        return pc_error(MALFORMED, "the file was truncated while it was being read");
    *ret = cursor_over(region, bytes);
    return NULL;
}

struct profconv_error *pc_region_load(struct pc_region region, struct profconv_sink *buffer,
                                      struct pc_cursor *ret)
{
    if (region.bytes) {
        *ret = cursor_over(region, region.bytes);
        return NULL;
    }
    char *room = pc_sink_reserve(buffer, region.size);
    return room ? pc_region_copy(region, room, ret) : pc_out_of_memory();
}

struct profconv_error *pc_expect_end(const struct pc_cursor *cursor, const char *what)
{
    if (pc_cursor_left(cursor) == 0)
        return NULL;
    return pc_cursor_error(cursor, MALFORMED,
                           "damaged: %zu stray bytes follow %s; copy or make the file again",
                           pc_cursor_left(cursor), what);
}
