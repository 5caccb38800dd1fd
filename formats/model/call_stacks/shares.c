#include "model/call_stacks/shares.h"

void pc_stack_sums_deinit(struct pc_stack_sums *sums)
{
    free(sums->total);
    free(sums->size);
    free(sums->order);
    free(sums->by_function.first);
    free(sums->by_function.next);
    free(sums->by_caller.first);
    free(sums->by_caller.next);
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

static struct profconv_error *list_stacks(const struct pc_stack_sums *sums, bool by_caller,
                                          struct pc_stack_lists *lists)
{
    const struct pc_call_stacks *stacks = sums->stacks;
    PC_TRY(pc_new(&lists->first, pc_names_count(&stacks->names)));
    PC_TRY(pc_new(&lists->next, stacks->nodes.count + 1));
    for (uint32_t index = (uint32_t)stacks->nodes.count; index; index--) {
        pc_call_stack stack = sums->order[index];
        stack = by_caller ? pc_call_node_of(stacks, stack)->key.caller : stack;
        if (!stack)
            continue;
        uint32_t *first = &lists->first[pc_call_frame_of(stacks, stack)->function];
        lists->next[index] = *first;
        *first = index;
    }
    return NULL;
}

struct profconv_error *pc_stack_sums_index(struct pc_stack_sums *sums)
{
    PC_TRY(list_stacks(sums, false, &sums->by_function));
    return list_stacks(sums, true, &sums->by_caller);
}

/* False for a caller that the stack does not have. */
static bool key_of(const struct pc_call_stacks *stacks, enum pc_share_subject subject,
                   pc_call_stack stack, uint64_t *ret)
{
    if (subject == PC_CALLERS_OF)
        stack = pc_call_node_of(stacks, stack)->key.caller;
    if (!stack)
        return false;
    const struct pc_call_frame *frame = pc_call_frame_of(stacks, stack);
    *ret = subject == PC_LINES_OF ? (uint64_t)frame->file << 32 | frame->line : frame->function;
    return true;
}

struct profconv_error *pc_stack_shares_of(const struct pc_stack_sums *sums,
                                          enum pc_share_subject subject, pc_name function,
                                          struct pc_stack_shares *shares)
{
    const struct pc_call_stacks *stacks = sums->stacks;
    const struct pc_stack_lists *list =
        subject == PC_CALLEES_OF ? &sums->by_caller : &sums->by_function;
    bool takes_all = subject == PC_FUNCTIONS;
    for (size_t index = takes_all ? 1 : list->first[function];
         index && index <= stacks->nodes.count; index = takes_all ? index + 1 : list->next[index]) {
        pc_call_stack stack = sums->order[index];
        uint64_t key = 0;
        struct pc_stack_share *share = NULL;
        if (!sums->total[stack] || !key_of(stacks, subject, stack, &key))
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
