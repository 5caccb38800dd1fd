/* A transition is a branch together with the straight run from its target to the next branch. It is
 * checked against the binary once, however often it recurs. */
#ifndef PC_UNWIND_COUNTING_TRANSITIONS_H
#define PC_UNWIND_COUNTING_TRANSITIONS_H

#include "unwind/counting/patch_sites.h"
#include "unwind/counting/target_counts.h"

/* The `end` of a sample's newest branch, after which nothing is known. */
#define PC_OPEN_END UINT64_MAX

/* The `from` of a branch that was not taken, of which only the run after it counts. */
#define PC_NOT_TAKEN (UINT64_MAX - 1)

struct pc_transition_key {
    uint64_t from, to;
    uint64_t end; /* the source of the next branch */
};

enum pc_run_kind {
    PC_RUN_VALID,
    PC_RUN_OPEN, /* or all within a patch site: either way there is no range to count */
    PC_RUN_OUTSIDE,
    PC_RUN_HALF_OUTSIDE,
    PC_RUN_IMPOSSIBLE, /* backwards, or past an instruction that always branches */
};

/* What a branch does to the call stack. */
enum pc_stack_effect { PC_JUMPS, PC_CALLS, PC_RETURNS };

struct pc_transition {
    struct pc_transition_key key;
    uint64_t count;     /* in samples without a stack */
    uint8_t run : 3;    /* an enum pc_run_kind */
    uint8_t effect : 2; /* an enum pc_stack_effect */
    bool from_is_code : 1, to_is_code : 1, end_is_code : 1;
    uint8_t faults : PC_RANGES; /* of the run: a bit for each enum pc_figure below PC_RANGES */
    bool is_stray : 1; /* not internal, though an end of the branch lies within an instruction */
    bool is_resumption : 1; /* into the middle of another function, as by interrupt or longjmp */
    bool is_internal;       /* either end of the branch is code; if not, only is_stray is set */
    bool is_counted;        /* `count` holds something, if only samples of weight 0 */
    uint8_t call_length;    /* from the call that the target follows; 0 if there is none */

    /* A patch site counts as one instruction, so addresses within it move to its ends. */
    uint8_t from_back, to_ahead, end_back;
};

/* One multiplication, since this is computed for every branch of a trace. The addresses differ
 * mostly in their low bits. */
static inline uint64_t pc_transition_hash(struct pc_transition_key key)
{
    return pc_hash_u64(key.from + (key.to << 21) + (key.end << 42));
}

static inline bool pc_same_transition(struct pc_transition_key a, struct pc_transition_key b)
{
    return ((a.from ^ b.from) | (a.to ^ b.to) | (a.end ^ b.end)) == 0;
}
PC_DEFINE_TABLE(pc_transitions, struct pc_transition, pc_transition_hash, pc_same_transition);

/* What transitions are checked against. */
struct pc_running_code {
    const struct profconv_binary *binary;
    bool is_patched; /* its patch sites are heeded */
    bool has_stacks; /* are replayed, so the effects of branches on them are needed */
};

struct profconv_error *pc_running_code_of(const struct profconv_session *session,
                                          const struct profconv_binary *binary,
                                          struct pc_running_code *ret);

/* Gives all transitions, and those that come later, their effects on the stack. */
struct profconv_error *pc_transitions_heed_stacks(struct pc_transitions *transitions,
                                                  struct pc_running_code *code);

struct profconv_error *pc_transition_find_or_add(struct pc_transitions *transitions,
                                                 const struct pc_running_code *code,
                                                 const struct profconv_branch *branch, uint64_t end,
                                                 struct pc_transition **ret);

/* The table is sparse, so nearly every transition is in the first slot that its hash leads to. */
static inline struct profconv_error *pc_transition_of(struct pc_transitions *transitions,
                                                      const struct pc_running_code *code,
                                                      const struct profconv_branch *branch,
                                                      uint64_t end, struct pc_transition **ret)
{
    struct pc_transition_key key = {branch->from, branch->to, end};
    const struct pc_slots *slots = &transitions->slots;
    size_t entry = slots->items[pc_transition_hash(key) & (slots->count - 1)].entry;
    if (__builtin_expect(entry && pc_same_transition(transitions->items[entry - 1].key, key), 1)) {
        *ret = &transitions->items[entry - 1];
        return NULL;
    }
    struct pc_transition *other = NULL;
    PC_TRY(pc_transition_find_or_add(transitions, code, branch, end, &other));
    *ret = other;
    return NULL;
}

static inline uint64_t pc_code_or_external(uint64_t address, bool is_code)
{
    return is_code ? address : PC_EXTERNAL_ADDRESS;
}

static inline uint64_t pc_transition_source(const struct pc_transition *transition)
{
    return pc_code_or_external(transition->key.from - transition->from_back,
                               transition->from_is_code);
}

static inline uint64_t pc_transition_target(const struct pc_transition *transition)
{
    return pc_code_or_external(transition->key.to + transition->to_ahead, transition->to_is_code);
}

static inline uint64_t pc_transition_end(const struct pc_transition *transition)
{
    return pc_code_or_external(transition->key.end - transition->end_back, transition->end_is_code);
}

/* For one that returns: the call that it comes back to, or PC_EXTERNAL_ADDRESS. */
static inline uint64_t pc_transition_call(const struct pc_transition *transition)
{
    return pc_code_or_external(pc_transition_target(transition) - transition->call_length,
                               transition->call_length);
}

static inline bool pc_transition_counts_branch(const struct pc_transition *transition)
{
    return transition->to_is_code && transition->key.from != PC_NOT_TAKEN;
}

/* Whether the call stack before the run can be told from that after it. */
static inline bool pc_run_keeps_callers(const struct pc_transition *transition)
{
    return transition->run < PC_RUN_HALF_OUTSIDE;
}

/* Whether a branch is passed over, which makes its neighbours adjacent: it has no end in the code.
 */
static inline bool pc_passes_over(struct pc_target_counts *counted,
                                  const struct pc_transition *transition, uint64_t weight)
{
    if (__builtin_expect(transition->is_internal, 1))
        return false;
    if (transition->is_stray)
        pc_target_counts_add(counted, PC_STRAY_BRANCHES, weight);
    return true;
}

/* Adds the faults that only its function shows. Without stacks that is left until the end, so that
 * counting need not wait for the debug information. */
struct profconv_error *pc_judge_by_function(const struct profconv_binary *binary,
                                            struct pc_transition *transition);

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

/* In place of a call's address: the return address does not follow a call. */
#define PC_NOT_A_CALL UINT64_C(0)

/* The address of the call that left this return address, PC_EXTERNAL_ADDRESS or PC_NOT_A_CALL. */
struct profconv_error *pc_call_returning_to(const struct pc_running_code *code, uint64_t address,
                                            uint64_t *ret);

/* The patch site around `address`, of size 0 if there is none to heed. */
struct profconv_error *pc_heeded_site_at(const struct pc_running_code *code, uint64_t address,
                                         struct pc_patch_site *ret);

#endif
