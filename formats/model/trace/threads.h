/* The names of a trace's threads, and the ancestry of its processes. */
#ifndef PC_MODEL_TRACE_THREADS_H
#define PC_MODEL_TRACE_THREADS_H

#include "model/trace/change.h"
#include "support/base/arena.h"
#include "support/base/table.h"

static inline uint64_t pc_task_hash(int32_t id)
{
    return pc_hash_u64((uint32_t)id);
}

struct pc_thread {
    int32_t key; /* its tid */
    const char *command;
    const struct profconv_process *process; /* of a main thread */
};
PC_DEFINE_TABLE(pc_thread_table, struct pc_thread, pc_task_hash, PC_SAME_VALUE);

struct pc_kept_name {
    struct pc_text key;
};
PC_DEFINE_TABLE(pc_kept_names, struct pc_kept_name, pc_text_hash, pc_text_equal);

/* Zeroed it is empty. Its names and processes last until pc_threads_deinit. */
struct pc_threads {
    struct pc_thread_table table;
    struct pc_kept_names names;
    struct pc_arena arena;
};

void pc_threads_deinit(struct pc_threads *threads);

/* A lasting copy, which equal names share. It is NULL for an empty name. */
struct profconv_error *pc_threads_keep_name(struct pc_threads *threads, struct pc_text name,
                                            const char **ret);

struct profconv_error *pc_threads_apply(struct pc_threads *threads, const struct pc_change *change);

/* Zeroed if no change has named it. */
struct pc_thread pc_threads_find(const struct pc_threads *threads, int32_t tid);

/* Sets a sample's process, and its command if it has none, as they are now. */
void pc_threads_describe(const struct pc_threads *threads, int32_t pid,
                         struct profconv_sample_details *details);

#endif
