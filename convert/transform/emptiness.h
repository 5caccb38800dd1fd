/* No profile without functions is handed on in silence. */
#ifndef PC_TRANSFORM_EMPTINESS_H
#define PC_TRANSFORM_EMPTINESS_H

#include "model/profile.h"

bool pc_holds_functions(const struct profconv_profile *profile);

/* Refuses a profile that holds none, unless the session is forced. */
struct profconv_error *pc_require_functions(const struct profconv_session *session,
                                            const struct profconv_profile *profile);

#endif
