/* The way from what an input holds to what the job's output needs: along default steps, until the
 * output's kind is reached or one other step leads to it. */
#ifndef PC_JOB_ROUTE_H
#define PC_JOB_ROUTE_H

#include "job/job.h"

struct pc_route {
    const struct pc_step *first;          /* NULL: there is no step to take */
    unsigned kinds;                       /* where it ends */
    const struct profconv_format *format; /* NULL if the job writes nothing */
};

/* The route from any of `kinds`, or why there is none. */
struct profconv_error *pc_find_route(const struct pc_job *job, unsigned kinds,
                                     struct pc_route *ret);

/* The same for an input, which must also be of a kind that the job expects. */
struct profconv_error *pc_route_input(const struct pc_job *job, const char *name, unsigned kinds,
                                      struct pc_route *ret);

/* The output format where the options or the output's name settle it, and otherwise NULL. */
struct profconv_error *pc_requested_format(const struct pc_job *job, unsigned kinds,
                                           const struct profconv_format **ret);

/* Before any input is read: the kinds that the job is known to end in, or 0. */
struct profconv_error *pc_requested_kinds(const struct pc_job *job, unsigned *ret);

/* The kinds that a file of this format may give. One that can be read both as a profile and as a
 * trace is a trace where a binary is given, or where the output needs one. */
struct profconv_error *pc_kinds_to_read(const struct pc_job *job,
                                        const struct profconv_format *format, unsigned *ret);

/* Before any input is read: whether only steps without debug information lead to the output. */
struct profconv_error *pc_needs_no_debug_info(const struct pc_job *job, bool *ret);

/* Whether a profile of these kinds describes one binary, without saying which. */
bool pc_is_of_one_binary(const struct pc_job *job, unsigned kinds);

/* `kinds`, and those that default steps make of them. */
unsigned pc_kinds_by_default(const struct pc_job *job, unsigned kinds);

#endif
