/* One run of convert, merge or load: its options at full size, and its binaries. */
#ifndef PC_JOB_JOB_H
#define PC_JOB_JOB_H

#include "job/inputs.h"
#include "model/profile.h"

struct pc_job {
    const struct profconv_session *session;
    const struct profconv_inputs *inputs;

    struct profconv_job_options options;
    struct profconv_read_options read;
    struct profconv_recording_options recording;
    struct profconv_refine_options refine;
    struct profconv_write_options write;

    bool writes;             /* false: the result stays in memory */
    const char *output_path; /* NULL for a sink */
    bool extension_chooses;

    PC_VECTOR(const struct profconv_binary *) binaries; /* the caller's, then those by path */
};

struct profconv_error *pc_job_init(struct pc_job *job, const struct profconv_session *session,
                                   const struct profconv_inputs *inputs,
                                   const struct profconv_job_options *options);
void pc_job_deinit(struct pc_job *job);

#endif
