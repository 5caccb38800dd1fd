#include "model/coverage/summary.h"

static void tally(struct profconv_covered *figure, uint64_t items, bool are_covered)
{
    figure->total += items;
    figure->covered += are_covered ? items : 0;
}

static struct profconv_covered count_lines(const struct pc_text_segment *segments, size_t count)
{
    struct profconv_covered lines = {0};
    struct pc_line_walk walk = {.rest = segments, .end = segments + count};
    while (walk.rest < walk.end) {
        uint32_t line = pc_line_of(walk.rest->start);
        pc_walk_to_line(&walk, line);
        tally(&lines, walk.has_count, walk.count);
        if (walk.rest < walk.end && walk.rest[-1].has_count)
            tally(&lines, pc_line_of(walk.rest->start) - line - 1, walk.rest[-1].count);
    }
    return lines;
}

struct profconv_covered pc_decision_covered(const struct pc_decision *decision)
{
    struct profconv_covered figure = {0};
    for (size_t i = 0; i < decision->condition_count; i++)
        tally(&figure, !decision->conditions[i].is_constant, decision->conditions[i].true_vector);
    return figure;
}

static void add_figure(struct profconv_covered *sum, struct profconv_covered more)
{
    sum->covered += more.covered;
    sum->total += more.total;
}

struct profconv_error *pc_summarize_function(const struct pc_function *function,
                                             struct pc_segmenter *segmenter,
                                             struct profconv_coverage_summary *ret)
{
    struct profconv_coverage_summary summary = {0};
    PC_TRY(pc_segmenter_add(segmenter, function, 0));
    PC_TRY(pc_segmenter_run(segmenter));
    summary.of[PROFCONV_LINES] = count_lines(segmenter->segments.items, segmenter->segments.count);
    for (size_t i = 0; i < function->region_count; i++)
        tally(&summary.of[PROFCONV_REGIONS], function->regions[i].kind == PC_CODE_REGION,
              function->regions[i].count);
    for (size_t i = 0; i < function->branch_count; i++) {
        const struct pc_branch *branch = &function->branches[i];
        for (size_t side = 0; side < 2 && function->files[branch->file_id].is_under_main_file; side++)
            tally(&summary.of[PROFCONV_BRANCHES], !branch->is_folded[side], branch->counts[side]);
    }
    for (size_t i = 0; i < function->decision_count; i++) {
        if (function->decisions[i].file_id == 0)
            add_figure(&summary.of[PROFCONV_CONDITIONS],
                       pc_decision_covered(&function->decisions[i]));
    }
    tally(&summary.of[PROFCONV_FUNCTIONS], 1, function->count);
    tally(&summary.of[PROFCONV_INSTANTIATIONS], 1, function->count);
    *ret = summary;
    return NULL;
}

void pc_summary_add_instantiation(struct profconv_coverage_summary *group,
                                  const struct profconv_coverage_summary *member)
{
    for (size_t i = 0; i < PROFCONV_INSTANTIATIONS; i++) {
        group->of[i].covered = pc_max(group->of[i].covered, member->of[i].covered);
        group->of[i].total = pc_max(group->of[i].total, member->of[i].total);
    }
    add_figure(&group->of[PROFCONV_INSTANTIATIONS], member->of[PROFCONV_INSTANTIATIONS]);
}

void pc_summary_add(struct profconv_coverage_summary *sum,
                    const struct profconv_coverage_summary *more)
{
    for (size_t i = 0; i < PROFCONV_MEASURES; i++)
        add_figure(&sum->of[i], more->of[i]);
}
