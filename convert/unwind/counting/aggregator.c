/* Sorting samples out, and counting those that have no stack. */
#include "unwind/counting/aggregator.h"

#include "binary/code_walk.h"
#include "unwind/counting/stacks.h"

struct profconv_error *pc_aggregator_create(const struct profconv_session *session,
                                            const struct profconv_recording_options *options,
                                            const struct profconv_binary *binary,
                                            struct pc_aggregator **ret)
{
    PC_TRY(pc_new(ret, 1));
    **ret = (struct pc_aggregator){.session = session, .options = options, .binary = binary};
    return NULL;
}

void pc_aggregator_destroy(struct pc_aggregator *aggregator)
{
    if (!aggregator)
        return;
    pc_transitions_deinit(&aggregator->transitions);
    pc_map_deinit(&aggregator->leaves);
    pc_stack_replay_destroy(aggregator->stacks);
    pc_target_counts_deinit(&aggregator->counted);
    free(aggregator);
}

enum pc_leaf {
    LEAF_EXTERNAL,
    LEAF_MID_INSTRUCTION,
    LEAF_IN_BODY,
    LEAF_IN_PROLOG, /* or in an epilog: either way the frame pointer is the caller's */
};

static struct profconv_error *starts_function(const struct profconv_binary *binary,
                                              const struct pc_instruction *instruction, bool *ret)
{
    const struct pc_function_range *range = NULL;
    if (instruction)
        PC_TRY(pc_binary_range_at(binary, instruction->address, &range));
    *ret = range && range->start == instruction->address;
    return NULL;
}

/* A prolog is a function's first two instructions, and an epilog a return and the one before. */
static struct profconv_error *is_in_prolog(const struct profconv_binary *binary,
                                           const struct pc_instruction *instruction, bool *ret)
{
    struct pc_code_walk next;
    PC_TRY(pc_code_walk_start(&next, binary, instruction->address + 1));
    *ret = instruction->class == PC_RETURN || (next.at && next.at->class == PC_RETURN);
    if (!*ret)
        PC_TRY(starts_function(binary, instruction, ret));
    if (*ret)
        return NULL;
    const struct pc_instruction *previous = NULL;
    PC_TRY(pc_binary_instruction_before(binary, instruction->address, &previous));
    return starts_function(binary, previous, ret);
}

static struct profconv_error *classify_leaf(const struct profconv_binary *binary, uint64_t address,
                                            enum pc_leaf *ret)
{
    const struct pc_instruction *instruction = NULL;
    PC_TRY(pc_instruction_around(binary, address, &instruction));
    if (!instruction) {
        *ret = LEAF_EXTERNAL;
    } else if (instruction->address != address) {
        *ret = LEAF_MID_INSTRUCTION;
    } else {
        bool in_prolog = false;
        PC_TRY(is_in_prolog(binary, instruction, &in_prolog));
        *ret = in_prolog ? LEAF_IN_PROLOG : LEAF_IN_BODY;
    }
    return NULL;
}

static struct profconv_error *leaf_at(struct pc_aggregator *aggregator, uint64_t address,
                                      enum pc_leaf *ret)
{
    struct pc_map_entry *entry = pc_map_find(&aggregator->leaves, address);
    if (entry) {
        *ret = (enum pc_leaf)entry->value;
        return NULL;
    }
    PC_TRY(classify_leaf(aggregator->binary, address, ret));
    PC_TRY(pc_map_add(&aggregator->leaves, address, &entry));
    entry->value = *ret;
    return NULL;
}

struct profconv_error *pc_count_pointer(struct pc_aggregator *aggregator, uint64_t address,
                                        uint64_t weight, enum pc_sample_fate *ret)
{
    enum pc_leaf leaf = LEAF_EXTERNAL;
    PC_TRY(leaf_at(aggregator, address, &leaf));
    *ret = leaf >= LEAF_IN_BODY ? PC_SAMPLE_USED : PC_SAMPLE_OUTSIDE;
    if (leaf == LEAF_MID_INSTRUCTION)
        pc_target_counts_add(&aggregator->counted, PC_STRAY_POINTERS, weight);
    if (*ret != PC_SAMPLE_USED)
        return NULL;
    pc_target_counts_add(&aggregator->counted, PC_POINTER_SAMPLES, weight);
    return pc_target_counts_add_pointer(&aggregator->counted, address, weight);
}

/* The loop that most of a conversion's time outside the reader goes to. */
static struct profconv_error *count_transitions(struct pc_aggregator *aggregator,
                                                const struct profconv_sample *sample, bool *ret_any)
{
    const struct profconv_branch *branches = sample->branches;
    uint64_t weight = sample->weight;
    uint64_t end = PC_OPEN_END;
    for (size_t i = 0, count = sample->branch_count; i < count; i++) {
        struct pc_transition *transition = NULL;
        PC_TRY(pc_transition_of(&aggregator->transitions, aggregator->binary, branches[i], end,
                                &transition));
        if (pc_passes_over(aggregator, transition, weight))
            continue;
        pc_add_count(&transition->count, weight);
        transition->is_counted = true;
        end = branches[i].from;
    }
    *ret_any = end != PC_OPEN_END;
    return NULL;
}

static enum pc_context_form context_form(const struct pc_aggregator *aggregator)
{
    return pc_binary_layout(aggregator->binary)->uses_probes ? PC_PROBE_CONTEXTS : PC_LINE_CONTEXTS;
}

static struct profconv_error *start_stacks(struct pc_aggregator *aggregator)
{
    if (aggregator->stacks)
        return NULL;
    PC_TRY(pc_target_counts_start_counts(&aggregator->counted,
                                         pc_address_base(aggregator->binary, aggregator->options),
                                         context_form(aggregator)));
    return pc_stack_replay_create(aggregator, &aggregator->stacks);
}

struct profconv_error *pc_count_branches(struct pc_aggregator *aggregator,
                                         const struct profconv_sample *sample,
                                         enum pc_sample_fate *ret)
{
    enum pc_leaf leaf = LEAF_EXTERNAL;
    if (sample->stack_depth) {
        PC_TRY(leaf_at(aggregator, sample->stack[0], &leaf));
        pc_target_counts_add(&aggregator->counted, PC_STACKS, sample->weight);
        if (leaf < LEAF_IN_BODY)
            pc_target_counts_add(&aggregator->counted, PC_EXTERNAL_LEAVES, sample->weight);
        if (leaf == LEAF_IN_PROLOG) {
            *ret = PC_SAMPLE_IN_PROLOG;
            return NULL;
        }
    }
    bool is_used = false;
    if (sample->stack_depth && !aggregator->options->ignore_stacks) {
        PC_TRY(start_stacks(aggregator));
        PC_TRY(pc_stack_replay_unwind(aggregator->stacks, sample, leaf == LEAF_IN_BODY, &is_used));
    } else {
        PC_TRY(count_transitions(aggregator, sample, &is_used));
    }
    if (is_used)
        pc_target_counts_add(&aggregator->counted, PC_BRANCH_SAMPLES, sample->weight);
    *ret = is_used ? PC_SAMPLE_USED : PC_SAMPLE_OUTSIDE;
    return NULL;
}

static struct profconv_error *credit_flat(struct pc_aggregator *aggregator,
                                          const struct pc_transition *transition, uint64_t base)
{
    struct pc_address_counts *counts = aggregator->counted.counts;
    struct pc_transition_key key = transition->key;
    struct pc_address_pair range = {key.to - base, key.end - base, PC_NO_CONTEXT};
    struct pc_address_pair branch = {pc_transition_source(transition) - base, key.to - base,
                                     PC_NO_CONTEXT};
    if (transition->run == PC_RUN_VALID)
        PC_TRY(pc_count_pair(&counts->ranges, range, transition->count));
    if (transition->to_is_code)
        PC_TRY(pc_count_pair(&counts->branches, branch, transition->count));
    return pc_target_counts_add_run(aggregator->session, &aggregator->counted, transition,
                                    transition->count);
}

struct profconv_error *pc_aggregator_finish(struct pc_aggregator *aggregator, bool with_contexts)
{
    uint64_t base = pc_address_base(aggregator->binary, aggregator->options);
    if (aggregator->transitions.count == 0)
        return NULL;
    PC_TRY(with_contexts ? start_stacks(aggregator)
                         : pc_target_counts_start_counts(&aggregator->counted, base, PC_FLAT));
    for (size_t i = 0; i < aggregator->transitions.count; i++) {
        const struct pc_transition *transition = &aggregator->transitions.items[i];
        if (!transition->is_counted)
            continue;
        PC_TRY(with_contexts ? pc_stack_replay_add_without_callers(aggregator->stacks, transition)
                             : credit_flat(aggregator, transition, base));
    }
    return with_contexts ? pc_stack_replay_flush(aggregator->stacks) : NULL;
}
