/* This folder moves bytes between files and formats.
 *
 *     raw_input -> decompression -> source -> cursor or lines       sink -> compression ->
 * output_file
 *
 * A source hides whether its bytes come from a file, a pipe, memory or a callback, and whether they
 * are compressed, so each reader is written once. Binary readers go through a cursor, which checks
 * every bound. A sink keeps its first failure, so writers need not check each call.
 *
 * Below is what the library's own readers may do with a source, beyond profconv/io.h. */
#ifndef PC_SUPPORT_IO_SOURCE_H
#define PC_SUPPORT_IO_SOURCE_H

#include "support/base/memory.h"
#include "support/io/cursor.h"

#include <profconv/io.h>

PC_DEFINE_OWNER(source, struct profconv_source, profconv_source_close);

/* The path that it was opened by. NULL for standard input, memory and callbacks. */
const char *pc_source_path(const struct profconv_source *source);

/* Bytes consumed so far, after decompression. */
uint64_t pc_source_position(const struct profconv_source *source);

/* Its size if it is seekable, and otherwise the same as its position. */
uint64_t pc_source_size(const struct profconv_source *source);

/* profconv_source_read_all, as a cursor. */
struct profconv_error *pc_source_cursor(struct profconv_source *source, struct pc_cursor *ret);

/* Steps over a UTF-8 byte order mark, if one comes next. */
struct profconv_error *pc_source_skip_byte_order_mark(struct profconv_source *source);

/* False if a source would take its first bytes for that mark or for compression. */
bool pc_can_start_file(struct pc_text text);

/* Whether pc_source_rewind works: it is a file or memory, compressed or not, or has been spooled.
 */
bool pc_source_can_rewind(const struct profconv_source *source);
struct profconv_error *pc_source_rewind(struct profconv_source *source);

/* Whether the calls below work: it is an uncompressed file or memory, or has been spooled. */
bool pc_source_is_seekable(const struct profconv_source *source);

/* Makes a source seekable, if need be by copying it to an unnamed file under $TMPDIR. Nothing may
 * have been consumed yet. */
struct profconv_error *pc_source_spool(struct profconv_source *source);

void pc_source_seek(struct profconv_source *source, uint64_t position);

/* Fills the buffer unless the input ends first. Moves nothing, and is safe on several threads. */
struct profconv_error *pc_source_read_at(const struct profconv_source *source, uint64_t offset,
                                         void *buffer, size_t capacity, size_t *ret_size);

/* The same, with a cursor over what was read. */
struct profconv_error *pc_source_cursor_at(const struct profconv_source *source, uint64_t offset,
                                           void *buffer, size_t capacity, struct pc_cursor *ret);

#endif
