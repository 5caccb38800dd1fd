#include "bolt/blocks.h"

#include "binary/code_walk.h"
#include "bolt/jump_tables.h"
#include "bolt/unwind_tables.h"
#include "model/address_counts/address_counts.h"

enum { STARTS_BLOCK = 1, IS_ENTRY = 2 };

/* Functions that share a name can share a ring of parts. Looking at all would take square time. */
enum { MAX_PARTS = 8 };

void pc_blocks_deinit(struct pc_blocks *blocks)
{
    free(blocks->boundaries.items);
    free(blocks->marks.items);
}

static bool holds(const struct pc_bolt_function *function, uint64_t address)
{
    return address - function->start < function->end - function->start;
}

static void mark(struct pc_blocks *blocks, uint64_t address, uint8_t marks)
{
    if (holds(blocks->function, address))
        blocks->marks.items[address - blocks->function->start] |= marks;
}

static void mark_case(void *blocks, uint64_t address)
{
    mark(blocks, address, STARTS_BLOCK);
}

static void mark_entry(void *blocks, uint64_t address)
{
    mark(blocks, address, STARTS_BLOCK | IS_ENTRY);
}

static bool is_direct_jump(const struct pc_instruction *instruction)
{
    return instruction->is_direct && instruction->class != PC_CALL;
}

/* Marks where the jumps and the exceptions of `part` lead. */
static struct profconv_error *mark_targets(struct pc_blocks *blocks,
                                           const struct pc_bolt_functions *functions,
                                           const struct pc_bolt_function *part)
{
    const struct profconv_binary *binary = functions->binary;
    bool may_switch = false;
    uint8_t marks = part == blocks->function ? STARTS_BLOCK : STARTS_BLOCK | IS_ENTRY;
    struct pc_code_walk walk;
    PC_TRY(pc_code_walk_start(&walk, binary, part->start));
    while (walk.at && walk.at->address < part->end) {
        if (is_direct_jump(walk.at))
            mark(blocks, pc_direct_target(*walk.at), marks);
        may_switch |= walk.at->class == PC_INDIRECT_JUMP;
        /* The next step would decode the next function. */
        if (walk.at->address + walk.at->size >= part->end)
            break;
        PC_TRY(pc_code_walk_next(&walk));
    }
    if (may_switch)
        PC_TRY(pc_jump_tables_visit(functions, part, mark_case, blocks));
    struct pc_unwind_entry entry = {part->start, part->end - part->start, part->exception_table};
    return pc_landing_pads_visit(pc_binary_object(binary), entry, mark_entry, blocks);
}

/* The recording shows targets that no table does, such as those of a computed goto. */
static void mark_arrivals(struct pc_blocks *blocks, const struct pc_bolt_function *part,
                          const struct pc_arrival *arrivals, size_t count)
{
    for (const struct pc_arrival *arrival = arrivals; arrival < arrivals + count; arrival++) {
        if (pc_arrives_by(arrival, PC_INDIRECT_JUMP) && holds(part, arrival->source))
            mark(blocks, arrival->target, STARTS_BLOCK);
        else if (arrival->instruction && arrival->instruction->is_direct &&
                 !holds(blocks->function, arrival->source))
            mark_entry(blocks, arrival->target);
    }
}

static bool jumps_within(const struct pc_bolt_function *function,
                         const struct pc_instruction *instruction, enum pc_instruction_class class)
{
    return instruction->class == class && holds(function, pc_direct_target(*instruction));
}

/* BOLT lets a block end in a conditional jump and an unconditional one. */
static bool ends_block(const struct pc_bolt_function *function, const struct pc_instruction *last,
                       const struct pc_instruction *next)
{
    if (jumps_within(function, last, PC_CONDITIONAL_JUMP) &&
        jumps_within(function, next, PC_DIRECT_JUMP))
        return false;
    return last->is_trap || (last->class != PC_PLAIN && last->class != PC_CALL);
}

static struct profconv_error *cut_at_marks(struct pc_blocks *blocks,
                                           const struct profconv_binary *binary)
{
    const struct pc_bolt_function *function = blocks->function;
    struct pc_code_walk walk;
    PC_TRY(pc_code_walk_start(&walk, binary, function->start));
    while (walk.at && walk.at->address + walk.at->size < function->end) {
        const struct pc_instruction *last = walk.at;
        PC_TRY(pc_code_walk_next(&walk));
        if (!walk.at || walk.at->address >= function->end)
            break;
        uint64_t offset = walk.at->address - function->start;
        uint8_t marks = blocks->marks.items[offset];
        if (!marks && !ends_block(function, last, walk.at))
            continue;
        bool runs_on =
            last->class == PC_PLAIN || last->class == PC_CALL || last->class == PC_CONDITIONAL_JUMP;
        PC_TRY(pc_vector_push(&blocks->boundaries, {.address = walk.at->address,
                                                    .from = last->address - function->start,
                                                    .to = offset,
                                                    .is_closed = !runs_on || last->is_trap,
                                                    .follows_call = last->class == PC_CALL,
                                                    .is_entry = marks & IS_ENTRY}));
    }
    return NULL;
}

static struct profconv_error *cut_by_decoding(struct pc_blocks *blocks,
                                              const struct pc_bolt_functions *functions,
                                              const struct pc_arrival *arrivals, size_t count)
{
    const struct pc_bolt_function *function = blocks->function;
    const struct pc_bolt_function *part = function;
    blocks->marks.count = 0;
    PC_TRY(pc_vector_extend_to(&blocks->marks, function->end - function->start));
    for (size_t seen = 0; seen == 0 || (part != function && seen < MAX_PARTS); seen++) {
        PC_TRY(mark_targets(blocks, functions, part));
        mark_arrivals(blocks, part, arrivals, count);
        part = &functions->list.items[part->next_part];
    }
    return cut_at_marks(blocks, functions->binary);
}

/* The last instruction of a block may be new, so these edges leave from a block's first. */
static struct profconv_error *cut_by_table(struct pc_blocks *blocks,
                                           const struct pc_translation *translation,
                                           const struct pc_moved_part *part)
{
    const struct pc_moved_code *block = NULL;
    for (size_t i = 0; i < part->count; i++) {
        const struct pc_moved_code *entry = &translation->entries.items[part->first + i];
        if (entry->is_branch)
            continue;
        if (block)
            PC_TRY(pc_vector_push(
                &blocks->boundaries,
                {.address = entry->address, .from = block->offset, .to = entry->offset}));
        block = entry;
    }
    return NULL;
}

/* A return to the start of a block completes the call that ends the block before. */
static bool completes_call(const struct pc_blocks *blocks, const struct pc_boundary *boundary,
                           const struct pc_arrival *arrival)
{
    return boundary->address == arrival->target && boundary->follows_call &&
           arrival->source != PC_NO_ADDRESS && !holds(blocks->function, arrival->source) &&
           (!boundary->is_entry || pc_arrives_by(arrival, PC_RETURN));
}

/* Until they are summed up, counts are differences, so that a long range costs no more. */
static void count_range(struct pc_blocks *blocks, const struct pc_arrival *arrival, bool is_moved)
{
    struct pc_boundary *boundaries = blocks->boundaries.items;
    size_t count = blocks->boundaries.count - 1;
    uint64_t start = arrival->target - (is_moved && pc_arrives_by(arrival, PC_RETURN));
    if (arrival->end < arrival->target || !holds(blocks->function, arrival->end))
        return;
    size_t first = pc_count_up_to(boundaries, count, start);
    size_t after = pc_count_up_to(boundaries, count, arrival->end);
    first -= first && completes_call(blocks, &boundaries[first - 1], arrival);
    if (boundaries[first].closed_before != boundaries[after].closed_before)
        return;
    boundaries[first].count += arrival->count;
    boundaries[after].count -= arrival->count;
}

struct profconv_error *pc_count_fall_throughs(struct pc_blocks *blocks,
                                              const struct pc_bolt_functions *functions,
                                              const struct pc_translation *translation,
                                              const struct pc_bolt_function *function,
                                              const struct pc_arrival *arrivals, size_t count)
{
    const struct pc_moved_part *moved = pc_moved_part_of(translation, function);
    blocks->function = function;
    blocks->boundaries.count = 0;
    if (pc_is_plt_code(function))
        return NULL;
    PC_TRY(moved ? cut_by_table(blocks, translation, moved)
                 : cut_by_decoding(blocks, functions, arrivals, count));
    PC_TRY(pc_vector_push(&blocks->boundaries, {.address = function->end}));

    struct pc_boundary *boundaries = blocks->boundaries.items;
    for (size_t i = 1; i < blocks->boundaries.count; i++)
        boundaries[i].closed_before = boundaries[i - 1].closed_before + boundaries[i - 1].is_closed;
    for (size_t i = 0; i < count; i++)
        count_range(blocks, &arrivals[i], moved);
    for (size_t i = 1; i < blocks->boundaries.count; i++)
        boundaries[i].count += boundaries[i - 1].count;
    return NULL;
}
