#include "model/coverage/tracefile/tracefile.h"

#include "model/saturation.h"

void pc_tracefile_deinit(struct pc_tracefile *tracefile)
{
    for (size_t i = 0; i < tracefile->of_path.count; i++)
        pc_points_deinit(&tracefile->of_path.items[i]);
    free(tracefile->of_path.items);
    pc_names_deinit(&tracefile->labels);
}

struct profconv_error *pc_points_open(struct pc_points *points)
{
    if (points->slots.count || points->count == 0)
        return NULL;
    PC_TRY(pc_slots_grow(&points->slots, 2 * points->count + 1));
    for (uint32_t i = 0; i < points->count; i++) {
        uint32_t hash = (uint32_t)pc_hash_point(points->items[i].key);
        *pc_free_slot(&points->slots, hash) = (struct pc_slot){hash, i + 1};
    }
    return NULL;
}

void pc_points_close(struct pc_points *points, size_t added)
{
    if (points->count == 0 || added < points->count / 8)
        return;
    free(points->slots.items);
    points->slots = (struct pc_slots){0};
    struct pc_coverage_point *items = reallocarray(points->items, points->count, sizeof *items);
    if (items) {
        points->items = items;
        points->capacity = points->count;
    }
}

struct profconv_error *pc_points_view(const struct pc_points *points, struct pc_points *ret)
{
    *ret = (struct pc_points){.items = points->items, .count = points->count};
    return pc_points_open(ret);
}

struct profconv_error *pc_other_version(struct pc_text path)
{
    return pc_error(MISMATCH, "the checksums tell of two versions of %.*s; use runs of one build",
                    (int)path.length, path.bytes);
}

struct profconv_error *pc_add_point(struct pc_points *points, const struct pc_coverage_point *point,
                                    uint64_t weight, bool *has_saturated, bool *ret_conflicts)
{
    struct pc_coverage_point *sum = NULL;
    PC_TRY(pc_points_insert(points, point->key, &sum));
    *ret_conflicts = pc_checksums_differ(sum, point);
    pc_add_weighted(&sum->count, point->count, weight, has_saturated);
    if (point->line && (!sum->line || point->line < sum->line))
        sum->line = point->line;
    if (point->checksum)
        sum->checksum = point->checksum;
    if (point->edge)
        sum->edge = point->edge;
    sum->was_evaluated |= point->was_evaluated;
    sum->is_unreachable |= point->is_unreachable;
    return NULL;
}

const struct pc_coverage_point *pc_same_point(const struct pc_tracefile *from,
                                              const struct pc_coverage_point *point,
                                              const struct pc_tracefile *to,
                                              const struct pc_points *view)
{
    struct pc_point_key key = point->key;
    bool is_known = key.measure == PROFCONV_LINES ||
                    pc_names_find(&to->labels, pc_name_text(&from->labels, key.label), &key.label);
    return is_known ? pc_points_find(view, key) : NULL;
}

static int compare_points(const void *left, const void *right, void *data)
{
    (void)data;
    const struct pc_coverage_point *a = *(const struct pc_coverage_point *const *)left;
    const struct pc_coverage_point *b = *(const struct pc_coverage_point *const *)right;
    if (a->key.measure != b->key.measure)
        return PC_COMPARE(a->key.measure, b->key.measure);
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    return a->key.block != b->key.block ? PC_COMPARE(a->key.block, b->key.block) : PC_COMPARE(a, b);
}

struct profconv_error *pc_sort_points(const struct pc_points *points, struct pc_arena *arena,
                                      const struct pc_coverage_point ***ret)
{
    PC_TRY(pc_arena_new(arena, ret, points->count));
    for (size_t i = 0; i < points->count; i++)
        (*ret)[i] = &points->items[i];
    pc_sort((void *)*ret, points->count, sizeof **ret, compare_points, NULL);
    return NULL;
}
