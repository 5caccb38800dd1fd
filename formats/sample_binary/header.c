#include "sample_binary/header.h"

#include "encoding/file_end.h"
#include "support/base/limits.h"

/* Holds the magic, the version and the number of sections, however they are encoded. */
enum { LONGEST_PREAMBLE = 10 + 10 + 8 };

struct profconv_error *pc_read_sample_magic(struct pc_cursor *cursor,
                                            enum pc_sample_variant variant)
{
    struct pc_cursor start = *cursor;
    uint64_t magic = 0;
    uint64_t version = 0;
    PC_TRY(pc_read_uleb(cursor, &magic));
    if (magic != (PC_SAMPLE_MAGIC | variant))
        return pc_cursor_error(&start, MALFORMED,
                               "not the magic number of this format; try without `read.format`");
    PC_TRY(pc_read_uleb(cursor, &version));
    unsigned newest = variant == PC_EXTENSIBLE ? PC_NEWEST_EXTENSIBLE_VERSION : PC_SAMPLE_VERSION;
    if (version < PC_SAMPLE_VERSION || version > newest)
        return pc_error(UNSUPPORTED,
                        "version %" PRIu64
                        " of the sample profile format is unknown, and the newest "
                        "that is read is %u; convert it to text with the LLVM that wrote it",
                        version, newest);
    return NULL;
}

static struct profconv_error *check_section(struct pc_region file,
                                            const struct pc_section_header *header)
{
    uint64_t end = pc_saturating_add(header->offset, header->size);
    if (end > file.size)
        return pc_error(MALFORMED,
                        "truncated or damaged: a section ends at byte %" PRIu64
                        ", but the file has %" PRIu64 "; copy or make the file again",
                        end, file.size);
    if (header->size > PC_MAX_HELD_SIZE)
        return pc_error(LIMIT, "a section exceeds the limit of %" PRIu64 " GiB",
                        PC_MAX_HELD_SIZE >> 30);
    return NULL;
}

struct profconv_error *pc_read_section_table(const struct profconv_session *session,
                                             struct pc_region file, struct pc_section_header **ret,
                                             size_t *ret_count)
{
    PC_BUFFER(buffer);
    struct pc_cursor cursor;
    uint64_t count = 0;
    PC_TRY(pc_region_load(pc_region_part(file, 0, LONGEST_PREAMBLE), &buffer, &cursor));
    PC_TRY(pc_read_sample_magic(&cursor, PC_EXTENSIBLE));
    PC_TRY(pc_read_u64(&cursor, &count));

    PC_FREED struct pc_section_header *headers = NULL;
    uint64_t size = pc_saturating_multiply(count, sizeof *headers);
    struct pc_region table = pc_region_part(file, pc_cursor_offset(&cursor) - file.offset, size);
    if (table.size < size)
        return pc_cursor_error(&cursor, MALFORMED,
                               "truncated or damaged: the file ends within its table of %" PRIu64
                               " sections; copy or make the file again",
                               count);
    PC_TRY(pc_new(&headers, count));
    PC_TRY(pc_region_copy(table, headers, &cursor));

    /* Sections that overlapped could make a small file cost any amount of work. */
    uint64_t total = 0;
    uint64_t end = table.offset + size - file.offset;
    for (size_t i = 0; i < count; i++) {
        PC_TRY(check_section(file, &headers[i]));
        pc_add_count(&total, headers[i].size);
        end = pc_max(end, headers[i].offset + headers[i].size);
    }
    if (total > file.size)
        return pc_error(MALFORMED, "damaged: sections overlap; copy or make the file again");
    if (end < file.size)
        PC_TRY(pc_unless_forced(session, pc_joined_files(cursor.file, end)));
    *ret = pc_take(&headers);
    *ret_count = count;
    return NULL;
}
