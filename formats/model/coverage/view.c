#include "model/coverage/view.h"

static struct profconv_error *list_expansions(const struct pc_function *function,
                                              const struct pc_function_file *file,
                                              struct pc_arena *arena, struct pc_view *view)
{
    size_t count = 0;
    for (size_t i = file->first_region; i < file->region_end; i++)
        count += function->regions[i].expanded != 0;
    struct pc_expansion *expansions = NULL;
    PC_TRY(pc_arena_new(arena, &expansions, count));
    for (size_t i = file->first_region; i < file->region_end; i++) {
        if (function->regions[i].expanded)
            expansions[view->expansion_count++] =
                (struct pc_expansion){function, &function->regions[i]};
    }
    view->expansions = expansions;
    return NULL;
}

static struct profconv_error *list_decisions(const struct pc_function *function,
                                             struct pc_arena *arena, struct pc_view *view)
{
    struct pc_decision *decisions = NULL;
    PC_TRY(pc_arena_new(arena, &decisions, function->decision_count));
    for (size_t i = 0; i < function->decision_count; i++) {
        if (function->decisions[i].file_id == 0)
            decisions[view->decision_count++] = function->decisions[i];
    }
    view->decisions = decisions;
    return NULL;
}

struct profconv_error *pc_view_of_file_id(const struct pc_function *function, uint32_t file_id,
                                          struct pc_segmenter *segmenter, struct pc_arena *arena,
                                          struct pc_view *ret)
{
    const struct pc_function_file *file = &function->files[file_id];
    PC_TRY(pc_segmenter_add(segmenter, function, file_id));
    PC_TRY(pc_segmenter_run(segmenter));
    *ret = (struct pc_view){.branches = function->branches + file->first_branch,
                            .branch_count = file->branch_end - file->first_branch,
                            .segment_count = segmenter->segments.count};
    PC_TRY(pc_arena_copy(arena, &ret->segments, segmenter->segments.items, ret->segment_count));
    PC_TRY(list_expansions(function, file, arena, ret));
    return file_id == 0 ? list_decisions(function, arena, ret) : NULL;
}
