/* The address space of each process at each moment of a recording.
 *
 * Every CPU fills a buffer of its own, so a sample may lie in the file long before the mapping that
 * preceded it. With the changes known beforehand, samples can be read in any order. */
#ifndef PC_PERF_DATA_TIMELINE_H
#define PC_PERF_DATA_TIMELINE_H

#include "model/trace/batch.h"
#include "perf_data/header.h"

struct pc_perf_moment {
    uint64_t time;
    uint64_t record; /* its position in the file, which breaks ties */
};

struct pc_perf_timed_change {
    struct pc_perf_moment moment;
    struct pc_change change;
};

/* What holds for a process or thread after its previous interval, and before `end`. */
struct pc_perf_interval {
    int32_t task;
    struct pc_perf_moment end;
    union {
        const struct profconv_address_space *space;
        struct pc_thread thread;
    };
};

/* By task and end. */
typedef PC_VECTOR(struct pc_perf_interval) pc_perf_intervals;

/* Zeroed it is empty. */
struct pc_perf_timeline {
    PC_VECTOR(struct pc_perf_timed_change) changes; /* that are not applied yet */
    struct pc_arena texts;

    bool keeps_threads; /* their names and ancestry; set it before the first change */
    bool has_times;     /* otherwise the order of the file is the order of events */
    struct pc_tasks tasks;
    pc_perf_intervals spaces, threads;
    const struct profconv_address_space *space_of_others;

    uint64_t applied_until;
    uint64_t late_changes; /* that were added after their time was applied */
};

void pc_perf_timeline_deinit(struct pc_perf_timeline *timeline);

/* Copies the change's texts. */
struct profconv_error *pc_perf_timeline_add(struct pc_perf_timeline *timeline,
                                            struct pc_perf_timed_change change);

/* Applies the changes up to a time, and lists the mappings in `draft` in the order in which they
 * were made. */
struct profconv_error *pc_perf_timeline_advance(struct pc_perf_timeline *timeline,
                                                const struct pc_perf_header *header, uint64_t until,
                                                struct pc_draft *draft);

const struct profconv_address_space *pc_perf_timeline_find(const struct pc_perf_timeline *timeline,
                                                           int32_t pid,
                                                           struct pc_perf_moment moment);

/* Sets the command and the process of a sample. */
void pc_perf_timeline_describe(const struct pc_perf_timeline *timeline, int32_t pid,
                               struct pc_perf_moment moment,
                               struct profconv_sample_details *details);

#endif
