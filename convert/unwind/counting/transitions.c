/* Checking a transition against the binary's instructions and functions. */
#include "unwind/counting/transitions.h"

#include "binary/code_walk.h"

enum { SLOTS_PER_TRANSITION = 4 };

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

/* LLVM knows nothing of patch sites. */
struct profconv_error *pc_running_code_of(const struct profconv_session *session,
                                          const struct profconv_binary *binary,
                                          struct pc_running_code *ret)
{
    const struct pc_kernel_patches *patches = NULL;
    if (!session->options.match_llvm)
        PC_TRY(pc_binary_kernel_patches(binary, &patches));
    *ret = (struct pc_running_code){binary, .is_patched = patches && patches->count};
    return NULL;
}

struct profconv_error *pc_heeded_site_at(const struct pc_running_code *code, uint64_t address,
                                         struct pc_patch_site *ret)
{
    *ret = (struct pc_patch_site){0};
    return code->is_patched ? pc_patch_site_at(code->binary, address, ret) : NULL;
}

/* An address of a branch record, as the binary has it. */
struct endpoint {
    uint64_t address;
    const struct pc_instruction *instruction; /* NULL: none starts there */
    struct pc_patch_site site;                /* that the recorded address lies in */
};

enum direction { LEAVING, ARRIVING };

static struct profconv_error *find_endpoint(const struct pc_running_code *code, uint64_t address,
                                            enum direction direction, struct endpoint *ret)
{
    *ret = (struct endpoint){.address = address};
    if (address == PC_EXTERNAL_ADDRESS || address >= PC_NOT_TAKEN)
        return NULL;
    PC_TRY(pc_heeded_site_at(code, address, &ret->site));
    if (ret->site.size && address != ret->site.start)
        ret->address = ret->site.start + (direction == ARRIVING ? ret->site.size : 0);
    return pc_binary_instruction_at(code->binary, ret->address, &ret->instruction);
}

struct profconv_error *pc_call_returning_to(const struct pc_running_code *code, uint64_t address,
                                            uint64_t *ret)
{
    struct endpoint target;
    PC_TRY(find_endpoint(code, address, ARRIVING, &target));
    *ret = PC_EXTERNAL_ADDRESS;
    if (!target.instruction)
        return NULL;
    struct pc_patch_site site;
    const struct pc_instruction *call = NULL;
    PC_TRY(pc_heeded_site_at(code, address - 1, &site));
    PC_TRY(pc_call_before(code->binary, target.address, &call));
    *ret = call ? call->address : PC_NOT_A_CALL;
    if (site.may_call)
        *ret = site.start;
    return NULL;
}

static struct profconv_error *judge_run(const struct pc_running_code *code,
                                        const struct endpoint *first, const struct endpoint *last,
                                        enum pc_run_kind *ret)
{
    if (last->address == PC_OPEN_END || (last->site.size && last->site.start == first->site.start &&
                                         first->address > last->address)) {
        *ret = PC_RUN_OPEN;
        return NULL;
    }
    if (!first->instruction || !last->instruction) {
        *ret = first->instruction || last->instruction ? PC_RUN_HALF_OUTSIDE : PC_RUN_OUTSIDE;
        return NULL;
    }
    struct pc_code_walk walk;
    PC_TRY(pc_code_walk_start(&walk, code->binary, first->address));
    while (walk.at && walk.at->address < last->address) {
        if (walk.at->class >= PC_DIRECT_JUMP) {
            struct pc_patch_site site;
            PC_TRY(pc_heeded_site_at(code, walk.at->address, &site));
            if (!site.size || (site.may_return && !site.may_call))
                break;
        }
        PC_TRY(pc_code_walk_next(&walk));
    }
    *ret = walk.at && walk.at->address == last->address ? PC_RUN_VALID : PC_RUN_IMPOSSIBLE;
    return NULL;
}

static unsigned fault_if(bool condition, enum pc_figure figure)
{
    return (unsigned)condition << figure;
}

static void add_faults(struct pc_transition *transition, unsigned faults)
{
    transition->faults = (transition->faults | faults) & ((1U << PC_RANGES) - 1);
}

static bool proposes_range(const struct pc_transition *transition)
{
    return transition->run != PC_RUN_OPEN && transition->run != PC_RUN_OUTSIDE;
}

static unsigned faults_of_ends(const struct endpoint *first, const struct endpoint *last,
                               enum pc_run_kind run)
{
    bool is_off_boundary = !first->instruction || !last->instruction ||
                           (last->instruction->class == PC_PLAIN && !last->site.size);
    /* Whatever the binary, an interrupt or a system call leaves one end of a run outside it. */
    bool is_cut_short =
        first->address == PC_EXTERNAL_ADDRESS || last->address == PC_EXTERNAL_ADDRESS;
    return fault_if(is_off_boundary, PC_RANGE_OFF_BOUNDARY) |
           fault_if((is_off_boundary && !is_cut_short) || run == PC_RUN_IMPOSSIBLE,
                    PC_RANGE_FOREIGN);
}

struct profconv_error *pc_judge_by_function(const struct profconv_binary *binary,
                                            struct pc_transition *transition)
{
    if (!transition->is_internal || !proposes_range(transition))
        return NULL;
    const struct pc_function_range *range = NULL;
    PC_TRY(pc_binary_load_functions(binary));
    if (transition->to_is_code)
        PC_TRY(pc_binary_range_at(binary, pc_transition_target(transition), &range));
    if (!range) {
        add_faults(transition, fault_if(pc_has_locations(binary), PC_RANGE_IN_NO_FUNCTION));
        return NULL;
    }
    bool is_recovered = pc_has_locations(binary) &&
                        (range->function->is_from_symbols || range->function->is_mismatched);
    bool leaves = transition->end_is_code && pc_transition_end(transition) >= range->end;
    add_faults(transition, fault_if(is_recovered, PC_RANGE_IN_RECOVERED_FUNCTION) |
                               fault_if(leaves, PC_RANGE_ACROSS_FUNCTIONS) |
                               fault_if(transition->run == PC_RUN_IMPOSSIBLE, PC_RANGE_IMPOSSIBLE));
    return NULL;
}

static struct profconv_error *starts_symbol(const struct profconv_binary *binary,
                                            const struct endpoint *endpoint, bool *ret)
{
    const struct pc_code *code = NULL;
    if (endpoint->instruction)
        PC_TRY(pc_binary_code_from(binary, endpoint->address, &code));
    *ret = code && code->start == endpoint->address;
    return NULL;
}

/* What a patch site has become shows in where it leads: calls and tail calls go to a symbol. */
static struct profconv_error *effect_of_site(const struct profconv_binary *binary,
                                             const struct endpoint *source,
                                             const struct endpoint *target,
                                             enum pc_stack_effect *ret)
{
    bool is_to_symbol = false;
    PC_TRY(starts_symbol(binary, target, &is_to_symbol));
    bool stays_within = target->address - source->site.start <= source->site.size;
    uint8_t class = source->instruction->class;
    if (source->site.may_return)
        *ret = is_to_symbol ? PC_JUMPS : PC_RETURNS;
    else if (source->site.may_call && (class == PC_CALL || class == PC_PLAIN))
        *ret = (is_to_symbol || !target->instruction) && !stays_within ? PC_CALLS : PC_JUMPS;
    else
        *ret = class == PC_RETURN ? PC_RETURNS : PC_JUMPS;
    return NULL;
}

/* The instruction of an external source is unknown: it was a return if it came back to a call. */
static struct profconv_error *find_effect(const struct pc_running_code *code,
                                          const struct endpoint *source,
                                          const struct endpoint *target,
                                          struct pc_transition *transition)
{
    enum pc_stack_effect effect = PC_RETURNS;
    if (source->instruction && source->site.size)
        PC_TRY(effect_of_site(code->binary, source, target, &effect));
    else if (source->instruction && source->instruction->class != PC_RETURN)
        effect = source->instruction->class == PC_CALL ? PC_CALLS : PC_JUMPS;

    uint64_t call = PC_NOT_A_CALL;
    if (effect == PC_RETURNS && target->instruction)
        PC_TRY(pc_call_returning_to(code, transition->key.to, &call));
    if (call != PC_NOT_A_CALL)
        transition->call_length = (uint8_t)(target->address - call);
    else if (!source->instruction)
        effect = PC_CALLS;
    transition->effect = effect & 3;
    return NULL;
}

static struct profconv_error *find_resumption(const struct profconv_binary *binary,
                                              const struct endpoint *source,
                                              const struct endpoint *target,
                                              struct pc_transition *transition)
{
    if (!target->instruction || transition->effect == PC_RETURNS ||
        (source->instruction && source->instruction->class != PC_INDIRECT_JUMP))
        return NULL;
    const struct pc_function_range *left = NULL;
    const struct pc_function_range *entered = NULL;
    bool is_to_symbol = false;
    if (source->instruction)
        PC_TRY(pc_binary_range_at(binary, source->address, &left));
    PC_TRY(pc_binary_range_at(binary, target->address, &entered));
    PC_TRY(starts_symbol(binary, target, &is_to_symbol));
    transition->is_resumption =
        !is_to_symbol && !(left && entered && left->function == entered->function);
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

static struct profconv_error *classify(const struct pc_running_code *code,
                                       struct pc_transition *transition)
{
    struct pc_transition_key key = transition->key;
    struct endpoint source;
    struct endpoint first;
    struct endpoint last;
    PC_TRY(find_endpoint(code, key.from, LEAVING, &source));
    PC_TRY(find_endpoint(code, key.to, ARRIVING, &first));
    PC_TRY(find_endpoint(code, key.end, LEAVING, &last));
    transition->from_back = (uint8_t)(key.from - source.address);
    transition->to_ahead = (uint8_t)(first.address - key.to);
    transition->end_back = (uint8_t)(key.end - last.address);
    transition->from_is_code = source.instruction;
    transition->to_is_code = first.instruction;
    transition->end_is_code = last.instruction;
    transition->is_internal = source.instruction || first.instruction;
    if (!transition->is_internal)
        return find_stray(code->binary, transition);

    enum pc_run_kind run = PC_RUN_OPEN;
    PC_TRY(judge_run(code, &first, &last, &run));
    transition->run = run & 7;
    if (proposes_range(transition))
        add_faults(transition, faults_of_ends(&first, &last, run));
    if (!code->has_stacks)
        return NULL;
    PC_TRY(pc_judge_by_function(code->binary, transition));
    PC_TRY(find_effect(code, &source, &first, transition));
    return find_resumption(code->binary, &source, &first, transition);
}

struct profconv_error *pc_transitions_heed_stacks(struct pc_transitions *transitions,
                                                  struct pc_running_code *code)
{
    code->has_stacks = true;
    for (size_t i = 0; i < transitions->count; i++)
        PC_TRY(classify(code, &transitions->items[i]));
    return NULL;
}

struct profconv_error *pc_transition_find_or_add(struct pc_transitions *transitions,
                                                 const struct pc_running_code *code,
                                                 const struct profconv_branch *branch, uint64_t end,
                                                 struct pc_transition **ret)
{
    struct pc_transition_key key = {branch->from, branch->to, end};
    *ret = pc_transitions_find(transitions, key);
    if (*ret)
        return NULL;
    /* Each collision is a mispredicted branch, in the loop that most of the time goes to. */
    if (transitions->count >= transitions->slots.count / SLOTS_PER_TRANSITION)
        PC_TRY(pc_slots_grow(&transitions->slots, SLOTS_PER_TRANSITION * transitions->count + 1));
    PC_TRY(pc_transitions_add(transitions, key, ret));
    return classify(code, *ret);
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
        struct pc_address_pair where = {pc_transition_target(transition),
                                        pc_transition_end(transition), fault};
        if (session->options.details)
            PC_TRY(pc_count_pair(&counted->cases, where, 0));
    }
    return NULL;
}
