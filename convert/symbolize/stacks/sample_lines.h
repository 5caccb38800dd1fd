/* The stacks of a sample profile, with the files and lines that its binary knows. */
#ifndef PC_SYMBOLIZE_STACKS_SAMPLE_LINES_H
#define PC_SYMBOLIZE_STACKS_SAMPLE_LINES_H

#include "binary/binary.h"
#include "model/call_stacks/of_samples.h"

/* Warns if the binary has the lines of none of the functions. */
struct profconv_error *pc_locate_samples(const struct profconv_session *session,
                                         const struct pc_samples *samples,
                                         const struct profconv_binary *binary,
                                         struct pc_call_stacks **ret);

#endif
