#include "transform/kinds.h"
struct profconv_error *pc_transform_samples(const struct profconv_session *session,
                                            struct profconv_profile *profile,
                                            const struct profconv_transform_options *options,
                                            const struct pc_name_filter *filter)
{
    (void)session;
    (void)profile;
    (void)options;
    (void)filter;
    return NULL;
}
