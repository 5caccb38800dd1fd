/* A transition is a branch together with the straight run from its target to the next branch. It is
 * checked against the binary once, however often it recurs. */
#ifndef PC_UNWIND_COUNTING_TRANSITIONS_H
#define PC_UNWIND_COUNTING_TRANSITIONS_H

#include "binary/binary.h"
#include "unwind/counting/target_counts.h"

/* The `end` of a sample's newest branch, after which nothing is known. */
#define PC_OPEN_END UINT64_MAX

struct pc_transition_key {
    uint64_t from, to;
    uint64_t end; /* the source of the next branch */
};

enum pc_run_kind {
    PC_RUN_VALID,
    PC_RUN_OPEN,
    PC_RUN_OUTSIDE,
    PC_RUN_HALF_OUTSIDE,
    PC_RUN_IMPOSSIBLE, /* backwards, or past an instruction that always branches */
};

/* What a branch does to the call stack. */
enum pc_stack_effect { PC_JUMPS, PC_CALLS, PC_RETURNS };

struct pc_transition {
    struct pc_transition_key key;
    uint64_t count;      /* in samples without a stack */
    uint8_t run;         /* an enum pc_run_kind */
    uint8_t effect;      /* an enum pc_stack_effect */
    uint8_t faults;      /* of the run: a bit for each enum pc_figure below PC_RANGES */
    uint8_t call_length; /* from the call that `to` follows; 0 if there is none */
    bool from_is_code : 1, to_is_code : 1, end_is_code : 1;
    bool is_stray : 1; /* not internal, though an end of the branch lies within an instruction */
    bool is_internal;  /* either end of the branch is code; if not, only is_stray is set */
    bool is_counted;   /* `count` holds something, if only samples of weight 0 */
};

/* Three independent multiplications, since this is computed for every branch of a trace. */
static inline uint64_t pc_transition_hash(struct pc_transition_key key)
{
    return (key.from * UINT64_C(0x9e3779b97f4a7c15) + key.to * UINT64_C(0xc2b2ae3d27d4eb4f) +
            key.end * UINT64_C(0xd6e8feb86659fd93)) >>
           32;
}

static inline bool pc_same_transition(struct pc_transition_key a, struct pc_transition_key b)
{
    return ((a.from ^ b.from) | (a.to ^ b.to) | (a.end ^ b.end)) == 0;
}
PC_DEFINE_TABLE(pc_transitions, struct pc_transition, pc_transition_hash, pc_same_transition);

struct profconv_error *pc_transition_add(struct pc_transitions *transitions,
                                         const struct profconv_binary *binary,
                                         struct profconv_branch branch, uint64_t end,
                                         struct pc_transition **ret);

static inline struct profconv_error *pc_transition_of(struct pc_transitions *transitions,
                                                      const struct profconv_binary *binary,
                                                      struct profconv_branch branch, uint64_t end,
                                                      struct pc_transition **ret)
{
    *ret =
        pc_transitions_find(transitions, (struct pc_transition_key){branch.from, branch.to, end});
    return __builtin_expect(*ret != NULL, 1)
               ? NULL
               : pc_transition_add(transitions, binary, branch, end, ret);
}

static inline uint64_t pc_code_or_external(uint64_t address, bool is_code)
{
    return is_code ? address : PC_EXTERNAL_ADDRESS;
}

static inline uint64_t pc_transition_source(const struct pc_transition *transition)
{
    return pc_code_or_external(transition->key.from, transition->from_is_code);
}

/* Counts the run among the ranges that warnings sum up. */
struct profconv_error *pc_target_counts_add_run(const struct profconv_session *session,
                                                struct pc_target_counts *counted,
                                                const struct pc_transition *transition,
                                                uint64_t count);

/* The instruction that `address` is any byte of, or NULL. */
struct profconv_error *pc_instruction_around(const struct profconv_binary *binary, uint64_t address,
                                             const struct pc_instruction **ret);

/* The call that would return to the instruction at `address`, or NULL. */
struct profconv_error *pc_call_before(const struct profconv_binary *binary, uint64_t address,
                                      const struct pc_instruction **ret);

#endif
