/* Reading a trace into a trace, more than once if only the trace can tell which file to count. */
#ifndef PC_UNWIND_READING_H
#define PC_UNWIND_READING_H

#include "unwind/trace_counts.h"

#include <profconv/format.h>

/* Returns a finished trace. May add targets, and set the alias of given ones. */
struct profconv_error *pc_read_trace(struct pc_targets *targets, struct profconv_source *source,
                                     const struct profconv_read_options *options,
                                     struct pc_trace_counts **ret);

/* Whether one of its first samples has a caller. The source is then back at its start. */
struct profconv_error *pc_trace_has_stacks(const struct profconv_session *session,
                                           struct profconv_source *source,
                                           const struct profconv_read_options *options, bool *ret);

#endif
