/* The blocks of a recording that is read once, held until the changes before them are known.
 *
 * perf empties the buffers of all CPUs in rounds. Whatever happened before a record of one round
 * has been written by the end of the next. */
#ifndef PC_PERF_DATA_BACKLOG_H
#define PC_PERF_DATA_BACKLOG_H

#include "perf_data/survey.h"

struct pc_perf_held_block {
    struct pc_perf_block block;
    uint64_t rounds, latest_time; /* the survey's, after this block */
};

/* Zeroed it is empty. */
struct pc_perf_backlog {
    PC_VECTOR(struct pc_perf_held_block) held;
    size_t taken, ready, filled; /* counts from the front, each at most the next */
    uint64_t known_until;        /* no change up to this time is still to come */
};

void pc_perf_backlog_deinit(struct pc_perf_backlog *backlog);

/* Once all ready blocks are taken, goes on with the survey until many more are, or to its end. */
struct profconv_error *pc_perf_backlog_refill(struct pc_perf_backlog *backlog,
                                              struct pc_perf_survey *survey);

/* Exchanges `block` for the next that is ready, or empties it. */
void pc_perf_backlog_take(struct pc_perf_backlog *backlog, struct pc_perf_block *block);

#endif
