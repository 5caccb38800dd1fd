/* A sample profile under construction. Counts arrive in any order, and are sorted into the model's
 * arrays once at the end. */
#ifndef PC_MODEL_SAMPLE_DRAFT_H
#define PC_MODEL_SAMPLE_DRAFT_H

#include "model/samples.h"

struct pc_drafted_function {
    uint64_t total; /* without its inlinees */
    uint64_t head;
    uint64_t checksum;
    uint32_t attributes;
    uint32_t first_line; /* the index of the lowest in `lines`, if there is any */
    uint32_t line_count;
    bool exists; /* a context may be no more than the way to its callees */
};

/* A line, or with a name one of its call targets or vtables. */
struct pc_drafted_count {
    struct pc_drafted_key {
        pc_context function;
        struct profconv_location location;
        pc_name name;
    } key;
    uint64_t count;
};

static inline uint64_t pc_drafted_key_hash(struct pc_drafted_key key)
{
    return pc_hash_pair((uint64_t)key.function << 32 | key.name, pc_location_order(key.location));
}
PC_DEFINE_TABLE(pc_drafted_counts, struct pc_drafted_count, pc_drafted_key_hash, PC_SAME_BYTES);

/* Zeroed it is empty. A function is known by its id in `tree`, where a callee is a context of its
 * own if the profile has contexts, and an inlinee otherwise. Names are those of the profile. */
struct pc_sample_draft {
    struct pc_contexts tree;
    PC_VECTOR(struct pc_drafted_function) functions;
    struct pc_drafted_counts lines, targets, vtables;
};

void pc_sample_draft_deinit(struct pc_sample_draft *draft);

/* Makes a function of the tree exist. The calls below take only functions that do. */
struct profconv_error *pc_sample_draft_open(struct pc_sample_draft *draft, pc_context function);

/* Interns a function and makes it exist. */
struct profconv_error *pc_sample_draft_open_callee(struct pc_sample_draft *draft, struct pc_context_key key,
                                            pc_context *ret);

static inline struct pc_drafted_function *pc_drafted(const struct pc_sample_draft *draft,
                                                          pc_context function)
{
    return &draft->functions.items[function];
}

/* Finds a line's count, or adds the line with 0. The pointer lasts until the next is added. */
struct profconv_error *pc_sample_draft_line(struct pc_sample_draft *draft, pc_context function,
                                     struct profconv_location location, uint64_t **ret);

/* Adds to a line and to the total. */
struct profconv_error *pc_sample_draft_add_to_line(struct pc_sample_draft *draft, pc_context function,
                                            struct profconv_location location, uint64_t count);

/* Also adds the target's line, with 0. */
struct profconv_error *pc_sample_draft_add_target(struct pc_sample_draft *draft, struct pc_drafted_key target,
                                           uint64_t count);
struct profconv_error *pc_sample_draft_add_vtable(struct pc_sample_draft *draft, struct pc_drafted_key vtable,
                                           uint64_t count);

/* Fills a profile that has names but nothing else yet, and leaves the draft good for nothing but
 * pc_sample_draft_deinit. Totals take in those of inlinees. */
struct profconv_error *pc_sample_draft_seal(struct pc_sample_draft *draft, struct pc_samples *samples);

#endif
