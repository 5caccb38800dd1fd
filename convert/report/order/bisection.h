/* Ordering functions so that those which start together share pages.
 *
 * The first 2, 4, 8, ... functions of each trace form groups. The functions are cut into halves,
 * which exchange pairs until few groups straddle the cut, and then each half is treated alike. This
 * is the recursive bisection of Dhulipala et al., "Compressing Graphs and Indexes with Recursive
 * Graph Bisection", KDD 2016. An exchange is made only if it lowers the cost as it then stands, so
 * the search needs no random numbers to end, and its result is the same everywhere. */
#ifndef PC_REPORT_ORDER_BISECTION_H
#define PC_REPORT_ORDER_BISECTION_H

#include "support/base/session.h"

/* That `function` is in `group`. */
struct pc_membership {
    uint32_t function, group;
};

/* Functions and groups are numbered from 0, and no membership is repeated. */
struct pc_groups {
    PC_VECTOR(struct pc_membership) memberships;
    uint32_t group_count;
};

/* Fills `order` with all `count` functions. Where the groups leave a choice, numbers rise. */
struct profconv_error *pc_bisect(const struct profconv_session *session,
                                 const struct pc_groups *groups, size_t count, uint32_t *order);

#endif
