/* Cutting a sample profile down to a file size. */
#ifndef PC_TRANSFORM_SIZE_LIMIT_H
#define PC_TRANSFORM_SIZE_LIMIT_H

#include <profconv/format.h>

/* Drops the coldest functions until the profile, written with these options, takes at most `limit`
 * bytes. */
struct profconv_error *pc_fit_size_limit(const struct profconv_session *session,
                                         struct profconv_profile *profile,
                                         const struct profconv_write_options *options,
                                         uint64_t limit);

#endif
