#include "model/coverage/exclusions.h"

static int compare_ranges(const void *a, const void *b, void *data)
{
    (void)data;
    return PC_COMPARE(((const struct pc_line_range *)a)->first,
                      ((const struct pc_line_range *)b)->first);
}

void pc_join_ranges(pc_line_ranges *ranges)
{
    struct pc_line_range *items = ranges->items;
    size_t kept = 0;
    pc_sort(items, ranges->count, sizeof *items, compare_ranges, NULL);
    for (size_t i = 0; i < ranges->count; i++) {
        if (kept && items[i].first <= (uint64_t)items[kept - 1].last + 1)
            items[kept - 1].last = (uint32_t)pc_max(items[kept - 1].last, items[i].last);
        else
            items[kept++] = items[i];
    }
    ranges->count = kept;
}

/* The index of the first range that does not end before the line. */
static size_t range_from(const pc_line_ranges *ranges, uint32_t line)
{
    size_t low = 0;
    for (size_t high = ranges->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (ranges->items[middle].last < line)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool holds(const pc_line_ranges *ranges, uint32_t line)
{
    size_t index = range_from(ranges, line);
    return index < ranges->count && ranges->items[index].first <= line;
}

bool pc_is_excluded(const struct pc_exclusions *exclusions, enum profconv_measure measure,
                    uint32_t line)
{
    bool is_branching = measure == PROFCONV_BRANCHES || measure == PROFCONV_CONDITIONS;
    return exclusions && (holds(&exclusions->lines, line) ||
                          (is_branching && holds(&exclusions->branches, line)));
}

struct profconv_error *pc_exclude_segments(const struct pc_exclusions *exclusions,
                                           struct pc_segmenter *segmenter)
{
    if (!exclusions || segmenter->segments.count == 0)
        return NULL;
    PC_FREED PC_VECTOR(struct pc_text_segment) kept = {0};
    const pc_line_ranges *ranges = &exclusions->lines;
    const struct pc_text_segment *all = segmenter->segments.items;
    size_t count = segmenter->segments.count;
    size_t next = 0;
    for (size_t i = range_from(ranges, pc_line_of(all->start)); i < ranges->count && next < count;
         i++) {
        struct pc_line_range range = ranges->items[i];
        for (; next < count && pc_line_of(all[next].start) < range.first; next++)
            PC_TRY(pc_vector_push(&kept, all[next]));
        if (next && all[next - 1].has_count)
            PC_TRY(pc_vector_push(&kept, {pc_position_at(range.first, 1), .is_entry = true}));
        while (next < count && pc_line_of(all[next].start) <= range.last)
            next++;
        /* What is open there resumes at the very end, so that the next line carries it. */
        if (next && next < count && all[next - 1].has_count)
            PC_TRY(
                pc_vector_push(&kept, {pc_position_at(range.last, UINT32_MAX), all[next - 1].count,
                                       true, .is_gap = all[next - 1].is_gap}));
    }
    PC_TRY(pc_vector_append(&kept, all + next, count - next));
    segmenter->segments.count = 0;
    return pc_vector_append(&segmenter->segments, kept.items, kept.count);
}
