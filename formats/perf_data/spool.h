/* Making a perf.data file out of records.
 *
 * Its header needs the size of the data, and each event needs to know which fields its samples
 * have. So records wait in a temporary file, the samples with all their fields, until the end. */
#ifndef PC_PERF_DATA_SPOOL_H
#define PC_PERF_DATA_SPOOL_H

#include "model/trace/change.h"
#include "support/base/arena.h"
#include "support/base/table.h"
#include "support/io/sink.h"

struct pc_spooled_event {
    struct pc_text key; /* its name */
    uint64_t sample_type, samples;
    bool is_in_kernel; /* for some sample */
};
PC_DEFINE_TABLE(pc_spooled_events, struct pc_spooled_event, pc_text_hash, pc_text_equal);

struct pc_spooled_file {
    struct pc_text key; /* its path */
    struct pc_text build_id;
    uint16_t mode;
};
PC_DEFINE_TABLE(pc_spooled_files, struct pc_spooled_file, pc_text_hash, pc_text_equal);

struct pc_perf_spool {
    int fd;
    struct profconv_sink *records;
    struct profconv_sink body; /* of the record that is being made */
    struct pc_spooled_events events;
    struct pc_spooled_files files;
    struct pc_arena arena;
    uint64_t data_size; /* without the fields that an event may lack */
};

/* The spool is zeroed, and needs pc_perf_spool_deinit even if this fails. */
struct profconv_error *pc_perf_spool_init(struct pc_perf_spool *spool);
void pc_perf_spool_deinit(struct pc_perf_spool *spool);

struct profconv_error *pc_perf_spool_change(struct pc_perf_spool *spool,
                                            const struct pc_change *change);
struct profconv_error *pc_perf_spool_sample(struct pc_perf_spool *spool,
                                            const struct profconv_sample *sample,
                                            const struct profconv_sample_details *details);
struct profconv_error *pc_perf_spool_lost(struct pc_perf_spool *spool, uint64_t samples);

struct profconv_error *pc_perf_spool_finish(const struct profconv_session *session,
                                            struct pc_perf_spool *spool,
                                            struct profconv_sink *sink);

#endif
