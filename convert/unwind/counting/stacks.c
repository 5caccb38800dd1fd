/* Unwinding works on interned lists of call addresses and sums steps, each a transition under one
 * such list. Only distinct steps go on to the costlier work of naming their contexts. */
#include "unwind/counting/stacks.h"

#include "model/table_prefetch.h"
#include "unwind/counting/contexts.h"

/* Deep recursion has no end of distinct stacks, so steps are flushed when there are this many. */
#define MAX_STEPS (1 << 16)

/* In place of a list's id: the stack cannot be trusted for the rest of the sample. */
#define LOST_CALLERS UINT32_MAX

struct step {
    struct step_key {
        uint32_t callers; /* during the run, that is before the branch is undone */
        uint32_t transition;
    } key;
    uint64_t count;
};

static uint64_t step_hash(struct step_key key)
{
    return pc_hash_u64((uint64_t)key.callers << 32 | key.transition);
}
PC_DEFINE_TABLE(steps, struct step, step_hash, PC_SAME_BYTES);

/* A frame of a sample's stack, with what it and those outside it come to. */
struct frame {
    uint64_t return_address;
    uint64_t bad_return; /* the innermost return address that follows no call, or 0 */
    uint32_t callers;
};

struct pc_stack_replay {
    const struct profconv_session *session;
    const struct pc_running_code *code;
    struct pc_transitions *transitions;
    struct pc_target_counts *counted;

    PC_VECTOR(uint32_t) window;      /* the sample's transitions, newest first */
    PC_VECTOR(struct step_key) keys; /* of their steps */
    struct pc_map calls;             /* for each return address */
    PC_VECTOR(struct frame) frames;  /* of the last stack, outermost first; the next shares most */
    struct pc_call_lists lists;
    struct pc_caller_repair repair;
    struct steps steps;
    struct pc_context_counts *contexts;
};

void pc_stack_replay_destroy(struct pc_stack_replay *stacks)
{
    if (!stacks)
        return;
    free(stacks->window.items);
    free(stacks->keys.items);
    pc_map_deinit(&stacks->calls);
    pc_caller_repair_deinit(&stacks->repair);
    free(stacks->frames.items);
    pc_call_lists_deinit(&stacks->lists);
    steps_deinit(&stacks->steps);
    pc_context_counts_destroy(stacks->contexts);
    free(stacks);
}

struct profconv_error *pc_stack_replay_create(const struct profconv_session *session,
                                              const struct profconv_recording_options *options,
                                              const struct pc_running_code *code,
                                              struct pc_transitions *transitions,
                                              struct pc_target_counts *counted,
                                              struct pc_stack_replay **ret)
{
    PC_FREED struct pc_stack_replay *stacks = NULL;
    PC_TRY(pc_new(&stacks, 1));
    *stacks = (struct pc_stack_replay){session, code, transitions, counted,
                                       .repair = {.code = code, .lists = &stacks->lists}};
    PC_TRY(pc_context_counts_create(session, options, code->binary, &stacks->lists, transitions,
                                    counted->counts, &stacks->contexts));
    *ret = pc_take(&stacks);
    return NULL;
}

/* pc_call_returning_to, remembered. */
static struct profconv_error *call_returning_to(struct pc_stack_replay *stacks, uint64_t address,
                                                uint64_t *ret)
{
    struct pc_map_entry *entry = pc_map_find(&stacks->calls, address);
    if (entry) {
        *ret = entry->value;
        return NULL;
    }
    PC_TRY(pc_call_returning_to(stacks->code, address, ret));
    PC_TRY(pc_map_add(&stacks->calls, address, &entry));
    entry->value = *ret;
    return NULL;
}

static struct profconv_error *note_bad_return(struct pc_stack_replay *stacks, uint64_t address,
                                              uint64_t weight)
{
    pc_target_counts_add(stacks->counted, PC_BAD_RETURN_ADDRESSES, weight);
    struct pc_address_pair where = {address, 0, PC_BAD_RETURN_ADDRESSES};
    return stacks->session->options.details ? pc_count_pair(&stacks->counted->cases, where, 0)
                                            : NULL;
}

/* Drops the innermost call if it is this one. */
static uint32_t without_call(const struct pc_stack_replay *stacks, uint32_t callers, uint64_t call)
{
    const struct pc_call_list_key *key = callers ? &stacks->lists.items[callers - 1].key : NULL;
    return key && key->call == call ? (uint32_t)key->callers : callers;
}

/* A run of external frames counts as one, and as none at the outer end. */
static struct profconv_error *step_inwards(struct pc_stack_replay *stacks, uint64_t return_address,
                                           struct frame *frame)
{
    uint64_t call = 0;
    PC_TRY(call_returning_to(stacks, return_address, &call));
    frame->return_address = return_address;
    if (call == PC_NOT_A_CALL) {
        frame->bad_return = return_address;
        frame->callers = 0;
        return NULL;
    }
    if (call == PC_EXTERNAL_ADDRESS)
        frame->callers = without_call(stacks, frame->callers, call);
    return call == PC_EXTERNAL_ADDRESS && !frame->callers
               ? NULL
               : pc_push_call(&stacks->lists, call, &frame->callers);
}

static struct profconv_error *intern_callers(struct pc_stack_replay *stacks,
                                             const struct profconv_sample *sample,
                                             bool leaf_is_code, uint32_t *ret)
{
    size_t depth = sample->stack_depth - 1;
    size_t shared = 0;
    while (shared < pc_min(depth, stacks->frames.count) &&
           stacks->frames.items[shared].return_address == sample->stack[depth - shared])
        shared++;
    stacks->frames.count = shared;
    for (size_t i = depth - shared; i > 0; i--)
        pc_prefetch_slot(&stacks->calls.slots, (uint32_t)pc_hash_u64(sample->stack[i]));
    struct frame frame = shared ? stacks->frames.items[shared - 1] : (struct frame){0};
    for (size_t i = depth - shared; i > 0; i--) {
        PC_TRY(step_inwards(stacks, sample->stack[i], &frame));
        PC_TRY(pc_vector_push(&stacks->frames, frame));
    }
    *ret = leaf_is_code ? frame.callers : without_call(stacks, frame.callers, PC_EXTERNAL_ADDRESS);
    return frame.bad_return ? note_bad_return(stacks, frame.bad_return, sample->weight) : NULL;
}

/* Turns the callers after a branch into those before it. */
static inline struct profconv_error *undo_branch(struct pc_stack_replay *stacks,
                                                 const struct pc_transition *transition,
                                                 uint32_t *callers)
{
    if (*callers == LOST_CALLERS || !pc_run_keeps_callers(transition)) {
        *callers = LOST_CALLERS;
    } else if (transition->effect == PC_CALLS) {
        *callers = without_call(stacks, *callers, pc_transition_source(transition));
    } else if (transition->effect == PC_RETURNS) {
        return pc_push_call(&stacks->lists, pc_transition_call(transition), callers);
    }
    return NULL;
}

static inline struct profconv_error *count_step(struct pc_stack_replay *stacks, struct step_key key,
                                                uint64_t count)
{
    struct step *step = NULL;
    PC_TRY(steps_insert(&stacks->steps, key, &step));
    pc_add_count(&step->count, count);
    return NULL;
}

static struct profconv_error *list_window(struct pc_stack_replay *stacks,
                                          const struct profconv_sample *sample)
{
    PC_TRY(pc_vector_reserve(&stacks->window, sample->branch_count));
    size_t count = 0;
    uint64_t end = PC_OPEN_END;
    for (size_t i = 0; i < sample->branch_count; i++) {
        struct profconv_branch branch = sample->branches[i];
        struct pc_transition *transition = NULL;
        PC_TRY(pc_transition_of(stacks->transitions, stacks->code, &sample->branches[i], end,
                                &transition));
        if (pc_passes_over(stacks->counted, transition, sample->weight))
            continue;
        stacks->window.items[count++] = (uint32_t)(transition - stacks->transitions->items);
        end = branch.from;
    }
    stacks->window.count = count;
    return NULL;
}

/* LLVM takes the stack as it is, whatever the branches say. */
static struct profconv_error *callers_of_newest_target(struct pc_stack_replay *stacks,
                                                       const struct profconv_sample *sample,
                                                       enum pc_leaf leaf, uint32_t *ret)
{
    PC_TRY(intern_callers(stacks, sample, leaf >= PC_LEAF_IN_BODY, ret));
    if (stacks->session->options.match_llvm || stacks->window.count == 0)
        return NULL;
    struct pc_window window = {stacks->transitions->items, stacks->window.items,
                               stacks->window.count};
    return pc_repair_callers(&stacks->repair, window, sample->stack[0], leaf, ret);
}

/* The steps outgrow the nearest caches, so all of a window's are fetched before any is counted. */
static struct profconv_error *count_window(struct pc_stack_replay *stacks, uint32_t callers,
                                           uint64_t weight)
{
    size_t count = stacks->window.count;
    PC_TRY(pc_vector_reserve(&stacks->keys, count));
    struct step_key *keys = stacks->keys.items;
    for (size_t i = 0; i < count; i++) {
        keys[i] = (struct step_key){callers, stacks->window.items[i]};
        pc_prefetch_slot(&stacks->steps.slots, (uint32_t)step_hash(keys[i]));
        PC_TRY(undo_branch(stacks, &stacks->transitions->items[keys[i].transition], &callers));
    }
    for (size_t i = 0; i < count; i++)
        PC_TRY(count_step(stacks, keys[i], weight));
    return NULL;
}

struct profconv_error *pc_stack_replay_unwind(struct pc_stack_replay *stacks,
                                              const struct profconv_sample *sample,
                                              enum pc_leaf leaf, bool *ret_any)
{
    if (stacks->steps.count + sample->branch_count > MAX_STEPS || stacks->lists.count > MAX_STEPS)
        PC_TRY(pc_stack_replay_flush(stacks));
    uint32_t callers = 0;
    PC_TRY(list_window(stacks, sample));
    PC_TRY(callers_of_newest_target(stacks, sample, leaf, &callers));
    *ret_any = stacks->window.count;
    return count_window(stacks, callers, sample->weight);
}

struct profconv_error *pc_stack_replay_add_without_callers(struct pc_stack_replay *stacks,
                                                           const struct pc_transition *transition)
{
    struct step_key key = {LOST_CALLERS, (uint32_t)(transition - stacks->transitions->items)};
    return count_step(stacks, key, transition->count);
}

static void sum_up_step(struct pc_target_counts *counted, const struct pc_transition *transition,
                        bool stack_is_unchanged, uint64_t count)
{
    pc_target_counts_add(counted, PC_UNWOUND_BRANCHES, count);
    if (transition->run == PC_RUN_OUTSIDE)
        pc_target_counts_add(counted, PC_PAIRED_EXTERNAL_ENDS, pc_saturating_multiply(count, 2));
    if (transition->run == PC_RUN_HALF_OUTSIDE)
        pc_target_counts_add(counted, PC_UNPAIRED_EXTERNAL_ENDS, count);
    if (transition->effect == PC_CALLS && stack_is_unchanged)
        pc_target_counts_add(
            counted, transition->from_is_code ? PC_UNMATCHED_CALLS : PC_UNMATCHED_EXTERNAL_CALLS,
            count);
}

static uint32_t known_callers(uint32_t callers)
{
    return callers == LOST_CALLERS ? 0 : callers;
}

/* The run or the branch of a step, in a chain of those that had the same callers. */
struct credit {
    uint32_t step : 31, is_branch : 1;
    uint32_t previous; /* an index plus one, or 0 */
};

struct credits {
    PC_VECTOR(struct credit) all;
    PC_VECTOR(uint32_t) last; /* of each list of callers */
};

static void credits_deinit(struct credits *credits)
{
    free(credits->all.items);
    free(credits->last.items);
}

static struct profconv_error *add_credit(struct credits *credits, uint32_t callers,
                                         struct credit credit)
{
    PC_TRY(pc_vector_extend_to(&credits->last, (size_t)callers + 1));
    credit.previous = credits->last.items[callers];
    credits->last.items[callers] = (uint32_t)credits->all.count + 1;
    return pc_vector_push(&credits->all, credit);
}

static struct profconv_error *add_credits(struct pc_stack_replay *stacks, uint32_t index,
                                          struct credits *credits)
{
    struct step step = stacks->steps.items[index];
    const struct pc_transition *transition = &stacks->transitions->items[step.key.transition];
    uint32_t before = step.key.callers;
    PC_TRY(undo_branch(stacks, transition, &before));
    before = known_callers(before);
    uint32_t during = known_callers(step.key.callers);
    sum_up_step(stacks->counted, transition, before && before == during, step.count);
    if (transition->run == PC_RUN_VALID)
        PC_TRY(add_credit(credits, during, (struct credit){.step = index & INT32_MAX}));
    if (pc_transition_counts_branch(transition))
        PC_TRY(add_credit(credits, before,
                          (struct credit){.step = index & INT32_MAX, .is_branch = true}));
    return pc_target_counts_add_run(stacks->session, stacks->counted, transition, step.count);
}

static struct profconv_error *credit_callers(struct pc_stack_replay *stacks,
                                             const struct credits *credits, uint32_t callers)
{
    PC_TRY(pc_context_counts_visit(stacks->contexts, callers));
    for (uint32_t next = credits->last.items[callers]; next;) {
        struct credit credit = credits->all.items[next - 1];
        struct step step = stacks->steps.items[credit.step];
        next = credit.previous;
        if (next)
            pc_prefetch_transition(
                stacks->contexts,
                stacks->steps.items[credits->all.items[next - 1].step].key.transition);
        PC_TRY((credit.is_branch ? pc_credit_branch : pc_credit_run)(
            stacks->contexts, step.key.transition, step.count));
    }
    return NULL;
}

struct profconv_error *pc_stack_replay_flush(struct pc_stack_replay *stacks)
{
    PC_CLEANUP(credits_deinit) struct credits credits = {0};
    PC_TRY(pc_vector_reserve(&credits.all, 2 * stacks->steps.count));
    for (uint32_t i = 0; i < stacks->steps.count; i++)
        PC_TRY(add_credits(stacks, i, &credits));
    for (uint32_t callers = 0; callers < credits.last.count; callers++) {
        if (credits.last.items[callers])
            PC_TRY(credit_callers(stacks, &credits, callers));
    }
    steps_clear(&stacks->steps);
    stacks->frames.count = 0;
    pc_call_lists_clear(&stacks->lists);
    return pc_context_counts_flush(stacks->contexts);
}
