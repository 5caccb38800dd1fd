/* Writes a perf.data file of one process, with branch records. Any failure ends the program. */
#ifndef BENCH_RECORDING_FILE_H
#define BENCH_RECORDING_FILE_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { BRANCH_DEPTH = 32, MAX_FRAMES = 127 };

struct recording_file {
    FILE *stream;
    uint32_t pid;
    bool has_stacks;
};

struct sample {
    uint64_t frames[MAX_FRAMES]; /* the instruction pointer, then return addresses */
    uint64_t frame_count;
    struct perf_branch_entry branches[BRANCH_DEPTH]; /* newest first */
};

/* Set `has_stacks` first. */
void recording_file_open(struct recording_file *file, const char *path);
void recording_file_close(struct recording_file *file);

/* One record for each executable mapping that the process has now. */
void recording_file_add_mappings(struct recording_file *file);
void recording_file_add_sample(struct recording_file *file, const struct sample *sample);

#endif
