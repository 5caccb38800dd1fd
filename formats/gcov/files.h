/* The format's reader and writer. */
#ifndef PC_GCOV_FILES_H
#define PC_GCOV_FILES_H

#include <profconv/format.h>

struct profconv_error *pc_read_gcov(const struct profconv_session *session,
                                    struct profconv_source *source,
                                    const struct profconv_read_options *options,
                                    struct profconv_profile *into);

struct profconv_error *pc_write_gcov(const struct profconv_session *session,
                                     const struct profconv_profile *from,
                                     const struct profconv_write_options *options,
                                     struct profconv_sink *sink);

#endif
