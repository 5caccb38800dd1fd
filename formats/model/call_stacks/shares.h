/* The figures of a stack profile, for reports and pages.
 *
 * Every figure is a share: what the stacks that end in some frames weigh (self), and what those
 * that run through them weigh (total). A stack counts once for a total, however often it recurses.
 */
#ifndef PC_MODEL_CALL_STACKS_SHARES_H
#define PC_MODEL_CALL_STACKS_SHARES_H

#include "model/call_stacks/call_stacks.h"

/* For each name a list of rising indexes into `order`, which ends with 0. */
struct pc_stack_lists {
    uint32_t *first, *next;
};

/* A profile in one unit, laid out for adding up. */
struct pc_stack_sums {
    const struct pc_call_stacks *stacks;
    size_t unit;
    uint64_t *total;      /* by stack, with its callees; that of PROFCONV_NO_STACK is the whole */
    uint32_t *size;       /* by stack: itself and the stacks below it */
    pc_call_stack *order; /* from index 1, each stack directly before those below it */
    struct pc_stack_lists by_function, by_caller; /* after pc_stack_sums_index */
};

/* Needs pc_stack_sums_deinit even after an error. */
struct profconv_error *pc_stack_sums_init(struct pc_stack_sums *sums,
                                          const struct pc_call_stacks *stacks, size_t unit);
void pc_stack_sums_deinit(struct pc_stack_sums *sums);

/* Prepares for the shares of single functions, each of which then costs only its own stacks. */
struct profconv_error *pc_stack_sums_index(struct pc_stack_sums *sums);

struct pc_stack_share {
    uint64_t key; /* a function's name, or for a line its file's id and then its number */
    uint64_t self, total;
    pc_call_stack example; /* the heaviest stack that ends in one of its frames */
    size_t counted_until;  /* in `order` */
};
PC_DEFINE_TABLE(pc_stack_shares, struct pc_stack_share, pc_hash_u64, PC_SAME_VALUE);

enum pc_share_subject { PC_FUNCTIONS, PC_CALLERS_OF, PC_CALLEES_OF, PC_LINES_OF };

/* Fills an empty table with the shares that have weight. All but PC_FUNCTIONS are of `function`,
 * and need the index. */
struct profconv_error *pc_stack_shares_of(const struct pc_stack_sums *sums,
                                          enum pc_share_subject subject, pc_name function,
                                          struct pc_stack_shares *shares);

/* By falling self or total, then by the other, then by name. The table can then only be walked. */
void pc_stack_shares_rank(const struct pc_stack_sums *sums, enum pc_share_subject subject,
                          bool by_self, struct pc_stack_shares *shares);

#endif
