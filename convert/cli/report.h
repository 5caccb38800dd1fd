/* What the commands that print a report on profiles share. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "run.h"

/* Opens run->printed at --output, and fits settings.print to it. The library's reports have
 * colours, so they escape names themselves. */
struct profconv_error *open_report(struct run *run);

struct profconv_error *load_operand(struct run *run, size_t index, struct profconv_profile **ret);

/* Asks for llvm-profdata's listing of the profile, if the command line is llvm-profdata's. */
void choose_listing(struct run *run, const struct profconv_profile *profile);

/* The same for operands that are not loaded. */
void choose_streamed_listing(struct run *run);

/* Whether the report may read the operands from their files. `own_groups` have no bearing on that.
 */
bool operands_may_be_streamed(const struct run *run, const struct option_group *const *own_groups);

#endif
