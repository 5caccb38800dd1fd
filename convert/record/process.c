#include "record/process.h"

#include "support/base/memory.h"
#include "support/io/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum { PATH_SIZE = 64 };

static int open_status(struct pc_thread_id thread)
{
    char path[PATH_SIZE];
    (void)snprintf(path, sizeof path, "/proc/%d/task/%d/stat", thread.pid, thread.tid);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* The file reads "TID (NAME) STATE PARENT ...", where NAME may hold anything. */
static bool read_status(int fd, struct pc_thread_status *ret)
{
    char text[128];
    ssize_t size = fd < 0 ? 0 : pread(fd, text, sizeof text - 1, 0);
    text[size > 0 ? size : 0] = '\0';
    const char *name = strchr(text, '(');
    const char *end = strrchr(text, ')');
    if (!name || !end || strlen(end) < strlen(") R 1"))
        return false;
    *ret = (struct pc_thread_status){.state = end[2], .parent = (pid_t)strtol(end + 3, NULL, 10)};
    memcpy(ret->name, name + 1, pc_min((size_t)(end - name - 1), sizeof ret->name - 1));
    return true;
}

bool pc_read_thread_status(struct pc_thread_id thread, struct pc_thread_status *ret)
{
    PC_CLOSED int fd = open_status(thread);
    return read_status(fd, ret);
}

bool pc_is_running(struct pc_status_files *files, struct pc_thread_id thread)
{
    struct pc_thread_status status;
    struct pc_status_file *file = &files->items[(size_t)thread.tid % PC_COUNT_OF(files->items)];
    if (file->tid == thread.tid && read_status(file->fd, &status))
        return status.state == 'R';
    if (file->tid)
        pc_close_fd(&file->fd);
    *file = (struct pc_status_file){thread.tid, open_status(thread)};
    return read_status(file->fd, &status) && status.state == 'R';
}

bool pc_has_ended(pid_t pid)
{
    struct pc_thread_status status;
    if (!pc_read_thread_status((struct pc_thread_id){pid, pid}, &status))
        return true;
    /* The first thread may end before the others. The folder has two links, and one a thread. */
    char path[PATH_SIZE];
    struct stat folder;
    (void)snprintf(path, sizeof path, "/proc/%d/task", pid);
    return status.state == 'Z' && (stat(path, &folder) != 0 || folder.st_nlink <= 3);
}

bool pc_read_memory(pid_t tid, uint64_t address, void *buffer, size_t size)
{
    struct iovec ours = {buffer, size};
    struct iovec theirs = {(void *)address, size}; // NOLINT(performance-no-int-to-ptr)
    return process_vm_readv(tid, &ours, 1, &theirs, 1, 0) == (ssize_t)size;
}

bool pc_visit_fields(const char *path, char separator, void (*visit)(void *data, char *field),
                     void *data)
{
    char text[2 * PATH_MAX];
    PC_CLOSED int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    size_t used = 0;
    for (ssize_t size = 0; (size = read(fd, text + used, sizeof text - used)) > 0;) {
        char *field = text;
        const char *end = text + used + size;
        for (char *next = NULL; (next = memchr(field, separator, (size_t)(end - field)));
             field = next + 1) {
            *next = '\0';
            visit(data, field);
        }
        used = (size_t)(end - field) % sizeof text; /* a field that fills it is dropped */
        memmove(text, field, used);
    }
    return true;
}

void pc_visit_numbered(const char *folder, void (*visit)(void *data, int number), void *data)
{
    _Alignas(struct dirent) char entries[4096];
    PC_CLOSED int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (long size = 0;
         fd >= 0 && (size = syscall(SYS_getdents64, fd, entries, sizeof entries)) > 0;) {
        for (long at = 0; at < size;) {
            const struct dirent *entry = (const void *)(entries + at);
            if (entry->d_name[0] != '.')
                visit(data, (int)strtol(entry->d_name, NULL, 10));
            at += entry->d_reclen;
        }
    }
}

struct listing {
    struct pc_thread_list *list;
    pid_t root, self;
    pid_t process; /* whose threads are being added */
};

static void add_thread(void *data, int tid)
{
    struct listing *listing = data;
    pc_add_thread(listing->list, (struct pc_thread_id){listing->process, tid});
}

static void add_process(struct listing *listing, pid_t pid)
{
    char path[PATH_SIZE];
    (void)snprintf(path, sizeof path, "/proc/%d/task", pid);
    listing->process = pid;
    pc_visit_numbered(path, add_thread, listing);
}

static void add_child(void *data, char *number)
{
    struct listing *listing = data;
    pid_t pid = (pid_t)strtol(number, NULL, 10);
    if (pid != listing->self && pid != listing->root)
        add_process(listing, pid);
}

static void add_children(struct listing *listing, struct pc_thread_id thread)
{
    char path[PATH_SIZE];
    (void)snprintf(path, sizeof path, "/proc/%d/task/%d/children", thread.pid, thread.tid);
    pc_visit_fields(path, ' ', add_child, listing);
}

void pc_list_threads(pid_t root, struct pc_thread_list *list)
{
    struct listing listing = {list, root, .self = getpid()};
    list->count = 0;
    add_process(&listing, root);
    /* The tracer adopts the orphans of a program that it started. */
    add_children(&listing, (struct pc_thread_id){listing.self, listing.self});
    for (size_t i = 0; i < list->count; i++)
        add_children(&listing, list->items[i]);
}

void *pc_map_zeros(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    (void)madvise(memory, size, MADV_NOHUGEPAGE);
    return memory;
}
