#include "model/trace/tasks.h"

/* Callers may make files of their own, which have no room for details. One of these is known by
 * where its path lies, and then by `self`. */
struct file_record {
    struct profconv_mapped_file file;
    const struct file_record *self;
    struct profconv_file_details details;
    char path[];
};

const struct profconv_file_details *
profconv_mapped_file_details(const struct profconv_mapped_file *file)
{
    static const struct profconv_file_details none = {.size = sizeof none};
    if ((uintptr_t)file->path != (uintptr_t)file + offsetof(struct file_record, path))
        return &none;
    const struct file_record *record = (const struct file_record *)file;
    return record->self == record ? &record->details : &none;
}

void pc_tasks_deinit(struct pc_tasks *tasks)
{
    pc_threads_deinit(&tasks->threads);
    pc_task_table_deinit(&tasks->table);
    pc_files_deinit(&tasks->files);
    pc_mappings_deinit(&tasks->mappings);
    pc_arena_deinit(&tasks->store.arena);
}

struct pc_change pc_change_of_mapping(const struct profconv_mapping *mapping)
{
    const struct profconv_file_details *details = profconv_mapped_file_details(mapping->file);
    return (struct pc_change){
        .kind = PC_CHANGE_MAP,
        .pid = mapping->pid,
        .tid = mapping->tid,
        .start = mapping->start,
        .length = mapping->length,
        .offset = mapping->offset,
        .device = details->device,
        .inode = details->inode,
        .path = pc_text_of(mapping->file->path),
        .build_id = {(const char *)mapping->file->build_id, mapping->file->build_id_size},
        .executable = mapping->executable,
    };
}

static struct pc_text without_deleted_mark(struct pc_text reported)
{
    static const char mark[] = " (deleted)";
    if (pc_text_ends_with(reported, mark))
        reported.length -= strlen(mark);
    return reported;
}

static struct profconv_error *intern_file(struct pc_tasks *tasks, struct pc_file_key key,
                                          const struct profconv_mapped_file **ret)
{
    struct pc_file_entry *entry = pc_files_find(&tasks->files, key);
    if (!entry) {
        struct pc_arena *arena = &tasks->store.arena;
        uint64_t *words = NULL;
        PC_TRY(pc_arena_new(arena, &words,
                            (sizeof(struct file_record) + key.path.length) / sizeof *words + 1));
        struct file_record *record = (struct file_record *)words;
        memcpy(record->path, key.path.bytes, key.path.length);
        key.path.bytes = record->path;
        PC_TRY(pc_arena_copy(arena, &key.build_id.bytes, key.build_id.bytes, key.build_id.length));
        record->self = record;
        record->details =
            (struct profconv_file_details){sizeof record->details, key.device, key.inode};
        record->file = (struct profconv_mapped_file){
            .path = key.path.bytes,
            .build_id = (const uint8_t *)key.build_id.bytes,
            .build_id_size = (uint32_t)key.build_id.length,
            .index = (uint32_t)tasks->files.count,
        };
        PC_TRY(pc_files_add(&tasks->files, key, &entry));
        entry->file = &record->file;
    }
    *ret = entry->file;
    return NULL;
}

static struct profconv_error *intern_mapping(struct pc_tasks *tasks,
                                             const struct profconv_mapping *mapping,
                                             const struct profconv_mapping **ret)
{
    struct pc_mapping_entry *entry = pc_mappings_find(&tasks->mappings, mapping);
    if (!entry) {
        const struct profconv_mapping *copy = NULL;
        PC_TRY(pc_arena_copy(&tasks->store.arena, &copy, mapping, 1));
        PC_TRY(pc_mappings_add(&tasks->mappings, copy, &entry));
    }
    *ret = entry->key;
    return NULL;
}

static struct profconv_error *intern_change(struct pc_tasks *tasks, const struct pc_change *change,
                                            const struct profconv_mapping **ret)
{
    struct profconv_mapping mapping = {
        .start = change->start,
        .length = change->length,
        .offset = change->offset,
        .pid = change->pid,
        .tid = change->tid,
        /* perf leaves the protection of the kernel's mappings blank. */
        .executable = change->executable || change->pid == PROFCONV_KERNEL,
    };
    struct pc_file_key file = {without_deleted_mark(change->path), change->build_id, change->device,
                               change->inode};
    PC_TRY(intern_file(tasks, file, &mapping.file));
    return intern_mapping(tasks, &mapping, ret);
}

static struct pc_task *find_process(const struct pc_tasks *tasks, int32_t pid)
{
    struct pc_task *task = pc_task_table_find(&tasks->table, pid);
    return task && task->pid == pid ? task : NULL;
}

static struct pc_space_builder *space_of(struct pc_tasks *tasks, int32_t pid)
{
    struct pc_task *process = find_process(tasks, pid);
    if (process)
        return &process->space;
    return tasks->is_complete ? &tasks->none : &tasks->all;
}

static struct profconv_error *set_task(struct pc_tasks *tasks, struct pc_task task)
{
    struct pc_task *entry = NULL;
    PC_TRY(pc_task_table_insert(&tasks->table, task.key, &entry));
    *entry = task;
    return NULL;
}

static struct profconv_error *start_process(struct pc_tasks *tasks, int32_t pid,
                                            struct pc_space_builder *inherited)
{
    return set_task(tasks, (struct pc_task){pid, pid, pc_space_fork(inherited)});
}

static struct profconv_error *map_for_process(struct pc_tasks *tasks,
                                              const struct profconv_mapping *mapping)
{
    if (mapping->pid != PROFCONV_ANY_PROCESS) {
        if (!find_process(tasks, mapping->pid))
            PC_TRY(start_process(tasks, mapping->pid, space_of(tasks, mapping->pid)));
        PC_TRY(pc_space_map(&tasks->store, space_of(tasks, mapping->pid), mapping));
    }
    return tasks->is_complete ? NULL : pc_space_map(&tasks->store, &tasks->all, mapping);
}

static struct profconv_error *map(struct pc_tasks *tasks, const struct profconv_mapping *mapping)
{
    if (!mapping->executable || mapping->length == 0)
        return NULL;
    if (mapping->pid == PROFCONV_KERNEL)
        return pc_space_map(&tasks->store, &tasks->kernel, mapping);
    if (pc_is_copy_of_code(space_of(tasks, mapping->pid), mapping))
        return NULL;
    PC_TRY(map_for_process(tasks, mapping));
    /* The copy may be made of several mappings. */
    struct profconv_mapping code;
    while (pc_fills_hole_in_code(space_of(tasks, mapping->pid), mapping, &code)) {
        PC_TRY(intern_mapping(tasks, &code, &mapping));
        PC_TRY(map_for_process(tasks, mapping));
    }
    return NULL;
}

struct profconv_error *pc_tasks_apply(struct pc_tasks *tasks, const struct pc_change *change,
                                      const struct profconv_mapping **ret)
{
    *ret = NULL;
    if (!tasks->is_complete && change->pid >= 0 && change->tid > 0 && change->tid != change->pid)
        PC_TRY(set_task(tasks, (struct pc_task){.key = change->tid, .pid = change->pid}));
    if (change->kind == PC_CHANGE_MAP) {
        PC_TRY(intern_change(tasks, change, ret));
        return map(tasks, *ret);
    }
    PC_TRY(pc_threads_apply(&tasks->threads, change));
    if (!pc_starts_process(change))
        return NULL;
    return start_process(tasks, change->pid,
                         change->kind == PC_CHANGE_EXEC ? &tasks->none
                                                        : space_of(tasks, change->parent));
}

bool pc_tasks_would_unmap(const struct pc_tasks *tasks, const struct pc_change *change)
{
    if (change->kind != PC_CHANGE_MAP)
        return pc_starts_process(change);
    const struct pc_task *process = find_process(tasks, change->pid);
    return process && change->executable &&
           pc_space_overlaps(&process->space, change->start, change->length);
}

int32_t pc_tasks_process_of(const struct pc_tasks *tasks, int32_t tid)
{
    const struct pc_task *task = pc_task_table_find(&tasks->table, tid);
    return task ? task->pid : PROFCONV_ANY_PROCESS;
}

struct profconv_error *pc_tasks_space(struct pc_tasks *tasks, int32_t pid,
                                      const struct profconv_address_space **ret)
{
    return pc_space_snapshot(&tasks->store, space_of(tasks, pid), &tasks->kernel, ret);
}
