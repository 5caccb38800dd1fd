/* The sampled lines of a stack profile, and the source text around them. */
#ifndef PC_PAGES_STACK_LINES_H
#define PC_PAGES_STACK_LINES_H

#include "model/call_stacks/call_stacks.h"

/* Appends the members "lines", "context" and "files" of ProfileData, in profile.js. */
struct profconv_error *pc_put_stack_lines(const struct profconv_session *session,
                                          const struct pc_call_stacks *stacks,
                                          const struct profconv_write_options *options,
                                          struct profconv_sink *buffer);

#endif
