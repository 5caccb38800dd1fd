/* Folded stacks, "main;work;leaf 120", as flame-graph tools and speedscope read them. A line has
 * names and one weight, so files, lines and all units but the main one are left behind. A sample
 * profile is written as it is, without a step, so that its own transforms apply first. */
#ifndef PC_FOLDED_FOLDED_H
#define PC_FOLDED_FOLDED_H

#include <profconv/format.h>

struct profconv_error *pc_write_folded(const struct profconv_session *session,
                                       const struct profconv_profile *from,
                                       const struct profconv_write_options *options,
                                       struct profconv_sink *sink);

#endif
