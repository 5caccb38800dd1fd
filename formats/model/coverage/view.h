/* A stretch of source text as reports show it: a whole file, one function, or one use of a macro.
 */
#ifndef PC_MODEL_COVERAGE_VIEW_H
#define PC_MODEL_COVERAGE_VIEW_H

#include "model/coverage/segments.h"

struct pc_expansion {
    const struct pc_function *function;
    const struct pc_region *region; /* one of that function's */
};

/* All but the segments are in load order, and then as the compiler listed them. */
struct pc_view {
    const struct pc_text_segment *segments;
    const struct pc_branch *branches;
    const struct pc_decision *decisions;
    const struct pc_expansion *expansions;
    size_t segment_count, branch_count, decision_count, expansion_count;
};

static inline struct pc_line_walk pc_walk_lines(const struct pc_view *view)
{
    return (struct pc_line_walk){.rest = view->segments,
                                 .end = view->segments + view->segment_count};
}

/* The view of a function's own text for file ID 0, and else that of an expansion, which has no
 * decisions. It lasts as long as the function and the arena. */
struct profconv_error *pc_view_of_file_id(const struct pc_function *function, uint32_t file_id,
                                          struct pc_segmenter *segmenter, struct pc_arena *arena,
                                          struct pc_view *ret);

#endif
