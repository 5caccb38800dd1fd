/* The callbacks of the format. */
#ifndef PC_PERF_DATA_PERF_DATA_H
#define PC_PERF_DATA_PERF_DATA_H

#include <profconv/format.h>

struct profconv_error *pc_perf_data_read(const struct profconv_session *session,
                                         struct profconv_source *source,
                                         const struct profconv_read_options *options,
                                         const struct profconv_trace_consumer *consumer);

#endif
