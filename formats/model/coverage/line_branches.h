/* Branches as formats that know only lines have them. */
#ifndef PC_MODEL_COVERAGE_LINE_BRANCHES_H
#define PC_MODEL_COVERAGE_LINE_BRANCHES_H

#include "model/coverage/view.h"

struct pc_line_branch {
    uint64_t counts[2]; /* by enum pc_side */
    uint32_t line;
    bool is_in_macro;               /* and `line` is that of its use */
    const struct pc_branch *origin; /* one of those that were added up */
};

/* Whether the side can be taken, in any of those. */
static inline bool pc_has_side(const struct pc_line_branch *branch, size_t side)
{
    return branch->counts[side] || !branch->origin->is_folded[side];
}

/* One worker's room for it. Zeroed it is ready. */
struct pc_line_branches {
    PC_VECTOR(struct pc_line_branch) list;
    PC_VECTOR(struct pc_keyed_branch) keyed, spare;
};

void pc_line_branches_deinit(struct pc_line_branches *branches);

/* Replaces branches->list with those of a file's view, in order. One in a macro stands both at the
 * macro's definition and at its use. Those at one place are added up, unless they are kept apart.
 */
struct profconv_error *pc_list_line_branches(const struct pc_view *view, bool keeps_apart,
                                             struct pc_arena *arena,
                                             struct pc_line_branches *branches);

#endif
