/* An interval ends only where a change takes something away. A mapping of free addresses shows from
 * the start of its interval, since no sample can have been there before, and so a process has few
 * spaces however many libraries it loads. */
#include "perf_data/timeline.h"

static const struct pc_perf_moment never = {UINT64_MAX, UINT64_MAX};

static void forget_changes(struct pc_perf_timeline *timeline)
{
    free(pc_take(&timeline->changes.items));
    timeline->changes.count = timeline->changes.capacity = 0;
    pc_arena_deinit(&timeline->texts);
}

void pc_perf_timeline_deinit(struct pc_perf_timeline *timeline)
{
    forget_changes(timeline);
    pc_tasks_deinit(&timeline->tasks);
    free(timeline->spaces.items);
    free(timeline->threads.items);
}

struct profconv_error *pc_perf_timeline_add(struct pc_perf_timeline *timeline,
                                            struct pc_perf_timed_change change)
{
    struct pc_text *path = &change.change.path;
    struct pc_text *id = &change.change.build_id;
    struct pc_text *command = &change.change.command;
    bool changes_space = change.change.kind == PC_CHANGE_MAP || pc_starts_process(&change.change);
    if (!changes_space && !timeline->keeps_threads)
        return NULL;
    timeline->late_changes += changes_space && timeline->has_times &&
                              change.moment.time < timeline->applied_until &&
                              change.change.pid != PROFCONV_KERNEL;
    PC_TRY(pc_arena_copy(&timeline->texts, &path->bytes, path->bytes, path->length));
    PC_TRY(pc_arena_copy(&timeline->texts, &id->bytes, id->bytes, id->length));
    PC_TRY(pc_arena_copy(&timeline->texts, &command->bytes, command->bytes, command->length));
    return pc_vector_push(&timeline->changes, change);
}

static int compare_moments(struct pc_perf_moment a, struct pc_perf_moment b)
{
    return a.time != b.time ? PC_COMPARE(a.time, b.time) : PC_COMPARE(a.record, b.record);
}

/* The kernel's mappings come first, so that every space has them all. */
static int compare_changes(const void *left, const void *right, void *data)
{
    (void)data;
    const struct pc_perf_timed_change *a = left;
    const struct pc_perf_timed_change *b = right;
    int order = PC_COMPARE(a->change.pid != PROFCONV_KERNEL, b->change.pid != PROFCONV_KERNEL);
    return order ? order : compare_moments(a->moment, b->moment);
}

static int compare_intervals(const void *left, const void *right, void *data)
{
    (void)data;
    const struct pc_perf_interval *a = left;
    const struct pc_perf_interval *b = right;
    return a->task != b->task ? PC_COMPARE(a->task, b->task) : compare_moments(a->end, b->end);
}

static struct profconv_error *end_space(struct pc_perf_timeline *timeline, int32_t pid,
                                        struct pc_perf_moment end)
{
    struct pc_perf_interval interval = {.task = pid, .end = end};
    PC_TRY(pc_tasks_space(&timeline->tasks, pid, &interval.space));
    return pc_vector_push(&timeline->spaces, interval);
}

static struct profconv_error *end_thread(struct pc_perf_timeline *timeline, int32_t tid,
                                         struct pc_perf_moment end)
{
    if (!timeline->keeps_threads)
        return NULL;
    struct pc_thread thread = pc_threads_find(&timeline->tasks.threads, tid);
    return pc_vector_push(&timeline->threads, {.task = tid, .end = end, .thread = thread});
}

static void learn_what_is_recorded(struct pc_perf_timeline *timeline,
                                   const struct pc_perf_header *header)
{
    timeline->has_times = timeline->tasks.is_complete = true;
    for (size_t i = 0; i < header->events.count; i++) {
        const struct pc_perf_event *event = &header->events.items[i];
        timeline->has_times &= event->marks_all_records && (event->sample_type & PC_PERF_HAS_TIME);
        timeline->tasks.is_complete &= (event->sample_type & PC_PERF_HAS_TID) != 0;
    }
}

static void drop_open_intervals(pc_perf_intervals *intervals)
{
    size_t kept = 0;
    for (size_t i = 0; i < intervals->count; i++) {
        if (intervals->items[i].end.record != never.record)
            intervals->items[kept++] = intervals->items[i];
    }
    intervals->count = kept;
}

static void sort_intervals(pc_perf_intervals *intervals)
{
    pc_sort(intervals->items, intervals->count, sizeof *intervals->items, compare_intervals, NULL);
}

static struct profconv_error *apply_changes(struct pc_perf_timeline *timeline,
                                            const struct pc_perf_header *header,
                                            struct pc_draft *draft)
{
    struct pc_perf_timed_change *changes = timeline->changes.items;
    for (size_t i = 0; !timeline->has_times && i < timeline->changes.count; i++)
        changes[i].moment.time = 0;
    pc_sort(changes, timeline->changes.count, sizeof *changes, compare_changes, NULL);

    size_t kept = 0;
    for (size_t i = 0; i < timeline->changes.count; i++) {
        struct pc_change *change = &changes[i].change;
        if (changes[i].moment.time > timeline->applied_until) {
            changes[kept++] = changes[i];
            continue;
        }
        if (change->kind == PC_CHANGE_MAP && change->build_id.length == 0)
            change->build_id = pc_perf_build_id_of(header, change->path);
        if (pc_tasks_would_unmap(&timeline->tasks, change))
            PC_TRY(end_space(timeline, change->pid, changes[i].moment));
        if (change->kind != PC_CHANGE_MAP)
            PC_TRY(end_thread(timeline, change->tid, changes[i].moment));
        PC_TRY(pc_draft_apply(draft, &timeline->tasks, change, 0));
    }
    timeline->changes.count = kept;
    if (kept == 0)
        forget_changes(timeline);
    return NULL;
}

struct profconv_error *pc_perf_timeline_advance(struct pc_perf_timeline *timeline,
                                                const struct pc_perf_header *header, uint64_t until,
                                                struct pc_draft *draft)
{
    struct pc_tasks *tasks = &timeline->tasks;
    timeline->applied_until = until;
    learn_what_is_recorded(timeline, header);
    drop_open_intervals(&timeline->spaces);
    drop_open_intervals(&timeline->threads);
    PC_TRY(apply_changes(timeline, header, draft));
    for (size_t i = 0; i < tasks->table.count; i++)
        PC_TRY(end_space(timeline, tasks->table.items[i].key, never));
    for (size_t i = 0; i < tasks->threads.table.count; i++)
        PC_TRY(end_thread(timeline, tasks->threads.table.items[i].key, never));
    sort_intervals(&timeline->spaces);
    sort_intervals(&timeline->threads);
    return pc_tasks_space(tasks, PROFCONV_ANY_PROCESS, &timeline->space_of_others);
}

static const struct pc_perf_interval *find_interval(const struct pc_perf_timeline *timeline,
                                                    const pc_perf_intervals *intervals,
                                                    int32_t task, struct pc_perf_moment moment)
{
    struct pc_perf_interval wanted = {
        .task = task, .end = {timeline->has_times ? moment.time : 0, moment.record}};
    size_t low = 0;
    for (size_t high = intervals->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_intervals(&intervals->items[middle], &wanted, NULL) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low < intervals->count && intervals->items[low].task == task ? &intervals->items[low]
                                                                        : NULL;
}

const struct profconv_address_space *pc_perf_timeline_find(const struct pc_perf_timeline *timeline,
                                                           int32_t pid,
                                                           struct pc_perf_moment moment)
{
    const struct pc_perf_interval *interval =
        find_interval(timeline, &timeline->spaces, pid, moment);
    return interval ? interval->space : timeline->space_of_others;
}

void pc_perf_timeline_describe(const struct pc_perf_timeline *timeline, int32_t pid,
                               struct pc_perf_moment moment,
                               struct profconv_sample_details *details)
{
    const struct pc_perf_interval *leader =
        find_interval(timeline, &timeline->threads, pid, moment);
    const struct pc_perf_interval *own =
        find_interval(timeline, &timeline->threads, (int32_t)details->tid, moment);
    details->process = leader ? leader->thread.process : NULL;
    details->command = own ? own->thread.command : NULL;
    if (!details->command && leader)
        details->command = leader->thread.command;
}
