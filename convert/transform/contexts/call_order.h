/* The order in which the pre-inliner takes functions: callers before their callees. */
#ifndef PC_TRANSFORM_CONTEXTS_CALL_ORDER_H
#define PC_TRANSFORM_CONTEXTS_CALL_ORDER_H

#include "transform/contexts/context_tree.h"

typedef PC_VECTOR(pc_name) pc_name_list;

/* Lists every name of the profile. Calls that weigh no more than a non-zero `cold` do not count.
 * With `sorts_cycles`, mutually recursive functions follow their heaviest calls. */
struct profconv_error *pc_call_order(const struct profconv_session *session,
                                     const struct pc_context_tree *tree, uint64_t cold,
                                     bool sorts_cycles, pc_name_list *order);

#endif
