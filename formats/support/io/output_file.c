#include "support/io/output_file.h"

#include "support/io/files.h"
#include "support/io/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

struct output_file {
    int fd;
    off_t written;
    char *path, *folder; /* where the unnamed file goes on commit; NULL when writing in place */
};

int pc_standard_output_named(const char *path)
{
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    return strcmp(path, "/dev/stderr") == 0 ? STDERR_FILENO : -1;
}

/* N for /dev/fd/N and its other spellings, and otherwise -1. */
static int descriptor_named(const struct output_file *file)
{
    struct pc_text name = pc_text_of(pc_base_name(file->path));
    uint64_t number = 0;
    struct stat folder;
    struct stat descriptors;
    bool is_descriptor = pc_take_decimal(&name, &number) && !name.length && number <= INT_MAX &&
                         stat(file->folder, &folder) == 0 &&
                         stat("/proc/self/fd", &descriptors) == 0 &&
                         pc_is_same_file(&folder, &descriptors);
    return is_descriptor ? (int)number : -1;
}

/* Follows symbolic links, dangling ones too, so that the file is replaced and not the link. It
 * stops at a descriptor of this process, whose file belongs to whoever opened it. */
static struct profconv_error *resolve_links(const char *path, struct output_file *file,
                                            int *ret_descriptor)
{
    PC_TRY(pc_copy_string(path, &file->path));
    for (;;) {
        char target[PATH_MAX];
        pc_free_owned(&file->folder);
        PC_TRY(pc_folder_of(file->path, &file->folder));
        *ret_descriptor = descriptor_named(file);
        int length = (int)readlink(file->path, target, sizeof target);
        if (length <= 0 || *ret_descriptor >= 0)
            return NULL;
        pc_free_owned(&file->path);
        PC_TRY(target[0] == '/' ? pc_path(&file->path, "%.*s", length, target)
                                : pc_path(&file->path, "%s/%.*s", file->folder, length, target));
    }
}

/* Not every file system has modes and owners, and only root can give a file away. */
static void copy_access(int fd, const struct stat *from)
{
    mode_t mode = from->st_mode & 0777;
    /* What the old group was allowed must not pass to another. */
    if (fchown(fd, (uid_t)-1, from->st_gid) != 0)
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    (void)fchmod(fd, mode);
    (void)!fchown(fd, from->st_uid, (gid_t)-1);
}

static struct profconv_error *write_in_place(struct output_file *file, int fd)
{
    file->fd = fd;
    struct profconv_error *error = fd < 0 ? pc_error_from_errno(NULL, "write") : NULL;
    pc_free_owned(&file->path);
    return error;
}

static struct profconv_error *open_destination(const char *path, struct output_file *file)
{
    int descriptor = pc_standard_output_named(path);
    if (descriptor >= 0)
        return write_in_place(file, pc_duplicate(descriptor));
    struct stat older;
    bool exists = stat(path, &older) == 0;
    if (!exists && (errno != ENOENT || !*path))
        return pc_error_from_errno(NULL, "write");
    PC_TRY(resolve_links(path, file, &descriptor));
    /* A file in memory is opened anew, so that its owner can read it from the start. */
    bool is_unnamed = exists && older.st_nlink == 0 && descriptor > STDERR_FILENO;
    if (descriptor >= 0 && !is_unnamed)
        return write_in_place(file, pc_duplicate(descriptor));
    if (exists && (!S_ISREG(older.st_mode) || older.st_nlink == 0))
        return write_in_place(file, pc_open(path, O_WRONLY | O_TRUNC));
    if (exists && access(path, W_OK) != 0)
        return pc_error_from_errno(NULL, "write");
    PC_TRY(pc_open_unnamed_file(file->folder, &file->fd));
    if (exists)
        copy_access(file->fd, &older);
    return NULL;
}

static void close_file(void *data)
{
    struct output_file *file = data;
    pc_close_fd(&file->fd);
    free(file->path);
    free(file->folder);
    free(file);
}

static struct profconv_error *write_file(void *data, const void *bytes, size_t size)
{
    struct output_file *file = data;
    /* Allotting the blocks at once spares ext4 its accounts for each. Not every file system can. */
    if (file->path && size >= 64 << 10)
        (void)fallocate(file->fd, FALLOC_FL_KEEP_SIZE, file->written, (off_t)size);
    file->written += (off_t)size;
    return pc_write_fully(file->fd, bytes, size);
}

static int copy_to_new_file(const char *path, int from)
{
    struct stat status;
    int to = -1;
    if (fstat(from, &status) != 0 || pc_create_empty_file(path, &to) < 0)
        return -1;
    copy_access(to, &status);
    off_t done = 0;
    while (done < status.st_size && sendfile(to, from, &done, (size_t)(status.st_size - done)) > 0)
        continue;
    if (close(to) == 0 && done == status.st_size)
        return 0;
    int cause = errno;
    unlink(path);
    errno = cause;
    return -1;
}

/* Only a file from O_TMPFILE can be linked, and only where /proc is mounted. */
// NOLINTNEXTLINE(readability-non-const-parameter): pc_create_temporary fixes the signature
static int give_name(const char *path, int *fd)
{
    char handle[32];
    (void)snprintf(handle, sizeof handle, "/proc/self/fd/%d", *fd);
    if (linkat(AT_FDCWD, handle, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0)
        return 0;
    return copy_to_new_file(path, *fd);
}

static struct profconv_error *move_into_place(struct output_file *file)
{
    PC_FREED char *temporary = NULL;
    PC_TRY(pc_create_temporary(file->folder, give_name, &file->fd, &temporary));
    if (rename(temporary, file->path) == 0)
        return NULL;
    struct profconv_error *error = pc_error_from_errno(NULL, "replace it");
    unlink(temporary);
    return error;
}

static struct profconv_error *commit_file(void *data)
{
    struct output_file *file = data;
    if (!file->path)
        return NULL;
    /* An interrupt between naming and renaming would leave the temporary name behind. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    struct profconv_error *error = move_into_place(file);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

struct profconv_error *profconv_sink_open_file(const char *path, struct profconv_sink **ret)
{
    PC_OWNED(sink) struct profconv_sink *sink = NULL;
    struct output_file *file = NULL;
    const char *name = strcmp(path, "-") == 0 ? "standard output" : path;
    PC_TRY(profconv_sink_open_callback(name, write_file, NULL, &sink));
    PC_TRY(pc_new(&file, 1));
    file->fd = -1;
    sink->data = file;
    sink->commit = commit_file;
    sink->close = close_file;
    PC_TRY(pc_error_in_file(open_destination(path, file), name));
    *ret = pc_take(&sink);
    return NULL;
}
