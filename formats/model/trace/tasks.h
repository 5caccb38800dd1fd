/* The processes and threads of a trace, and what each has mapped. */
#ifndef PC_MODEL_TRACE_TASKS_H
#define PC_MODEL_TRACE_TASKS_H

#include "model/trace/moved_code.h"
#include "model/trace/threads.h"

struct pc_file_key {
    struct pc_text path, build_id;
    uint64_t device, inode;
};

static inline uint64_t pc_file_key_hash(struct pc_file_key key)
{
    return pc_text_hash(key.path) ^ (key.build_id.length ? pc_text_hash(key.build_id) : 0) ^
           pc_hash_pair(key.device, key.inode);
}

static inline bool pc_file_key_equal(struct pc_file_key a, struct pc_file_key b)
{
    return pc_text_equal(a.path, b.path) && pc_text_equal(a.build_id, b.build_id) &&
           a.device == b.device && a.inode == b.inode;
}

struct pc_file_entry {
    struct pc_file_key key;
    const struct profconv_mapped_file *file;
};
PC_DEFINE_TABLE(pc_files, struct pc_file_entry, pc_file_key_hash, pc_file_key_equal);

static inline uint64_t pc_mapping_hash(const struct profconv_mapping *mapping)
{
    uint64_t task = (uint64_t)mapping->pid << 32 | (uint32_t)mapping->tid;
    return pc_hash_pair(pc_hash_pair(mapping->start, mapping->length),
                        pc_hash_pair(pc_hash_pair(task, mapping->offset), mapping->file->index));
}

static inline bool pc_mapping_equal(const struct profconv_mapping *a,
                                    const struct profconv_mapping *b)
{
    return a->file == b->file && a->start == b->start && a->length == b->length &&
           a->offset == b->offset && a->pid == b->pid && a->tid == b->tid &&
           a->executable == b->executable;
}

struct pc_mapping_entry {
    const struct profconv_mapping *key;
};
PC_DEFINE_TABLE(pc_mappings, struct pc_mapping_entry, pc_mapping_hash, pc_mapping_equal);

struct pc_task {
    int32_t key; /* its tid */
    int32_t pid;
    struct pc_space_builder space; /* of a process, where the two are equal */
};
PC_DEFINE_TABLE(pc_task_table, struct pc_task, pc_task_hash, PC_SAME_VALUE);

/* Zeroed it is empty. Its spaces, mappings and files last until pc_tasks_deinit. */
struct pc_tasks {
    /* The trace records every fork and tells each sample's process. Otherwise threads are
     * tracked too, and a process of unknown origin is taken to have inherited `all`. */
    bool is_complete;

    struct pc_space_builder kernel;
    struct pc_space_builder all; /* what any process has mapped; not kept if `is_complete` */
    struct pc_space_builder none;
    struct pc_task_table table;
    struct pc_threads threads;
    struct pc_files files;
    struct pc_mappings mappings; /* a repeated one is stored once, and changes no space */
    struct pc_space_store store;
};

void pc_tasks_deinit(struct pc_tasks *tasks);

/* *ret is the mapping that was made, or NULL for another kind of change. */
struct profconv_error *pc_tasks_apply(struct pc_tasks *tasks, const struct pc_change *change,
                                      const struct profconv_mapping **ret);

/* Whether the change would take something away from its process, recorded or not. */
bool pc_tasks_would_unmap(const struct pc_tasks *tasks, const struct pc_change *change);

/* The process of a thread, or PROFCONV_ANY_PROCESS if no change has named it. */
int32_t pc_tasks_process_of(const struct pc_tasks *tasks, int32_t tid);

/* The space that a sample of this process sees now. */
struct profconv_error *pc_tasks_space(struct pc_tasks *tasks, int32_t pid,
                                      const struct profconv_address_space **ret);

/* The change that would make this mapping. */
struct pc_change pc_change_of_mapping(const struct profconv_mapping *mapping);

/* perf's path for the kernel. In a mapping, the symbol whose address was recorded follows it. */
#define PC_KERNEL_PATH "[kernel.kallsyms]"

/* That symbol, or NULL for any other file. */
static inline const char *pc_kernel_anchor(const char *path)
{
    struct pc_text rest = pc_text_of(path);
    return pc_take_prefix(&rest, PC_KERNEL_PATH) ? rest.bytes : NULL;
}

#endif
