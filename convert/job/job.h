/* A job is one run of convert, merge or load.
 *
 *     inputs -> gather (read and add up) -> results (steps, join, transforms) -> output
 *
 * The output's format, or else the default steps, decide the route of each input: see route.h. What
 * is particular to a kind lies in its descriptor and in the rows of steps/, and the rest of this
 * folder only walks those. Inputs are read on all workers but added up in their order, so the
 * result is the same at any number of threads. An output appears only when it is complete. */
#ifndef PC_JOB_JOB_H
#define PC_JOB_JOB_H

#include "job/inputs.h"
#include "job/steps/step.h"

struct pc_job {
    const struct profconv_session *session;
    const struct pc_step *const *steps; /* ends with NULL */
    pc_input_list inputs;               /* their names are the caller's */
    struct pc_settings settings;

    bool writes;             /* false: the result stays in memory */
    const char *output_path; /* NULL for a sink */
    bool name_is_promise;    /* the extension of output_path names the format and compression */
    bool extension_chooses;  /* and no option does */
};

/* Completes a job that has its session and what is known of its output. */
struct profconv_error *pc_job_init(struct pc_job *job, const struct profconv_inputs *inputs,
                                   const struct profconv_job_options *options);
struct profconv_error *pc_job_open_binaries(struct pc_job *job);

/* Completes them, for any use but the reading of a trace. */
struct profconv_error *pc_job_load_binaries(const struct pc_job *job);
void pc_job_deinit(struct pc_job *job);

/* Returns `objection` if the job has this enum profconv_job_flag, and otherwise warns of it. */
struct profconv_error *pc_if_strict(const struct pc_job *job, unsigned flag,
                                    struct profconv_error *objection);

/* Hands a trace to the job's observer, if it has one, and leaves the source at its start. */
struct profconv_error *pc_observe_trace(const struct pc_job *job, struct profconv_source *source);

#endif
