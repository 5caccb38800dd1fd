/* Adding up the ranges of one context at a time, over runs or probes in order of address. */
#ifndef PC_SYMBOLIZE_CONTEXTS_SUMS_H
#define PC_SYMBOLIZE_CONTEXTS_SUMS_H

#include "symbolize/generator.h"

struct pc_context_sums {
    const struct pc_sampled_list *sampled;
    struct pc_grouped_pairs ranges, branches;
    /* The items that each distinct range covers. The generator fills these in. */
    struct pc_item_span {
        size_t first, end;
    } *spans;

    /* Of the context last added up. */
    uint64_t *counts;       /* for each item */
    PC_VECTOR(size_t) hits; /* the items whose count is not 0 */
};

/* *sums must be zeroed, and needs pc_context_sums_deinit even after an error. */
struct profconv_error *pc_context_sums_init(struct pc_context_sums *sums,
                                            const struct pc_generator *generator,
                                            size_t item_count);
void pc_context_sums_deinit(struct pc_context_sums *sums);

void pc_context_sums_add_up(struct pc_context_sums *sums, size_t context);

#endif
