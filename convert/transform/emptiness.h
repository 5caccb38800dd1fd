/* No profile without functions is handed on in silence. */
#ifndef PC_TRANSFORM_EMPTINESS_H
#define PC_TRANSFORM_EMPTINESS_H

#include "model/profile.h"

/* Refuses a profile that holds none, unless the session is forced. */
struct profconv_error *pc_require_functions(const struct profconv_session *session,
                                            const struct profconv_profile *profile);

/* The same for a profile that is about to be written, unless it is of a kind that may be empty. */
struct profconv_error *pc_require_functions_to_write(const struct profconv_session *session,
                                                     const struct profconv_profile *profile);

#endif
