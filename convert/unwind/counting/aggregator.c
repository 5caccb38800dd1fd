/* Sorting samples out, and counting those that have no stack. */
#include "unwind/counting/aggregator.h"

#include "binary/code_walk.h"
#include "model/table_prefetch.h"
#include "unwind/counting/stacks.h"

struct profconv_error *pc_aggregator_create(const struct profconv_session *session,
                                            const struct profconv_recording_options *options,
                                            const struct profconv_binary *binary,
                                            struct pc_aggregator **ret)
{
    struct pc_running_code code;
    PC_TRY(pc_running_code_of(session, binary, &code));
    PC_TRY(pc_new(ret, 1));
    **ret = (struct pc_aggregator){.session = session, .options = options, .code = code};
    return pc_slots_grow(&(*ret)->transitions.slots, 1);
}

void pc_aggregator_destroy(struct pc_aggregator *aggregator)
{
    if (!aggregator)
        return;
    pc_transitions_deinit(&aggregator->transitions);
    pc_map_deinit(&aggregator->leaves);
    pc_map_deinit(&aggregator->copies);
    pc_stack_replay_destroy(aggregator->stacks);
    pc_target_counts_deinit(&aggregator->counted);
    free(aggregator);
}

static struct profconv_error *leaf_at(struct pc_aggregator *aggregator, uint64_t address,
                                      enum pc_leaf *ret)
{
    struct pc_map_entry *entry = pc_map_find(&aggregator->leaves, address);
    if (entry) {
        *ret = (enum pc_leaf)entry->value;
        return NULL;
    }
    PC_TRY(pc_classify_leaf(&aggregator->code, address, ret));
    PC_TRY(pc_map_add(&aggregator->leaves, address, &entry));
    entry->value = *ret;
    return NULL;
}

struct profconv_error *pc_count_pointer(struct pc_aggregator *aggregator, uint64_t address,
                                        uint64_t weight, enum pc_sample_fate *ret)
{
    enum pc_leaf leaf = PC_LEAF_EXTERNAL;
    PC_TRY(leaf_at(aggregator, address, &leaf));
    *ret = leaf >= PC_LEAF_IN_BODY ? PC_SAMPLE_USED : PC_SAMPLE_OUTSIDE;
    /* A PLT stub is not decoded, but is a function to BOLT. */
    if (leaf == PC_LEAF_EXTERNAL && aggregator->options->keep_branch_records &&
        pc_is_in_code(pc_binary_object(aggregator->code.binary), address))
        *ret = PC_SAMPLE_USED;
    if (leaf == PC_LEAF_MID_INSTRUCTION)
        pc_target_counts_add(&aggregator->counted, PC_STRAY_POINTERS, weight);
    if (*ret != PC_SAMPLE_USED)
        return NULL;
    pc_target_counts_add(&aggregator->counted, PC_POINTER_SAMPLES, weight);
    struct pc_patch_site site;
    PC_TRY(pc_heeded_site_at(&aggregator->code, address, &site));
    return pc_target_counts_add_pointer(&aggregator->counted, site.size ? site.start : address,
                                        weight);
}

static inline void count_transition(struct pc_transition *transition, uint64_t weight)
{
    pc_add_count(&transition->count, weight);
    transition->is_counted = true;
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
        PC_TRY(pc_transition_of(&aggregator->transitions, &aggregator->code, &branches[i], end,
                                &transition));
        if (pc_passes_over(&aggregator->counted, transition, weight))
            continue;
        count_transition(transition, weight);
        end = branches[i].from;
    }
    *ret_any = end != PC_OPEN_END;
    return NULL;
}

/* The same under keep_branch_records, where even a branch from a PLT stub to a library counts. */
static struct profconv_error *count_all_transitions(struct pc_aggregator *aggregator,
                                                    const struct profconv_sample *sample,
                                                    bool *ret_any)
{
    uint64_t end = PC_OPEN_END;
    for (size_t i = 0; i < sample->branch_count; i++) {
        struct pc_transition *transition = NULL;
        PC_TRY(pc_transition_of(&aggregator->transitions, &aggregator->code, &sample->branches[i],
                                end, &transition));
        *ret_any |= !pc_passes_over(&aggregator->counted, transition, sample->weight);
        count_transition(transition, sample->weight);
        end = sample->branches[i].from;
    }
    return NULL;
}

/* Assumes that no branch is passed over. */
static void prefetch_transitions(const struct pc_transitions *transitions,
                                 const struct profconv_sample *sample)
{
    enum { FITS_IN_CACHE = 1 << 14 };
    if (transitions->count < FITS_IN_CACHE)
        return;
    uint32_t hashes[64];
    size_t count = pc_min(sample->branch_count, PC_COUNT_OF(hashes));
    uint64_t end = PC_OPEN_END;
    for (size_t i = 0; i < count; i++) {
        struct profconv_branch branch = sample->branches[i];
        hashes[i] =
            (uint32_t)pc_transition_hash((struct pc_transition_key){branch.from, branch.to, end});
        pc_prefetch_slot(&transitions->slots, hashes[i]);
        end = branch.from;
    }
    for (size_t i = 0; i < count; i++)
        pc_prefetch_entry(transitions, hashes[i]);
}

static uint64_t address_base(const struct pc_aggregator *aggregator)
{
    return pc_address_base(aggregator->code.binary, aggregator->options);
}

static struct profconv_error *start_flat(struct pc_aggregator *aggregator)
{
    return pc_target_counts_start_counts(&aggregator->counted, address_base(aggregator), PC_FLAT);
}

struct profconv_error *pc_count_mispredictions(struct pc_aggregator *aggregator,
                                               const struct profconv_sample *sample)
{
    uint64_t base = address_base(aggregator);
    PC_TRY(start_flat(aggregator));
    for (size_t i = 0; i < sample->branch_count; i++) {
        struct pc_address_pair branch = {sample->branches[i].from - base,
                                         sample->branches[i].to - base, PC_NO_CONTEXT};
        PC_TRY(pc_count_pair(&aggregator->counted.counts->mispredictions, branch, sample->weight));
    }
    return NULL;
}

static struct profconv_error *keep_record(struct pc_aggregator *aggregator,
                                          struct pc_transition_key key, uint64_t count)
{
    uint64_t base = address_base(aggregator);
    struct pc_address_pair record = {key.from == PC_NOT_TAKEN ? PC_NO_ADDRESS : key.from - base,
                                     key.to - base,
                                     key.end == PC_OPEN_END ? PC_NO_ADDRESS : key.end - base};
    PC_TRY(start_flat(aggregator));
    return pc_count_pair(&aggregator->counted.counts->records, record, count);
}

static enum pc_context_form context_form(const struct pc_aggregator *aggregator)
{
    return pc_binary_layout(aggregator->code.binary)->uses_probes ? PC_PROBE_CONTEXTS
                                                                  : PC_LINE_CONTEXTS;
}

static struct profconv_error *start_stacks(struct pc_aggregator *aggregator)
{
    if (aggregator->stacks)
        return NULL;
    PC_TRY(pc_target_counts_start_counts(&aggregator->counted, address_base(aggregator),
                                         context_form(aggregator)));
    PC_TRY(pc_transitions_heed_stacks(&aggregator->transitions, &aggregator->code));
    return pc_stack_replay_create(aggregator->session, aggregator->options, &aggregator->code,
                                  &aggregator->transitions, &aggregator->counted,
                                  &aggregator->stacks);
}

/* Some Intel processors record the newest branch twice. It can only have been taken twice in a row
 * if it closes a loop of one straight run. LLVM keeps the copy. */
static struct profconv_error *drop_repeated_entry(struct pc_aggregator *aggregator,
                                                  struct profconv_sample *sample)
{
    const struct profconv_branch *newest = sample->branches;
    if (sample->branch_count < 2 || !PC_SAME_BYTES(newest[0], newest[1]) ||
        aggregator->session->options.match_llvm)
        return NULL;
    struct pc_transition *loop = NULL;
    PC_TRY(
        pc_transition_of(&aggregator->transitions, &aggregator->code, newest, newest->from, &loop));
    if (pc_run_keeps_callers(loop))
        return NULL;
    sample->branches++;
    sample->branch_count--;
    struct pc_map_entry *copies = NULL;
    PC_TRY(pc_map_insert(&aggregator->copies, (uint64_t)(loop - aggregator->transitions.items),
                         &copies));
    pc_add_count(&copies->value, sample->weight);
    return NULL;
}

/* The warnings still count the range that a copy proposed, but not against the binary. */
static struct profconv_error *count_copies(struct pc_aggregator *aggregator)
{
    for (size_t i = 0; i < aggregator->copies.count; i++) {
        struct pc_map_entry copies = aggregator->copies.items[i];
        struct pc_transition proposed = aggregator->transitions.items[copies.key];
        PC_TRY(pc_judge_by_function(aggregator->code.binary, &proposed));
        proposed.faults &= ~(1U << PC_RANGE_FOREIGN) & ((1U << PC_RANGES) - 1);
        PC_TRY(pc_target_counts_add_run(aggregator->session, &aggregator->counted, &proposed,
                                        copies.value));
    }
    return NULL;
}

/* LLVM drops these samples, since their stacks may lack a frame. */
static bool is_dropped_in_prolog(const struct pc_aggregator *aggregator, enum pc_leaf leaf)
{
    return leaf > PC_LEAF_IN_BODY && aggregator->session->options.match_llvm;
}

static enum pc_sample_fate settle(struct pc_aggregator *aggregator, bool is_used, uint64_t weight)
{
    if (is_used)
        pc_target_counts_add(&aggregator->counted, PC_BRANCH_SAMPLES, weight);
    return is_used ? PC_SAMPLE_USED : PC_SAMPLE_OUTSIDE;
}

struct profconv_error *pc_count_branches(struct pc_aggregator *aggregator,
                                         struct profconv_sample *sample, enum pc_sample_fate *ret)
{
    enum pc_leaf leaf = PC_LEAF_EXTERNAL;
    if (sample->stack_depth) {
        PC_TRY(leaf_at(aggregator, sample->stack[0], &leaf));
        pc_target_counts_add(&aggregator->counted, PC_STACKS, sample->weight);
        if (leaf < PC_LEAF_IN_BODY)
            pc_target_counts_add(&aggregator->counted, PC_EXTERNAL_LEAVES, sample->weight);
        if (is_dropped_in_prolog(aggregator, leaf)) {
            *ret = PC_SAMPLE_IN_PROLOG;
            return NULL;
        }
    }
    PC_TRY(drop_repeated_entry(aggregator, sample));
    prefetch_transitions(&aggregator->transitions, sample);
    bool is_used = false;
    if (sample->stack_depth && !aggregator->options->ignore_stacks) {
        PC_TRY(start_stacks(aggregator));
        PC_TRY(pc_stack_replay_unwind(aggregator->stacks, sample, leaf, &is_used));
    } else if (aggregator->options->keep_branch_records) {
        PC_TRY(count_all_transitions(aggregator, sample, &is_used));
    } else {
        PC_TRY(count_transitions(aggregator, sample, &is_used));
    }
    *ret = settle(aggregator, is_used, sample->weight);
    return NULL;
}

/* An older entry without a source is the target of the last taken branch, which adds nothing to
 * what that branch's own samples tell. LLVM takes all this for a short window. */
bool pc_is_lone_branch(const struct pc_aggregator *aggregator, const struct profconv_sample *sample)
{
    return (sample->branch_count == 1 ||
            (sample->branch_count == 2 && !sample->branches[1].from)) &&
           pc_binary_layout(aggregator->code.binary)->is_aarch64 &&
           !aggregator->session->options.match_llvm;
}

/* Whether the instruction can lead to `target`, which is code. */
static bool can_lead_to(const struct pc_instruction *source, uint64_t target)
{
    if (!source->is_direct)
        return source->class != PC_PLAIN;
    return target == pc_direct_target(*source);
}

/* Every branch instruction has the same chance of being sampled, taken or not, and each starts a
 * run that ends at the next. Those runs cover all that was executed exactly once. */
struct profconv_error *pc_count_lone_branch(struct pc_aggregator *aggregator,
                                            const struct profconv_sample *sample,
                                            enum pc_sample_fate *ret)
{
    *ret = PC_SAMPLE_OUTSIDE;
    if (sample->branch_count == 0)
        return NULL;
    const struct profconv_binary *binary = aggregator->code.binary;
    struct profconv_branch branch = sample->branches[0];
    const struct pc_instruction *source = NULL;
    struct pc_patch_site site;
    struct pc_code_walk walk;
    PC_TRY(pc_binary_instruction_at(binary, branch.from, &source));
    PC_TRY(pc_heeded_site_at(&aggregator->code, branch.from, &site));
    PC_TRY(pc_code_walk_start(&walk, binary, branch.to));
    bool to_is_code = walk.at && walk.at->address == branch.to;

    if (source && source->class == PC_CONDITIONAL_JUMP && branch.to == branch.from + source->size) {
        if (aggregator->options->keep_branch_records)
            PC_TRY(keep_record(aggregator,
                               (struct pc_transition_key){branch.from, branch.to, PC_OPEN_END},
                               sample->weight));
        branch.from = PC_NOT_TAKEN;
    } else if (source && to_is_code && !site.size && !can_lead_to(source, branch.to)) {
        pc_target_counts_add(&aggregator->counted, PC_STRAY_BRANCHES, sample->weight);
        return NULL;
    }
    while (to_is_code && walk.at && walk.at->class == PC_PLAIN)
        PC_TRY(pc_code_walk_next(&walk));

    struct pc_transition *transition = NULL;
    PC_TRY(pc_transition_of(&aggregator->transitions, &aggregator->code, &branch,
                            to_is_code && walk.at ? walk.at->address : PC_OPEN_END, &transition));
    bool is_used = !pc_passes_over(&aggregator->counted, transition, sample->weight);
    if (is_used)
        count_transition(transition, sample->weight);
    *ret = settle(aggregator, is_used, sample->weight);
    return NULL;
}

static struct profconv_error *credit_flat(struct pc_aggregator *aggregator,
                                          struct pc_transition *transition, uint64_t base)
{
    struct pc_address_counts *counts = aggregator->counted.counts;
    uint64_t target = pc_transition_target(transition) - base;
    struct pc_address_pair range = {target, pc_transition_end(transition) - base, PC_NO_CONTEXT};
    struct pc_address_pair branch = {pc_transition_source(transition) - base, target,
                                     PC_NO_CONTEXT};
    if (transition->run == PC_RUN_VALID)
        PC_TRY(pc_count_pair(&counts->ranges, range, transition->count));
    if (pc_transition_counts_branch(transition))
        PC_TRY(pc_count_pair(&counts->branches, branch, transition->count));
    PC_TRY(pc_judge_by_function(aggregator->code.binary, transition));
    return pc_target_counts_add_run(aggregator->session, &aggregator->counted, transition,
                                    transition->count);
}

struct profconv_error *pc_aggregator_finish(struct pc_aggregator *aggregator, bool with_contexts)
{
    uint64_t base = address_base(aggregator);
    if (aggregator->transitions.count == 0)
        return NULL;
    PC_TRY(with_contexts ? start_stacks(aggregator) : start_flat(aggregator));
    PC_TRY(count_copies(aggregator));
    if (aggregator->options->keep_branch_records)
        PC_TRY(
            pc_vector_reserve(&aggregator->counted.counts->records, aggregator->transitions.count));
    for (size_t i = 0; i < aggregator->transitions.count; i++) {
        struct pc_transition *transition = &aggregator->transitions.items[i];
        if (transition->is_counted && aggregator->options->keep_branch_records)
            PC_TRY(keep_record(aggregator, transition->key, transition->count));
        if (!transition->is_counted || !transition->is_internal)
            continue;
        PC_TRY(with_contexts ? pc_stack_replay_add_without_callers(aggregator->stacks, transition)
                             : credit_flat(aggregator, transition, base));
    }
    return with_contexts ? pc_stack_replay_flush(aggregator->stacks) : NULL;
}
