/* Cutting overlapping ranges of code into parts that each have one count, and then one location. */
#ifndef PC_SYMBOLIZE_DISJOINT_RANGES_H
#define PC_SYMBOLIZE_DISJOINT_RANGES_H

#include "symbolize/sampled.h"

/* Addresses that the same ranges cover, and the sum of those ranges' counts. */
struct pc_counted_range {
    uint64_t start, end;
    uint64_t count;
};

/* Zeroed it is empty. Add ranges, then cut. */
struct pc_disjoint_ranges {
    PC_VECTOR(struct pc_counted_range) ranges;
    PC_VECTOR(struct pc_counted_range) parts; /* by address */
};

void pc_disjoint_ranges_deinit(struct pc_disjoint_ranges *disjoint);

struct profconv_error *pc_disjoint_ranges_add_sampled(struct pc_disjoint_ranges *disjoint,
                                                      const struct pc_sampled_list *ranges);

/* Covers all their code with a count of 0. */
struct profconv_error *
pc_disjoint_ranges_add_functions(struct pc_disjoint_ranges *disjoint,
                                 const struct pc_binary_function *const *functions, size_t count);

struct profconv_error *pc_disjoint_ranges_cut(struct pc_disjoint_ranges *disjoint);

/* Instructions of one part that have the same frames. */
struct pc_run {
    uint64_t address; /* of the first */
    uint64_t count;   /* of each */
    const struct pc_scope *scope;
    struct pc_position position;
    uint32_t instructions, bytes;
};

struct pc_runs {
    struct pc_run *items;
    size_t count, capacity;
};

typedef struct profconv_error *pc_runs_fn(void *data, const struct pc_runs *runs);

/* Finds the runs on all workers, leaving out code that has no frames. `visit` gets one batch at a
 * time, in no order. */
struct profconv_error *pc_disjoint_ranges_visit(const struct profconv_session *session,
                                                const struct profconv_binary *binary,
                                                const struct pc_disjoint_ranges *disjoint,
                                                pc_runs_fn *visit, void *data);

/* The same as a list, by address. *ret must be zeroed, and its items need to be freed even after an
 * error. */
struct profconv_error *pc_disjoint_ranges_runs(const struct profconv_session *session,
                                               const struct profconv_binary *binary,
                                               const struct pc_disjoint_ranges *disjoint,
                                               struct pc_runs *ret);

/* A range holds the instructions that start before this. */
static inline uint64_t pc_range_end(uint64_t last)
{
    return pc_saturating_add(last, 1);
}

#endif
