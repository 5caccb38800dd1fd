#include "model/call_stacks/shares.h"

void pc_stack_sums_deinit(struct pc_stack_sums *sums)
{
    free(sums->total);
    free(sums->size);
    free(sums->order);
}

struct profconv_error *pc_stack_sums_init(struct pc_stack_sums *sums,
                                          const struct pc_call_stacks *stacks, size_t unit)
{
    size_t count = stacks->nodes.count;
    PC_FREED uint32_t *taken = NULL; /* by stack: the last index given to it or to a stack below */
    *sums = (struct pc_stack_sums){stacks, .unit = unit};
    PC_TRY(pc_new(&sums->total, count + 1));
    PC_TRY(pc_new(&sums->size, count + 1));
    PC_TRY(pc_new(&sums->order, count + 1));
    PC_TRY(pc_new(&taken, count + 1));
    for (pc_call_stack stack = (pc_call_stack)count; stack; stack--) {
        pc_call_stack caller = pc_call_node_of(stacks, stack)->key.caller;
        pc_add_count(&sums->total[stack], pc_call_weights(stacks, stack)[unit]);
        pc_add_count(&sums->total[caller], sums->total[stack]);
        sums->size[caller] += ++sums->size[stack];
    }
    for (pc_call_stack stack = 1; stack <= count; stack++) {
        uint32_t *of_caller = &taken[pc_call_node_of(stacks, stack)->key.caller];
        taken[stack] = *of_caller + 1;
        *of_caller += sums->size[stack];
        sums->order[taken[stack]] = stack;
    }
    return NULL;
}

/* False if the stack's frame has no part in the subject. */
static bool key_of(const struct pc_call_stacks *stacks, enum pc_share_subject subject,
                   pc_name function, pc_call_stack stack, uint64_t *ret)
{
    const struct pc_call_frame *frame = pc_call_frame_of(stacks, stack);
    pc_call_stack caller = pc_call_node_of(stacks, stack)->key.caller;
    *ret = frame->function;
    switch (subject) {
    case PC_CALLERS_OF:
        *ret = caller ? pc_call_frame_of(stacks, caller)->function : 0;
        return caller && frame->function == function;
    case PC_CALLEES_OF:
        return caller && pc_call_frame_of(stacks, caller)->function == function;
    case PC_LINES_OF:
        *ret = (uint64_t)frame->file << 32 | frame->line;
        return frame->function == function;
    default:
        return true;
    }
}

struct profconv_error *pc_stack_shares_of(const struct pc_stack_sums *sums,
                                          enum pc_share_subject subject, pc_name function,
                                          struct pc_stack_shares *shares)
{
    const struct pc_call_stacks *stacks = sums->stacks;
    for (size_t index = 1; index <= stacks->nodes.count; index++) {
        pc_call_stack stack = sums->order[index];
        uint64_t key = 0;
        struct pc_stack_share *share = NULL;
        if (!sums->total[stack] || !key_of(stacks, subject, function, stack, &key))
            continue;
        PC_TRY(pc_stack_shares_insert(shares, key, &share));
        pc_add_count(&share->self, pc_call_weights(stacks, stack)[sums->unit]);
        if (!share->example || sums->total[stack] > sums->total[share->example])
            share->example = stack;
        if (index >= share->counted_until) {
            pc_add_count(&share->total, sums->total[stack]);
            share->counted_until = index + sums->size[stack];
        }
    }
    return NULL;
}

struct ranking {
    const struct pc_names *names; /* NULL for lines */
    bool by_self;
};

static int compare_shares(const void *left, const void *right, void *data)
{
    const struct ranking *ranking = data;
    const struct pc_stack_share *a = left;
    const struct pc_stack_share *b = right;
    if (a->self != b->self && (ranking->by_self || a->total == b->total))
        return PC_COMPARE(b->self, a->self);
    if (a->total != b->total)
        return PC_COMPARE(b->total, a->total);
    return ranking->names ? pc_name_compare(ranking->names, (pc_name)a->key, (pc_name)b->key)
                          : PC_COMPARE(a->key, b->key);
}

void pc_stack_shares_rank(const struct pc_stack_sums *sums, enum pc_share_subject subject,
                          bool by_self, struct pc_stack_shares *shares)
{
    struct ranking ranking = {subject == PC_LINES_OF ? NULL : &sums->stacks->names, by_self};
    pc_sort(shares->items, shares->count, sizeof *shares->items, compare_shares, &ranking);
}
