#include "support/io/source_text.h"

#include "support/base/limits.h"
#include "support/io/files.h"

#include <fcntl.h>

/* `*fixed` is the length of what no ".." can remove. */
static void put_components(struct profconv_sink *buffer, size_t start, size_t *fixed,
                           struct pc_text path)
{
    while (path.length && !buffer->failed) {
        const char *slash = memchr(path.bytes, '/', path.length);
        struct pc_text name = slash ? pc_text_between(path.bytes, slash) : path;
        path = pc_text_from(path, name.length + (slash != NULL));
        bool is_up = pc_text_is(name, "..");
        bool is_at_root = buffer->used == start + 1 && buffer->bytes[start] == '/';
        if (name.length == 0 || pc_text_is(name, ".") || (is_up && is_at_root))
            continue;
        if (is_up && buffer->used > *fixed) {
            do
                buffer->used--;
            while (buffer->used > *fixed && buffer->bytes[buffer->used] != '/');
            continue;
        }
        if (buffer->used > start && !is_at_root)
            pc_put_char(buffer, '/');
        pc_put_text(buffer, name);
        if (is_up)
            *fixed = buffer->used;
    }
}

void pc_put_plain_path(struct profconv_sink *buffer, struct pc_text folder, struct pc_text path)
{
    size_t start = buffer->used;
    if (pc_text_starts_with(path, "/"))
        folder = pc_text_of("/");
    if (pc_text_starts_with(folder, "/"))
        pc_put_char(buffer, '/');
    size_t fixed = buffer->used;
    put_components(buffer, start, &fixed, folder);
    put_components(buffer, start, &fixed, path);
}

void pc_source_text_deinit(struct pc_source_text *text)
{
    free(text->bytes.items);
    free(text->lines.items);
}

/* The path comes from a binary, and so could name a pipe or a device. */
static struct profconv_error *read_bytes(struct pc_source_text *text, const char *path)
{
    PC_CLOSED int fd = pc_open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return pc_error_from_errno(NULL, "open");
    if (!S_ISREG(status.st_mode) || (uint64_t)status.st_size > PC_MAX_HELD_SIZE)
        return pc_error(IO, "not a file of source text");
    PC_TRY(pc_vector_reserve(&text->bytes, (size_t)status.st_size));
    return pc_read_fully_at(fd, 0, text->bytes.items, (size_t)status.st_size, &text->bytes.count);
}

struct profconv_error *pc_source_text_load(struct pc_source_text *text, const char *path)
{
    text->bytes.count = text->lines.count = 0;
    return pc_error_in_file(read_bytes(text, path), path);
}

struct profconv_error *pc_source_text_read(struct pc_source_text *text, const char *path)
{
    PC_TRY(pc_source_text_load(text, path));
    struct pc_text rest = {text->bytes.items, text->bytes.count};
    for (struct pc_text line; pc_take_line(&rest, &line);)
        PC_TRY(pc_vector_push(&text->lines, line));
    return NULL;
}
