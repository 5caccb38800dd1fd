/* A period ends only where a change takes something away. A mapping of free addresses shows from
 * the start of its period, since no sample can have been there before, and so a process has few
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
    free(timeline->periods.items);
}

struct profconv_error *pc_perf_timeline_add(struct pc_perf_timeline *timeline,
                                            struct pc_perf_timed_change change)
{
    struct pc_text *path = &change.change.path;
    struct pc_text *id = &change.change.build_id;
    if (change.change.kind == PC_CHANGE_FORK && change.change.parent == change.change.pid)
        return NULL;
    timeline->late_changes += timeline->has_times && change.moment.time < timeline->applied_until &&
                              change.change.pid != PROFCONV_KERNEL;
    PC_TRY(pc_arena_copy(&timeline->texts, &path->bytes, path->bytes, path->length));
    PC_TRY(pc_arena_copy(&timeline->texts, &id->bytes, id->bytes, id->length));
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

static int compare_periods(const void *left, const void *right, void *data)
{
    (void)data;
    const struct pc_perf_period *a = left;
    const struct pc_perf_period *b = right;
    return a->pid != b->pid ? PC_COMPARE(a->pid, b->pid) : compare_moments(a->end, b->end);
}

static struct profconv_error *end_period(struct pc_perf_timeline *timeline, int32_t pid,
                                         struct pc_perf_moment end)
{
    struct pc_perf_period period = {.pid = pid, .end = end};
    PC_TRY(pc_tasks_space(&timeline->tasks, pid, &period.space));
    return pc_vector_push(&timeline->periods, period);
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

static void drop_open_periods(struct pc_perf_timeline *timeline)
{
    struct pc_perf_period *periods = timeline->periods.items;
    size_t kept = 0;
    for (size_t i = 0; i < timeline->periods.count; i++) {
        if (periods[i].end.record != never.record)
            periods[kept++] = periods[i];
    }
    timeline->periods.count = kept;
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
            PC_TRY(end_period(timeline, change->pid, changes[i].moment));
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
    drop_open_periods(timeline);
    PC_TRY(apply_changes(timeline, header, draft));
    for (size_t i = 0; i < tasks->table.count; i++)
        PC_TRY(end_period(timeline, tasks->table.items[i].key, never));
    pc_sort(timeline->periods.items, timeline->periods.count, sizeof *timeline->periods.items,
            compare_periods, NULL);
    return pc_tasks_space(tasks, PROFCONV_ANY_PROCESS, &timeline->space_of_others);
}

const struct profconv_address_space *pc_perf_timeline_find(const struct pc_perf_timeline *timeline,
                                                           int32_t pid,
                                                           struct pc_perf_moment moment)
{
    const struct pc_perf_period *periods = timeline->periods.items;
    struct pc_perf_period wanted = {.pid = pid,
                                    .end = {timeline->has_times ? moment.time : 0, moment.record}};
    size_t low = 0;
    for (size_t high = timeline->periods.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_periods(&periods[middle], &wanted, NULL) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    bool is_known = low < timeline->periods.count && periods[low].pid == pid;
    return is_known ? periods[low].space : timeline->space_of_others;
}
