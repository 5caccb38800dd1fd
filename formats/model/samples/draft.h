/* A sample profile under construction. Counts arrive in any order, and are sorted into the model's
 * arrays once at the end. */
#ifndef PC_MODEL_SAMPLES_DRAFT_H
#define PC_MODEL_SAMPLES_DRAFT_H

#include "model/samples/samples.h"

/* A line, or with a name one of its call targets or vtables. */
struct pc_drafted_key {
    pc_context function;
    struct profconv_location location;
    pc_name name;
};

struct pc_drafted_line {
    struct pc_drafted_key key;
    uint32_t index; /* in its function */
};

static inline uint64_t pc_drafted_line_hash(struct pc_drafted_key key)
{
    return pc_hash_pair(key.function, pc_location_order(key.location));
}
PC_DEFINE_TABLE(pc_drafted_lines, struct pc_drafted_line, pc_drafted_line_hash, PC_SAME_BYTES);

struct pc_drafted_target {
    struct pc_drafted_key key;
    uint64_t count;
};
typedef PC_VECTOR(struct pc_drafted_target) pc_drafted_targets;

struct pc_drafted_function {
    uint64_t total; /* without its inlinees */
    uint64_t head;
    uint64_t checksum;
    struct pc_line *lines; /* in no order */
    uint32_t line_count, line_capacity;
    uint32_t attributes;
    bool exists; /* a context may be no more than the way to its callees */
};

/* Zeroed it is empty. A function is known by its id in `tree`, where a callee is a context of its
 * own if the profile has contexts, and an inlinee otherwise. Names are those of the profile. */
struct pc_sample_draft {
    struct pc_arena arena;
    struct pc_contexts tree;
    PC_VECTOR(struct pc_drafted_function) functions;
    struct pc_drafted_lines later_lines; /* all but the first few of each function */
    pc_drafted_targets targets, vtables; /* with repeats */
    bool has_saturated;
};

void pc_sample_draft_deinit(struct pc_sample_draft *draft);

/* Makes a function of the tree exist. The calls below take only functions that do. */
struct profconv_error *pc_sample_draft_open(struct pc_sample_draft *draft, pc_context function);

/* Interns a function and makes it exist. */
struct profconv_error *pc_sample_draft_open_callee(struct pc_sample_draft *draft,
                                                   struct pc_context_key key, pc_context *ret);

static inline struct pc_drafted_function *pc_drafted(const struct pc_sample_draft *draft,
                                                     pc_context function)
{
    return &draft->functions.items[function];
}

/* Makes room for that many lines in all, which saves growing by steps. */
struct profconv_error *pc_sample_draft_reserve(struct pc_sample_draft *draft, pc_context function,
                                               uint32_t line_count);

/* Finds a line's count, or adds the line with 0. The pointer lasts until the next is added. */
struct profconv_error *pc_sample_draft_line(struct pc_sample_draft *draft, pc_context function,
                                            struct profconv_location location, uint64_t **ret);

/* Adds to a line and to the total. */
struct profconv_error *pc_sample_draft_add_to_line(struct pc_sample_draft *draft,
                                                   pc_context function,
                                                   struct profconv_location location,
                                                   uint64_t count);

void pc_sample_draft_add_head(struct pc_sample_draft *draft, pc_context function, uint64_t count);

/* Also adds the target's line, with 0. */
struct profconv_error *pc_sample_draft_add_target(struct pc_sample_draft *draft,
                                                  struct pc_drafted_key target, uint64_t count);
struct profconv_error *pc_sample_draft_add_vtable(struct pc_sample_draft *draft,
                                                  struct pc_drafted_key vtable, uint64_t count);

/* Fills a profile that has no functions yet, where totals take in those of inlinees. Only
 * pc_sample_draft_deinit may follow. */
struct profconv_error *pc_sample_draft_seal(struct pc_sample_draft *draft,
                                            struct pc_samples *samples);

#endif
