/* From the text of an option's value to the member that it sets. */
#ifndef CLI_VALUES_H
#define CLI_VALUES_H

#include "options.h"

/* `text` is NULL where the option stood alone. */
bool parse_bool(const char *text, bool *ret);

/* With a NULL `member` the value is only checked. */
struct profconv_error *store_value(const struct cli_option *option, const char *text, void *member);

#endif
