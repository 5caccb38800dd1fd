/* Lines of a source file that reports leave out, by its markers or because a diff does not add
 * them. */
#ifndef PC_MODEL_COVERAGE_EXCLUSIONS_H
#define PC_MODEL_COVERAGE_EXCLUSIONS_H

#include "model/coverage/segments.h"

#include <profconv/coverage.h>

struct pc_line_range {
    uint32_t first, last;
};

typedef PC_VECTOR(struct pc_line_range) pc_line_ranges;

/* Each list is in order, and its ranges do not touch. */
struct pc_exclusions {
    pc_line_ranges lines;
    pc_line_ranges branches; /* lines whose branches and decisions alone go */
};

/* Brings ranges into that form. */
void pc_join_ranges(pc_line_ranges *ranges);

/* `exclusions` may be NULL. */
bool pc_is_excluded(const struct pc_exclusions *exclusions, enum profconv_measure measure,
                    uint32_t line);

/* Leaves the excluded lines of segmenter->segments without a count, as if they were skipped. */
struct profconv_error *pc_exclude_segments(const struct pc_exclusions *exclusions,
                                           struct pc_segmenter *segmenter);

#endif
