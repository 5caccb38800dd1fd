#include "support/io/output_file.h"

#include "support/io/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

struct pc_output_file {
    int fd;
    off_t written;
    char *path, *folder; /* where the unnamed file goes on commit; NULL when writing in place */
};

PC_DEFINE_OWNER(output_file, struct pc_output_file, pc_output_file_close);

/* Follows symbolic links, dangling ones too, so that the file is replaced and not the link. */
static struct profconv_error *resolve_links(const char *path, struct pc_output_file *file)
{
    PC_TRY(pc_copy_string(path, &file->path));
    for (;;) {
        char target[PATH_MAX];
        pc_free_owned(&file->folder);
        PC_TRY(pc_folder_of(file->path, &file->folder));
        int length = (int)readlink(file->path, target, sizeof target);
        if (length <= 0)
            return NULL;
        pc_free_owned(&file->path);
        PC_TRY(target[0] == '/' ? pc_path(&file->path, "%.*s", length, target)
                                : pc_path(&file->path, "%s/%.*s", file->folder, length, target));
    }
}

static struct profconv_error *open_destination(const char *path, struct pc_output_file *file)
{
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0) {
        file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
        return file->fd < 0 ? pc_error_from_errno(NULL, "write") : NULL;
    }
    struct stat older;
    bool exists = stat(path, &older) == 0;
    if (exists ? access(path, W_OK) != 0 : errno != ENOENT || !*path)
        return pc_error_from_errno(NULL, "write");
    if (exists && (!S_ISREG(older.st_mode) || older.st_nlink == 0)) {
        file->fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
        return file->fd < 0 ? pc_error_from_errno(NULL, "write") : NULL;
    }
    PC_TRY(resolve_links(path, file));
    PC_TRY(pc_open_unnamed_file(file->folder, &file->fd));
    if (exists)
        (void)fchmod(file->fd, older.st_mode & 0777); /* not every file system has modes */
    return NULL;
}

struct profconv_error *pc_output_file_open(const char *path, struct pc_output_file **ret)
{
    PC_OWNED(output_file) struct pc_output_file *file = NULL;
    PC_TRY(pc_new(&file, 1));
    file->fd = -1;
    PC_TRY(open_destination(path, file));
    *ret = pc_take(&file);
    return NULL;
}

void pc_output_file_close(struct pc_output_file *file)
{
    if (!file)
        return;
    pc_close_fd(&file->fd);
    free(file->path);
    free(file->folder);
    free(file);
}

struct profconv_error *pc_output_file_write(void *data, const void *bytes, size_t size)
{
    struct pc_output_file *file = data;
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
    (void)fchmod(to, status.st_mode & 0777);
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

static struct profconv_error *move_into_place(struct pc_output_file *file)
{
    PC_FREED char *temporary = NULL;
    PC_TRY(pc_create_temporary(file->folder, give_name, &file->fd, &temporary));
    if (rename(temporary, file->path) == 0)
        return NULL;
    struct profconv_error *error = pc_error_from_errno(NULL, "replace it");
    unlink(temporary);
    return error;
}

struct profconv_error *pc_output_file_commit(struct pc_output_file *file)
{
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
