/* Puts perf.data files together record by record, in forms that no one perf writes. */
#ifndef PERF_DATA_BUILDER_H
#define PERF_DATA_BUILDER_H

#include "testing.h"

#include <linux/perf_event.h>
#include <zstd.h>

enum {
    USUAL = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
    WITH_BRANCHES = USUAL | PERF_SAMPLE_BRANCH_STACK,
    ATTR_SIZE = 200, /* longer than any kernel's so far */
    HW_INDEX = 1 << 17,
    READ_LOST = 1 << 4,
    FIRST_ID = 100,
};

struct event {
    const char *name;
    uint64_t type, read_format, branch_type;
};

struct recording {
    bool big_endian, is_pipe;
    struct event events[3];
    uint64_t newest_flags; /* of the newest branch of the next samples */
    size_t event_count;
    struct profconv_sink data;
    struct profconv_sink record; /* the body of the next one */
    struct profconv_sink build_ids;
    struct profconv_sink file;
};

static inline void recording_deinit(struct recording *self)
{
    pc_buffer_deinit(&self->data);
    pc_buffer_deinit(&self->record);
    pc_buffer_deinit(&self->build_ids);
    pc_buffer_deinit(&self->file);
}

#define RECORDING PC_CLEANUP(recording_deinit) struct recording

static inline void put_to(const struct recording *self, struct profconv_sink *sink, size_t size,
                          uint64_t value)
{
    value = self->big_endian ? __builtin_bswap64(value) >> (64 - 8 * size) : value;
    pc_put(sink, &value, size);
}

static inline void put(struct recording *self, size_t size, uint64_t value)
{
    put_to(self, &self->record, size, value);
}

static inline void put_if(struct recording *self, uint64_t condition, uint64_t value)
{
    if (condition)
        put(self, 8, value);
}

static inline void put_padded(struct recording *self, const char *text, size_t size)
{
    pc_put_string(&self->record, text);
    pc_put_repeated(&self->record, '\0', size - strlen(text));
}

static inline void end_record_in(struct recording *self, struct profconv_sink *sink, uint32_t type,
                                 uint16_t misc)
{
    put_to(self, sink, 4, type);
    put_to(self, sink, 2, misc);
    put_to(self, sink, 2, 8 + self->record.used);
    pc_put_buffer(sink, &self->record);
    self->record.used = 0;
}

static inline void end_record(struct recording *self, uint32_t type, uint16_t misc)
{
    end_record_in(self, &self->data, type, misc);
}

static inline void put_task(struct recording *self, uint32_t pid)
{
    put(self, 4, pid);
    put(self, 4, pid + 1000);
}

/* The last event is the one that reports mappings and tasks. */
static inline void end_timed_record(struct recording *self, uint32_t kind, uint16_t misc,
                                    uint64_t time)
{
    size_t last = self->event_count - 1;
    uint64_t type = self->events[last].type;
    put_if(self, type & PERF_SAMPLE_TID, 0);
    put_if(self, type & PERF_SAMPLE_TIME, time);
    put_if(self, type & PERF_SAMPLE_ID, FIRST_ID + last);
    put_if(self, type & PERF_SAMPLE_STREAM_ID, 1);
    put_if(self, type & PERF_SAMPLE_CPU, 1);
    put_if(self, type & PERF_SAMPLE_IDENTIFIER, FIRST_ID + last);
    end_record(self, kind, misc);
}

static inline void add_mapping(struct recording *self, uint64_t time, uint32_t pid, uint64_t start,
                               const char *path, const char *build_id)
{
    put_task(self, pid);
    put(self, 8, start);
    put(self, 8, 0x1000);
    put(self, 8, 0);
    put(self, 1, strlen(build_id));
    put(self, 3, 0);
    put_padded(self, build_id, 20);
    put(self, 4, strcmp(path, "/data") == 0 ? 3 : 5);
    put(self, 4, 2);
    put_padded(self, path, 32);
    end_timed_record(self, PERF_RECORD_MMAP2, *build_id ? 1 << 14 : 0, time);
}

static inline void put_counter_values(struct recording *self, uint64_t format)
{
    int count = format & PERF_FORMAT_GROUP ? 2 : 1;
    put_if(self, format & PERF_FORMAT_GROUP, 2);
    put_if(self, format & PERF_FORMAT_TOTAL_TIME_ENABLED, 77);
    put_if(self, format & PERF_FORMAT_TOTAL_TIME_RUNNING, 77);
    for (int i = 0; i < count; i++) {
        put(self, 8, 77);
        put_if(self, format & PERF_FORMAT_ID, 77);
        put_if(self, format & READ_LOST, 77);
    }
}

/* Its stack is [ip, ip + 1], and its branches are ip + 2 > ip + 3 and ip + 4 > ip + 5. */
static inline void add_sample(struct recording *self, size_t index, uint64_t time, uint32_t pid,
                              uint64_t ip)
{
    const struct event *event = &self->events[index];
    uint64_t type = event->type;
    put_if(self, type & PERF_SAMPLE_IDENTIFIER, FIRST_ID + index);
    put_if(self, type & PERF_SAMPLE_IP, ip);
    if (type & PERF_SAMPLE_TID)
        put_task(self, pid);
    put_if(self, type & PERF_SAMPLE_TIME, time);
    put_if(self, type & PERF_SAMPLE_ADDR, 77);
    put_if(self, type & PERF_SAMPLE_ID, FIRST_ID + index);
    put_if(self, type & PERF_SAMPLE_STREAM_ID, 77);
    put_if(self, type & PERF_SAMPLE_CPU, 77);
    put_if(self, type & PERF_SAMPLE_PERIOD, 77);
    if (type & PERF_SAMPLE_READ)
        put_counter_values(self, event->read_format);
    const uint64_t chain[] = {3, PERF_CONTEXT_USER, ip, ip + 1};
    for (size_t i = 0; i < PC_COUNT_OF(chain); i++)
        put_if(self, type & PERF_SAMPLE_CALLCHAIN, chain[i]);
    if (type & PERF_SAMPLE_RAW) {
        put(self, 4, 12);
        put_padded(self, "opaque", 12);
    }
    if (type & PERF_SAMPLE_BRANCH_STACK) {
        put(self, 8, 2);
        put_if(self, event->branch_type & HW_INDEX, 77);
        const uint64_t entries[] = {ip + 2, ip + 3, self->newest_flags, ip + 4, ip + 5, 0};
        for (size_t i = 0; i < PC_COUNT_OF(entries); i++)
            put(self, 8, entries[i]);
    }
    for (unsigned bit = 12; bit < 40; bit++) /* registers, and all that follows */
        put_if(self, type >> bit & 1, 77);
    end_record(self, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
}

static inline void add_build_id(struct recording *self, const char *path, const char *id)
{
    put(self, 4, UINT32_MAX);
    put_padded(self, id, 20);
    put(self, 1, strlen(id));
    put(self, 3, 0);
    put_padded(self, path, 28);
    end_record_in(self, &self->build_ids, 67, 1 << 15 | PERF_RECORD_MISC_USER);
}

static inline void put_attr(struct recording *self, const struct event *event)
{
    put(self, 4, PERF_TYPE_HARDWARE);
    put(self, 4, ATTR_SIZE);
    put_padded(self, "", 16);
    put(self, 8, event->type);
    put(self, 8, event->read_format);
    put(self, 8, UINT64_C(1) << (self->big_endian ? 63 - 18 : 18)); /* sample_id_all */
    put_padded(self, "", 24);
    put(self, 8, event->branch_type);
    put_padded(self, "", ATTR_SIZE - 80);
}

static inline void put_event_names(struct recording *self)
{
    put(self, 4, self->event_count);
    put(self, 4, ATTR_SIZE);
    for (size_t i = 0; i < self->event_count; i++) {
        put_attr(self, &self->events[i]);
        put(self, 4, 1);
        put(self, 4, 16);
        put_padded(self, self->events[i].name, 16);
        put(self, 8, FIRST_ID + i);
    }
}

static inline void finish_pipe(struct recording *self)
{
    put_to(self, &self->file, 8, 16);
    for (size_t i = 0; i < self->event_count; i++) {
        put_attr(self, &self->events[i]);
        put(self, 8, FIRST_ID + i);
        end_record_in(self, &self->file, 64, 0);
    }
    put(self, 8, 12);
    put_event_names(self);
    end_record_in(self, &self->file, 80, 0);
    pc_put_buffer(&self->file, &self->data);
    pc_put_buffer(&self->file, &self->build_ids);
}

/* Header, ids, events, data, and three features: build IDs, event names and an unknown one. */
static inline void finish_file(struct recording *self)
{
    size_t count = self->event_count;
    uint64_t events = 104 + 8 * count;
    uint64_t data = events + (ATTR_SIZE + 16) * count;
    const uint64_t header[] = {104,
                               ATTR_SIZE + 16,
                               events,
                               data - events,
                               data,
                               self->data.used,
                               0,
                               0,
                               1 << 2 | 1 << 12,
                               0,
                               0,
                               1 << 9};
    for (size_t i = 0; i < PC_COUNT_OF(header); i++)
        put(self, 8, header[i]);
    for (size_t i = 0; i < count; i++)
        put(self, 8, FIRST_ID + i);
    for (size_t i = 0; i < count; i++) {
        put_attr(self, &self->events[i]);
        put(self, 8, 104 + 8 * i);
        put(self, 8, 8);
    }
    pc_put_buffer(&self->file, &self->record);
    pc_put_buffer(&self->file, &self->data);

    self->record.used = 0;
    put_event_names(self);
    const uint64_t sizes[] = {self->build_ids.used, self->record.used, 7};
    uint64_t offset = self->file.used + 16 * PC_COUNT_OF(sizes);
    for (size_t i = 0; i < PC_COUNT_OF(sizes); offset += sizes[i++]) {
        put_to(self, &self->file, 8, offset);
        put_to(self, &self->file, 8, sizes[i]);
    }
    pc_put_buffer(&self->file, &self->build_ids);
    pc_put_buffer(&self->file, &self->record);
    pc_put_string(&self->file, "unknown");
    self->record.used = 0;
}

static inline struct pc_text finish(struct recording *self)
{
    self->file.used = 0;
    put_to(self, &self->file, 8, pc_load_u64("PERFILE2"));
    (self->is_pipe ? finish_pipe : finish_file)(self);
    return pc_buffer_text(&self->file);
}

/* As perf does it: one zstd stream that is flushed but never ended, cut anywhere into records. */
static inline void compress_data(struct recording *self, uint32_t type, size_t piece_size)
{
    PC_BUFFER(packed);
    ZSTD_CStream *stream = ZSTD_createCStream();
    ZSTD_inBuffer in = {self->data.bytes, self->data.used, 0};
    size_t room = ZSTD_compressBound(in.size);
    ZSTD_outBuffer out = {pc_sink_reserve(&packed, room), room, 0};
    assert_int_equal(ZSTD_compressStream2(stream, &out, &in, ZSTD_e_flush), 0);
    ZSTD_freeCStream(stream);
    self->data.used = 0;
    for (size_t at = 0; at < out.pos; at += piece_size) {
        size_t size = pc_min(piece_size, out.pos - at);
        put_if(self, type == 83, size);
        pc_put(&self->record, packed.bytes + at, size);
        pc_put_repeated(&self->record, '\0', type == 83 ? pc_padding(size, 8) : 0);
        end_record(self, type, 0);
        end_record(self, 68, 0);
    }
}

#endif
