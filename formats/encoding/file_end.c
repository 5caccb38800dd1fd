#include "encoding/file_end.h"

void pc_warn_of_unended_line(const struct profconv_session *session,
                             const struct profconv_source *source)
{
    pc_warn(session, "%s: the last line has no line end, so the file may be truncated",
            profconv_source_name(source));
}

struct profconv_error *pc_read_profile_line(const struct profconv_session *session,
                                            struct pc_line_reader *reader, struct pc_text *ret)
{
    PC_TRY(pc_read_line(reader, ret));
    while (pc_take_prefix(ret, PC_BYTE_ORDER_MARK)) {
        *ret = pc_text_trim(*ret);
        if (ret->length == 0 || ret->bytes[0] == '#')
            PC_TRY(pc_read_line(reader, ret));
    }
    if (reader->rest.length == 0 && ret->length && !pc_text_ends_with(reader->chunk.text, "\n"))
        pc_warn_of_unended_line(session, reader->chunker.source);
    return NULL;
}

struct profconv_error *
pc_read_profile_lines(const struct profconv_session *session, struct profconv_source *source,
                      struct profconv_error *(*take)(void *data, struct pc_text line), void *data)
{
    PC_CLEANUP(pc_line_reader_deinit) struct pc_line_reader reader = pc_line_reader_over(source);
    for (struct pc_text line;;) {
        PC_TRY(pc_check_cancelled(session));
        PC_TRY(pc_read_profile_line(session, &reader, &line));
        if (line.length == 0)
            return NULL;
        PC_TRY(pc_line_locate(&reader, take(data, line)));
    }
}

struct profconv_error *pc_joined_files(const char *file, uint64_t end)
{
    return pc_error_at_offset(pc_error(MALFORMED, "more data follows the end of the profile; if "
                                                  "files were joined, merge them instead"),
                              file, end);
}
