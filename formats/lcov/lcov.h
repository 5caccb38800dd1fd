/* lcov's tracefile: for each source file, the counts of its functions, lines and branches. It is
 * written as `llvm-cov export -format=lcov` writes it, one file at a time on all workers. */
#ifndef PC_LCOV_LCOV_H
#define PC_LCOV_LCOV_H

#include <profconv/format.h>

struct profconv_error *pc_lcov_write(const struct profconv_session *session,
                                     const struct profconv_profile *from,
                                     const struct profconv_write_options *options,
                                     struct profconv_sink *sink);

#endif
