/* Streaming a text input: in chunks that workers parse side by side, or line by line. */
#ifndef PC_SUPPORT_IO_LINES_H
#define PC_SUPPORT_IO_LINES_H

#include "support/io/source.h"

/* Zero bytes before and after a chunk's text, so that vector loads may reach past either end. */
#define PC_CHUNK_MARGIN 64

/* Given whole lines that start at a record, returns the length of the complete records among them,
 * or 0 to see more. */
typedef size_t pc_boundary_fn(struct pc_text lines);

/* Set the first three members and zero the rest. */
struct pc_chunker {
    struct profconv_source *source;
    size_t chunk_size;
    pc_boundary_fn *last_boundary; /* NULL: any line starts a record */

    PC_VECTOR(char) carried; /* read, but past the last chunk's end */
    uint64_t lines_before;
};

/* Zeroed it is ready, and it may be filled again and again. */
struct pc_chunk {
    PC_VECTOR(char) storage;
    struct pc_text text; /* whole records; empty at the end of the input */
    uint64_t first_line; /* from 1 */
};

void pc_chunker_deinit(struct pc_chunker *chunker);
void pc_chunk_deinit(struct pc_chunk *chunk);

/* Drops a byte order mark. Refuses a line longer than PC_MAX_LINE_LENGTH, and CR alone. */
struct profconv_error *pc_chunker_next(struct pc_chunker *chunker, struct pc_chunk *chunk);

struct pc_line_reader {
    struct pc_chunker chunker;
    struct pc_chunk chunk;
    struct pc_text rest;
    uint64_t number; /* of the line last returned */
};

struct pc_line_reader pc_line_reader_over(struct profconv_source *source);
void pc_line_reader_deinit(struct pc_line_reader *reader);

/* The next line that is neither blank nor a "#" comment, trimmed, and lent until the next call.
 * Empty at the end of the input. */
struct profconv_error *pc_read_line(struct pc_line_reader *reader, struct pc_text *ret);

/* Places an error at the line last returned. Passes NULL through. */
static inline struct profconv_error *pc_line_locate(const struct pc_line_reader *reader,
                                                    struct profconv_error *error)
{
    return error ? pc_error_at_line(error, profconv_source_name(reader->chunker.source),
                                    reader->number, 0)
                 : NULL;
}

/* pc_line_error(reader, MALFORMED, "...") */
#define pc_line_error(reader, code, ...) pc_line_locate(reader, pc_error(code, __VA_ARGS__))

/* Hands `take` each line of a file, as pc_read_line gives them, and places its error there. */
struct profconv_error *
pc_read_list_file(const struct profconv_session *session, const char *path,
                  struct profconv_error *(*take)(void *data, struct pc_text line), void *data);

/* Refuses the start of a file whose lines end in CR alone, and which would pass for one line. */
struct profconv_error *pc_check_line_ends(struct pc_text start);

#endif
