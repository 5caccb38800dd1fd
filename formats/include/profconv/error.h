/* Errors are owned values that carry a file, a position, a cause and a remedy. */
#ifndef PROFCONV_ERROR_H
#define PROFCONV_ERROR_H

#include <profconv/base.h>

struct profconv_error;

enum profconv_error_code {
    PROFCONV_ERROR_MEMORY = 1, /* memory or file descriptors ran out */
    PROFCONV_ERROR_IO,
    PROFCONV_ERROR_USAGE,       /* the call or its options are wrong, whatever the input */
    PROFCONV_ERROR_MALFORMED,   /* the input is damaged or cut short */
    PROFCONV_ERROR_UNSUPPORTED, /* sound input, but of a format or version that cannot serve */
    PROFCONV_ERROR_LIMIT,       /* the input is past a documented limit */
    PROFCONV_ERROR_MISMATCH,    /* two inputs do not belong together */
    PROFCONV_ERROR_EMPTY,       /* the result would hold nothing */
    PROFCONV_ERROR_CANCELLED,
};

/* For formats and callbacks of one's own. What follows the first "; " in `format` is the remedy.
 * Never NULL: out of memory, it returns that error. */
PROFCONV_API struct profconv_error *profconv_error_create(enum profconv_error_code code,
                                                          const char *format, ...)
    __attribute__((format(printf, 2, 3), returns_nonnull));
PROFCONV_API void profconv_error_destroy(struct profconv_error *error);

PROFCONV_API enum profconv_error_code profconv_error_code(const struct profconv_error *error);

/* One line without control characters, such as
 * "a.prof: offset 0x1c4: name index 912 exceeds the table of 40". Like warnings, it names an option
 * by its struct and field in backticks, such as `session.force` for `force` in struct
 * profconv_session_options. */
PROFCONV_API const char *profconv_error_message(const struct profconv_error *error);

/* The parts of the message. The remedy and the file are NULL, and the offset -1, where there is
 * none. Lines and columns count from 1, with 0 for none. */
PROFCONV_API const char *profconv_error_cause(const struct profconv_error *error);
PROFCONV_API const char *profconv_error_remedy(const struct profconv_error *error);
PROFCONV_API const char *profconv_error_file(const struct profconv_error *error);
PROFCONV_API int64_t profconv_error_offset(const struct profconv_error *error);
PROFCONV_API uint64_t profconv_error_line(const struct profconv_error *error);
PROFCONV_API uint64_t profconv_error_column(const struct profconv_error *error);

/* The one of `words` that a mistyped word was most likely meant to be, or NULL if none is close. */
PROFCONV_API const char *profconv_suggest(const char *typed, const char *const *words,
                                          size_t count);

#endif
