#include "transform/kinds.h"
struct profconv_error *profconv_refine(const struct profconv_session *session,
                                       struct profconv_profile *profile,
                                       const struct profconv_binary *binary,
                                       const struct profconv_profile *counts,
                                       const struct profconv_refine_options *options)
{
    (void)session;
    (void)profile;
    (void)options;
    (void)binary;
    (void)counts;
    return NULL;
}
