/* The way from what an input holds to what the job's output needs. */
#ifndef PC_JOB_ROUTE_H
#define PC_JOB_ROUTE_H

#include "job/job.h"

struct pc_route {
    unsigned kinds;                       /* where it ends */
    const struct profconv_format *format; /* NULL if the job writes nothing */
};

/* The route from any of `kinds`, or why there is none. */
struct profconv_error *pc_find_route(const struct pc_job *job, unsigned kinds,
                                     struct pc_route *ret);

/* The output format where the options or the output's name settle it, and otherwise NULL. */
struct profconv_error *pc_requested_format(const struct pc_job *job, unsigned kinds,
                                           const struct profconv_format **ret);

#endif
