/* The reports on a stack profile print the figures of model/call_stacks/shares.h, as tables or as
 * JSON. This header has what they share. */
#ifndef PC_REPORT_STACKS_WEIGHTS_H
#define PC_REPORT_STACKS_WEIGHTS_H

#include "report/readable/parts.h"

#include <profconv/stacks.h>

/* The members "name" and "measure". */
void pc_json_unit(struct pc_json *json, struct profconv_unit unit);

/* The unit in which to compare two stack profiles, as its index in each. */
struct profconv_error *pc_choose_common_unit(const struct profconv_profile *base,
                                             const struct profconv_profile *test, size_t ret[2]);

#endif
