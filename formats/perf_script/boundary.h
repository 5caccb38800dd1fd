/* Finding where a chunk may end without dividing a sample. */
#ifndef PC_PERF_SCRIPT_BOUNDARY_H
#define PC_PERF_SCRIPT_BOUNDARY_H

#include "support/base/text.h"

/* A pc_boundary_fn. */
size_t pc_script_last_boundary(struct pc_text lines);

#endif
