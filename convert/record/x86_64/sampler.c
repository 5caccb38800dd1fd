/* Cuts a burst into samples like those of branch hardware, each with its call stack. */
#include "record/processor.h"

#ifdef __x86_64__

#include "record/x86_64/run_ahead.h"

/* From this many branches on, a sample with a call stack ends at the first good place. */
enum { ENOUGH_BRANCHES = 20 };

/* Where the callers of the present function are found. Frame pointers mislead in prologs, epilogs
 * and functions without a frame, but they are right at each call and return. */
struct callers {
    bool is_known;
    uint64_t return_address; /* 0: the chain begins with it */
    uint64_t frame_pointer, stack_pointer;
};

struct pc_sampler {
    const struct profconv_record_options *options;
    struct pc_trace_out *out;
    struct pc_tick_totals *totals;
    struct pc_runner *runner;

    struct pc_taken_sample sample;
    enum pc_operation last_operation;
    struct callers callers;
};

struct pc_sampler *pc_sampler_create(const struct profconv_record_options *options,
                                     struct pc_trace_out *out, struct pc_tick_totals *totals)
{
    struct pc_sampler *sampler = pc_map_zeros(sizeof *sampler);
    if (!sampler)
        return NULL;
    *sampler = (struct pc_sampler){.options = options, .out = out, .totals = totals};
    sampler->runner =
        options->timer_only ? pc_map_zeros(sizeof *sampler->runner) : pc_runner_create();
    return sampler->runner ? sampler : NULL;
}

static void walk_stack(struct pc_sampler *sampler)
{
    struct pc_taken_sample *sample = &sampler->sample;
    sample->stack[sample->stack_depth++] = sample->ip;
    if (sampler->callers.return_address)
        sample->stack[sample->stack_depth++] = sampler->callers.return_address;
    uint64_t lowest = sampler->callers.stack_pointer;
    uint64_t frame[2] = {sampler->callers.frame_pointer}; /* the next, and the return address */
    while (sample->stack_depth < PC_MAX_FRAMES && frame[0] >= lowest && frame[0] % 8 == 0) {
        lowest = frame[0] + sizeof frame;
        if (!pc_load(&sampler->runner->memory, frame[0], frame, sizeof frame))
            break;
        sample->stack[sample->stack_depth++] = frame[1];
    }
}

static void send_sample(struct pc_sampler *sampler)
{
    sampler->sample.stack_depth = 0;
    if (sampler->options->call_stacks)
        walk_stack(sampler);
    sampler->totals->lost += !pc_send_sample(sampler->out, &sampler->sample);
}

/* Readers distrust the stack of a sample that ends at the start of a function or by its return. */
static bool is_good_end(const struct pc_sampler *sampler, const struct pc_taken_branch *next)
{
    return (sampler->last_operation == PC_JUMP_IF || sampler->last_operation == PC_RETURN) &&
           (next->operation != PC_RETURN || next->instructions_before > 1);
}

static void follow_callers(struct pc_sampler *sampler, const struct pc_taken_branch *taken)
{
    const uint64_t *general = pc_runner_registers(sampler->runner)->general;
    bool is_call = taken->operation == PC_CALL;
    bool is_return = taken->operation == PC_RETURN;
    /* As longjmp and exceptions do, or an epilog before a tail call. */
    bool has_left_frame =
        general[PC_RSP] > (sampler->callers.return_address ? sampler->callers.stack_pointer
                                                           : sampler->callers.frame_pointer);
    if (is_call || is_return || has_left_frame || !sampler->callers.is_known)
        sampler->callers =
            (struct callers){is_call || is_return, is_call ? taken->return_address : 0,
                             general[PC_RBP], general[PC_RSP]};
}

static void on_branch(void *data, const struct pc_taken_branch *taken)
{
    struct pc_sampler *sampler = data;
    struct pc_taken_sample *sample = &sampler->sample;
    if (sample->branch_count == PC_SAMPLE_BRANCHES ||
        (sampler->options->call_stacks && sample->branch_count >= ENOUGH_BRANCHES &&
         is_good_end(sampler, taken))) {
        send_sample(sampler);
        /* Samples overlap by a branch, or the range between them would be lost. */
        sample->branches[0] = sample->branches[sample->branch_count - 1];
        sample->branch_count = 1;
    }
    sample->branches[sample->branch_count++] = taken->branch;
    sample->ip = taken->branch.to;
    sampler->last_operation = taken->operation;
    follow_callers(sampler, taken);
}

void pc_sample_thread(struct pc_sampler *sampler, const struct pc_held_thread *thread)
{
    const struct user_regs_struct *registers = &thread->registers;
    if (registers->cs != PC_64_BIT_CODE_SEGMENT) {
        sampler->totals->foreign++;
        return;
    }
    sampler->sample.thread = thread->id;
    sampler->sample.ip = registers->rip;
    sampler->sample.branch_count = 0;
    sampler->callers = (struct callers){false, 0, registers->rbp, registers->rsp};
    if (sampler->options->timer_only)
        pc_page_copies_reset(&sampler->runner->memory, thread->id.tid, PC_MOST_PAGES);
    else
        pc_run_ahead(sampler->runner, thread->id.tid, registers, sampler->options->burst_length,
                     on_branch, sampler);
    if (sampler->options->timer_only || sampler->sample.branch_count > 1)
        send_sample(sampler);
}

#endif
