/* Restating a sample profile in the terms of one dialect. */
#ifndef PC_GCOV_ADAPT_H
#define PC_GCOV_ADAPT_H

#include "gcov/gcov.h"

/* Fills an empty profile, whose locations fit the dialect and whose totals are sums of lines.
 * `from` has neither contexts nor bare GUIDs. */
struct profconv_error *pc_gcov_adapt(const struct profconv_session *session,
                                     const struct pc_samples *from,
                                     const struct pc_gcov_dialect *dialect,
                                     struct pc_samples *into);

#endif
