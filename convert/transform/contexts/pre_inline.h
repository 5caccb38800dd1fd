/* The pre-inliner decides, from contexts and code sizes, what the compiler should inline. */
#ifndef PC_TRANSFORM_CONTEXTS_PRE_INLINE_H
#define PC_TRANSFORM_CONTEXTS_PRE_INLINE_H

#include "model/samples/samples.h"
#include "symbolize/code_sizes.h"

#include <profconv/transform.h>

struct pc_inlining_policy {
    const struct profconv_refine_options *options;
    const struct pc_code_sizes *sizes; /* NULL: a function's size is its number of lines */
    uint64_t cold;                     /* calls up to this weight are cold */
    uint64_t hottest;                  /* and from this weight on, as hot as can be */
};

/* Marks the contexts to inline, and promotes all others to top level. */
struct profconv_error *pc_pre_inline(const struct profconv_session *session,
                                     struct pc_samples *samples,
                                     const struct pc_inlining_policy *policy);

#endif
