/* Finding the names that a reader's pattern means, as they are or demangled. */
#ifndef PC_REPORT_FIGURES_NAME_SEARCH_H
#define PC_REPORT_FIGURES_NAME_SEARCH_H

#include "support/base/names.h"
#include "support/base/session.h"

enum pc_match {
    PC_NO_MATCH,
    PC_PART_MATCHES,
    PC_WHOLE_MATCHES, /* the pattern is the name itself, with or without its parameters */
};

/* *ret, to be freed, holds an enum pc_match for each name. */
struct profconv_error *pc_search_names(const struct profconv_session *session,
                                       const struct pc_names *names, const char *pattern,
                                       uint8_t **ret);

/* The error for a search that found no function in `file`. */
struct profconv_error *pc_nothing_matches(const struct pc_names *names, const char *pattern,
                                          const char *file);

#endif
