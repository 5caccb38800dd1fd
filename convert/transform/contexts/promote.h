/* Promotion: a context that will not be inlined joins its function's own, top-level profile. */
#ifndef PC_TRANSFORM_CONTEXTS_PROMOTE_H
#define PC_TRANSFORM_CONTEXTS_PROMOTE_H

#include "transform/contexts/context_tree.h"

/* Moves a node to top level with all below it, adding to whatever is there already. Those sums
 * need pc_tree_settle before they are read. */
struct profconv_error *pc_promote(const struct profconv_session *session,
                                  struct pc_context_tree *tree, pc_node node);

#endif
