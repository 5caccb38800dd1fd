#include "perf_data/records.h"

#include <sys/mman.h>

enum { WORD = 8, BRANCH_SIZE = 3 * WORD, FILE_IDENTITY_SIZE = 24 };

static struct profconv_error *read_task(struct pc_cursor *cursor, int32_t *ret)
{
    uint32_t id = 0;
    PC_TRY(pc_read_u32(cursor, &id));
    *ret = (int32_t)id;
    return NULL;
}

static uint64_t word_at(const uint8_t *bytes, bool big_endian)
{
    return big_endian ? __builtin_bswap64(pc_load_u64(bytes)) : pc_load_u64(bytes);
}

/* perf sees to it that all events have their id at one place. What it makes up itself has id 0, and
 * the layout of the first event. */
struct profconv_error *pc_perf_event_of_sample(const struct pc_perf_header *header,
                                               struct pc_cursor body, size_t *ret)
{
    *ret = 0;
    if (header->events.count == 0)
        return pc_cursor_error(&body, MALFORMED, "damaged: there are samples, but no events");
    uint64_t type = header->events.items[0].sample_type;
    if (header->events.count == 1 || !(type & (PC_PERF_HAS_IDENTIFIER | PC_PERF_HAS_ID)))
        return NULL;
    uint64_t before_id = PC_PERF_HAS_IP | PC_PERF_HAS_TID | PC_PERF_HAS_TIME | PC_PERF_HAS_ADDR;
    uint64_t id = 0;
    if (!(type & PC_PERF_HAS_IDENTIFIER))
        PC_TRY(pc_cursor_skip(&body, pc_perf_size_of(type, before_id)));
    PC_TRY(pc_read_u64(&body, &id));
    const struct pc_map_entry *entry = pc_map_find(&header->event_of_id, id);
    if (!entry && id)
        return pc_cursor_error(&body, MALFORMED, "damaged: no event has the id %" PRIu64, id);
    *ret = entry ? entry->value : 0;
    return NULL;
}

struct profconv_error *pc_perf_time_of_sample(const struct pc_perf_event *event,
                                              struct pc_cursor body, uint64_t *ret)
{
    uint64_t before_time = PC_PERF_HAS_IDENTIFIER | PC_PERF_HAS_IP | PC_PERF_HAS_TID;
    *ret = 0;
    if (!(event->sample_type & PC_PERF_HAS_TIME))
        return NULL;
    PC_TRY(pc_cursor_skip(&body, pc_perf_size_of(event->sample_type, before_time)));
    return pc_read_u64(&body, ret);
}

static struct profconv_error *skip_counter_values(struct pc_cursor *body, uint64_t format)
{
    uint64_t times = pc_perf_size_of(format, PC_PERF_READ_TIME_ENABLED | PC_PERF_READ_TIME_RUNNING);
    uint64_t value_size = WORD + pc_perf_size_of(format, PC_PERF_READ_ID | PC_PERF_READ_LOST);
    uint64_t count = 1;
    if (format & PC_PERF_READ_GROUP)
        PC_TRY(pc_read_u64_count(body, value_size, &count));
    return pc_cursor_skip(body, times + count * value_size);
}

/* The parts of a sample that are lists. */
struct lists {
    const uint8_t *frames, *branches;
    uint64_t frame_count, branch_count;
};

static struct profconv_error *find_lists(const struct pc_perf_event *event, struct pc_cursor *body,
                                         struct lists *lists)
{
    if (event->sample_type & PC_PERF_HAS_READ)
        PC_TRY(skip_counter_values(body, event->read_format));
    if (event->sample_type & PC_PERF_HAS_CALLCHAIN) {
        PC_TRY(pc_read_u64_count(body, WORD, &lists->frame_count));
        PC_TRY(pc_read_bytes(body, lists->frame_count * WORD, &lists->frames));
    }
    if (event->sample_type & PC_PERF_HAS_RAW) {
        uint32_t size = 0;
        PC_TRY(pc_read_u32(body, &size));
        PC_TRY(pc_cursor_skip(body, size));
    }
    if (!(event->sample_type & PC_PERF_HAS_BRANCH_STACK))
        return NULL;
    PC_TRY(pc_read_u64_count(body, BRANCH_SIZE, &lists->branch_count));
    /* The kernel leaves the index out of a sample that has no branch stack at all. */
    if (lists->branch_count && (event->branch_type & PC_PERF_BRANCH_HW_INDEX))
        PC_TRY(pc_cursor_skip(body, WORD));
    return pc_read_bytes(body, lists->branch_count * BRANCH_SIZE, &lists->branches);
}

static struct profconv_error *add_frames(struct pc_draft *draft, struct lists lists,
                                         bool big_endian, struct profconv_sample *sample)
{
    PC_TRY(pc_vector_reserve(&draft->frames, lists.frame_count));
    size_t depth = 0;
    for (size_t i = 0; i < lists.frame_count; i++) {
        uint64_t frame = word_at(lists.frames + i * WORD, big_endian);
        draft->frames.items[draft->frames.count + depth] = frame;
        depth += frame < PC_PERF_FIRST_CONTEXT;
    }
    draft->frames.count += depth;
    sample->stack_depth = (uint32_t)depth;
    return NULL;
}

static struct profconv_error *add_branches(struct pc_draft *draft, struct lists lists,
                                           bool big_endian, struct profconv_sample *sample,
                                           uint64_t *ret_any_flags)
{
    uint64_t any_flags = 0;
    PC_TRY(pc_vector_reserve(&draft->branches, lists.branch_count));
    struct profconv_branch *branches = draft->branches.items + draft->branches.count;
    for (size_t i = 0; i < lists.branch_count; i++) {
        memcpy(&branches[i], lists.branches + i * BRANCH_SIZE, sizeof branches[i]);
        any_flags |= pc_load_u64(lists.branches + i * BRANCH_SIZE + sizeof branches[i]);
    }
    *ret_any_flags = big_endian ? UINT64_MAX : any_flags;
    for (size_t i = 0; big_endian && i < lists.branch_count; i++)
        branches[i] = (struct profconv_branch){__builtin_bswap64(branches[i].from),
                                               __builtin_bswap64(branches[i].to)};
    draft->branches.count += lists.branch_count;
    sample->branch_count = (uint32_t)lists.branch_count;
    return NULL;
}

/* Compilers fill a bit field from its high end on big-endian machines. */
static uint64_t flags_from_big_endian(uint64_t word)
{
    static const uint8_t widths[] = {1, 1, 1, 1, 16, 4, 2, 4, 3, 1};
    uint64_t flags = 0;
    for (unsigned i = 0, position = 0; i < PC_COUNT_OF(widths); position += widths[i++])
        flags |= word << position >> (64 - widths[i]) << position;
    return flags;
}

static uint64_t flags_of_branch(struct lists lists, size_t index, bool big_endian)
{
    uint64_t word =
        word_at(lists.branches + index * BRANCH_SIZE + sizeof(struct profconv_branch), big_endian);
    return big_endian ? flags_from_big_endian(word) : word;
}

static struct profconv_error *add_flags(struct pc_draft *draft, struct lists lists, bool big_endian,
                                        struct profconv_sample_details *details)
{
    PC_TRY(pc_vector_reserve(&draft->branch_flags, lists.branch_count));
    uint64_t *flags = draft->branch_flags.items + draft->branch_flags.count;
    for (size_t i = 0; i < lists.branch_count; i++)
        flags[i] = flags_of_branch(lists, i, big_endian);
    draft->branch_flags.count += lists.branch_count;
    details->branch_flags = flags;
    return NULL;
}

/* Registers, the user's stack, branch counters and all newer fields follow the branch records, so
 * the record's size steps over them. */
struct profconv_error *pc_perf_read_sample(const struct pc_perf_event *event,
                                           struct pc_perf_selection selection,
                                           struct pc_cursor body, struct pc_draft *draft)
{
    uint64_t type = event->sample_type;
    uint64_t unused = PC_PERF_HAS_ADDR | PC_PERF_HAS_ID | PC_PERF_HAS_STREAM_ID | PC_PERF_HAS_CPU;
    struct profconv_sample_details details = {.period = event->period, .event = event->name.bytes};
    struct profconv_sample sample = {.weight = 1, .pid = PROFCONV_ANY_PROCESS};
    struct lists lists = {0};
    PC_TRY(pc_cursor_skip(&body, pc_perf_size_of(type, PC_PERF_HAS_IDENTIFIER)));
    if (type & PC_PERF_HAS_IP)
        PC_TRY(pc_read_u64(&body, &sample.ip));
    if (type & PC_PERF_HAS_TID) {
        PC_TRY(read_task(&body, &sample.pid));
        int32_t tid = 0;
        PC_TRY(read_task(&body, &tid));
        details.tid = tid;
    }
    if (type & PC_PERF_HAS_TIME)
        PC_TRY(pc_read_u64(&body, &details.time));
    PC_TRY(pc_cursor_skip(&body, pc_perf_size_of(type, unused)));
    if (type & PC_PERF_HAS_PERIOD)
        PC_TRY(pc_read_u64(&body, &details.period));
    PC_TRY(find_lists(event, &body, &lists));

    if (selection.stacks && lists.frame_count)
        PC_TRY(add_frames(draft, lists, body.big_endian, &sample));
    if (selection.branches && lists.branch_count) {
        uint64_t any_flags = 0;
        PC_TRY(add_branches(draft, lists, body.big_endian, &sample, &any_flags));
        if (selection.all_flags || (any_flags & PROFCONV_BRANCH_NOT_TAKEN) ||
            PROFCONV_BRANCH_SPECULATION(any_flags) & 1)
            PC_TRY(add_flags(draft, lists, body.big_endian, &details));
    }
    return pc_draft_add(draft, &sample, &details);
}

/* Other records end with some of a sample's fields, the identifier last. */
static uint64_t time_of_record(const struct pc_perf_header *header, struct pc_cursor body)
{
    if (header->events.count == 0 || pc_cursor_left(&body) < WORD)
        return 0;
    const struct pc_perf_event *event = header->events.items;
    if (event->sample_type & PC_PERF_HAS_IDENTIFIER) {
        const struct pc_map_entry *entry =
            pc_map_find(&header->event_of_id, word_at(body.end - WORD, body.big_endian));
        event += entry ? entry->value : 0;
    }
    uint64_t from_end = pc_perf_size_of(event->sample_type,
                                        PC_PERF_HAS_TIME | PC_PERF_HAS_ID | PC_PERF_HAS_STREAM_ID |
                                            PC_PERF_HAS_CPU | PC_PERF_HAS_IDENTIFIER);
    bool has_time = event->marks_all_records && (event->sample_type & PC_PERF_HAS_TIME) &&
                    from_end <= pc_cursor_left(&body);
    return has_time ? word_at(body.end - from_end, body.big_endian) : 0;
}

static struct profconv_error *read_inode(struct pc_cursor identity, struct pc_change *change)
{
    uint32_t major = 0;
    uint32_t minor = 0;
    PC_TRY(pc_read_u32(&identity, &major));
    PC_TRY(pc_read_u32(&identity, &minor));
    change->device = (uint64_t)major << 32 | minor;
    return pc_read_u64(&identity, &change->inode);
}

/* A size, padding and the bytes. */
static struct profconv_error *read_build_id(struct pc_cursor identity, struct pc_change *change)
{
    const uint8_t *bytes = NULL;
    PC_TRY(pc_read_bytes(&identity, FILE_IDENTITY_SIZE, &bytes));
    change->build_id =
        (struct pc_text){(const char *)bytes + FILE_IDENTITY_SIZE - PC_PERF_BUILD_ID_SIZE,
                         pc_min(bytes[0], PC_PERF_BUILD_ID_SIZE)};
    return NULL;
}

static struct profconv_error *read_mapping(struct pc_perf_record *record, struct pc_change *change)
{
    struct pc_cursor *body = &record->body;
    change->kind = PC_CHANGE_MAP;
    change->executable = !(record->misc & PC_PERF_MMAP_IS_DATA);
    PC_TRY(read_task(body, &change->tid));
    PC_TRY(pc_read_u64(body, &change->start));
    PC_TRY(pc_read_u64(body, &change->length));
    PC_TRY(pc_read_u64(body, &change->offset));
    if (record->type == PC_PERF_MMAP2) {
        struct pc_cursor identity;
        uint32_t protection = 0;
        PC_TRY(pc_read_part(body, FILE_IDENTITY_SIZE, &identity));
        PC_TRY(pc_read_u32(body, &protection));
        PC_TRY(pc_cursor_skip(body, sizeof(uint32_t))); /* flags */
        /* Tools that make up mappings may leave the protection 0. */
        change->executable &= protection == 0 || (protection & PROT_EXEC);
        PC_TRY((record->misc & PC_PERF_MMAP_HAS_BUILD_ID ? read_build_id : read_inode)(identity,
                                                                                       change));
    }
    return pc_read_string(body, &change->path);
}

static struct profconv_error *read_fork(struct pc_perf_record *record, struct pc_change *change)
{
    /* perf lists the mappings of a process that was running before it started. */
    change->kind =
        record->misc & PC_PERF_FORK_IS_SYNTHESIZED ? PC_CHANGE_EARLIER_FORK : PC_CHANGE_FORK;
    PC_TRY(read_task(&record->body, &change->parent));
    PC_TRY(read_task(&record->body, &change->tid));
    return read_task(&record->body, &change->parent_thread);
}

static struct profconv_error *read_command(struct pc_perf_record *record, struct pc_change *change)
{
    change->kind = record->misc & PC_PERF_COMM_IS_EXEC ? PC_CHANGE_EXEC : PC_CHANGE_THREAD;
    PC_TRY(read_task(&record->body, &change->tid));
    return pc_read_string(&record->body, &change->command);
}

bool pc_perf_is_change(const struct pc_perf_record *record)
{
    if (record->type == PC_PERF_MMAP || record->type == PC_PERF_MMAP2)
        return !pc_perf_is_of_guest(record);
    return record->type == PC_PERF_COMM || record->type == PC_PERF_FORK;
}

struct profconv_error *pc_perf_read_change(const struct pc_perf_header *header,
                                           struct pc_perf_record record, struct pc_change *ret,
                                           uint64_t *ret_time)
{
    *ret = (struct pc_change){0};
    PC_TRY(read_task(&record.body, &ret->pid));
    if (record.type == PC_PERF_FORK)
        PC_TRY(read_fork(&record, ret));
    else
        PC_TRY((record.type == PC_PERF_COMM ? read_command : read_mapping)(&record, ret));
    *ret_time = time_of_record(header, record.body);
    return NULL;
}
