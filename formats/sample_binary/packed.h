/* Opening an extensible profile so that its functions stay packed (model/samples/packed.h). */
#ifndef PC_SAMPLE_BINARY_PACKED_H
#define PC_SAMPLE_BINARY_PACKED_H

#include <profconv/format.h>

/* Whether the source is a seekable, extensible profile. */
struct profconv_error *pc_may_pack_samples(struct profconv_source *source, bool *ret);

/* *ret is NULL, and nothing is consumed, unless the source is that, and has a summary, offsets and
 * no function twice. It must not outlive `session`, nor `lender`: unless that sample profile is
 * NULL, it may be given the names, and *ret is then only merged into it or compared with it. */
struct profconv_error *pc_open_packed_samples(const struct profconv_session *session,
                                              struct profconv_source *source,
                                              struct profconv_profile *lender,
                                              struct profconv_profile **ret);

#endif
