/* Running the demangler that the user names. */
#ifndef CLI_COV_DEMANGLER_H
#define CLI_COV_DEMANGLER_H

#include "options/settings.h"

/* `command` is the program and its arguments. It gets the names of the coverage's functions, and
 * *ret, to be freed, is what it prints. */
struct profconv_error *run_demangler(const struct profconv_session *session,
                                     const struct profconv_profile *coverage,
                                     const struct words *command, char **ret);

#endif
