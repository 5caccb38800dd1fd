#include "support/io/raw_input.h"

#include "support/base/numbers.h"
#include "support/io/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

struct profconv_error *pc_raw_input_open_file(const char *path, struct pc_raw_input *ret)
{
    ret->fd = strcmp(path, "-") == 0 ? pc_duplicate(STDIN_FILENO) : pc_open(path, O_RDONLY);
    struct stat status;
    if (ret->fd < 0 || fstat(ret->fd, &status) != 0)
        return pc_error_from_errno(NULL, "open");
    /* Files under /proc claim to be empty, and standard input may have been read in part. */
    ret->is_stream =
        !S_ISREG(status.st_mode) || status.st_size == 0 || lseek(ret->fd, 0, SEEK_CUR) != 0;
    ret->size = ret->is_stream ? 0 : (uint64_t)status.st_size;
    return NULL;
}

void pc_raw_input_close(struct pc_raw_input *input)
{
    pc_close_fd(&input->fd);
}

struct profconv_error *pc_raw_input_read_at(const struct pc_raw_input *input, uint64_t offset,
                                            void *buffer, size_t capacity, size_t *ret_size)
{
    size_t expected = pc_min(capacity, pc_saturating_subtract(input->size, offset));
    *ret_size = expected;
    if (expected == 0)
        return NULL;
    if (input->memory) {
        memcpy(buffer, input->memory + offset, expected);
        return NULL;
    }
    PC_TRY(pc_read_fully_at(input->fd, offset, buffer, expected, ret_size));
    if (*ret_size < expected)
        return pc_error(IO, "the file was truncated while it was being read; run again when "
                            "nothing else is writing it");
    return NULL;
}

static struct profconv_error *read_stream(int fd, void *buffer, size_t capacity, size_t *ret_size)
{
    for (;;) {
        ssize_t got = read(fd, buffer, capacity);
        if (got >= 0) {
            *ret_size = (size_t)got;
            return NULL;
        }
        if (errno != EINTR)
            return pc_error_from_errno(NULL, "read");
    }
}

struct profconv_error *pc_raw_input_read(struct pc_raw_input *input, void *buffer, size_t capacity,
                                         size_t *ret_size)
{
    if (input->read)
        PC_TRY(input->read(input->data, buffer, capacity, ret_size));
    else if (input->is_stream)
        PC_TRY(read_stream(input->fd, buffer, capacity, ret_size));
    else
        PC_TRY(pc_raw_input_read_at(input, input->position, buffer, capacity, ret_size));
    input->position += *ret_size;
    return NULL;
}
