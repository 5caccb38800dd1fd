/* The reports on a stack profile print the figures of model/call_stacks/shares.h, as tables or as
 * JSON. This header has what they share. */
#ifndef PC_REPORT_STACKS_WEIGHTS_H
#define PC_REPORT_STACKS_WEIGHTS_H

#include "report/readable/parts.h"

#include <profconv/stacks.h>

/* "1.25 s", "1.5 KiB" or "1,234". */
struct pc_quantity pc_weight_in(struct profconv_unit unit, uint64_t weight);

/* The members "name" and "measure". */
void pc_json_unit(struct pc_json *json, struct profconv_unit unit);

#endif
