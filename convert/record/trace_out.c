#include "record/trace_out.h"

#include "support/base/table.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

/* How long a list is trusted in what cannot be checked: generated code, frames that seem to be in
 * no code, and a file that took the place of another with the same path, address and size. */
#define LIST_LIFETIME (250 * PC_MILLISECOND)

enum { MOST_ANCESTORS = 32 };

/* The line reads "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH". */
static void add_mapping(void *data, char *line)
{
    struct pc_mapping_list *list = data;
    struct pc_code_mapping mapping = {.start = strtoull(line, &line, 16)};
    mapping.end = strtoull(line + (*line == '-'), &line, 16);
    if (strlen(line) < strlen(" r-xp 0 0:0 0") || line[3] != 'x')
        return;
    mapping.offset = strtoull(line + strlen(" r-xp"), &line, 16);
    mapping.device = strtoull(line, &line, 16) << 32;
    mapping.device |= strtoull(line + (*line == ':'), &line, 16);
    mapping.inode = strtoull(line, &line, 10);
    line += strspn(line, " ");
    const char *path = *line ? line : "//anon";
    size_t size = strlen(path) + 1;
    if (list->count == PC_COUNT_OF(list->items) || size > sizeof list->paths - list->paths_used)
        return;
    mapping.path = (uint32_t)list->paths_used;
    mapping.path_hash = pc_hash_bytes(path, size - 1);
    memcpy(list->paths + list->paths_used, path, size);
    list->paths_used += size;
    list->items[list->count++] = mapping;
}

static struct pc_code_mapping *find_mapping(struct pc_mapping_list *list, uint64_t address)
{
    if (!list)
        return NULL;
    size_t low = 0;
    for (size_t high = list->count; low < high;) {
        size_t middle = (low + high) / 2;
        struct pc_code_mapping *mapping = &list->items[middle];
        if (address < mapping->start)
            high = middle;
        else if (address >= mapping->end)
            low = middle + 1;
        else
            return mapping;
    }
    return NULL;
}

static struct pc_known_process *find_process(struct pc_trace_out *out, pid_t pid)
{
    for (size_t i = 0; i < PC_COUNT_OF(out->processes); i++) {
        if (out->processes[i].pid == pid)
            return &out->processes[i];
    }
    return NULL;
}

static struct pc_known_process *replace_oldest_process(struct pc_trace_out *out, pid_t pid)
{
    struct pc_known_process *oldest = out->processes;
    for (size_t i = 1; i < PC_COUNT_OF(out->processes); i++)
        oldest = out->processes[i].used_at < oldest->used_at ? &out->processes[i] : oldest;
    *oldest =
        (struct pc_known_process){.pid = pid, .used_at = out->now, .mappings = oldest->mappings};
    return oldest;
}

/* Tells of the process if it is new or has another name, and first of its ancestors. */
static struct pc_known_process *introduce(struct pc_trace_out *out, pid_t pid, int ancestors)
{
    struct pc_thread_status status;
    struct pc_known_process *process = find_process(out, pid);
    if (!pc_read_thread_status((struct pc_thread_id){pid, pid}, &status))
        return process;
    if (process && strcmp(process->status.name, status.name) == 0)
        return process;

    struct pc_message message = {.type = PC_MESSAGE_PROCESS, .pid = pid, .tid = pid};
    bool has_parent = pid != out->root && status.parent > 1 && status.parent != getpid();
    bool is_new = !process || process->status.parent != status.parent;
    if (is_new && has_parent && ancestors && introduce(out, status.parent, ancestors - 1))
        message.process.parent = status.parent;
    memcpy(message.process.name, status.name, sizeof status.name);
    if (!pc_outbox_put(&out->outbox, message, NULL, 0))
        return NULL;
    process = find_process(out, pid);
    process = process ? process : replace_oldest_process(out, pid);
    process->status = status;
    process->read_at = 0;
    if (process->mappings)
        process->mappings->count = 0;
    return process;
}

static bool is_same_mapping(const struct pc_code_mapping *a, const struct pc_code_mapping *b)
{
    return a->start == b->start && a->end == b->end && a->offset == b->offset &&
           a->inode == b->inode && a->path_hash == b->path_hash;
}

/* A process that is gone keeps the mappings that it had. */
static void read_mappings(struct pc_trace_out *out, struct pc_known_process *process, pid_t tid)
{
    process->read_at = out->now;
    out->spare = out->spare ? out->spare : pc_map_zeros(sizeof *out->spare);
    if (!out->spare)
        return;
    char path[32];
    struct pc_mapping_list *list = out->spare;
    list->count = list->paths_used = 0;
    (void)snprintf(path, sizeof path, "/proc/%d/maps", tid);
    if (!pc_visit_fields(path, '\n', add_mapping, list) || !list->count)
        return;
    for (size_t i = 0; i < list->count; i++) {
        struct pc_code_mapping *mapping = &list->items[i];
        const struct pc_code_mapping *old = find_mapping(process->mappings, mapping->start);
        mapping->is_sent = old && old->is_sent && is_same_mapping(old, mapping);
        mapping->checked_at = out->now;
    }
    out->spare = process->mappings;
    process->mappings = list;
}

/* Far cheaper than reading the list: the link exists only while just this range maps a file. */
static bool is_still_mapped(pid_t tid, const struct pc_code_mapping *mapping)
{
    char path[80];
    char target[PATH_MAX];
    if (!mapping->inode)
        return true;
    (void)snprintf(path, sizeof path, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid,
                   mapping->start, mapping->end);
    ssize_t length = readlink(path, target, sizeof target);
    return length > 0 && pc_hash_bytes(target, (size_t)length) == mapping->path_hash;
}

static bool send_mapping(struct pc_trace_out *out, const struct pc_known_process *process,
                         struct pc_code_mapping *mapping)
{
    if (!mapping || mapping->is_sent)
        return true;
    const char *path = process->mappings->paths + mapping->path;
    struct pc_message message = {.type = PC_MESSAGE_MAPPING,
                                 .pid = process->pid,
                                 .mapping = {mapping->start, mapping->end - mapping->start,
                                             mapping->offset, mapping->device, mapping->inode}};
    mapping->is_sent = pc_outbox_put(&out->outbox, message, path, strlen(path) + 1);
    return mapping->is_sent;
}

enum coverage { SENT, UNMAPPED, OUTDATED };

static enum coverage send_mapping_of(struct pc_trace_out *out, struct pc_known_process *process,
                                     pid_t tid, uint64_t address)
{
    struct pc_code_mapping *mapping = find_mapping(process->mappings, address);
    if (!mapping)
        return UNMAPPED;
    if (mapping->checked_at != out->now && !is_still_mapped(tid, mapping))
        return OUTDATED;
    mapping->checked_at = out->now;
    /* Code that was copied to huge pages is known by what is left of its file on either side. */
    bool is_sent =
        mapping->is_sent ||
        (send_mapping(out, process, find_mapping(process->mappings, mapping->start - 1)) &&
         send_mapping(out, process, mapping) &&
         send_mapping(out, process, find_mapping(process->mappings, mapping->end)));
    return is_sent ? SENT : UNMAPPED;
}

/* False if the sample does not fit the list. */
static bool send_mappings(struct pc_trace_out *out, struct pc_known_process *process,
                          const struct pc_taken_sample *sample, uint32_t *ret_depth)
{
    pid_t tid = sample->thread.tid;
    if (send_mapping_of(out, process, tid, sample->ip) != SENT)
        return false;
    for (size_t i = 0; i < sample->branch_count; i++) {
        if (send_mapping_of(out, process, tid, sample->branches[i].from) != SENT ||
            send_mapping_of(out, process, tid, sample->branches[i].to) != SENT)
            return false;
    }
    for (*ret_depth = 0; *ret_depth < sample->stack_depth; ++*ret_depth) {
        enum coverage coverage = send_mapping_of(out, process, tid, sample->stack[*ret_depth]);
        if (coverage != SENT)
            return coverage == UNMAPPED;
    }
    return true;
}

bool pc_send_sample(struct pc_trace_out *out, const struct pc_taken_sample *sample)
{
    uint32_t depth = 0;
    struct pc_known_process *process = find_process(out, sample->thread.pid);
    if (!process || out->now - process->read_at > LIST_LIFETIME ||
        !send_mappings(out, process, sample, &depth)) {
        if (process && process->read_at == out->now)
            return false;
        process = introduce(out, sample->thread.pid, MOST_ANCESTORS);
        if (!process)
            return false;
        read_mappings(out, process, sample->thread.tid);
        if (!send_mappings(out, process, sample, &depth))
            return false;
    }
    process->used_at = out->now;

    uint64_t words[PC_MAX_FRAMES + 2 * PC_SAMPLE_BRANCHES];
    size_t count = depth;
    memcpy(words, sample->stack, depth * sizeof *words);
    for (size_t i = sample->branch_count; i--;) {
        words[count++] = sample->branches[i].from;
        words[count++] = sample->branches[i].to;
    }
    struct pc_message message = {
        .type = PC_MESSAGE_SAMPLE,
        .pid = sample->thread.pid,
        .tid = sample->thread.tid,
        .sample = {(uint64_t)out->now, sample->ip, depth, sample->branch_count}};
    return pc_outbox_put(&out->outbox, message, words, count * sizeof *words);
}
