/* Questions about one function's samples. */
#include "model/samples/function.h"

struct profconv_error *pc_function_set_calls(struct pc_arena *arena,
                                             struct profconv_function *function,
                                             struct pc_calls calls)
{
    if (function->linkage)
        function->linkage->calls = calls;
    else if (calls.target_count || calls.vtable_count)
        return pc_arena_copy(arena, &function->linkage, &(struct pc_linkage){.calls = calls}, 1);
    return NULL;
}

struct profconv_error *pc_function_set_head(struct pc_arena *arena,
                                            struct profconv_function *function, uint64_t head)
{
    if (function->linkage)
        function->linkage->head = head;
    else if (head)
        return pc_arena_copy(arena, &function->linkage, &(struct pc_linkage){.head = head}, 1);
    return NULL;
}

struct pc_line *pc_function_line(const struct profconv_function *function,
                                 struct profconv_location location)
{
    struct pc_finder lines = PC_FINDER(function->lines, function->line_count, pc_line_key);
    return pc_find_key(&lines, pc_key_of(location, 0));
}

struct pc_call_target *pc_function_target(const struct profconv_function *function,
                                          struct profconv_location location, pc_name name)
{
    struct pc_calls calls = pc_function_calls(function);
    struct pc_finder targets = PC_FINDER(calls.targets, calls.target_count, pc_target_key);
    return pc_find_key(&targets, pc_key_of(location, name));
}

struct profconv_function *pc_function_inlinee(const struct profconv_function *function,
                                              struct profconv_location location, pc_name name)
{
    struct pc_finder inlinees =
        PC_FINDER(function->inlinees, function->inlinee_count, pc_inlinee_key);
    return pc_find_key(&inlinees, pc_key_of(location, name));
}

uint64_t pc_function_entry_estimate(const struct pc_samples *samples,
                                    const struct profconv_function *function)
{
    if (samples->has_contexts && pc_function_head(function))
        return pc_function_head(function);
    uint64_t first_site =
        function->inlinee_count ? pc_location_order(function->inlinees[0].location) : 0;
    uint64_t estimate = 0;
    if (function->line_count &&
        (!function->inlinee_count || pc_location_order(function->lines[0].location) < first_site)) {
        estimate = function->lines[0].count;
    } else {
        /* An indirect call may have been inlined as several functions. */
        for (uint32_t i = 0; i < function->inlinee_count &&
                             pc_location_order(function->inlinees[i].location) == first_site;
             i++)
            pc_add_count(&estimate, pc_function_entry_estimate(samples, &function->inlinees[i]));
    }
    return estimate ? estimate : function->total > 0;
}
