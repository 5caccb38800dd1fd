/* Sources give bytes to readers, and sinks take them from writers. */
#ifndef PROFCONV_IO_H
#define PROFCONV_IO_H

#include <profconv/session.h>

/* A source undoes gzip and zstd compression as it is read. Its name appears in messages. */
struct profconv_source;

/* Stores up to `capacity` bytes and their number, which is 0 only at the end. */
typedef struct profconv_error *profconv_read_fn(void *data, void *buffer, size_t capacity,
                                                size_t *ret_size);

/* "-" is standard input. */
PROFCONV_API struct profconv_error *
profconv_source_open_file(const struct profconv_session *session, const char *path,
                          struct profconv_source **ret);
/* The bytes are not copied, and must outlive the source. */
PROFCONV_API struct profconv_error *
profconv_source_open_memory(const struct profconv_session *session, const char *name,
                            const void *bytes, size_t size, struct profconv_source **ret);
/* `read` may be called from any thread, one call at a time. */
PROFCONV_API struct profconv_error *
profconv_source_open_callback(const struct profconv_session *session, const char *name,
                              profconv_read_fn *read, void *data, struct profconv_source **ret);
PROFCONV_API void profconv_source_close(struct profconv_source *source);

PROFCONV_API const char *profconv_source_name(const struct profconv_source *source);

/* Fills the buffer, unless the input ends first. */
PROFCONV_API struct profconv_error *profconv_source_read(struct profconv_source *source,
                                                         void *buffer, size_t capacity,
                                                         size_t *ret_size);
/* Lends the next `wanted` bytes, fewer at the end, without consuming them. They last until the next
 * call on the source. */
PROFCONV_API struct profconv_error *profconv_source_peek(struct profconv_source *source,
                                                         size_t wanted, const void **ret_bytes,
                                                         size_t *ret_size);
/* Consumes and lends all that is left, until the next call on the source. */
PROFCONV_API struct profconv_error *
profconv_source_read_all(struct profconv_source *source, const void **ret_bytes, size_t *ret_size);

/* A sink remembers its first failure and ignores what is written after it, so a writer need not
 * check each step: profconv_sink_commit reports it. */
struct profconv_sink;

typedef struct profconv_error *profconv_write_fn(void *data, const void *bytes, size_t size);

/* A regular file appears at `path`, or replaces the older one, only on commit. A device or a pipe
 * is written in place. "-" is standard output; it, /dev/stderr and /dev/fd/N are written from where
 * they stand. Any file is replaced: for a path that a user typed, see profconv_output_open. */
PROFCONV_API struct profconv_error *profconv_sink_open_file(const char *path,
                                                            struct profconv_sink **ret);
PROFCONV_API struct profconv_error *profconv_sink_open_memory(struct profconv_sink **ret);
/* `write` may be called from any thread, one call at a time. */
PROFCONV_API struct profconv_error *profconv_sink_open_callback(const char *name,
                                                                profconv_write_fn *write,
                                                                void *data,
                                                                struct profconv_sink **ret);
/* Discards a file that was not committed. */
PROFCONV_API void profconv_sink_close(struct profconv_sink *sink);

PROFCONV_API void profconv_sink_write(struct profconv_sink *sink, const void *bytes, size_t size);
PROFCONV_API void profconv_sink_printf(struct profconv_sink *sink, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* For a name from a profile that may reach a terminal: control characters become \xNN. */
PROFCONV_API void profconv_sink_write_printable(struct profconv_sink *sink, const char *text);

/* Completes the output. Nothing may be written afterwards. */
PROFCONV_API struct profconv_error *profconv_sink_commit(struct profconv_sink *sink);

/* What a memory sink holds. */
PROFCONV_API const void *profconv_sink_bytes(const struct profconv_sink *sink, size_t *ret_size);

#endif
