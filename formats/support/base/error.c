#include "support/base/error.h"

#include "support/base/numbers.h"
#include "support/base/printable.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define BEFORE_REMEDY "; "

struct profconv_error {
    enum profconv_error_code code;
    int64_t offset;
    uint64_t line, column;
    const char *file, *cause, *remedy, *message; /* stored behind the struct */
};

static const struct profconv_error out_of_memory = {
    .code = PROFCONV_ERROR_MEMORY,
    .offset = -1,
    .cause = "out of memory",
    .message = "out of memory",
};

struct profconv_error *pc_out_of_memory(void)
{
    return pc_unconst(&out_of_memory);
}

struct position {
    char text[96];
};

/* What stands between the file and the cause. A precision of 0 prints nothing for 0. */
static struct position position_of(const struct profconv_error *parts)
{
    struct position position = {""};
    if (!parts->file)
        return position;
    char offset[32] = "";
    if (parts->offset >= 0)
        (void)snprintf(offset, sizeof offset, ": offset 0x%" PRIx64, (uint64_t)parts->offset);
    (void)snprintf(position.text, sizeof position.text,
                   "%s%.0" PRIu64 "%s%.0" PRIu64 "%s: ", parts->line ? ":" : "", parts->line,
                   parts->column ? ":" : "", parts->column, offset);
    return position;
}

/* Joins those of the strings that are not NULL. Returns the size with the final NUL. */
static size_t join_escaped(const char *const *strings, size_t count, char *joined)
{
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        if (strings[i])
            used += pc_escape(strings[i], strlen(strings[i]), joined ? joined + used : NULL);
    }
    if (joined)
        joined[used] = '\0';
    return used + 1;
}

/* Builds an error in one allocation: the struct, the message, the cause and the file's name. */
static struct profconv_error *assemble(struct profconv_error parts, const char *prefix)
{
    enum { CAUSE = 2, CAUSE_COUNT = 2, COUNT = 6 };
    struct position position = position_of(&parts);
    const char *const strings[COUNT] = {
        parts.file,  position.text, prefix, parts.cause, parts.remedy ? BEFORE_REMEDY : NULL,
        parts.remedy};
    size_t message_size = join_escaped(strings, COUNT, NULL);
    size_t cause_size = join_escaped(strings + CAUSE, CAUSE_COUNT, NULL);
    size_t file_size = parts.file ? strlen(parts.file) + 1 : 0;
    struct profconv_error *error = malloc(sizeof parts + message_size + cause_size + file_size);
    if (!error)
        return pc_out_of_memory();

    char *message = (char *)(error + 1);
    char *cause = message + join_escaped(strings, COUNT, message);
    char *file = cause + join_escaped(strings + CAUSE, CAUSE_COUNT, cause);
    *error = parts;
    error->message = message;
    error->cause = cause;
    error->remedy = parts.remedy ? cause - join_escaped(&parts.remedy, 1, NULL) : NULL;
    error->file = parts.file ? memcpy(file, parts.file, file_size) : NULL;
    return error;
}

/* NULL when memory runs out. */
__attribute__((format(printf, 1, 0))) static char *formatted(const char *format, va_list arguments)
{
    int length = pc_vformat(NULL, 0, format, arguments);
    char *text = length < 0 ? NULL : malloc((size_t)length + 1);
    if (text)
        pc_vformat(text, (size_t)length + 1, format, arguments);
    return text;
}

/* Of the text that the format gives before `end`; negative when memory runs out. The format is cut,
 * and not the text, which may quote any input. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
static int length_up_to(const char *format, const char *end, va_list arguments)
{
    char *start = strndup(format, (size_t)(end - format));
    int length = start ? pc_vformat(NULL, 0, start, arguments) : -1;
    free(start);
    return length;
}
#pragma GCC diagnostic pop

struct profconv_error *pc_error_from_list(enum profconv_error_code code, const char *format,
                                          va_list arguments)
{
    const char *separator = strstr(format, BEFORE_REMEDY);
    int cause_length = separator ? length_up_to(format, separator, arguments) : -1;
    char *text = separator && cause_length < 0 ? NULL : formatted(format, arguments);
    if (!text)
        return pc_out_of_memory();
    struct profconv_error parts = {.code = code, .offset = -1, .cause = text};
    if (separator) {
        text[cause_length] = '\0';
        parts.remedy = text + cause_length + strlen(BEFORE_REMEDY);
    }
    struct profconv_error *error = assemble(parts, NULL);
    free(text);
    return error;
}

struct profconv_error *profconv_error_create(enum profconv_error_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct profconv_error *error = pc_error_from_list(code, format, arguments);
    va_end(arguments);
    return error;
}

void profconv_error_destroy(struct profconv_error *error)
{
    if (error != &out_of_memory)
        free(error);
}

static bool is_about_no_input(const struct profconv_error *error)
{
    return error == &out_of_memory || error->code == PROFCONV_ERROR_CANCELLED;
}

struct profconv_error *pc_error_locate(struct profconv_error *error, const char *file,
                                       int64_t offset, uint64_t line, uint64_t column)
{
    if (error->file || is_about_no_input(error))
        return error;
    struct profconv_error parts = {error->code, offset,       line,          column,
                                   file,        error->cause, error->remedy, NULL};
    struct profconv_error *located = assemble(parts, NULL);
    free(error);
    return located;
}

struct profconv_error *pc_error_prefix(struct profconv_error *error, const char *format, ...)
{
    if (!error || is_about_no_input(error))
        return error;
    va_list arguments;
    va_start(arguments, format);
    char *prefix = formatted(format, arguments);
    va_end(arguments);
    struct profconv_error *longer = prefix ? assemble(*error, prefix) : pc_out_of_memory();
    free(prefix);
    free(error);
    return longer;
}

struct profconv_error *pc_error_copy(const struct profconv_error *error)
{
    return assemble(*error, NULL);
}

struct profconv_error *pc_error_from_errno(const char *file, const char *action)
{
    if (errno == ENOMEM)
        return pc_out_of_memory();
    /* This is no fault of the file, which must not be passed over as a bad one is. */
    bool lacks_descriptors = errno == EMFILE || errno == ENFILE;
    /* glibc and musl disagree on strerror_r. Both keep the texts of known errors in constants. */
    const char *reason = strerror(errno); // NOLINT(concurrency-mt-unsafe)
    return pc_error_in_file(
        lacks_descriptors
            ? pc_error(MEMORY,
                       "cannot %s: %s; raise the limit (ulimit -n), or lower `session.threads`",
                       action, reason)
            : pc_error(IO, "cannot %s: %s", action, reason),
        file);
}

enum profconv_error_code profconv_error_code(const struct profconv_error *error)
{
    return error->code;
}

const char *profconv_error_message(const struct profconv_error *error)
{
    return error->message;
}

const char *profconv_error_cause(const struct profconv_error *error)
{
    return error->cause;
}

const char *profconv_error_remedy(const struct profconv_error *error)
{
    return error->remedy;
}

const char *profconv_error_file(const struct profconv_error *error)
{
    return error->file;
}

int64_t profconv_error_offset(const struct profconv_error *error)
{
    return error->offset;
}

uint64_t profconv_error_line(const struct profconv_error *error)
{
    return error->line;
}

uint64_t profconv_error_column(const struct profconv_error *error)
{
    return error->column;
}
