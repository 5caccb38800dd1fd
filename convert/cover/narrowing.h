/* What of the selected files is reported, and how: markers, a diff, and the union of
 * instantiations. */
#ifndef PC_COVER_NARROWING_H
#define PC_COVER_NARROWING_H

#include "cover/covering.h"

struct profconv_error *pc_narrow_coverage(const struct pc_covering *covering);

/* All that profconv_cover does for coverage that was read from tracefiles. */
struct profconv_error *pc_narrow_tracefile(struct pc_covering *covering, size_t binary_count);

#endif
