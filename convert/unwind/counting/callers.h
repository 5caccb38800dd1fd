/* Bringing a sample's call stack in line with its branch records.
 *
 * The replay needs the callers of the newest target, and the recorded stack is often another. It
 * lacks a frame wherever the leaf's frame pointer is not set up. It is also walked a little after
 * the records stop, when calls and returns may have passed. But the records show for certain those
 * calls that have not returned. They give the innermost callers, and the stack gives the rest from
 * where it joins them. If it joins nowhere, the rest is given up rather than made up. */
#ifndef PC_UNWIND_COUNTING_CALLERS_H
#define PC_UNWIND_COUNTING_CALLERS_H

#include "unwind/counting/transitions.h"

/* Where a sample was taken. */
enum pc_leaf {
    PC_LEAF_EXTERNAL,
    PC_LEAF_MID_INSTRUCTION,
    PC_LEAF_IN_BODY,
    PC_LEAF_BEFORE_RETURN,
    PC_LEAF_WITHOUT_FRAME, /* at a function's first two instructions, or at a return */
};

struct profconv_error *pc_classify_leaf(const struct pc_running_code *code, uint64_t address,
                                        enum pc_leaf *ret);

/* Makes *callers the id of that list with one more call. */
static inline struct profconv_error *pc_push_call(struct pc_call_lists *lists, uint64_t call,
                                                  uint32_t *callers)
{
    uint64_t id = 0;
    PC_TRY(pc_call_list_intern(lists, *callers, call, &id));
    *callers = (uint32_t)id;
    return NULL;
}

/* Zeroed but for `code` and `lists`, it is ready. */
struct pc_caller_repair {
    const struct pc_running_code *code;
    struct pc_call_lists *lists;
    struct pc_map functions; /* the one around each address */
    struct pc_map callees;   /* what each call enters, and whether that stays the function to run */
};

void pc_caller_repair_deinit(struct pc_caller_repair *self);

/* One sample's transitions, newest first. There is at least one. */
struct pc_window {
    const struct pc_transition *all;
    const uint32_t *indexes;
    size_t count;
};

/* Turns the recorded callers of the leaf into those of the window's newest target. */
struct profconv_error *pc_repair_callers(struct pc_caller_repair *self, struct pc_window window,
                                         uint64_t leaf_address, enum pc_leaf leaf,
                                         uint32_t *callers);

#endif
