#include "model/coverage/summary.h"

struct summing {
    const struct pc_function *function;
    const struct pc_exclusions *exclusions;
    struct pc_instantiation_union *united;
    struct profconv_coverage_summary summary;
};

/* A line, a region, a side of a branch or a condition. */
struct item {
    enum profconv_measure measure;
    uint32_t file_id;
    pc_position start;
    uint64_t detail; /* tells it from others that start there */
    bool counts, is_covered;
};

static struct profconv_error *unite(const struct summing *self, const struct item *item,
                                    uint64_t key)
{
    struct pc_map *seen = &self->united->seen;
    struct profconv_covered *figure = &self->united->summary.of[item->measure];
    uint64_t mark = 2 * ((uint64_t)self->function->record + 1);
    struct pc_map_entry *entry = NULL;
    /* What one function has twice stays two. */
    do
        PC_TRY(pc_map_insert(seen, key++, &entry));
    while (entry->value >> 1 == mark >> 1);
    figure->total += !entry->value;
    figure->covered += item->is_covered && !(entry->value & 1);
    entry->value = mark | (entry->value & 1) | item->is_covered;
    return NULL;
}

/* What lies in a macro belongs to the line that uses it. */
static struct profconv_error *add_by_position(struct summing *self, struct item item)
{
    const struct pc_function *function = self->function;
    uint64_t key = pc_hash_pair(pc_hash_pair(function->start, item.measure),
                                pc_hash_pair(item.start, item.detail));
    pc_position use = item.start;
    for (const struct pc_function_file *file = &function->files[item.file_id]; file->depth;
         file = &function->files[file->parent]) {
        use = function->regions[file->expansion].start;
        key = pc_hash_pair(key, use);
    }
    if (!item.counts || pc_is_excluded(self->exclusions, item.measure, pc_line_of(use)))
        return NULL;
    pc_tally(&self->summary.of[item.measure], 1, item.is_covered);
    return self->united ? unite(self, &item, key) : NULL;
}

static inline struct profconv_error *add(struct summing *self, struct item item)
{
    if (self->exclusions || self->united)
        return add_by_position(self, item);
    pc_tally(&self->summary.of[item.measure], item.counts, item.is_covered);
    return NULL;
}

static inline struct profconv_error *add_lines(struct summing *self, uint32_t first, uint32_t count,
                                               bool are_covered)
{
    if (!self->united)
        pc_tally(&self->summary.of[PROFCONV_LINES], count, are_covered);
    for (uint32_t i = 0; self->united && i < count; i++)
        PC_TRY(add_by_position(self, (struct item){PROFCONV_LINES, 0, pc_position_at(first + i, 0),
                                                   0, true, are_covered}));
    return NULL;
}

static struct profconv_error *count_lines(struct summing *self,
                                          const struct pc_text_segment *segments, size_t count)
{
    struct pc_line_walk walk = {.rest = segments, .end = segments + count};
    while (walk.rest < walk.end) {
        uint32_t line = pc_line_of(walk.rest->start);
        pc_walk_to_line(&walk, line);
        PC_TRY(add_lines(self, line, walk.has_count ? 1 : 0, walk.count > 0));
        if (walk.rest < walk.end && walk.rest[-1].has_count)
            PC_TRY(add_lines(self, line + 1, pc_line_of(walk.rest->start) - line - 1,
                             walk.rest[-1].count));
    }
    return NULL;
}

static struct profconv_error *count_regions(struct summing *self)
{
    const struct pc_function *function = self->function;
    for (uint32_t id = 0; id < function->file_count; id++) {
        for (size_t i = function->files[id].first_region; i < function->files[id].region_end; i++) {
            const struct pc_region *region = &function->regions[i];
            PC_TRY(add(self, (struct item){PROFCONV_REGIONS, id, region->start, region->end,
                                           region->kind == PC_CODE_REGION, region->count}));
        }
    }
    return NULL;
}

static struct profconv_error *count_branches(struct summing *self)
{
    const struct pc_function *function = self->function;
    for (size_t i = 0; i < function->branch_count; i++) {
        const struct pc_branch *branch = &function->branches[i];
        for (size_t side = 0; side < 2 && function->files[branch->file_id].is_under_main_file;
             side++)
            PC_TRY(add(self, (struct item){PROFCONV_BRANCHES, branch->file_id, branch->start,
                                           2 * branch->end + side, !branch->is_folded[side],
                                           branch->counts[side]}));
    }
    for (size_t i = 0; i < function->decision_count; i++) {
        const struct pc_decision *decision = &function->decisions[i];
        for (size_t j = 0; decision->file_id == 0 && j < decision->condition_count; j++)
            PC_TRY(add(self, (struct item){PROFCONV_CONDITIONS, 0, decision->start, j,
                                           !decision->conditions[j].is_constant,
                                           decision->conditions[j].true_vector}));
    }
    return NULL;
}

struct profconv_covered pc_decision_covered(const struct pc_decision *decision)
{
    struct profconv_covered figure = {0};
    for (size_t i = 0; i < decision->condition_count; i++)
        pc_tally(&figure, !decision->conditions[i].is_constant,
                 decision->conditions[i].true_vector);
    return figure;
}

struct profconv_error *pc_summarize_function(const struct pc_function *function,
                                             const struct pc_exclusions *exclusions,
                                             struct pc_instantiation_union *united,
                                             struct pc_segmenter *segmenter,
                                             struct profconv_coverage_summary *ret)
{
    struct summing self = {function, exclusions, .united = united};
    PC_TRY(pc_segmenter_add(segmenter, function, 0));
    PC_TRY(pc_segmenter_run(segmenter));
    PC_TRY(pc_exclude_segments(exclusions, segmenter));
    PC_TRY(count_lines(&self, segmenter->segments.items, segmenter->segments.count));
    if (!exclusions || self.summary.of[PROFCONV_LINES].total) {
        PC_TRY(count_regions(&self));
        PC_TRY(count_branches(&self));
        pc_tally(&self.summary.of[PROFCONV_FUNCTIONS], 1, function->count);
        pc_tally(&self.summary.of[PROFCONV_INSTANTIATIONS], 1, function->count);
    }
    *ret = self.summary;
    return NULL;
}

void pc_summary_add_instantiation(struct profconv_coverage_summary *group,
                                  const struct profconv_coverage_summary *member)
{
    for (size_t i = 0; i < PROFCONV_INSTANTIATIONS; i++) {
        group->of[i].covered = pc_max(group->of[i].covered, member->of[i].covered);
        group->of[i].total = pc_max(group->of[i].total, member->of[i].total);
    }
    pc_add_figure(&group->of[PROFCONV_INSTANTIATIONS], member->of[PROFCONV_INSTANTIATIONS]);
}

void pc_summary_add(struct profconv_coverage_summary *sum,
                    const struct profconv_coverage_summary *more)
{
    for (size_t i = 0; i < PROFCONV_MEASURES; i++)
        pc_add_figure(&sum->of[i], more->of[i]);
}
