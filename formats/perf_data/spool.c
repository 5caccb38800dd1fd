#include "perf_data/spool.h"

#include "model/trace/tasks.h"
#include "perf_data/layout.h"
#include "support/base/session.h"
#include "support/io/files.h"

#include <inttypes.h>
#include <sys/mman.h>

enum {
    WORD = 8,
    SECTION_SIZE = 2 * WORD,
    ATTR_SIZE = 80, /* up to the type of branches */
    SOFTWARE_EVENT = 1,
    EXCLUDES_KERNEL = 1 << 5,
    NAME_ALIGNMENT = 64,
    COPY_SIZE = 256 << 10,

    ALWAYS_PRESENT = PC_PERF_HAS_IDENTIFIER | PC_PERF_HAS_IP | PC_PERF_HAS_TID,
    OPTIONAL_WORDS =
        PC_PERF_HAS_TIME | PC_PERF_HAS_PERIOD | PC_PERF_HAS_CALLCHAIN | PC_PERF_HAS_BRANCH_STACK,

    /* A weight is written as so many samples, which must not let a small file fill the disk. */
    MOST_GROWTH = 1000,
    LEAST_ALLOWED_SIZE = 16 << 20,
};

struct record_header {
    uint32_t type;
    uint16_t misc, size;
};

/* In the spool, a sample goes on with its frames, its number of branches, and those. */
struct spooled_sample {
    struct record_header header;
    uint64_t weight;
    uint64_t id, ip;
    int32_t pid, tid;
    uint64_t time, period, frame_count;
};

static struct profconv_error *write_to_file(void *fd, const void *bytes, size_t size)
{
    return pc_write_fully(*(int *)fd, bytes, size);
}

struct profconv_error *pc_perf_spool_init(struct pc_perf_spool *spool)
{
    const char *folder = pc_temporary_folder();
    spool->fd = -1;
    PC_TRY(pc_error_in_file(pc_open_unnamed_file(folder, &spool->fd), folder));
    return profconv_sink_open_callback(folder, write_to_file, &spool->fd, &spool->records);
}

void pc_perf_spool_deinit(struct pc_perf_spool *spool)
{
    profconv_sink_close(spool->records);
    pc_close_fd(&spool->fd);
    pc_buffer_deinit(&spool->body);
    pc_spooled_events_deinit(&spool->events);
    pc_spooled_files_deinit(&spool->files);
    pc_arena_deinit(&spool->arena);
}

static size_t padded_size(struct pc_text text, size_t alignment)
{
    return (text.length / alignment + 1) * alignment;
}

static void put_padded(struct profconv_sink *sink, struct pc_text text, size_t alignment)
{
    pc_put_text(sink, text);
    pc_put_repeated(sink, '\0', padded_size(text, alignment) - text.length);
}

static struct profconv_error *put_record(struct profconv_sink *sink, uint32_t type, unsigned misc,
                                         struct profconv_sink *body)
{
    size_t size = sizeof(struct record_header) + body->used;
    if (size > PC_PERF_LONGEST_RECORD)
        return pc_error(LIMIT, "a sample or a name is too long for perf.data, whose records hold "
                               "64 KB; write perfscript instead");
    pc_put(sink, &(struct record_header){type, (uint16_t)misc, (uint16_t)size},
           sizeof(struct record_header));
    pc_put_buffer(sink, body);
    body->used = 0;
    return pc_sink_check(sink);
}

static struct profconv_error *end_record(struct pc_perf_spool *spool, uint32_t type, unsigned misc)
{
    pc_add_count(&spool->data_size, sizeof(struct record_header) + spool->body.used);
    return put_record(spool->records, type, misc, &spool->body);
}

static void put_build_id(struct profconv_sink *sink, struct pc_text id)
{
    pc_put_text(sink, id);
    pc_put_repeated(sink, '\0', PC_PERF_BUILD_ID_SIZE - id.length);
}

/* The header lists one build ID for each path, which every release of perf reads. Returns false for
 * a second file of the same path. */
static struct profconv_error *list_file(struct pc_perf_spool *spool, struct pc_spooled_file file,
                                        bool *ret_is_listed)
{
    if (pc_text_starts_with(file.key, PC_KERNEL_PATH))
        file.key = pc_text_of(PC_KERNEL_PATH);
    struct pc_spooled_file *entry = pc_spooled_files_find(&spool->files, file.key);
    *ret_is_listed = !entry || pc_text_equal(entry->build_id, file.build_id);
    if (entry)
        return NULL;
    PC_TRY(pc_arena_copy_text(&spool->arena, file.key.bytes, file.key.length, &file.key.bytes));
    PC_TRY(pc_arena_copy(&spool->arena, &file.build_id.bytes, file.build_id.bytes,
                         file.build_id.length));
    PC_TRY(pc_spooled_files_add(&spool->files, file.key, &entry));
    *entry = file;
    return NULL;
}

static struct profconv_error *add_mapping(struct pc_perf_spool *spool,
                                          const struct pc_change *change)
{
    struct profconv_sink *body = &spool->body;
    uint16_t mode = change->pid == PROFCONV_KERNEL ? PC_PERF_MODE_KERNEL : PC_PERF_MODE_USER;
    struct pc_text id = {change->build_id.bytes,
                         pc_min(change->build_id.length, PC_PERF_BUILD_ID_SIZE)};
    bool is_listed = false;
    PC_TRY(list_file(spool, (struct pc_spooled_file){change->path, id, mode}, &is_listed));
    pc_put_u32(body, (uint32_t)change->tid);
    pc_put(body, (uint64_t[]){change->start, change->length, change->offset}, 3 * WORD);
    if (is_listed) {
        pc_put_u32(body, (uint32_t)(change->device >> 32));
        pc_put_u32(body, (uint32_t)change->device);
        pc_put(body, (uint64_t[]){change->inode, 0}, 2 * WORD);
    } else {
        pc_put_u32(body, (uint32_t)id.length);
        put_build_id(body, id);
    }
    pc_put_u32(body, PROT_READ | (change->executable ? PROT_EXEC : 0));
    pc_put_u32(body, MAP_PRIVATE);
    put_padded(body, change->path, WORD);
    return end_record(spool, PC_PERF_MMAP2,
                      mode | (is_listed ? 0U : PC_PERF_MMAP_HAS_BUILD_ID) |
                          (change->executable ? 0U : PC_PERF_MMAP_IS_DATA));
}

struct profconv_error *pc_perf_spool_change(struct pc_perf_spool *spool,
                                            const struct pc_change *change)
{
    struct profconv_sink *body = &spool->body;
    pc_put_u32(body, (uint32_t)change->pid);
    if (change->kind == PC_CHANGE_MAP)
        return add_mapping(spool, change);
    if (change->kind == PC_CHANGE_FORK) {
        pc_put(body, (int32_t[]){change->parent, change->tid, change->parent_thread},
               3 * sizeof(int32_t));
        pc_put_u64(body, 0); /* the time */
        return end_record(spool, PC_PERF_FORK, 0);
    }
    pc_put_u32(body, (uint32_t)change->tid);
    put_padded(body, change->command, WORD);
    return end_record(spool, PC_PERF_COMM,
                      change->kind == PC_CHANGE_EXEC ? PC_PERF_COMM_IS_EXEC : 0);
}

struct profconv_error *pc_perf_spool_lost(struct pc_perf_spool *spool, uint64_t samples)
{
    pc_put_u64(&spool->body, samples);
    return end_record(spool, PC_PERF_LOST_SAMPLES, 0);
}

static bool is_in_kernel(uint64_t address)
{
    return address >> 63;
}

static void put_call_chain(struct profconv_sink *body, const struct profconv_sample *sample)
{
    size_t start = body->used;
    pc_put_u64(body, 0);
    for (size_t i = 0; i < sample->stack_depth; i++) {
        bool in_kernel = is_in_kernel(sample->stack[i]);
        if (i == 0 || in_kernel != is_in_kernel(sample->stack[i - 1]))
            pc_put_u64(body, in_kernel ? PC_PERF_KERNEL_CONTEXT : PC_PERF_USER_CONTEXT);
        pc_put_u64(body, sample->stack[i]);
    }
    pc_buffer_patch_u64(body, start, (body->used - start) / WORD - 1);
}

static struct profconv_error *find_event(struct pc_perf_spool *spool, const char *name,
                                         struct pc_spooled_event **ret)
{
    struct pc_text key = pc_text_of(name ? name : "unknown");
    *ret = pc_spooled_events_find(&spool->events, key);
    if (*ret)
        return NULL;
    PC_TRY(pc_arena_copy_text(&spool->arena, key.bytes, key.length, &key.bytes));
    PC_TRY(pc_spooled_events_add(&spool->events, key, ret));
    (*ret)->sample_type = ALWAYS_PRESENT;
    return NULL;
}

struct profconv_error *pc_perf_spool_sample(struct pc_perf_spool *spool,
                                            const struct profconv_sample *sample,
                                            const struct profconv_sample_details *details)
{
    struct profconv_sink *body = &spool->body;
    struct pc_spooled_event *event = NULL;
    PC_TRY(find_event(spool, details->event, &event));
    event->sample_type |= (details->time ? PC_PERF_HAS_TIME : 0U) |
                          (details->period ? PC_PERF_HAS_PERIOD : 0U) |
                          (sample->stack_depth ? PC_PERF_HAS_CALLCHAIN : 0U) |
                          (sample->branch_count ? PC_PERF_HAS_BRANCH_STACK : 0U);
    pc_add_count(&event->samples, sample->weight);

    uint64_t id = (uint64_t)(event - spool->events.items) + 1;
    uint64_t ip = sample->ip || !sample->stack_depth ? sample->ip : sample->stack[0];
    event->is_in_kernel |= is_in_kernel(ip);
    pc_put(body, (uint64_t[]){sample->weight, id, ip}, 3 * WORD);
    pc_put(body, (int32_t[]){sample->pid, details->tid ? (int32_t)details->tid : sample->pid},
           WORD);
    pc_put(body, (uint64_t[]){details->time, details->period}, 2 * WORD);
    put_call_chain(body, sample);
    pc_put_u64(body, sample->branch_count);
    for (size_t i = 0; i < sample->branch_count; i++) {
        pc_put(body, &sample->branches[i], sizeof sample->branches[i]);
        pc_put_u64(body, details->branch_flags ? details->branch_flags[i] : 0);
    }
    uint64_t size = body->used - pc_perf_size_of(OPTIONAL_WORDS, OPTIONAL_WORDS);
    pc_add_count(&spool->data_size, pc_saturating_multiply(sample->weight, size));
    return put_record(spool->records, PC_PERF_SAMPLE,
                      is_in_kernel(ip) ? PC_PERF_MODE_KERNEL : PC_PERF_MODE_USER, body);
}

static void copy_sample(const struct pc_perf_spool *spool, const char *record,
                        struct profconv_sink *sink)
{
    struct spooled_sample sample;
    memcpy(&sample, record, sizeof sample);
    uint64_t type = spool->events.items[sample.id - 1].sample_type;
    const char *chain = record + offsetof(struct spooled_sample, frame_count);
    const char *branches = chain + WORD + sample.frame_count * WORD;
    const char *first = type & PC_PERF_HAS_CALLCHAIN ? chain : branches;
    const char *end = type & PC_PERF_HAS_BRANCH_STACK ? record + sample.header.size : branches;
    sample.header.size -= (uint16_t)(WORD + pc_perf_size_of(~type, OPTIONAL_WORDS));
    for (uint64_t i = 0; i < sample.weight && !sink->failed; i++) {
        pc_put(sink, &sample.header, sizeof sample.header);
        pc_put(sink, record + offsetof(struct spooled_sample, id), 3 * WORD);
        pc_put(sink, &sample.time, pc_perf_size_of(type, PC_PERF_HAS_TIME));
        pc_put(sink, &sample.period, pc_perf_size_of(type, PC_PERF_HAS_PERIOD));
        pc_put(sink, first, (size_t)(end - first));
    }
}

static struct profconv_error *copy_records(const struct profconv_session *session,
                                           const struct pc_perf_spool *spool,
                                           struct profconv_sink *sink)
{
    PC_FREED char *bytes = NULL;
    PC_TRY(pc_new(&bytes, COPY_SIZE));
    for (uint64_t position = 0; position < pc_sink_position(spool->records);) {
        size_t size = 0;
        size_t used = 0;
        PC_TRY(pc_check_cancelled(session));
        PC_TRY(pc_error_in_file(pc_read_fully_at(spool->fd, position, bytes, COPY_SIZE, &size),
                                spool->records->name));
        for (struct record_header header; size - used >= sizeof header; used += header.size) {
            memcpy(&header, bytes + used, sizeof header);
            if (header.size > size - used)
                break;
            if (header.type == PC_PERF_SAMPLE)
                copy_sample(spool, bytes + used, sink);
            else
                pc_put(sink, bytes + used, header.size);
        }
        if (!used)
            return pc_error_in_file(pc_error(IO, "a temporary file has lost its end"),
                                    spool->records->name);
        position += used;
    }
    return pc_sink_check(sink);
}

/* What was counted is not known, so perf takes each event for a clock, under its own name. */
static void put_attr(struct profconv_sink *sink, const struct pc_spooled_event *event)
{
    uint64_t branch_type = event->sample_type & PC_PERF_HAS_BRANCH_STACK ? PC_PERF_BRANCH_ANY : 0;
    uint64_t period = event->sample_type & PC_PERF_HAS_PERIOD ? 1 : 0;
    uint64_t flags = event->is_in_kernel ? 0 : EXCLUDES_KERNEL;
    pc_put_u32(sink, SOFTWARE_EVENT);
    pc_put_u32(sink, ATTR_SIZE);
    pc_put(sink, (uint64_t[]){0, period, event->sample_type, 0, flags, 0, 0, 0, branch_type},
           ATTR_SIZE - WORD);
}

static struct profconv_error *put_build_ids(struct pc_perf_spool *spool, struct profconv_sink *sink)
{
    for (size_t i = 0; i < spool->files.count; i++) {
        const struct pc_spooled_file *file = &spool->files.items[i];
        if (!file->build_id.length)
            continue;
        pc_put_u32(&spool->body, (uint32_t)PROFCONV_KERNEL); /* stands for the host */
        put_build_id(&spool->body, file->build_id);
        pc_put_u32(&spool->body, (uint32_t)file->build_id.length);
        put_padded(&spool->body, file->key, NAME_ALIGNMENT);
        PC_TRY(put_record(sink, 0, file->mode | PC_PERF_BUILD_ID_HAS_SIZE, &spool->body));
    }
    return NULL;
}

static void put_event_names(const struct pc_spooled_events *events, struct profconv_sink *sink)
{
    pc_put_u32(sink, (uint32_t)events->count);
    pc_put_u32(sink, ATTR_SIZE);
    for (size_t i = 0; i < events->count; i++) {
        put_attr(sink, &events->items[i]);
        pc_put_u32(sink, 1); /* its IDs */
        pc_put_u32(sink, (uint32_t)padded_size(events->items[i].key, NAME_ALIGNMENT));
        put_padded(sink, events->items[i].key, NAME_ALIGNMENT);
        pc_put_u64(sink, i + 1);
    }
}

static struct profconv_error *put_features(struct pc_perf_spool *spool, uint64_t data_end,
                                           struct profconv_sink *sink)
{
    PC_BUFFER(features);
    PC_TRY(put_build_ids(spool, &features));
    uint64_t first_size = features.used;
    uint64_t start = data_end + 2 * SECTION_SIZE;
    put_event_names(&spool->events, &features);
    pc_put(sink, (uint64_t[]){start, first_size, start + first_size, features.used - first_size},
           2 * SECTION_SIZE);
    pc_put_buffer(sink, &features);
    return pc_sink_check(sink);
}

struct profconv_error *pc_perf_spool_finish(const struct profconv_session *session,
                                            struct pc_perf_spool *spool, struct profconv_sink *sink)
{
    /* Readers take a file without events or data for a damaged one. */
    if (!spool->events.count) {
        PC_TRY(find_event(spool, NULL, &(struct pc_spooled_event *){NULL}));
        PC_TRY(end_record(spool, PC_PERF_FINISHED_ROUND, 0));
    }
    PC_TRY(profconv_sink_commit(spool->records));
    const struct pc_spooled_event *events = spool->events.items;
    uint64_t count = spool->events.count;
    uint64_t size = spool->data_size;
    for (size_t i = 0; i < count; i++)
        pc_add_count(
            &size, pc_saturating_multiply(events[i].samples,
                                          pc_perf_size_of(events[i].sample_type, OPTIONAL_WORDS)));
    if (size > LEAST_ALLOWED_SIZE && size / MOST_GROWTH > pc_sink_position(spool->records))
        return pc_error(LIMIT,
                        "perf.data has no weights, and repeating the samples would take %" PRIu64
                        " bytes; write aggperfscript instead",
                        size);

    uint64_t entry_size = ATTR_SIZE + SECTION_SIZE;
    uint64_t attrs = PC_PERF_FILE_HEADER_SIZE + count * WORD;
    uint64_t data = attrs + count * entry_size;
    uint64_t header[PC_PERF_FILE_HEADER_SIZE / WORD] = {PC_PERF_MAGIC,
                                                        sizeof header,
                                                        entry_size,
                                                        attrs,
                                                        data - attrs,
                                                        data,
                                                        size,
                                                        0,
                                                        0,
                                                        1 << PC_PERF_FEATURE_BUILD_ID |
                                                            1 << PC_PERF_FEATURE_EVENT_DESC};
    pc_put(sink, header, sizeof header);
    for (size_t i = 0; i < count; i++)
        pc_put_u64(sink, i + 1);
    for (size_t i = 0; i < count; i++) {
        put_attr(sink, &events[i]);
        pc_put(sink, (uint64_t[]){sizeof header + i * WORD, WORD}, SECTION_SIZE);
    }
    PC_TRY(copy_records(session, spool, sink));
    return put_features(spool, data + size, sink);
}
