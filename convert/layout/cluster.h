/* The cluster of one function: the blocks that ran, in their new order. */
#ifndef PC_LAYOUT_CLUSTER_H
#define PC_LAYOUT_CLUSTER_H

#include "layout/hot_code.h"

struct pc_cluster {
    PC_VECTOR(uint32_t) ids;
    uint64_t *offsets; /* in the cluster, by the index of each block that ran */
    uint64_t size;
    bool has_cold_part;
};

/* For a function that has blocks, which this finishes. *ret must be zeroed, and needs
 * pc_cluster_deinit even after an error. */
struct profconv_error *pc_cluster_make(const struct profconv_session *session,
                                       struct pc_hot_function *function, struct pc_cluster *ret);
void pc_cluster_deinit(struct pc_cluster *cluster);

#endif
