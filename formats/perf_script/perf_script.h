/* The callbacks of the two formats. They read alike, and differ in what they write. */
#ifndef PC_PERF_SCRIPT_PERF_SCRIPT_H
#define PC_PERF_SCRIPT_PERF_SCRIPT_H

#include <profconv/format.h>

struct profconv_error *pc_script_read(const struct profconv_session *session,
                                      struct profconv_source *source,
                                      const struct profconv_read_options *options,
                                      const struct profconv_trace_consumer *consumer);

struct profconv_error *pc_script_open_writer(const struct profconv_session *session,
                                             struct profconv_sink *sink,
                                             struct profconv_trace_consumer *ret);
struct profconv_error *pc_script_open_aggregating_writer(const struct profconv_session *session,
                                                         struct profconv_sink *sink,
                                                         struct profconv_trace_consumer *ret);
struct profconv_error *pc_script_close_writer(struct profconv_trace_consumer *consumer,
                                              bool complete);

#endif
