#include "recording_file.h"

#include <err.h>
#include <limits.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct section {
    uint64_t offset, size;
};

/* The header, and the one event that it points to. */
struct file_start {
    char magic[8];
    uint64_t header_size, event_size;
    struct section events, data, unused;
    uint64_t features[4];

    struct perf_event_attr event;
    struct section event_ids;
};

static void put(struct recording_file *file, const void *bytes, size_t size)
{
    if (fwrite(bytes, 1, size, file->stream) != size)
        err(1, "cannot write the recording");
}

static void put_file_start(struct recording_file *file, uint64_t data_size)
{
    struct file_start start = {
        .magic = {'P', 'E', 'R', 'F', 'I', 'L', 'E', '2'},
        .header_size = offsetof(struct file_start, event),
        .event_size = sizeof start.event + sizeof start.event_ids,
        .data = {sizeof start, data_size},
        .event = {.size = sizeof start.event,
                  .sample_period = 1,
                  .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_BRANCH_STACK |
                                 (file->has_stacks ? PERF_SAMPLE_CALLCHAIN : 0),
                  .mmap = 1,
                  .mmap2 = 1,
                  .branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER},
    };
    start.events = (struct section){start.header_size, start.event_size};
    put(file, &start, sizeof start);
}

void recording_file_open(struct recording_file *file, const char *path)
{
    file->stream = fopen(path, "wbe");
    if (!file->stream)
        err(1, "%s", path);
    put_file_start(file, 0);
}

void recording_file_close(struct recording_file *file)
{
    uint64_t size = (uint64_t)ftell(file->stream);
    if (fseek(file->stream, 0, SEEK_SET) != 0)
        err(1, "cannot write the recording");
    put_file_start(file, size - sizeof(struct file_start));
    if (fclose(file->stream) != 0)
        err(1, "cannot write the recording");
}

/* `line` is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
static void add_mapping(struct recording_file *file, char *line)
{
    struct {
        struct perf_event_header header;
        uint32_t pid, tid;
        uint64_t start, length, offset;
        uint64_t device_and_inode[3];
        uint32_t protection, flags;
        char path[PATH_MAX];
    } record = {.pid = file->pid,
                .tid = file->pid,
                .protection = PROT_READ | PROT_EXEC,
                .flags = MAP_PRIVATE};
    record.start = strtoull(line, &line, 16);
    record.length = strtoull(line + 1, &line, 16) - record.start;
    const char *path = strchr(line, '/');
    if (!path || strncmp(line, " r-x", 4) != 0)
        return;
    record.offset = strtoull(line + strlen(" r-xp"), NULL, 16);
    size_t length = strcspn(path, "\n");
    memcpy(record.path, path, length);
    size_t size = sizeof record - sizeof record.path + (length / 8 + 1) * 8;
    record.header =
        (struct perf_event_header){PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, (uint16_t)size};
    put(file, &record, size);
}

void recording_file_add_mappings(struct recording_file *file)
{
    char line[PATH_MAX];
    (void)snprintf(line, sizeof line, "/proc/%u/maps", file->pid);
    FILE *maps = fopen(line, "re");
    if (!maps)
        err(1, "%s", line);
    while (fgets(line, sizeof line, maps))
        add_mapping(file, line);
    (void)fclose(maps);
}

void recording_file_add_sample(struct recording_file *file, const struct sample *sample)
{
    uint64_t start[] = {sample->frames[0], (uint64_t)file->pid << 32 | file->pid};
    uint64_t chain_start[] = {sample->frame_count + 1, (uint64_t)PERF_CONTEXT_USER};
    uint64_t branch_count = BRANCH_DEPTH;
    size_t frames_size = sample->frame_count * sizeof *sample->frames;
    struct perf_event_header header = {PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, 0};
    header.size =
        (uint16_t)(sizeof header + sizeof start + sizeof branch_count + sizeof sample->branches +
                   (file->has_stacks ? sizeof chain_start + frames_size : 0));
    put(file, &header, sizeof header);
    put(file, start, sizeof start);
    if (file->has_stacks) {
        put(file, chain_start, sizeof chain_start);
        put(file, sample->frames, frames_size);
    }
    put(file, &branch_count, sizeof branch_count);
    put(file, sample->branches, sizeof sample->branches);
}
