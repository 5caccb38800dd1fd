/* Renaming functions by a file of "OLD NEW" lines. */
#ifndef PC_TRANSFORM_REMAP_H
#define PC_TRANSFORM_REMAP_H

#include "model/profile.h"

/* Functions that end up with one name are added up. */
struct profconv_error *pc_remap(const struct profconv_session *session,
                                struct profconv_profile *profile, const char *path);

#endif
