/* The text of `perf script`, plain and aggregated. The two read alike, and differ in what they
 * write.
 *
 * The text names neither its columns nor where a sample ends. So line.h classifies each line by
 * itself, and parser.h joins lines into samples, which lets workers parse chunks side by side once
 * boundary.h has cut them between samples. Only mappings are applied in order. Nearly all bytes are
 * branch records and frames, and vector.h parses those with the processor's vector instructions. */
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
