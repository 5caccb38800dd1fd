/* What must be known of all records before the first byte of an indexed profile is written. */
#ifndef PC_INDEXED_SURVEY_H
#define PC_INDEXED_SURVEY_H

#include "model/counters/counters.h"

struct pc_indexed_survey {
    struct pc_histogram histograms[PC_ALL_RECORDS]; /* of each set */
    uint64_t record_count;
    uint64_t long_hashes; /* from clang's front end, of over 60 bits */
    uint64_t cut_hashes;  /* others from there that are not packed */
    uint64_t plain_size;  /* of the records, without bitmaps and the sites of vtables */
    uint64_t bitmap_size, padded_bitmap_size, vtable_size;
};

/* One for each worker. */
typedef PC_VECTOR(struct pc_indexed_survey) pc_indexed_surveys;

void pc_indexed_surveys_deinit(pc_indexed_surveys *surveys);

/* `flags` are those of the counters. */
struct profconv_error *pc_survey_records(struct pc_indexed_survey *survey, unsigned flags,
                                         const struct pc_counter_record *records, size_t count);

/* Of counters in memory, on all workers. */
struct profconv_error *pc_survey_counters(const struct profconv_session *session,
                                          const struct pc_counters *counters,
                                          pc_indexed_surveys *surveys);

/* Adds the others to the first. */
struct profconv_error *pc_join_surveys(pc_indexed_surveys *surveys);

/* The bytes of all records. */
uint64_t pc_surveyed_size(const struct pc_indexed_survey *survey, uint32_t version);

#endif
