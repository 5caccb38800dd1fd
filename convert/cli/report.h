/* What the commands that print a report on profiles share. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "run.h"

#define PAGE_EXTENSIONS EXTENSIONS(".html", ".htm")

/* Opens run->printed at --output, and fits settings.print to it. The library's reports have
 * colours, so they escape names themselves. */
struct profconv_error *open_report(struct run *run);

struct profconv_error *load_operand(struct run *run, size_t index, struct profconv_profile **ret);

/* Asks for llvm-profdata's listing of the profile, if the command line is llvm-profdata's. It
 * objects to the command's `counter_option` unless the profile has counters. */
struct profconv_error *choose_listing(struct run *run, const struct profconv_profile *profile,
                                      const char *counter_option);

/* The same for operands that are not loaded. */
void choose_streamed_listing(struct run *run);

/* Whether the report may read the operands from their files. `own_groups` do not bear on that. */
bool operands_may_be_streamed(const struct run *run, const struct option_group *const *own_groups);

#endif
