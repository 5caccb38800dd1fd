/* MC/DC: from a function's decision and condition regions, and its bitmap, to what was covered. */
#ifndef PC_MODEL_COVERAGE_DECISIONS_H
#define PC_MODEL_COVERAGE_DECISIONS_H

#include "model/counters/counters.h"
#include "model/coverage/function.h"

/* Test vectors of one decision that ran. Finding the pairs among them takes their square. */
#define PC_MAX_TEST_VECTORS 65536

/* A decision or a condition, as the mapping lists them. */
struct pc_mcdc_region {
    bool is_decision;

    pc_position start, end;
    uint32_t file_id;
    uint32_t bitmap_position, condition_count;

    uint32_t branch; /* a condition's index among the function's branches */
    uint32_t id;
    uint32_t next[2]; /* by enum pc_side: the next condition's ID plus 1, or 0 at the end */
};

/* Gives `function` its decisions, in the arena. `counters` may be NULL. */
struct profconv_error *pc_make_decisions(const struct pc_mcdc_region *regions, size_t count,
                                         const struct pc_counter_record *counters,
                                         struct pc_arena *arena, struct pc_function *function);

#endif
