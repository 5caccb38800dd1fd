/* Quicker ways to gather the inputs that come by the thousand or are very large. Each gives what
 * plain reading and adding would, and this is all that gathering knows of particular formats. */
#ifndef PC_JOB_SHORTCUTS_H
#define PC_JOB_SHORTCUTS_H

#include "instr/raw.h"
#include "job/route.h"

/* A worker reads each raw profile into the same memory, with the names that it knows from those
 * before. Zeroed it is ready. */
struct pc_reused_counters {
    struct pc_raw_reader reader;
    struct profconv_profile profile; /* lasts until the next read, and owns only its counters */
};

void pc_reused_counters_deinit(struct pc_reused_counters *self);

bool pc_can_reuse_counters(const struct profconv_format *format);
struct profconv_error *pc_read_reused_counters(const struct profconv_session *session,
                                               struct pc_reused_counters *self,
                                               struct profconv_source *source,
                                               const struct profconv_read_options *options,
                                               bool is_large);

/* When its turn has come. A large one takes the names that `sum`, which may be NULL, knows. */
struct profconv_error *pc_complete_reused_counters(const struct profconv_session *session,
                                                   struct pc_reused_counters *self,
                                                   const struct profconv_profile *sum);

/* Before a profile of any kind is added up: keeps the sum's temporal traces within their limit. */
void pc_bound_temporal_traces(const struct pc_settings *settings, struct profconv_profile *profile);

/* Sets *ret if the source can be added to `sum` from its file. It then serves for nothing else. */
struct profconv_error *pc_open_for_sum(const struct pc_job *job, struct profconv_source *source,
                                       const struct profconv_read_options *options,
                                       struct profconv_profile *sum, struct profconv_profile **ret);

/* Sets *ret if the job only writes its one input, a large extensible profile, to a text file. */
struct profconv_error *pc_open_for_text(const struct pc_job *job, struct profconv_source *source,
                                        const struct profconv_format *format,
                                        const struct pc_route *route,
                                        struct profconv_profile **ret);

/* *ret is NULL unless the job only adds a few large indexed profiles into another. Then it is their
 * sum, which leaves them in their files until it is written. */
struct profconv_error *pc_sum_counters_in_files(const struct pc_job *job,
                                                struct profconv_profile **ret);

/* An instrumented program leaves an empty file when it ends without running its exit handlers, so
 * among its profiles those are no fault. */
static inline bool pc_empty_files_are_usual(unsigned input_kinds)
{
    return input_kinds & PROFCONV_COUNTERS;
}

#endif
