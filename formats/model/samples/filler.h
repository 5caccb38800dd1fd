/* Filling a sample profile on several workers, each with an arena of its own. */
#ifndef PC_MODEL_SAMPLES_FILLER_H
#define PC_MODEL_SAMPLES_FILLER_H

#include "model/samples/function_sum.h"
#include "model/samples/packed.h"
#include "support/base/workers.h"

struct pc_filler_worker {
    struct pc_arena arena;
    struct pc_adder adder;       /* over `arena`, and absorbing at first */
    struct pc_unpacker unpacker; /* for what is added */
    char padding[PC_CACHE_LINE];
};

struct pc_samples_filler {
    const struct profconv_session *session;
    struct pc_samples *samples;
    struct pc_filler_worker *workers;
};

struct profconv_error *pc_samples_filler_init(struct pc_samples_filler *filler,
                                              const struct profconv_session *session,
                                              struct pc_samples *samples);

/* Hands the workers' memory to the profile, whether or not the work was finished. */
void pc_samples_filler_deinit(struct pc_samples_filler *filler);

#define PC_SAMPLES_FILLER(name)                                                                    \
    PC_CLEANUP(pc_samples_filler_deinit) struct pc_samples_filler name = {0}

/* Adds a normalized function to the top-level one at `key`, with that worker's adder. The first
 * gives the attributes. One call at a time. */
struct profconv_error *pc_samples_filler_put(struct pc_samples_filler *filler, unsigned worker,
                                             pc_context key,
                                             const struct profconv_function *function);

/* The same without looking at the contexts, to which another worker may be adding. */
struct profconv_error *pc_samples_filler_put_named(struct pc_samples_filler *filler,
                                                   unsigned worker, pc_context key, pc_name name,
                                                   const struct profconv_function *function);

/* What the workers' sums have lost so far. */
struct pc_sum_losses pc_samples_filler_losses(const struct pc_samples_filler *filler);

/* Completes the sums, and warns of what they lost. `input` is the file that was read, or NULL. */
struct profconv_error *pc_samples_filler_finish(struct pc_samples_filler *filler,
                                                const char *input);

#endif
