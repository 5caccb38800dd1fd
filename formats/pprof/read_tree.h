/* Reading the tree of stacks that the samples of a pprof file form. */
#ifndef PC_PPROF_READ_TREE_H
#define PC_PPROF_READ_TREE_H

#include "model/call_stacks/call_stacks.h"
#include "pprof/fields.h"

/* A sample that needs a frame of its own, since it has labels or no location. */
struct pc_unweighed_sample {
    struct pc_cursor message;
    pc_call_stack stack;
};

struct pc_pprof_tree {
    PC_VECTOR(struct pc_unweighed_sample) unweighed;
    pc_number_list weights; /* of those, one for each unit */
    bool may_repeat_frames;
};

/* Adds the nodes and their weights, and touches nothing else of `stacks`. Their frames are numbered
 * like the lines of the file's locations, where one without lines counts as one. *ret starts
 * zeroed.
 */
struct profconv_error *pc_read_pprof_tree(const struct pc_pprof_file *file,
                                          struct pc_call_stacks *stacks, struct pc_pprof_tree *ret);

#endif
