/* A source file's lines, branches and functions, from the points of a tracefile. */
#include "model/coverage/file.h"

struct filling {
    const struct pc_tracefile *tracefile;
    const struct pc_exclusions *exclusions;
    struct pc_coverage_room *room;
};

/* A tracefile does not say where a function ends, so it is taken to reach the next. The room has
 * the lines that are left, and `rest` the functions from this one on. */
static bool has_line_left(const struct filling *self, const struct pc_coverage_point *const *rest,
                          size_t count, size_t *next_line)
{
    const struct pc_coverage_room *room = self->room;
    uint32_t start = rest[0]->line;
    if (!pc_is_excluded(self->exclusions, PROFCONV_FUNCTIONS, start))
        return true;
    while (*next_line < room->lines.count && room->lines.items[*next_line].line < start)
        ++*next_line;
    size_t next = 1;
    while (next < count && rest[next]->line == start)
        next++;
    return *next_line < room->lines.count &&
           (next == count || room->lines.items[*next_line].line < rest[next]->line);
}

static struct profconv_error *add_function_points(const struct filling *self,
                                                  const struct pc_coverage_point *const *points,
                                                  size_t count)
{
    size_t next_line = 0;
    bool is_kept = false;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || points[i]->line != points[i - 1]->line)
            is_kept = has_line_left(self, points + i, count - i, &next_line);
        struct pc_file_function own = {
            .function = {pc_name_text(&self->tracefile->labels, points[i]->key.label), (uint32_t)i,
                         points[i]->count, .start = pc_position_at(points[i]->line, 1)}};
        pc_tally(&own.summary.of[PROFCONV_FUNCTIONS], 1, points[i]->count);
        pc_tally(&own.summary.of[PROFCONV_INSTANTIATIONS], 1, points[i]->count);
        if (is_kept)
            PC_TRY(pc_vector_push(&self->room->functions, own));
    }
    return NULL;
}

/* The ways out of one block are taken two by two, and an odd one has no other side. */
static struct profconv_error *pair_branch_points(struct pc_coverage_room *room,
                                                 struct pc_file_coverage *file)
{
    static const struct pc_branch one_sided = {.is_folded[PC_FALSE_SIDE] = true};
    static const struct pc_branch two_sided = {0};
    struct pc_line_branches *branches = &room->line_branches;
    const struct pc_coverage_point *single = NULL;
    branches->list.count = 0;
    for (size_t i = 0; i < file->branch_point_count; i++) {
        const struct pc_coverage_point *point = file->branch_points[i];
        if (point->key.measure != PROFCONV_BRANCHES || point->is_unreachable)
            continue;
        if (single && single->line == point->line && single->key.block == point->key.block) {
            branches->list.items[branches->list.count - 1] = (struct pc_line_branch){
                {single->count, point->count}, point->line, .origin = &two_sided};
            single = NULL;
        } else {
            PC_TRY(pc_vector_push(&branches->list,
                                  {{point->count, 0}, point->line, .origin = &one_sided}));
            single = point;
        }
    }
    file->line_branches = branches->list.items;
    file->line_branch_count = branches->list.count;
    return NULL;
}

struct profconv_error *pc_fill_from_tracefile(const struct pc_tracefile *tracefile, unsigned parts,
                                              struct pc_coverage_room *room,
                                              struct pc_file_coverage *file)
{
    const struct filling self = {tracefile, file->source->exclusions, room};
    const struct pc_points *points = &tracefile->of_path.items[file->source->path];
    const struct pc_coverage_point **sorted = NULL;
    PC_TRY(pc_sort_points(points, &room->arena, &sorted));
    size_t i = 0;
    size_t branch_count = 0;
    for (; i < points->count && sorted[i]->key.measure != PROFCONV_FUNCTIONS; i++) {
        const struct pc_coverage_point *point = sorted[i];
        if (!point->line || pc_is_excluded(self.exclusions, point->key.measure, point->line))
            continue;
        pc_tally(&file->summary.of[point->key.measure], !point->is_unreachable, point->count);
        if (point->key.measure != PROFCONV_LINES)
            sorted[branch_count++] = point;
        else
            PC_TRY(pc_vector_push(&room->lines, {point->line, point->count}));
    }
    file->lines = room->lines.items;
    file->line_count = parts & PC_FILE_LINES ? room->lines.count : 0;
    file->branch_points = sorted;
    file->branch_point_count = parts & PC_FILE_LINE_BRANCHES ? branch_count : 0;
    PC_TRY(pair_branch_points(room, file));
    return add_function_points(&self, sorted + i, points->count - i);
}
