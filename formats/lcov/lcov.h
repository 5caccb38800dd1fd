/* lcov's tracefile: for each source file, the counts of its functions, lines and branches. It is
 * written as `llvm-cov export -format=lcov` writes it, one file at a time on all workers.
 * What lcov 1 and 2, gcovr and the like write is read. The totals in a file are not trusted, but
 * worked out again, since those of shards do not add up. */
#ifndef PC_LCOV_LCOV_H
#define PC_LCOV_LCOV_H

#include <profconv/format.h>

unsigned pc_lcov_probe(const void *prefix, size_t size);

struct profconv_error *pc_lcov_read(const struct profconv_session *session,
                                    struct profconv_source *source,
                                    const struct profconv_read_options *options,
                                    struct profconv_profile *into);

struct profconv_error *pc_lcov_write(const struct profconv_session *session,
                                     const struct profconv_profile *from,
                                     const struct profconv_write_options *options,
                                     struct profconv_sink *sink);

#endif
