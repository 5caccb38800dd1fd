/* What an output may replace. */
#ifndef PC_JOB_OUTPUT_PATH_H
#define PC_JOB_OUTPUT_PATH_H

#include <profconv/convert.h>

/* Refuses a path that holds what no job can make again: a recording, a raw profile or a binary. */
struct profconv_error *pc_check_replaceable(const struct profconv_session *session,
                                            const char *path);

#endif
