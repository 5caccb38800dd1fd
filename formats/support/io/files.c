#include "support/io/files.h"

#include "support/io/sink.h"

#include <errno.h>
#include <fcntl.h>

int pc_duplicate(int fd)
{
    return fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

int pc_open(const char *path, int flags)
{
    int fd = open(path, flags | O_CLOEXEC | O_NOCTTY, 0666);
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    int moved = pc_duplicate(fd);
    int cause = errno;
    close(fd);
    if (moved < 0 && (flags & O_EXCL))
        unlink(path);
    errno = cause;
    return moved;
}

struct profconv_error *pc_write_fully(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return pc_error_from_errno(NULL, "write");
        done += written < 0 ? 0 : (size_t)written;
    }
    return NULL;
}

struct profconv_error *pc_read_fully_at(int fd, uint64_t offset, void *buffer, size_t capacity,
                                        size_t *ret_size)
{
    size_t done = 0;
    while (done < capacity && offset <= INT64_MAX - capacity) {
        ssize_t got = pread(fd, (char *)buffer + done, capacity - done, (off_t)(offset + done));
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return pc_error_from_errno(NULL, "read");
        done += got < 0 ? 0 : (size_t)got;
    }
    *ret_size = done;
    return NULL;
}

struct profconv_error *pc_path_from_list(char **ret, const char *format, va_list arguments)
{
    PC_BUFFER(path);
    pc_vprintf(&path, format, arguments);
    pc_put_char(&path, '\0');
    PC_TRY(pc_sink_check(&path));
    *ret = pc_take(&path.bytes);
    return NULL;
}

struct profconv_error *pc_path(char **ret, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct profconv_error *error = pc_path_from_list(ret, format, arguments);
    va_end(arguments);
    return error;
}

const char *pc_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

struct profconv_error *pc_folder_of(const char *path, char **ret)
{
    int length = (int)(pc_base_name(path) - path);
    return length ? pc_path(ret, "%.*s", length - (length > 1), path) : pc_copy_string(".", ret);
}

int pc_create_empty_file(const char *path, int *fd)
{
    *fd = pc_open(path, O_RDWR | O_CREAT | O_EXCL);
    return *fd;
}

struct profconv_error *pc_create_temporary(const char *folder,
                                           int (*create)(const char *path, int *fd), int *fd,
                                           char **ret)
{
    for (unsigned attempt = 0;; attempt++) {
        PC_FREED char *path = NULL;
        PC_TRY(pc_path(&path, "%s/.profconv-%d-%u", folder, (int)getpid(), attempt));
        if (create(path, fd) >= 0) {
            *ret = pc_take(&path);
            return NULL;
        }
        if (errno != EEXIST)
            return pc_error_from_errno(NULL, "create a file in its folder");
    }
}

const char *pc_temporary_folder(void)
{
    const char *folder = secure_getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

struct profconv_error *pc_open_unnamed_file(const char *folder, int *ret)
{
    *ret = pc_open(folder, O_RDWR | O_TMPFILE);
    if (*ret >= 0)
        return NULL;
    /* NFS and some other file systems lack O_TMPFILE. */
    PC_FREED char *path = NULL;
    PC_TRY(pc_create_temporary(folder, pc_create_empty_file, ret, &path));
    unlink(path);
    return NULL;
}
