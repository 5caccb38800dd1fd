/* Changing how a sample profile holds its calling contexts: nesting, flattening, cutting the cold
 * ones short, and pre-inlining. The model keeps contexts as a flat table, which is quick to read
 * and merge, so the steps that move whole subtrees first build the tree of context_tree.h over it.
 */
#ifndef PC_TRANSFORM_CONTEXTS_LAYOUT_H
#define PC_TRANSFORM_CONTEXTS_LAYOUT_H

#include "model/samples/filler.h"

/* Adds a function to its own, top-level profile. */
struct profconv_error *pc_add_to_base(struct pc_samples_filler *filler,
                                      const struct profconv_function *function);

/* Makes each context an inlinee of its caller, or adds it to its function's own profile if the
 * caller has no samples. With `merged_bases`, inlinees are added there as well. */
struct profconv_error *pc_nest(const struct profconv_session *session, struct pc_samples *samples,
                               bool merged_bases);

/* Adds each context or inlinee to its function's own profile. */
struct profconv_error *pc_flatten(const struct profconv_session *session,
                                  struct pc_samples *samples);

struct pc_cold_policy {
    uint64_t threshold; /* a context with a smaller total is cold */
    uint64_t depth;     /* the frames that a merged one keeps */
    bool merges, trims;
    bool trims_outermost_only; /* unless it merges */
};

/* Cuts cold contexts short, so that they add up, or drops them. With both, those that are still
 * cold and stand alone are dropped. */
struct profconv_error *pc_reduce_cold_contexts(const struct profconv_session *session,
                                               struct pc_samples *samples,
                                               struct pc_cold_policy policy);

#endif
