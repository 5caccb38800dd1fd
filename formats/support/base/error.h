/* Making errors and passing them up. */
#ifndef PC_SUPPORT_BASE_ERROR_H
#define PC_SUPPORT_BASE_ERROR_H

#include <profconv/error.h>
#include <stdarg.h>
#include <stdbool.h>

/* Returns the expression's error, if it has one. Scope guards free what the function holds. */
#define PC_TRY(...)                                                                                \
    do {                                                                                           \
        struct profconv_error *pc_failure = (__VA_ARGS__);                                         \
        if (__builtin_expect(pc_failure != NULL, 0))                                               \
            return pc_failure;                                                                     \
    } while (0)

/* pc_error(MALFORMED, "name index %u exceeds the table of %u; the remedy", index, count) */
#define pc_error(code, ...) profconv_error_create(PROFCONV_ERROR_##code, __VA_ARGS__)

__attribute__((returns_nonnull, cold)) struct profconv_error *pc_out_of_memory(void);

__attribute__((returns_nonnull, cold, format(printf, 2, 0))) struct profconv_error *
pc_error_from_list(enum profconv_error_code code, const char *format, va_list arguments);

/* "FILE: cannot ACTION: reason", from errno. */
__attribute__((returns_nonnull, cold)) struct profconv_error *
pc_error_from_errno(const char *file, const char *action);

__attribute__((returns_nonnull, cold)) struct profconv_error *
pc_error_locate(struct profconv_error *error, const char *file, int64_t offset, uint64_t line,
                uint64_t column);

/* Puts words before the cause, as in "unit %u: ". It passes NULL through. */
__attribute__((format(printf, 2, 3))) struct profconv_error *
pc_error_prefix(struct profconv_error *error, const char *format, ...);

/* For an error that is kept, and told to everyone who asks. */
__attribute__((returns_nonnull, cold)) struct profconv_error *
pc_error_copy(const struct profconv_error *error);

static inline bool pc_is_out_of_memory(const struct profconv_error *error)
{
    return error && profconv_error_code(error) == PROFCONV_ERROR_MEMORY;
}

/* Drops any error but a lack of memory, for work that is optional or whose faults will come up
 * again if they matter. */
static inline struct profconv_error *pc_unless_incidental(struct profconv_error *error)
{
    if (pc_is_out_of_memory(error))
        return error;
    profconv_error_destroy(error);
    return NULL;
}

/* These say where an error arose, unless it already names a file. They pass NULL through. */

static inline struct profconv_error *pc_error_in_file(struct profconv_error *error,
                                                      const char *file)
{
    return error ? pc_error_locate(error, file, -1, 0, 0) : NULL;
}

static inline struct profconv_error *pc_error_at_offset(struct profconv_error *error,
                                                        const char *file, uint64_t offset)
{
    return error ? pc_error_locate(error, file, (int64_t)offset, 0, 0) : NULL;
}

static inline struct profconv_error *
pc_error_at_line(struct profconv_error *error, const char *file, uint64_t line, uint64_t column)
{
    return error ? pc_error_locate(error, file, -1, line, column) : NULL;
}

/* The length for quoting input with "%.*s", so that a long line cannot flood a message. */
static inline int pc_quoted_length(size_t length)
{
    return length < 80 ? (int)length : 80;
}

#endif
