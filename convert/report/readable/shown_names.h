/* Which names of one or two profiles a report prints without their unique suffix. */
#ifndef PC_REPORT_READABLE_SHOWN_NAMES_H
#define PC_REPORT_READABLE_SHOWN_NAMES_H

#include "support/text/short_names.h"

#include <profconv/report.h>

/* `other` may be NULL. *ret starts zeroed, and stays so for JSON and for mangled names.
 * Streamed counters are read once more, so ask only if a name to be shown has a suffix. */
struct profconv_error *pc_find_short_names(const struct profconv_session *session,
                                           const struct profconv_print_options *print,
                                           const struct profconv_profile *profile,
                                           const struct profconv_profile *other,
                                           struct pc_short_names *ret);

#endif
