/* The file or stream that `perf record` writes.
 *
 * Its records are not in the order of time, so it is read twice. The first reading (survey.h) takes
 * in all but the samples, and builds the address spaces of every moment (timeline.h). In the
 * second, workers decode blocks of samples in any order. A pipe cannot be read twice, and a backlog
 * of its latest blocks lies between the two readings instead (backlog.h). */
#ifndef PC_PERF_DATA_PERF_DATA_H
#define PC_PERF_DATA_PERF_DATA_H

#include <profconv/format.h>

struct profconv_error *pc_perf_data_read(const struct profconv_session *session,
                                         struct profconv_source *source,
                                         const struct profconv_read_options *options,
                                         const struct profconv_trace_consumer *consumer);

struct profconv_error *pc_perf_open_writer(const struct profconv_session *session,
                                           struct profconv_sink *sink,
                                           struct profconv_trace_consumer *ret);
struct profconv_error *pc_perf_close_writer(struct profconv_trace_consumer *consumer,
                                            bool complete);

#endif
