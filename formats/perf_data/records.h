/* Decoding the kernel's records, whose fields depend on the event that made them. */
#ifndef PC_PERF_DATA_RECORDS_H
#define PC_PERF_DATA_RECORDS_H

#include "model/trace/batch.h"
#include "perf_data/header.h"

/* The index of a sample's event. */
struct profconv_error *pc_perf_event_of_sample(const struct pc_perf_header *header,
                                               struct pc_cursor body, size_t *ret);

/* 0 if the sample has none. */
struct profconv_error *pc_perf_time_of_sample(const struct pc_perf_event *event,
                                              struct pc_cursor body, uint64_t *ret);

/* What to take from the samples of one event. */
struct pc_perf_selection {
    bool samples, stacks, branches;
    bool all_flags; /* otherwise only those of samples with a branch that is not ordinary */
};

/* Adds a sample to the draft, without its space. */
struct profconv_error *pc_perf_read_sample(const struct pc_perf_event *event,
                                           struct pc_perf_selection selection,
                                           struct pc_cursor body, struct pc_draft *draft);

/* Whether a record is a mapping, a fork, an exec or a new name of a thread. */
bool pc_perf_is_change(const struct pc_perf_record *record);

/* The change's texts point into the record. */
struct profconv_error *pc_perf_read_change(const struct pc_perf_header *header,
                                           struct pc_perf_record record, struct pc_change *ret,
                                           uint64_t *ret_time);

#endif
