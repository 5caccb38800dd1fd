/* What the kernel tells of other processes, mostly through /proc. Nothing here calls malloc. */
#ifndef PC_RECORD_PROCESS_H
#define PC_RECORD_PROCESS_H

#include "record/messages.h"

#include <sys/types.h>
#include <time.h>

#define PC_SECOND INT64_C(1000000000)
#define PC_MILLISECOND INT64_C(1000000)

static inline int64_t pc_nanoseconds(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * PC_SECOND + now.tv_nsec;
}

struct pc_thread_id {
    pid_t pid, tid;
};

struct pc_thread_status {
    char state; /* 'R' if it is running, or could be */
    pid_t parent;
    char name[PC_NAME_SIZE];
};

/* False if the thread is gone. */
bool pc_read_thread_status(struct pc_thread_id thread, struct pc_thread_status *ret);

/* Kept open, since opening one takes as long as reading it. Zeroed there are none. */
struct pc_status_files {
    struct pc_status_file {
        pid_t tid;
        int fd;
    } items[256];
};

bool pc_is_running(struct pc_status_files *files, struct pc_thread_id thread);

/* Whether all its threads have ended. */
bool pc_has_ended(pid_t pid);

/* All `size` bytes, or false with errno set. */
bool pc_read_memory(pid_t tid, uint64_t address, void *buffer, size_t size);

/* Visits each stretch of a file that ends with `separator`, which becomes a NUL. False if the file
 * cannot be opened. */
bool pc_visit_fields(const char *path, char separator, void (*visit)(void *data, char *field),
                     void *data);

/* Visits the entries of a folder whose names are numbers. */
void pc_visit_numbered(const char *folder, void (*visit)(void *data, int number), void *data);

struct pc_thread_list {
    size_t count;
    struct pc_thread_id items[1 << 16];
};

static inline void pc_add_thread(struct pc_thread_list *list, struct pc_thread_id thread)
{
    if (list->count < sizeof list->items / sizeof *list->items)
        list->items[list->count++] = thread;
}

/* The threads of a process and of all that descend from it, but for the calling process. */
void pc_list_threads(pid_t root, struct pc_thread_list *list);

/* Zeroed memory that lasts as long as the tracer and costs nothing until it is used, or NULL. */
void *pc_map_zeros(size_t size);

#endif
