/* Finding the frames that tail calls removed from a stack, through the sampled branches. */
#ifndef PC_SYMBOLIZE_CONTEXTS_TAIL_CALLS_H
#define PC_SYMBOLIZE_CONTEXTS_TAIL_CALLS_H

#include "support/base/memory.h"

/* Its user chooses the numbers by which it knows calls and functions. */
struct pc_tail_calls;

/* Chains of more than `max_length` jumps are not considered. */
struct profconv_error *pc_tail_calls_create(uint64_t max_length, struct pc_tail_calls **ret);
void pc_tail_calls_destroy(struct pc_tail_calls *graph);
PC_DEFINE_OWNER(tail_calls, struct pc_tail_calls, pc_tail_calls_destroy);

/* All of these come before the first search. A jump within a function is ignored. */
struct profconv_error *pc_tail_calls_add_call(struct pc_tail_calls *graph, uint64_t call,
                                              uint64_t callee);
struct profconv_error *pc_tail_calls_add_jump(struct pc_tail_calls *graph, uint64_t address,
                                              uint64_t from, uint64_t to);

/* The addresses of some jumps, in the order taken. */
struct pc_jumps {
    const uint64_t *addresses;
    size_t count;
};

/* The one chain of jumps that leads from `call` into `function`, lent until the next
 * search. It is empty where the call gets there by itself, and where no chain or several do. */
struct profconv_error *pc_tail_calls_find(struct pc_tail_calls *graph, uint64_t call,
                                          uint64_t function, struct pc_jumps *ret);

#endif
