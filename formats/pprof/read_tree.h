/* Reading the tree of stacks that the samples of a pprof file form. */
#ifndef PC_PPROF_READ_TREE_H
#define PC_PPROF_READ_TREE_H

#include "model/call_stacks/call_stacks.h"
#include "pprof/fields.h"

/* Adds the nodes, and touches nothing else of `stacks`. Their frames are numbered like the lines of
 * the file's locations, where one without lines counts as one. `ret_stacks` receives the stack of
 * each sample, and *ret_may_repeat whether two of those frames may be the same. */
struct profconv_error *pc_read_pprof_tree(const struct pc_pprof_file *file,
                                          struct pc_call_stacks *stacks, pc_call_stack *ret_stacks,
                                          bool *ret_may_repeat);

#endif
