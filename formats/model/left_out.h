/* The one warning of what an output format cannot hold. */
#ifndef PC_MODEL_LEFT_OUT_H
#define PC_MODEL_LEFT_OUT_H

#include "support/base/session.h"

/* A list of these ends with a zeroed one. */
struct pc_omission {
    unsigned mask;
    const char *words;
};

/* Names the omissions that share a bit with `lost`, and is silent if none does. `holder` formats
 * what cannot hold them, such as "the text form". */
__attribute__((format(printf, 4, 5))) struct profconv_error *
pc_warn_of_left_out(const struct profconv_session *session, const struct pc_omission *omissions,
                    unsigned lost, const char *holder, ...);

#endif
