/* The pages that are written from the table of options. */
#ifndef CLI_MANUAL_PAGES_H
#define CLI_MANUAL_PAGES_H

#include "help.h"

struct profconv_error *write_man_page(struct profconv_sink *sink, const struct command *command);
struct profconv_error *write_completion(struct profconv_sink *sink);

/* "profconv" or "profconv-merge". */
struct phrase page_name_of(const struct command *command);

#endif
