/* Running a job to its output. */
#ifndef PC_JOB_OUTPUT_H
#define PC_JOB_OUTPUT_H

#include "job/job.h"

/* The caller commits the sink. */
struct profconv_error *pc_job_write(const struct pc_job *job, struct profconv_sink *sink);

/* To job->output_path. In a folder each binary gets a file, and none appears until all are
 * complete. */
struct profconv_error *pc_job_write_path(struct pc_job *job);

#endif
