/* The names of functions that the counters do not know. */
#ifndef PC_COVER_OTHER_NAMES_H
#define PC_COVER_OTHER_NAMES_H

#include "cover/covering.h"

struct profconv_error *pc_find_other_names(const struct profconv_session *session,
                                           struct pc_coverage *coverage);

#endif
