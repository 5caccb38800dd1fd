/* From argv to settings. */
#ifndef CLI_PARSE_H
#define CLI_PARSE_H

#include "options.h"

/* Settings point into themselves, so they must not move. */
void settings_init(struct settings *settings);
void settings_deinit(struct settings *settings);

/* Sets *ret_command even when the rest is wrong. */
struct profconv_error *parse_command_line(int argc, char **argv, struct settings *settings,
                                          const struct command **ret_command);

#endif
