#include "model/coverage/segments.h"

#include "model/coverage/sort.h"

/* Regions of different functions can overlap without nesting, so an open one may end before those
 * that were opened after it. */
struct pc_open_region {
    const struct pc_region *region;
    pc_position first_end; /* of it and all that were opened before */
};

void pc_segmenter_deinit(struct pc_segmenter *segmenter)
{
    free(segmenter->regions.items);
    free(segmenter->segments.items);
    free(segmenter->spare.items);
    free(segmenter->open.items);
}

static inline int compare_ranges(const struct pc_region *a, const struct pc_region *b)
{
    return a->start != b->start ? PC_COMPARE(a->start, b->start) : PC_COMPARE(b->end, a->end);
}

/* A macro that expands to one statement is counted by both its use and that statement. */
static inline void combine_regions(struct pc_region *into, const struct pc_region *other)
{
    if (other->kind == into->kind)
        into->count += other->count;
    else if (other->kind < into->kind)
        *into = *other;
}

PC_DEFINE_COMBINING_SORT(sort_regions, struct pc_region, compare_ranges, combine_regions);

struct profconv_error *pc_segmenter_combine(struct pc_segmenter *segmenter)
{
    PC_TRY(pc_vector_reserve(&segmenter->spare, segmenter->regions.count));
    segmenter->regions.count =
        sort_regions(segmenter->regions.items, segmenter->spare.items, segmenter->regions.count);
    return NULL;
}

struct flattening {
    struct pc_text_segment *segments;
    size_t count;
    struct pc_open_region *open;
    size_t depth;
    struct pc_region *ending; /* room for those that end before the next start */
};

static inline void add_segment(struct flattening *self, pc_position start,
                               const struct pc_region *region, bool is_entry)
{
    bool has_count = region->kind != PC_SKIPPED_REGION;
    if (!is_entry && self->count) {
        const struct pc_text_segment *last = &self->segments[self->count - 1];
        if (!last->is_entry && last->has_count == has_count && last->count == region->count)
            return;
    }
    self->segments[self->count++] = (struct pc_text_segment){
        start, region->count, has_count, is_entry, region->kind == PC_GAP_REGION};
}

static inline void add_segment_without_count(struct flattening *self, pc_position start,
                                             bool is_entry)
{
    self->segments[self->count++] = (struct pc_text_segment){start, .is_entry = is_entry};
}

static inline void open_region(struct flattening *self, const struct pc_region *region)
{
    pc_position before = self->depth ? self->open[self->depth - 1].first_end : UINT64_MAX;
    self->open[self->depth++] = (struct pc_open_region){region, pc_min(before, region->end)};
}

static inline const struct pc_region *innermost(const struct flattening *self)
{
    return self->depth ? self->open[self->depth - 1].region : NULL;
}

/* Moves the open regions that end by `limit` to `ending`: the one that ends last comes first, and
 * of those with one end, the one opened first. */
static size_t take_ending(struct flattening *self, pc_position limit)
{
    size_t depth = self->depth;
    while (self->depth && self->open[self->depth - 1].first_end <= limit)
        self->depth--;
    size_t count = 0;
    for (size_t i = self->depth; i < depth; i++) {
        const struct pc_region *region = self->open[i].region;
        if (region->end > limit) {
            open_region(self, region);
            continue;
        }
        size_t at = count++;
        for (; at && self->ending[at - 1].end < region->end; at--)
            self->ending[at] = self->ending[at - 1];
        self->ending[at] = *region;
    }
    return count;
}

/* Where regions end and none starts, another goes on. */
static void close_regions(struct flattening *self, pc_position next_start)
{
    for (size_t left = take_ending(self, next_start); left;) {
        pc_position end = self->ending[left - 1].end;
        while (left && self->ending[left - 1].end == end)
            left--;
        const struct pc_region *outer = left ? &self->ending[left - 1] : innermost(self);
        if (end == next_start)
            return;
        if (outer)
            add_segment(self, end, outer, false);
        else
            add_segment_without_count(self, end, false);
    }
}

static void add_empty_region(struct flattening *self, const struct pc_region *region, bool is_last)
{
    const struct pc_region *outer = innermost(self);
    bool is_entry = region->kind != PC_GAP_REGION;
    if (!is_last && region->kind != PC_SKIPPED_REGION) {
        add_segment(self, region->start, outer ? outer : region, is_entry);
        return;
    }
    add_segment_without_count(self, region->start, is_entry);
    if (outer)
        add_segment(self, region->start, outer, false);
}

struct profconv_error *pc_segmenter_run(struct pc_segmenter *segmenter)
{
    PC_TRY(pc_segmenter_combine(segmenter));
    const struct pc_region *regions = segmenter->regions.items;
    size_t count = segmenter->regions.count;
    segmenter->regions.count = segmenter->segments.count = 0;
    PC_TRY(pc_vector_reserve(&segmenter->segments, 2 * count + 1));
    PC_TRY(pc_vector_reserve(&segmenter->open, count));
    struct flattening self = {segmenter->segments.items, .open = segmenter->open.items,
                              .ending = segmenter->spare.items};
    for (size_t i = 0; i < count; i++) {
        const struct pc_region *region = &regions[i];
        bool is_last = i + 1 == count;
        if (self.depth && self.open[self.depth - 1].first_end <= region->start)
            close_regions(&self, region->start);
        if (region->start == region->end) {
            add_empty_region(&self, region, is_last);
            continue;
        }
        if (is_last || region[1].start != region->start)
            add_segment(&self, region->start, region, region->kind != PC_GAP_REGION);
        open_region(&self, region);
    }
    close_regions(&self, UINT64_MAX);
    segmenter->segments.count = self.count;
    return NULL;
}
