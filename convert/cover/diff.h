/* The lines that a unified diff adds, and the source files that they are in. */
#ifndef PC_COVER_DIFF_H
#define PC_COVER_DIFF_H

#include "model/coverage/coverage.h"

/* Drops the files to which the diff adds nothing. The others get all their other lines as
 * exclusions, for which there must be room. */
struct profconv_error *pc_narrow_to_diff(const struct profconv_session *session, const char *path,
                                         struct pc_coverage *coverage);

#endif
