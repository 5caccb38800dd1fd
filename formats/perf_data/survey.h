/* The reading that runs ahead of the reading of samples, and takes in everything else. */
#ifndef PC_PERF_DATA_SURVEY_H
#define PC_PERF_DATA_SURVEY_H

#include "perf_data/stream.h"
#include "perf_data/timeline.h"

enum { PC_PERF_COUNTED_TYPES = 128 };

/* Zeroed it is empty. */
struct pc_perf_survey {
    struct pc_perf_header header;
    struct pc_perf_stream stream;
    struct pc_perf_timeline timeline;
    PC_VECTOR(uint64_t) samples_of_event;        /* by the header's index */
    uint64_t records[PC_PERF_COUNTED_TYPES + 1]; /* by type; the last is for all higher ones */
    uint64_t guest_samples;
    uint64_t latest_time; /* of a sample, if the recording is read once */
    uint64_t lost_records, lost_samples;
};

void pc_perf_survey_deinit(struct pc_perf_survey *survey);

/* Damage that leaves something to read is not an error, and is kept in the header. */
struct profconv_error *pc_perf_survey_start(struct pc_perf_survey *survey,
                                            const struct profconv_session *session,
                                            struct profconv_source *source);

/* Reads the next block and takes it in. */
struct profconv_error *pc_perf_survey_next(struct pc_perf_survey *survey,
                                           struct pc_perf_block *block);

/* To the end. `block` is room to work in. */
struct profconv_error *pc_perf_survey_all(struct pc_perf_survey *survey,
                                          struct pc_perf_block *block);

/* The samples that the recorder could not keep. */
uint64_t pc_perf_lost_samples(const struct pc_perf_survey *survey);

#endif
