/* From address counts to a profile that is ready for the compiler. */
#ifndef PC_TRANSFORM_REFINE_H
#define PC_TRANSFORM_REFINE_H

#include <profconv/transform.h>

/* profconv_symbolize with options->recording, and then profconv_refine. In one call, the code can
 * be measured for the pre-inliner while the profile is generated. */
struct profconv_error *pc_symbolize_and_refine(const struct profconv_session *session,
                                               const struct profconv_binary *binary,
                                               const struct profconv_profile *counts,
                                               const struct profconv_refine_options *options,
                                               struct profconv_profile **ret);

#endif
