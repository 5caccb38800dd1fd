/* File descriptors and paths. Errors from here name no file; the caller knows which it is. */
#ifndef PC_SUPPORT_IO_FILES_H
#define PC_SUPPORT_IO_FILES_H

#include "support/base/memory.h"

#include <sys/stat.h>
#include <unistd.h>

static inline void pc_close_fd(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

#define PC_CLOSED PC_CLEANUP(pc_close_fd)

/* Like open and dup, but the result is closed on exec and is never 0, 1 or 2. In a process that
 * was started with one of those closed, messages would otherwise be written into the file. */
int pc_open(const char *path, int flags);
int pc_duplicate(int fd);

struct profconv_error *pc_write_fully(int fd, const void *bytes, size_t size);

/* Reads at an offset, all of `capacity` unless the file ends first. */
struct profconv_error *pc_read_fully_at(int fd, uint64_t offset, void *buffer, size_t capacity,
                                        size_t *ret_size);

static inline bool pc_is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Formats a path, to be freed. */
__attribute__((format(printf, 2, 3))) struct profconv_error *pc_path(char **ret, const char *format,
                                                                     ...);
__attribute__((format(printf, 2, 0))) struct profconv_error *
pc_path_from_list(char **ret, const char *format, va_list arguments);

/* The last component. */
const char *pc_base_name(const char *path);

/* The folder that holds `path`, to be freed. */
struct profconv_error *pc_folder_of(const char *path, char **ret);

/* TMPDIR, or else /tmp. */
const char *pc_temporary_folder(void);

/* Creates a file in `folder` that has no name, so that nothing is left however the process ends. */
struct profconv_error *pc_open_unnamed_file(const char *folder, int *ret);

/* Hands `create` an unused name in `folder`, and returns that name, to be freed. `create` returns
 * -1 and sets errno when it fails. */
struct profconv_error *pc_create_temporary(const char *folder,
                                           int (*create)(const char *path, int *fd), int *fd,
                                           char **ret);

/* A `create` that opens a new, empty file. */
int pc_create_empty_file(const char *path, int *fd);

#endif
