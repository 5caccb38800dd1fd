#include "support/base/error.h"

#include "support/base/memory.h"
#include "support/io/sink.h"

#include <errno.h>

struct profconv_error {
    enum profconv_error_code code;
    int64_t offset;
    uint64_t line, column;
    const char *file, *cause, *message; /* stored behind the struct */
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

static void put_position(struct profconv_sink *text, const struct profconv_error *parts)
{
    pc_put_printable(text, parts->file, strlen(parts->file));
    if (parts->line)
        pc_printf(text, ":%" PRIu64, parts->line);
    if (parts->column)
        pc_printf(text, ":%" PRIu64, parts->column);
    if (parts->offset >= 0)
        pc_printf(text, ": offset 0x%" PRIx64, (uint64_t)parts->offset);
    pc_put_string(text, ": ");
}

/* Builds an error in one allocation: the struct, the message and the file's name. */
static struct profconv_error *assemble(struct profconv_error parts, size_t cause_length)
{
    struct profconv_sink block = {0};
    pc_put_repeated(&block, 0, sizeof parts);
    if (parts.file)
        put_position(&block, &parts);
    size_t cause_at = block.used;
    pc_put_printable(&block, parts.cause, cause_length);
    pc_put_char(&block, '\0');
    size_t file_at = block.used;
    if (parts.file)
        pc_put(&block, parts.file, strlen(parts.file) + 1);
    if (block.failed) {
        pc_buffer_deinit(&block);
        return pc_out_of_memory();
    }
    parts.message = block.bytes + sizeof parts;
    parts.cause = block.bytes + cause_at;
    parts.file = parts.file ? block.bytes + file_at : NULL;
    return memcpy(block.bytes, &parts, sizeof parts);
}

struct profconv_error *pc_error_from_list(enum profconv_error_code code, const char *format,
                                          va_list arguments)
{
    PC_BUFFER(cause);
    pc_vprintf(&cause, format, arguments);
    if (cause.failed)
        return pc_out_of_memory();
    return assemble((struct profconv_error){.code = code, .offset = -1, .cause = cause.bytes},
                    cause.used);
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

struct profconv_error *pc_error_locate(struct profconv_error *error, const char *file,
                                       int64_t offset, uint64_t line, uint64_t column)
{
    if (error->file || error == &out_of_memory || error->code == PROFCONV_ERROR_CANCELLED)
        return error;
    struct profconv_error parts = {error->code, offset, line, column, file, error->cause, NULL};
    struct profconv_error *located = assemble(parts, strlen(error->cause));
    free(error);
    return located;
}

struct profconv_error *pc_error_copy(const struct profconv_error *error)
{
    return assemble(*error, strlen(error->cause));
}

struct profconv_error *pc_error_from_errno(const char *file, const char *action)
{
    if (errno == ENOMEM)
        return pc_out_of_memory();
    char reason[128];
    return pc_error_in_file(
        pc_error(IO, "cannot %s: %s", action, strerror_r(errno, reason, sizeof reason)), file);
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
