/* Flattening regions into segments, and segments into the counts of lines. */
#ifndef PC_MODEL_COVERAGE_SEGMENTS_H
#define PC_MODEL_COVERAGE_SEGMENTS_H

#include "model/coverage/function.h"

/* It holds from its start to that of the next. */
struct pc_text_segment {
    pc_position start;
    uint64_t count; /* 0 unless it has one */
    bool has_count;
    bool is_entry; /* a region starts here, as opposed to going on after an inner one */
    bool is_gap;
};

/* One worker's room for making segments. Zeroed it is ready. */
struct pc_segmenter {
    PC_VECTOR(struct pc_region) regions; /* to be filled by the caller */
    PC_VECTOR(struct pc_text_segment) segments;
    PC_VECTOR(struct pc_region) spare;
    PC_VECTOR(struct pc_open_region) open;
};

void pc_segmenter_deinit(struct pc_segmenter *segmenter);

/* Adds the regions of one of a function's file IDs. */
static inline struct profconv_error *pc_segmenter_add(struct pc_segmenter *segmenter,
                                                      const struct pc_function *function,
                                                      uint32_t file_id)
{
    const struct pc_function_file *file = &function->files[file_id];
    size_t count = file->region_end - file->first_region;
    return count ? pc_vector_append(&segmenter->regions, function->regions + file->first_region,
                                    count)
                 : NULL;
}

/* Sorts the regions, and adds up those with one range. Calling it early only saves memory. */
struct profconv_error *pc_segmenter_combine(struct pc_segmenter *segmenter);

/* Replaces `segments`, and empties `regions`. */
struct profconv_error *pc_segmenter_run(struct pc_segmenter *segmenter);

/* Goes through lines in rising order. Start with {.rest = segments, .end = their end}. */
struct pc_line_walk {
    const struct pc_text_segment *rest, *end;

    /* Of the line last asked for. Its own segments are those from `first` up to `rest`. */
    const struct pc_text_segment *carried; /* the last on an earlier line, or NULL */
    const struct pc_text_segment *first;
    uint64_t count;
    bool has_count;
    uint32_t starts; /* regions with a count that start on it */
};

/* No line with a segment may be passed over. */
static inline void pc_walk_to_line(struct pc_line_walk *walk, uint32_t line)
{
    if (walk->first && walk->first < walk->rest)
        walk->carried = walk->rest - 1;
    walk->first = walk->rest;
    walk->count = walk->carried ? walk->carried->count : 0;
    walk->has_count = walk->carried && walk->carried->has_count;
    walk->starts = 0;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): `rest` is NULL only where `end` is
    for (; walk->rest < walk->end && pc_line_of(walk->rest->start) == line; walk->rest++) {
        const struct pc_text_segment *segment = walk->rest;
        if (!segment->is_entry)
            continue;
        if (segment->has_count || segment == walk->first)
            walk->has_count = segment->has_count;
        if (segment->has_count && !segment->is_gap) {
            walk->starts++;
            walk->count = pc_max(walk->count, segment->count);
        }
    }
    if (!walk->has_count)
        walk->count = 0;
}

#endif
