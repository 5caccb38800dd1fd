/* Running a job to its output. */
#ifndef PC_JOB_OUTPUT_H
#define PC_JOB_OUTPUT_H

#include "job/job.h"

/* The caller commits the sink. */
struct profconv_error *pc_job_write(const struct pc_job *job, struct profconv_sink *sink);

/* One file in job->output_path for each binary. None appears until all are complete. */
struct profconv_error *pc_job_write_folder(const struct pc_job *job);

#endif
