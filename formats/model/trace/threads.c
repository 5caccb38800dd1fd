#include "model/trace/threads.h"

void pc_threads_deinit(struct pc_threads *threads)
{
    pc_thread_table_deinit(&threads->table);
    pc_kept_names_deinit(&threads->names);
    pc_arena_deinit(&threads->arena);
}

struct profconv_error *pc_threads_keep_name(struct pc_threads *threads, struct pc_text name,
                                            const char **ret)
{
    *ret = NULL;
    if (name.length == 0)
        return NULL;
    struct pc_kept_name *entry = pc_kept_names_find(&threads->names, name);
    if (!entry) {
        PC_TRY(pc_arena_copy_text(&threads->arena, name.bytes, name.length, &name.bytes));
        PC_TRY(pc_kept_names_add(&threads->names, name, &entry));
    }
    *ret = entry->key.bytes;
    return NULL;
}

struct pc_thread pc_threads_find(const struct pc_threads *threads, int32_t tid)
{
    const struct pc_thread *thread = pc_thread_table_find(&threads->table, tid);
    return thread ? *thread : (struct pc_thread){0};
}

static struct profconv_error *set_thread(struct pc_threads *threads, int32_t pid, int32_t tid,
                                         const char *command, const struct profconv_process *parent)
{
    struct profconv_process process = {
        .size = sizeof process, .parent = parent, .command = command, .pid = pid};
    struct pc_thread *thread = NULL;
    PC_TRY(pc_thread_table_insert(&threads->table, tid, &thread));
    *thread = (struct pc_thread){.key = tid, .command = command};
    return tid == pid ? pc_arena_copy(&threads->arena, &thread->process, &process, 1) : NULL;
}

static struct profconv_error *start_thread(struct pc_threads *threads,
                                           const struct pc_change *change)
{
    const char *command = pc_threads_find(threads, change->parent_thread).command;
    if (change->parent == change->pid)
        return change->tid == change->pid
                   ? NULL
                   : set_thread(threads, change->pid, change->tid, command, NULL);
    if (!pc_threads_find(threads, change->parent).process)
        PC_TRY(set_thread(threads, change->parent, change->parent, NULL, NULL));
    return set_thread(threads, change->pid, change->tid, command,
                      pc_threads_find(threads, change->parent).process);
}

struct profconv_error *pc_threads_apply(struct pc_threads *threads, const struct pc_change *change)
{
    if (change->kind == PC_CHANGE_FORK || change->kind == PC_CHANGE_EARLIER_FORK)
        return start_thread(threads, change);
    if (change->kind == PC_CHANGE_MAP)
        return NULL;
    const char *command = NULL;
    const struct profconv_process *old = pc_threads_find(threads, change->pid).process;
    PC_TRY(pc_threads_keep_name(threads, change->command, &command));
    return set_thread(threads, change->pid, change->tid, command, old ? old->parent : NULL);
}

void pc_threads_describe(const struct pc_threads *threads, int32_t pid,
                         struct profconv_sample_details *details)
{
    details->process = pc_threads_find(threads, pid).process;
    if (!details->command)
        details->command = pc_threads_find(threads, (int32_t)details->tid).command;
    if (!details->command && details->process)
        details->command = details->process->command;
}
