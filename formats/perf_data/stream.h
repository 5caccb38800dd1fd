/* The records of a recording in blocks, with the compression of `perf record -z` undone. */
#ifndef PC_PERF_DATA_STREAM_H
#define PC_PERF_DATA_STREAM_H

#include "perf_data/header.h"
#include "support/base/session.h"

/* Zeroed it is ready, and it may be filled again and again. */
struct pc_perf_block {
    PC_VECTOR(struct pc_perf_record) records; /* none at the end of the recording */
    uint64_t first_record;                    /* how many came before */
    PC_VECTOR(uint8_t) stored, inflated;      /* what the records point into */
};

/* Set the first two members and zero the rest. The header is told of any damage, at which the
 * stream ends. */
struct pc_perf_stream {
    const struct profconv_session *session;
    struct pc_perf_header *header;

    /* After the header's own file come its thread_files. */
    size_t thread_files_opened;
    struct profconv_source *thread_file; /* the last of them */
    uint64_t position;                   /* in the data of the present file */
    uint64_t record_count;
    bool has_ended;

    /* The compressed records of a file are one zstd stream, and a record inside may span two of
     * them. */
    struct pc_decompressor *decompressor;
    PC_VECTOR(char) packed;
    struct pc_text unread; /* of `packed` */
    uint64_t packed_offset;
    bool is_inflating;
    PC_VECTOR(uint8_t) partial_record;
};

void pc_perf_block_deinit(struct pc_perf_block *block);
void pc_perf_stream_deinit(struct pc_perf_stream *stream);

struct profconv_error *pc_perf_stream_next(struct pc_perf_stream *stream,
                                           struct pc_perf_block *block);

void pc_perf_stream_report_progress(const struct pc_perf_stream *stream);

#endif
