/* Checking a transition against the binary's instructions and functions. */
#include "unwind/counting/transitions.h"

#include "binary/code_walk.h"

struct profconv_error *pc_call_before(const struct profconv_binary *binary, uint64_t address,
                                      const struct pc_instruction **ret)
{
    PC_TRY(pc_binary_instruction_before(binary, address, ret));
    if (*ret && ((*ret)->class != PC_CALL || address - (*ret)->address > UINT8_MAX))
        *ret = NULL;
    return NULL;
}

struct profconv_error *pc_instruction_around(const struct profconv_binary *binary, uint64_t address,
                                             const struct pc_instruction **ret)
{
    PC_TRY(pc_binary_instruction_before(binary, address + 1, ret));
    if (*ret && address - (*ret)->address >= (*ret)->size)
        *ret = NULL;
    return NULL;
}

static struct profconv_error *instruction_at(const struct profconv_binary *binary, uint64_t address,
                                             const struct pc_instruction **ret)
{
    *ret = NULL;
    if (address == PC_EXTERNAL_ADDRESS || address == PC_OPEN_END)
        return NULL;
    return pc_binary_instruction_at(binary, address, ret);
}

static struct profconv_error *judge_run(const struct profconv_binary *binary,
                                        struct pc_transition *transition)
{
    struct pc_transition_key key = transition->key;
    if (key.end == PC_OPEN_END) {
        transition->run = PC_RUN_OPEN;
        return NULL;
    }
    if (!transition->to_is_code || !transition->end_is_code) {
        bool is_half = transition->to_is_code || transition->end_is_code;
        transition->run = is_half ? PC_RUN_HALF_OUTSIDE : PC_RUN_OUTSIDE;
        return NULL;
    }
    struct pc_code_walk walk;
    PC_TRY(pc_code_walk_start(&walk, binary, key.to));
    while (walk.at && walk.at->address < key.end && walk.at->class < PC_DIRECT_JUMP)
        PC_TRY(pc_code_walk_next(&walk));
    transition->run = walk.at && walk.at->address == key.end ? PC_RUN_VALID : PC_RUN_IMPOSSIBLE;
    return NULL;
}

static uint8_t fault_if(bool condition, enum pc_figure figure)
{
    return (uint8_t)((unsigned)condition << figure);
}

static struct profconv_error *find_faults(const struct profconv_binary *binary,
                                          const struct pc_instruction *last,
                                          struct pc_transition *transition)
{
    if (transition->run == PC_RUN_OPEN || transition->run == PC_RUN_OUTSIDE)
        return NULL;
    const struct pc_function_range *range = NULL;
    if (transition->to_is_code)
        PC_TRY(pc_binary_range_at(binary, transition->key.to, &range));
    bool is_off_boundary = !transition->to_is_code || !last || last->class == PC_PLAIN;
    bool is_impossible = transition->run == PC_RUN_IMPOSSIBLE;
    /* Whatever the binary, an interrupt or a system call leaves one end of a run outside it. */
    bool is_cut_short =
        transition->key.to == PC_EXTERNAL_ADDRESS || transition->key.end == PC_EXTERNAL_ADDRESS;
    transition->faults =
        fault_if(is_off_boundary, PC_RANGE_OFF_BOUNDARY) |
        fault_if((is_off_boundary && !is_cut_short) || is_impossible, PC_RANGE_FOREIGN) |
        fault_if(!range && pc_has_locations(binary), PC_RANGE_IN_NO_FUNCTION);
    if (!range)
        return NULL;
    bool is_recovered = range->function->is_from_symbols || range->function->is_mismatched;
    transition->faults |= fault_if(is_recovered, PC_RANGE_IN_RECOVERED_FUNCTION) |
                          fault_if(last && last->address >= range->end, PC_RANGE_ACROSS_FUNCTIONS) |
                          fault_if(is_impossible, PC_RANGE_IMPOSSIBLE);
    return NULL;
}

/* The instruction of an external source is unknown: it was a return if it came back to a call. */
static struct profconv_error *find_effect(const struct profconv_binary *binary,
                                          const struct pc_instruction *source,
                                          struct pc_transition *transition)
{
    if (source && source->class != PC_RETURN) {
        transition->effect = source->class == PC_CALL ? PC_CALLS : PC_JUMPS;
        return NULL;
    }
    const struct pc_instruction *call = NULL;
    if (transition->to_is_code)
        PC_TRY(pc_call_before(binary, transition->key.to, &call));
    transition->call_length = call ? (uint8_t)(transition->key.to - call->address) : 0;
    transition->effect = source || call ? PC_RETURNS : PC_CALLS;
    return NULL;
}

static struct profconv_error *find_stray(const struct profconv_binary *binary,
                                         struct pc_transition *transition)
{
    const struct pc_instruction *around = NULL;
    PC_TRY(pc_instruction_around(binary, transition->key.from, &around));
    if (!around)
        PC_TRY(pc_instruction_around(binary, transition->key.to, &around));
    transition->is_stray = around;
    return NULL;
}

static struct profconv_error *classify(const struct profconv_binary *binary,
                                       struct pc_transition *transition)
{
    const struct pc_instruction *source = NULL;
    const struct pc_instruction *first = NULL;
    const struct pc_instruction *last = NULL;
    PC_TRY(instruction_at(binary, transition->key.from, &source));
    PC_TRY(instruction_at(binary, transition->key.to, &first));
    PC_TRY(instruction_at(binary, transition->key.end, &last));
    transition->from_is_code = source;
    transition->to_is_code = first;
    transition->end_is_code = last;
    transition->is_internal = source || first;
    if (!transition->is_internal)
        return find_stray(binary, transition);
    PC_TRY(judge_run(binary, transition));
    PC_TRY(find_faults(binary, last, transition));
    return find_effect(binary, source, transition);
}

struct profconv_error *pc_transition_add(struct pc_transitions *transitions,
                                         const struct profconv_binary *binary,
                                         struct profconv_branch branch, uint64_t end,
                                         struct pc_transition **ret)
{
    struct pc_transition_key key = {branch.from, branch.to, end};
    PC_TRY(pc_transitions_add(transitions, key, ret));
    return classify(binary, *ret);
}

struct profconv_error *pc_target_counts_add_run(const struct profconv_session *session,
                                                struct pc_target_counts *counted,
                                                const struct pc_transition *transition,
                                                uint64_t count)
{
    if (transition->run == PC_RUN_OPEN)
        return NULL;
    pc_target_counts_add(counted, PC_RANGES, count);
    for (enum pc_figure fault = 0; transition->faults >> fault; fault++) {
        if (!(transition->faults >> fault & 1))
            continue;
        pc_target_counts_add(counted, fault, count);
        struct pc_address_pair where = {
            pc_code_or_external(transition->key.to, transition->to_is_code),
            pc_code_or_external(transition->key.end, transition->end_is_code), fault};
        if (session->options.details)
            PC_TRY(pc_count_pair(&counted->cases, where, 0));
    }
    return NULL;
}
