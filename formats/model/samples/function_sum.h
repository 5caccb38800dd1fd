/* Adding functions up: the one routine under merging, copying and folding repeats. */
#ifndef PC_MODEL_SAMPLES_FUNCTION_SUM_H
#define PC_MODEL_SAMPLES_FUNCTION_SUM_H

#include "model/samples/samples.h"

/* What a sum could not do exactly. */
struct pc_sum_losses {
    bool saturated;
    uint64_t mismatches; /* functions that were left out for their checksum */
    pc_name mismatched;  /* the lowest id among them */
};

struct pc_adder {
    struct pc_arena *arena;
    uint64_t weight;
    const pc_name *name_ids; /* translates what is added; NULL within one profile */
    bool takes_arrays;       /* instead of copying them; needs a weight of 1 and no name_ids */

    size_t abandoned_bytes; /* in arrays that were outgrown */
    size_t shifted_entries; /* to make way for new ones */
    struct pc_sum_losses losses;
};

/* For functions of one profile that are used up by being added. */
static inline struct pc_adder pc_absorbing_adder(struct pc_arena *arena)
{
    return (struct pc_adder){.arena = arena, .weight = 1, .takes_arrays = true};
}

/* Adds `from`, inlinees and all, unless the checksums differ; 0 agrees with any. `into` keeps its
 * name, location and attributes. */
struct profconv_error *pc_adder_add(struct pc_adder *adder, struct profconv_function *into,
                                    const struct profconv_function *from);

/* pc_adder_add for a sum of many functions, with a weight of 1 and no name_ids. Some of it may be
 * held back until pc_adder_settle, which must come before any other use of `into`. */
struct profconv_error *pc_adder_accumulate(struct pc_adder *adder, struct profconv_function *into,
                                           const struct profconv_function *from);
struct profconv_error *pc_adder_settle(struct pc_adder *adder, struct profconv_function *sum);

/* Makes *ret a new function with what `from` would add. */
struct profconv_error *pc_adder_copy(struct pc_adder *adder, const struct profconv_function *from,
                                     struct profconv_function *ret);

/* Sorts arrays that were filled in any order, and adds up their repeats, with an absorbing adder.
 * Inlinees must be in order within themselves already. */
struct profconv_error *pc_adder_normalize(struct pc_adder *adder,
                                          struct profconv_function *function);

/* Replaces each name below `function` by its entry in `name_ids`, and normalizes at every level. */
struct profconv_error *pc_adder_rename(struct pc_adder *adder, const pc_name *name_ids,
                                       struct profconv_function *function);

void pc_sum_losses_add(struct pc_sum_losses *into, struct pc_sum_losses more);

/* `input` names what was being added, and may be NULL. */
void pc_warn_of_sum_losses(const struct profconv_session *session, const struct pc_names *names,
                           struct pc_sum_losses losses, const char *input);

#endif
