/* Cutting sampled functions into basic blocks, and turning the blocks' counts into ranges. */
#include "unwind/counting/estimate.h"

#include "binary/code_walk.h"
#include "support/base/keyed.h"
#include "support/base/workers.h"
#include "unwind/counting/flow.h"
#include "unwind/counting/transitions.h"

/* The executed instructions that a sample stands for. Only ratios matter to a compiler, so this is
 * chosen for the density: a line of five instructions with one sample has enough. */
static const double instructions_per_sample = 256;

enum {
    LEAST_UNSAMPLED_COUNT = 4, /* less is what smoothing leaves on paths that never ran */
    LEAST_ALIGNMENT = 8,       /* that padding reaches up to */
};

struct marked_instruction {
    struct pc_instruction code;
    uint64_t samples;
    uint32_t block; /* that it starts, or PC_NO_BLOCK */
    bool is_jumped_to;
};

/* What a worker holds: a function's range, or a symbol's code outside any function. */
struct routine {
    uint64_t start, end;
    const struct pc_keyed *samples;
    size_t sample_count;
    PC_VECTOR(struct marked_instruction) instructions;
    struct pc_flow_graph graph;
    char apart[PC_CACHE_LINE];
};

struct estimation {
    const struct profconv_binary *binary;
    uint64_t base;
    struct pc_keyed *samples; /* by link-time address */
    size_t sample_count, taken;
    uint64_t covered;         /* the end of the last routine taken */
    struct routine *routines; /* by worker */
    struct pc_address_counts *counts;
};

static struct profconv_error *take_routine(void *data, unsigned worker, bool *ret_taken)
{
    struct estimation *self = data;
    *ret_taken = self->taken < self->sample_count;
    if (!*ret_taken)
        return NULL;
    uint64_t address = self->samples[self->taken].key;
    const struct pc_function_range *range = NULL;
    const struct pc_code *code = NULL;
    PC_TRY(pc_binary_range_at(self->binary, address, &range));
    PC_TRY(pc_binary_code_from(self->binary, address, &code));
    struct routine *routine = &self->routines[worker];
    routine->start = pc_max(self->covered, range ? range->start : code->start);
    routine->end = self->covered = range ? range->end : code->end;
    routine->samples = &self->samples[self->taken];
    for (routine->sample_count = 0;
         self->taken < self->sample_count && self->samples[self->taken].key < routine->end;
         self->taken++)
        routine->sample_count++;
    return NULL;
}

static int compare_with_address(const void *address, const void *item)
{
    const struct marked_instruction *instruction = item;
    return PC_COMPARE(*(const uint64_t *)address, instruction->code.address);
}

static struct marked_instruction *instruction_at(const struct routine *routine, uint64_t address)
{
    return bsearch(&address, routine->instructions.items, routine->instructions.count,
                   sizeof *routine->instructions.items, compare_with_address);
}

static bool is_direct_jump(struct pc_instruction instruction)
{
    return instruction.is_direct && instruction.class != PC_CALL;
}

static bool ends_block(struct pc_instruction instruction)
{
    return instruction.class != PC_PLAIN && instruction.class != PC_CALL;
}

static bool can_run_on(struct pc_instruction instruction)
{
    return !ends_block(instruction) || instruction.class == PC_CONDITIONAL_JUMP;
}

static struct profconv_error *list_instructions(const struct profconv_binary *binary,
                                                struct routine *routine)
{
    struct pc_code_walk walk;
    routine->instructions.count = 0;
    PC_TRY(pc_code_walk_start(&walk, binary, routine->start));
    while (walk.at && walk.at->address < routine->end) {
        PC_TRY(pc_vector_push(&routine->instructions, {.code = *walk.at, .block = PC_NO_BLOCK}));
        PC_TRY(pc_code_walk_next(&walk));
    }
    for (size_t i = 0; i < routine->sample_count; i++)
        instruction_at(routine, routine->samples[i].key)->samples = routine->samples[i].value;
    for (size_t i = 0; i < routine->instructions.count; i++) {
        struct pc_instruction code = routine->instructions.items[i].code;
        struct marked_instruction *target =
            is_direct_jump(code) ? instruction_at(routine, pc_direct_target(code)) : NULL;
        if (target)
            target->is_jumped_to = true;
    }
    return NULL;
}

/* Unsampled code that nothing leads to and that only aligns a jump's target. Taken for a block, it
 * would open a way into that target which does not exist. */
static bool is_padding(const struct routine *routine, struct pc_block block)
{
    const struct marked_instruction *first = &routine->instructions.items[block.first];
    const struct marked_instruction *last = first + block.instructions - 1;
    return block.first && !can_run_on(first[-1].code) && !first->is_jumped_to &&
           block.samples == 0 && last->code.class == PC_PLAIN &&
           (last->code.address + last->code.size) % LEAST_ALIGNMENT == 0;
}

static struct profconv_error *cut_blocks(struct routine *routine)
{
    struct marked_instruction *instructions = routine->instructions.items;
    struct pc_block block = {0};
    routine->graph.blocks.count = 0;
    for (uint32_t i = 0; i < routine->instructions.count; i++) {
        block.instructions++;
        block.samples += (double)instructions[i].samples;
        if (i + 1 < routine->instructions.count && !ends_block(instructions[i].code) &&
            !instructions[i + 1].is_jumped_to)
            continue;
        if (!is_padding(routine, block)) {
            instructions[block.first].block = (uint32_t)routine->graph.blocks.count;
            PC_TRY(pc_vector_push(&routine->graph.blocks, block));
        }
        block = (struct pc_block){.first = i + 1};
    }
    return NULL;
}

static struct profconv_error *connect_block(struct routine *routine, uint32_t index)
{
    struct pc_flow_graph *graph = &routine->graph;
    struct pc_block block = graph->blocks.items[index];
    const struct marked_instruction *first = &routine->instructions.items[block.first];
    struct pc_instruction last = first[block.instructions - 1].code;

    const struct pc_block *previous = index ? &graph->blocks.items[index - 1] : NULL;
    bool is_run_into = previous && previous->first + previous->instructions == block.first &&
                       can_run_on(first[-1].code);
    if (index == 0 || (!is_run_into && !first->is_jumped_to))
        PC_TRY(pc_vector_push(&graph->edges, {PC_NO_BLOCK, index, 0}));
    if (ends_block(last)) {
        const struct marked_instruction *target =
            is_direct_jump(last) ? instruction_at(routine, pc_direct_target(last)) : NULL;
        PC_TRY(pc_vector_push(&graph->edges, {index, target ? target->block : PC_NO_BLOCK, 0}));
    }
    if (!can_run_on(last))
        return NULL;
    uint32_t next = index + 1 < graph->blocks.count ? index + 1 : PC_NO_BLOCK;
    return pc_vector_push(&graph->edges, {index, next, 0});
}

static struct profconv_error *solve_routine(void *data, unsigned worker, size_t item)
{
    (void)item;
    struct estimation *self = data;
    struct routine *routine = &self->routines[worker];
    PC_TRY(list_instructions(self->binary, routine));
    PC_TRY(cut_blocks(routine));
    routine->graph.edges.count = 0;
    for (uint32_t i = 0; i < routine->graph.blocks.count; i++)
        PC_TRY(connect_block(routine, i));
    pc_smooth_counts(&routine->graph);
    return NULL;
}

/* A jump out of the routine may be a tail call, which the symbolizer tells by its target. */
static struct profconv_error *add_call(struct estimation *self, const struct routine *routine,
                                       struct pc_instruction code, uint64_t count)
{
    uint64_t target = pc_direct_target(code);
    bool leaves =
        code.class == PC_DIRECT_JUMP && (target < routine->start || target >= routine->end);
    const struct pc_instruction *callee = NULL;
    if (code.is_direct && (code.class == PC_CALL || leaves))
        PC_TRY(pc_binary_instruction_at(self->binary, target, &callee));
    struct pc_address_pair branch = {code.address - self->base, target - self->base, PC_NO_CONTEXT};
    return callee ? pc_count_pair(&self->counts->branches, branch, count) : NULL;
}

static struct profconv_error *add_routine(void *data, unsigned worker, size_t item)
{
    (void)item;
    struct estimation *self = data;
    const struct routine *routine = &self->routines[worker];
    for (size_t i = 0; i < routine->graph.blocks.count; i++) {
        struct pc_block block = routine->graph.blocks.items[i];
        double scaled = block.count * instructions_per_sample + 0.5;
        uint64_t count = scaled < 0x1p64 ? (uint64_t)scaled : UINT64_MAX;
        if (count < LEAST_UNSAMPLED_COUNT && block.samples == 0)
            continue;
        count = pc_max(count, 1);
        const struct marked_instruction *first = &routine->instructions.items[block.first];
        struct pc_address_pair range = {first->code.address - self->base,
                                        first[block.instructions - 1].code.address - self->base,
                                        PC_NO_CONTEXT};
        PC_TRY(pc_count_pair(&self->counts->ranges, range, count));
        for (size_t j = 0; j < block.instructions; j++)
            PC_TRY(add_call(self, routine, first[j].code, count));
    }
    return NULL;
}

/* An address that is no instruction is passed on, with a block's weight, for the symbolizer to
 * judge. */
static struct profconv_error *list_samples(struct estimation *self,
                                           const struct pc_pair_counts *pointers)
{
    for (size_t i = 0; i < pointers->count; i++) {
        struct pc_pair_count pointer = pointers->items[i];
        uint64_t address = pointer.key.from + self->base;
        const struct pc_instruction *instruction = NULL;
        PC_TRY(pc_binary_instruction_at(self->binary, address, &instruction));
        if (instruction)
            self->samples[self->sample_count++] = (struct pc_keyed){address, pointer.count};
        else
            PC_TRY(pc_count_pair(
                &self->counts->ranges, pointer.key,
                pc_saturating_multiply(pointer.count, (uint64_t)instructions_per_sample)));
    }
    return pc_sort_keyed(self->samples, self->sample_count);
}

static struct profconv_error *estimate(const struct profconv_session *session,
                                       struct estimation *self)
{
    PC_TRY(pc_new(&self->routines, pc_worker_count(session)));
    struct pc_pipeline pipeline = {
        .data = self,
        .take = take_routine,
        .stages = {{.run = solve_routine}, {.run = add_routine, .in_order = true}},
    };
    struct profconv_error *error = pc_pipeline_run(session, &pipeline);
    for (unsigned i = 0; i < pc_worker_count(session); i++) {
        free(self->routines[i].instructions.items);
        free(self->routines[i].graph.blocks.items);
        free(self->routines[i].graph.edges.items);
    }
    free(self->routines);
    return error;
}

struct profconv_error *pc_estimate_counts(const struct profconv_session *session,
                                          const struct profconv_binary *binary,
                                          const struct pc_address_counts *sampled, uint64_t base,
                                          struct pc_address_counts **ret)
{
    PC_OWNED(address_counts) struct pc_address_counts *counts = NULL;
    PC_FREED struct pc_keyed *samples = NULL;
    PC_TRY(pc_address_counts_create(&counts));
    PC_TRY(pc_new(&samples, sampled->ranges.count));
    struct estimation self = {.binary = binary, .base = base, .samples = samples, .counts = counts};
    PC_TRY(list_samples(&self, &sampled->ranges));
    PC_TRY(estimate(session, &self));
    pc_note(session, "the samples of %s have no branch records, so its counts are estimates",
            profconv_binary_path(binary));
    *ret = pc_take(&counts);
    return NULL;
}
