/* What the program says about itself. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "options.h"

void print_help(const struct command *command, bool all_options, struct profconv_sink *sink);
void print_formats(const struct profconv_session *session, struct profconv_sink *sink);

#endif
